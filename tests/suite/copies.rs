//! Equal rows are merged before a search, and that changes no result.

use mst_cluster::{Clustering, Dbscan, Hdbscan, Metric, Points};
use mst_cluster_arrays::mix;

use crate::support::Backend;

on_cpu_and_gpu!([copies_are_not_searched, merged_rows_give_what_their_distances_do]);

fn copies_are_not_searched(backend: Backend) {
    let one_hot = |row: u64| (0..32).map(move |column| f32::from(mix(row) % 32 == column));
    let values = Vec::from_iter((0..20_000).flat_map(one_hot));
    let engine = backend.engine();
    for metric in [Metric::Euclidean, Metric::Cosine, Metric::Manhattan, Metric::Jaccard] {
        let input = Points::new(&values, 32, metric).unwrap();
        let points = engine.load(&input).unwrap();
        let indexed = || engine.take_statistics().unwrap().indexed_points;
        let clusters = points.hdbscan(Hdbscan::new(100).min_samples(15)).unwrap();
        assert_eq!((clusters.labels.into_iter().max(), indexed()), (Some(31), 32));
        assert!(points.nearest_neighbours(5).unwrap().distance.iter().all(|&it| it == 0.0));
        points.minimum_spanning_tree().unwrap();
        assert_eq!(indexed(), 0);
    }
}

#[test]
fn the_cpu_merges_copies_in_few_dimensions() {
    let values = Vec::from_iter((0..40_000).map(|it| (mix(it) % 10) as f32));
    let (input, engine) =
        (Points::new(&values, 2, Metric::Euclidean).unwrap(), Backend::Cpu.engine());
    let tree = engine.load(&input).unwrap().minimum_spanning_tree().unwrap();
    assert_eq!((tree.u.len(), engine.take_statistics().unwrap().indexed_points), (19_999, 100));
}

/// A matrix of distances is never merged. Missing values put unequal rows at a distance of 0.
fn merged_rows_give_what_their_distances_do(backend: Backend) {
    const COUNT: usize = 240;
    let value = |row: u64, column: u64| match mix(mix(row) % (1 + row % 60) * 8 + column) % 7 {
        0 if column < 2 => f64::NAN,
        draw => (draw % 3) as f64,
    };
    let rows =
        Vec::from_iter((0..COUNT as u64).map(|row| [0, 1, 2, 3, 4].map(|it| value(row, it))));
    let mismatches = |a: &[f64; 5], b: &[f64; 5]| {
        a.iter().zip(b).filter(|(a, b)| (*a - *b).abs() > 0.0).count() as f64
    };
    let matrix = Vec::from_iter(rows.iter().flat_map(|a| rows.iter().map(|b| mismatches(a, b))));
    let (input, matrix) = (
        Points::new(rows.concat(), 5, Metric::Hamming).unwrap(),
        Points::new(matrix, COUNT, Metric::Precomputed).unwrap(),
    );
    for (workers, cap) in [(1, u64::MAX), (2, 1 << 20)] {
        let engine = backend.workers(workers, cap);
        let (merged, plain) = (engine.load(&input).unwrap(), engine.load(&matrix).unwrap());
        for k in [1, 7, 60, COUNT - 1] {
            assert_eq!(merged.nearest_neighbours(k).unwrap(), plain.nearest_neighbours(k).unwrap());
        }
        for size in [1, 2, 4, 11, 70, 240] {
            let settings = Hdbscan::new(5).min_samples(size);
            assert!(merged.hdbscan(settings).unwrap() == plain.hdbscan(settings).unwrap());
            let friends = Clustering::FriendsOfFriends { height: 0.0, min_cluster_size: size };
            assert_eq!(merged.labels(friends).unwrap(), plain.labels(friends).unwrap());
            let dbscan = Clustering::Dbscan(Dbscan::new(0.0, size));
            let noise = |labels: Vec<i64>| Vec::from_iter(labels.into_iter().map(|it| it < 0));
            assert_eq!(noise(merged.labels(dbscan).unwrap()), noise(plain.labels(dbscan).unwrap()));
        }
        assert_eq!(merged.pairs(1.0).unwrap(), plain.pairs(1.0).unwrap());
    }
}
