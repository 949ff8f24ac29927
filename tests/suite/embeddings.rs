//! Points in many dimensions that form no tight clumps, as embeddings do.

use half::{bf16, f16};
use mst_cluster::{Clustering, Coordinates, Dbscan, Metric, Points};
use mst_cluster_arrays::mix;

use crate::support::Backend;

on_cpu_and_gpu!([narrow_values_give_the_results_of_doubles]);

/// From -1 to 1.
fn noise(seed: usize) -> f64 {
    (mix(seed as u64) % 20001) as f64 / 1e4 - 1.0
}

fn narrow_values_give_the_results_of_doubles(backend: Backend) {
    use Metric::*;
    let engine = backend.engine();
    for (count, dimensions) in [(200, 5), (1100, 17), (150, 131)] {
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
