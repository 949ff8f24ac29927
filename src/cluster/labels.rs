//! Cluster labels.

/// The label of a point that is in no cluster.
pub const NOISE: i64 = -1;

/// How many points have each label, noise apart.
pub fn sizes(labels: &[i64]) -> Vec<u64> {
    let mut sizes = vec![0; labels.iter().max().map_or(0, |&last| (last + 1) as usize)];
    labels.iter().filter(|&&label| label != NOISE).for_each(|&label| sizes[label as usize] += 1);
    sizes
}

/// Each point's component once these edges are joined, numbered in order of lowest point.
pub fn components(
    points: u32,
    edges: impl rayon::iter::ParallelIterator<Item = [u32; 2]>,
) -> Vec<i64> {
    let sets = crate::model::DisjointSets::new(points);
    edges.for_each(|[u, v]| _ = sets.join(u, v));
    sets.into_numbers().into_iter().map(i64::from).collect()
}
