//! Points in many dimensions that form no tight clumps, as embeddings do.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use half::{bf16, f16};
use hdf5::types::VarLenUnicode;
use mst_cluster::{
    Clustering, Coordinates, Dbscan, Devices, Engine, Error, Hdbscan, Message, Metric, Neighbours,
    Pairs, Points, Progress,
};
use mst_cluster_arrays::mix;

use crate::ranks::run_ranks;
use crate::reading::npy;
use crate::support::{Backend, Folder};

on_cpu_and_gpu!([
    narrow_values_give_the_results_of_doubles,
    sketches_give_exact_results_under_every_split,
    a_recall_is_met_alike_under_every_split,
    ranks_agree_and_a_sample_verifies_the_recall
]);

/// From -1 to 1.
fn noise(seed: usize) -> f64 {
    (mix(seed as u64) % 20001) as f64 / 1e4 - 1.0
}

fn narrow_values_give_the_results_of_doubles(backend: Backend) {
    use Metric::*;
    for (count, dimensions) in [(200, 5), (1100, 18), (150, 131), (150, 70)] {
        let engine = backend.workers(if count < 200 { 3 } else { 1 }, u64::MAX);
        // Some are subnormal as halves.
        let values = (0..count * dimensions)
            .map(|at| noise(at) * [1.0, 30.0, 1e-5][at % 3] + noise(at / dimensions) / 1e5);
        let narrow: [Coordinates; 3] = [
            Vec::from_iter(values.clone().map(f16::from_f64)).into(),
            Vec::from_iter(values.clone().map(bf16::from_f64)).into(),
            Vec::from_iter(values.map(|it| it as f32)).into(),
        ];
        let queries = Vec::from_iter((0..3 * dimensions).map(|at| noise(at + 7)));
        let singles = Vec::from_iter(queries.iter().map(|&it| it as f32));
        let queries = [queries.into(), singles.into()]
            .map(|it: Coordinates| Points::new(it, dimensions, None).unwrap());
        let metrics = [Cosine, Pearson, Euclidean, Spearman, Manhattan, Chebyshev, Hamming];
        for (narrow, &metric) in narrow.iter().flat_map(|it| {
            metrics[..if count > 1000 { 2 } else { 7 }].iter().map(move |metric| (it, metric))
        }) {
            let wide: Vec<f64> = match narrow {
                Coordinates::F16(all) => all.iter().map(|&it| it.into()).collect(),
                Coordinates::BF16(all) => all.iter().map(|&it| it.into()).collect(),
                Coordinates::F32(all) => all.iter().map(|&it| it.into()).collect(),
                _ => unreachable!(),
            };
            let [found, right] = [narrow.clone(), wide.into()].map(|values| {
                let points =
                    engine.load(&Points::new(values, dimensions, metric).unwrap()).unwrap();
                let lists = points.nearest_neighbours(4).unwrap();
                let dense =
                    points.labels(Clustering::Dbscan(Dbscan::new(lists.distance[3], 5))).unwrap();
                (
                    lists,
                    dense,
                    queries.each_ref().map(|it| points.nearest_neighbours_of(it, 3).unwrap()),
                )
            });
            assert!(found == right, "{metric:?} in {dimensions} dimensions");
        }
    }
}

/// Points around topics that overlap, each of which varies along a few directions of its own.
fn topics(count: usize, dimensions: usize) -> Vec<f32> {
    let value = |at: usize| {
        let (point, axis) = (at / dimensions, at % dimensions);
        let topic = mix(point as u64) as usize % 200;
        let along = |direction: usize| {
            noise(!(3 * point + direction)) * noise(((4 * topic + direction) << 40) + axis)
        };
        noise(((4 * topic + 3) << 40) + axis)
            + 0.6 * (along(0) + along(1) + along(2))
            + 0.5 * noise(at)
    };
    (0..count * dimensions).map(|at| value(at) as f32).collect()
}

