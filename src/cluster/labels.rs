//! Cluster labels.

use rayon::prelude::*;

/// The label of a point that is in no cluster.
pub const NOISE: i64 = -1;

/// How many points have each label, noise apart.
pub fn sizes(labels: &[i64]) -> Vec<u64> {
    let mut sizes = vec![0; labels.iter().max().map_or(0, |&last| (last + 1) as usize)];
    labels.iter().filter(|&&label| label != NOISE).for_each(|&label| sizes[label as usize] += 1);
    sizes
}

/// Makes noise of the clusters with fewer than `least` points. The rest keep their order.
pub fn without_small_clusters(mut labels: Vec<i64>, least: u64) -> Vec<i64> {
    if least > 1 {
        let mut numbers = 0..;
        let number = |size| if size < least { NOISE } else { numbers.next().unwrap_or(NOISE) };
        let kept = Vec::from_iter(sizes(&labels).into_iter().map(number));
        labels.par_iter_mut().for_each(|label| *label = kept[*label as usize]);
    }
    labels
}

/// Each point's component once these edges are joined, numbered in order of lowest point.
pub fn components(points: u32, edges: impl ParallelIterator<Item = [u32; 2]>) -> Vec<i64> {
    let sets = crate::model::DisjointSets::new(points);
    edges.for_each(|[u, v]| _ = sets.join(u, v));
    sets.into_numbers().into_iter().map(i64::from).collect()
}
