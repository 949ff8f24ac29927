//! The library as a caller meets it: no argument makes it panic or hang.

use std::sync::Arc;

use mst_cluster::{
    Cancel, Clustering, Cut, Devices, Effort, Engine, Error, Forest, Graph, Hdbscan, Metric,
    Partition, Points, Total, Weight,
};
use mst_cluster_arrays::mix;
use proptest::prelude::*;

use crate::support::{Backend, for_all};

on_cpu_and_gpu!([
    bad_arguments_are_errors_and_leave_the_engine_usable,
    a_matrix_with_no_link_gives_a_forest,
    loaded_inputs_stay_on_their_worker
]);

fn bad_arguments_are_errors_and_leave_the_engine_usable(backend: Backend) {
    for devices in [Devices::gpus([]), Devices::CpuWorkers(0), Devices::CpuWorkers(usize::MAX)] {
        assert!(matches!(Engine::builder().devices(devices).build(), Err(Error::Usage(_))));
    }
    assert!(Graph::from_slices(2, &[0], &[2], &[1.0]).is_err());
    assert!(Graph::from_slices(2, &[0], &[1, 1], &[1.0]).is_err());
    assert!(Graph::from_slices(2, &[0], &[1], &[f64::NAN]).is_err());
    for dimensions in [0, 2, usize::MAX] {
        for metric in [None, Some(Metric::Precomputed)] {
            assert!(Points::new(&[0.0, 1.0, 2.0], dimensions, metric).is_err());
        }
    }

    let engine = backend.workers(2, 1 << 20);
    let points =
        engine.load(&Points::new(&[0.0, 1.0, 3.0], 1, Metric::Euclidean).unwrap()).unwrap();
    for k in [0, 3, usize::MAX] {
        assert!(points.nearest_neighbours(k).is_err());
    }
    for settings in [Hdbscan::new(0), Hdbscan::new(u64::MAX), Hdbscan::new(2).min_samples(0)] {
        assert!(points.hdbscan(settings).is_err());
    }
    for cut in [Cut::Clusters(0), Cut::Clusters(4), Cut::Height(f64::NAN)] {
        assert!(points.cluster(Clustering::SingleLinkage(cut)).is_err());
    }
    assert_eq!(points.approximate_forest(usize::MAX).unwrap().total_weight(), Total::Decimal(3.0));

    let graph = Graph::from_edges(3, &[(0, 1, 1u32), (1, 2, 2)]).unwrap();
    let load = || engine.load(&graph).unwrap();
    for count in [0, u32::MAX] {
        assert!(load().partition(count).is_err());
        assert!(load().split_into(Some(count), None).minimum_spanning_forest().is_err());
    }
    for (count, part) in [(2, vec![0, 1]), (2, vec![0, 1, 2]), (u32::MAX, vec![0; 3])] {
        assert!(load().split_by(Partition { count, part }).is_err());
    }
    assert_eq!(
        load().minimum_spanning_forest().unwrap().into_host().unwrap().total_weight(),
        Total::Integer(3)
    );
    let starved = backend.workers(1, 2);
    assert!(matches!(
        starved.load(&graph).unwrap().color(Effort::Fast),
        Err(Error::OutOfDeviceMemory(_))
    ));
}

fn a_matrix_with_no_link_gives_a_forest(backend: Backend) {
    const FAR: f64 = f64::INFINITY;
    let matrix =
        [[0.0, 2.0, FAR, FAR], [2.0, 0.0, FAR, FAR], [FAR, FAR, 0.0, 3.0], [FAR, FAR, 4.0, 0.0]];
    let (engine, input) =
        (backend.engine(), Points::new(matrix.as_flattened(), 4, Metric::Precomputed).unwrap());
    let points = engine.load(&input).unwrap();
    let forest = points.minimum_spanning_tree().unwrap();
    input.verify_tree(&forest).unwrap();
    assert_eq!((forest.weights.to_f64(), forest.components), (vec![2.0, 3.0], vec![0, 0, 1, 1]));
    assert_eq!(points.nearest_neighbours(2).unwrap().distance[..2], [2.0, FAR]);
    for clustering in [Clustering::MstKnn, Clustering::Hdbscan(Hdbscan::new(2))] {
        assert_eq!(points.cluster(clustering).unwrap().labels, [0, 0, 1, 1]);
    }
    assert_eq!(points.hdbscan(Hdbscan::new(3)).unwrap().labels, [-1; 4]);
}