fn sketches_give_exact_results_under_every_split(backend: Backend) {
    let cases = [(40, Metric::Euclidean, 70), (130, Metric::Cosine, 5), (700, Metric::Pearson, 1)];
    for (dimensions, metric, k) in cases {
        let values = topics(4300, dimensions);
        let [points, queries] = [&values[..4200 * dimensions], &values[4100 * dimensions..]]
            .map(|it| Points::new(it, dimensions, metric).unwrap());
        let results = |workers, cap| {
            let engine = backend.workers(workers, cap);
            let loaded = engine.load(&points).unwrap();
            let lists = loaded.nearest_neighbours(k).unwrap();
            let radius = lists.distance.iter().step_by(k).sum::<f64>() / 4200.0;
            let found = (
                [lists, loaded.nearest_neighbours_of(&queries, k).unwrap()],
                loaded.hdbscan(Hdbscan::new(k as u64 + 1)).unwrap(),
                loaded.pairs(radius).unwrap(),
                loaded.labels(Clustering::Dbscan(Dbscan::new(radius, 3))).unwrap(),
            );
            (found, radius, engine.take_statistics().unwrap().plan.unwrap_or_default())
        };
        let (whole, radius, _) = results(1, u64::MAX);
        for (workers, cap) in
            [(1, (5 << 20) + 6000 * dimensions as u64), (2, u64::MAX), (3, u64::MAX)]
        {
            let (split, _, plan) = results(workers, cap);
            assert!(whole == split && plan.contains("blocks"), "{dimensions} dimensions: {plan}");
        }
        // Too few points for sketches are searched in tiles.
        let halves = [0, 2100].map(|first| {
            let half =
                Points::new(&values[first * dimensions..][..2100 * dimensions], dimensions, metric)
                    .unwrap();
            backend.engine().load(&half).unwrap().nearest_neighbours_of(&queries, 200).unwrap()
        });
        let entries = |lists: &Neighbours, row: usize, first: u32| {
            Vec::from_iter(
                (row * lists.k..(row + 1) * lists.k)
                    .map(|at| (lists.distance[at], first + lists.index[at])),
            )
        };
        let ([own, of_queries], clusters, pairs, _) = &whole;
        for (query, point) in (0..100).zip(4100..) {
            let mut right =
                [entries(&halves[0], query, 0), entries(&halves[1], query, 2100)].concat();
            right.sort_by(|a, b| a.partial_cmp(b).unwrap());
            assert_eq!(entries(of_queries, query, 0), right[..k]);
            assert_eq!(entries(own, point, 0), right[1..=k]);
            assert_eq!(clusters.core_distances.as_ref().unwrap()[point], right[k].0);
            let close = pairs.u.iter().chain(&pairs.v).filter(|&&it| it as usize == point).count();
            assert_eq!(close + 1, right.partition_point(|it| it.0 <= radius));
        }
    }
}

fn a_recall_is_met_alike_under_every_split(backend: Backend) {
    let values = topics(48_000, 24);
    let [points, queries] = [&values[..24 * 24_000], &values[24 * 24_000..]]
        .map(|it| Points::new(it, 24, Metric::Cosine).unwrap());
    let results = |workers, cap, recall: Option<f64>| {
        let engine = backend.workers(workers, cap);
        let loaded = engine.load(&points).unwrap().with_recall(recall).unwrap();
        let measured = || engine.take_statistics().unwrap().recall;
        let lists = [None, Some(&queries)].map(|queries| {
            let found = queries.map_or_else(
                || loaded.nearest_neighbours(8),
                |it| loaded.nearest_neighbours_of(it, 8),
            );
            (found.unwrap(), measured())
        });
        let pairs = (loaded.pairs(0.11).unwrap(), measured());
        let dense = loaded.labels(Clustering::Dbscan(Dbscan::new(0.11, 4))).unwrap();
        (lists, pairs, dense, loaded.minimum_spanning_tree().unwrap())
    };
    let (exact, rough) = (results(1, u64::MAX, None), results(1, u64::MAX, Some(0.9)));
    let assert_recall = |right: Vec<(usize, u32, f64)>,
                         found: Vec<(usize, u32, f64)>,
                         measured: Option<f64>| {
        let distances = HashMap::<_, _>::from_iter(found.iter().map(|it| ((it.0, it.1), it.2)));
        let kept = Vec::from_iter(
            right.iter().filter_map(|it| Some(distances.get(&(it.0, it.1))? == &it.2)),
        );
        let recall = kept.len() as f64 / right.len() as f64;
        assert!(kept.iter().all(|&is_true| is_true) && (0.89..0.97).contains(&recall), "{recall}");
        assert!((measured.unwrap() - recall).abs() < 0.02, "{measured:?} for {recall}");
    };
    for ((right, _), (found, measured)) in exact.0.iter().zip(&rough.0) {
        let entries = |it: &Neighbours| {
            Vec::from_iter((0..it.index.len()).map(|at| (at / 8, it.index[at], it.distance[at])))
        };
        assert_recall(entries(right), entries(found), *measured);
    }
    let entries = |it: &Pairs| {
        Vec::from_iter((0..it.u.len()).map(|at| (it.u[at] as usize, it.v[at], it.distance[at])))
    };
    assert_recall(entries(&exact.1.0), entries(&rough.1.0), rough.1.1);
    let [least, weight] =
        [&exact.3, &rough.3].map(|tree| tree.weights.to_f64().iter().sum::<f64>());
    assert!(
        rough.3.u.len() == 23_999 && (1.0..1.02).contains(&(weight / least)),
        "{weight} for {least}"
    );
    for (workers, cap) in [(1, 9 << 20), (2, u64::MAX)] {
        assert!(results(workers, cap, Some(0.9)) == rough, "{workers} workers");
    }
}

fn ranks_agree_and_a_sample_verifies_the_recall(backend: Backend) {
    let values = topics(16_000, 20);
    let folder =
        Folder::with("in.npy", npy("<f4", "(16000, 20)", false, bytemuck::cast_slice(&values)));
    let jobs = [
        "knn -k 6",
        "pairs --radius 0.1",
        "cluster --min-cluster-size 8",
        "cluster --method dbscan --epsilon 0.1",
    ];
    let mut boasts = 0;
    for job in jobs {
        let command = format!("{job} in.npy --metric cosine --recall 0.8 {}", backend.flags());
        let summary = folder.summary(&format!("{command} -o whole.h5"));
        assert!(
            summary["approximate"] == true && summary["recall"].as_f64() >= Some(0.8),
            "{summary}"
        );
        assert_eq!(folder.summary("verify whole.h5 in.npy")["verified"], true);
        assert_eq!(
            run_ranks(&folder, &format!("{command} -o ranks.h5"), 2)["recall"],
            summary["recall"]
        );
        assert!(folder.results("ranks.h5") == folder.results("whole.h5"), "{job}");

        // Close pairs mostly share a cell, so few of them are missed however low the aim.
        if summary["recall"].as_f64() > Some(0.9) {
            continue;
        }
        boasts += 1;
        let file = hdf5::File::open_rw(folder.path("whole.h5")).unwrap();
        let stated = file.attr("summary").unwrap();
        let mut boast: serde_json::Value =
            stated.read_scalar::<VarLenUnicode>().unwrap().parse().unwrap();
        boast["recall"] = 0.999.into();
        stated.write_scalar(&boast.to_string().parse::<VarLenUnicode>().unwrap()).unwrap();
        drop((stated, file));
        folder.assert_fails("verify whole.h5 in.npy", 1, &["too few for the summary's recall"]);
    }
    assert!(boasts >= 2);
}

#[test]
fn a_long_exact_search_names_the_recall_at_its_start() {
    #[derive(Clone, Default)]
    struct StopsAtANotice(Arc<OnceLock<String>>);
    impl Progress for StopsAtANotice {
        fn notice(&self, message: &Message) {
            self.0.get_or_init(|| message.to_string());
        }

        fn is_cancelled(&self) -> bool {
            self.0.get().is_some()
        }
    }
    let values = Vec::from_iter((0..600_000 * 17).map(|at| noise(at) as f32));
    let follower = StopsAtANotice::default();
    let search = || {
        let engine = Engine::builder()
            .devices(Devices::cpu())
            .progress(Arc::new(follower.clone()))
            .build()?;
        engine.load(&Points::new(&values, 17, None)?)?.nearest_neighbours(5)
    };
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    assert!(matches!(one_thread.install(search), Err(Error::Cancelled)));
    let notice = follower.0.get().unwrap();
    assert!(notice.contains("minutes") && notice.contains("recall"), "{notice}");
}