fn loaded_inputs_stay_on_their_worker(backend: Backend) {
    let engine = backend.engine();
    // The points that were indexed, and the bytes that were copied to a GPU, since the last look.
    let counters = || {
        let statistics = engine.take_statistics().unwrap();
        (statistics.indexed_points, statistics.workers[0].bytes_up)
    };
    for dimensions in [3, 24] {
        let values = Vec::from_iter((0..3000 * dimensions).map(|at| mix(at as u64) as u16 as f32));
        let [input, queries] = [&values[..], &values[..5 * dimensions]]
            .map(|values| Points::new(values, dimensions, None).unwrap());
        let points = engine.load(&input).unwrap();
        let first = points.nearest_neighbours_of(&queries, 4).unwrap();
        assert_eq!(counters().0, 3000);
        let tree = points.minimum_spanning_tree().unwrap();
        assert_eq!(counters().0, 0);
        assert_eq!(points.nearest_neighbours_of(&queries, 4).unwrap(), first);
        assert!(matches!(counters(), (0, ..4096)));
        input.verify_tree(&tree).unwrap();
    }

    let edges = Vec::from_iter((0..9000).map(|at| (at, mix(at.into()) as u32 % 9000, at % 7)));
    let input = Graph::from_edges(9000, &edges).unwrap();
    let graph = engine.load(&input).unwrap();
    let forest = || graph.minimum_spanning_forest().unwrap().into_host().unwrap();
    let (first, _) = (forest(), counters());
    input.verify_colors(&graph.color(Effort::Default).unwrap().colors).unwrap();
    assert!(forest() == first && counters().1 < 9000);
}

#[test]
fn any_columns_are_checked_or_cut_without_a_panic() {
    let numbers = || prop::collection::vec(0..5u32, 1..5);
    let weights = prop::collection::vec(
        prop::sample::select(&[0.0, 1.0, -1.0, f64::NAN, f64::INFINITY]),
        1..4,
    );
    let graph = Graph::from_edges(3, &[(0, 1, 1.0), (1, 2, 1.0)]).unwrap();
    let points = Points::new(&[0.0, 1.0, 2.0], 1, Metric::Euclidean).unwrap();
    for_all(
        20_000,
        (numbers(), numbers(), weights, numbers(), 0..4usize),
        |(mut u, mut v, weights, components, odd)| {
            [&mut u, &mut v].into_iter().for_each(|ends| ends.resize(weights.len() + odd / 3, 1));
            let records = (0..weights.len() as u64).map(|record| record * odd as u64).collect();
            let forest = Forest {
                goal: Default::default(),
                u,
                v,
                weights: f64::wrap(weights),
                records,
                components,
            };
            let is_right =
                graph.verify_forest(&forest).is_ok() | points.verify_tree(&forest).is_ok();
            assert!(!is_right || forest.total_weight() == Total::Decimal(2.0));
            for clustering in
                [Clustering::SingleLinkage(Cut::Clusters(2)), Clustering::Hdbscan(Hdbscan::new(2))]
            {
                let count = forest.clone().cluster(clustering).map(|it| it.labels.len());
                assert!(count.is_err() || count.unwrap() == forest.components.len());
            }
        },
    );
}

#[test]
fn a_cancelled_search_ends() {
    let cancel = Cancel::default();
    let engine = Engine::builder()
        .devices(Devices::cpu())
        .progress(Arc::new(cancel.clone()))
        .build()
        .unwrap();
    // Hours of work, if it were done.
    let values: Vec<f32> = (0..40_000_000).map(|it| mix(it) as u16 as f32).collect();
    let points = engine.load(&Points::new(&values, 16, Metric::Euclidean).unwrap()).unwrap();
    std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(300));
        cancel.cancel();
    });
    assert!(matches!(points.nearest_neighbours(1), Err(Error::Cancelled)));
}
