//! Checks clusters against the forest that they were cut from, sharing no code with the methods.

mod hdbscan;
mod mst_knn;
mod spreading;

pub use hdbscan::check_hdbscan;
pub use mst_knn::check_mst_knn;
pub use spreading::check_spreading;

use rayon::prelude::*;

use super::Cut;
use crate::model::{AtomicBits, Forest, Goal, Weight};
use crate::mst::verify::Merges;
use crate::with_weights;

/// The forest is already known to be one. The clusters of a cut, and MST-kNN's, are connected pieces of it.
pub fn check_labels(forest: &Forest, labels: &[i64]) -> Result<(), String> {
    let points = forest.components.len();
    if labels.len() != points {
        return Err(format!("there are {} cluster labels for {points} points", labels.len()));
    }
    let mut pieces: Vec<i64> = Vec::new();
    for (point, &label) in labels.iter().enumerate().filter(|&(_, &label)| label != -1) {
        if label == pieces.len() as i64 {
            pieces.push(0);
        }
        let count = usize::try_from(label).ok().and_then(|label| pieces.get_mut(label));
        *count.ok_or_else(|| format!("point index {point} has label {label}, out of order"))? += 1;
    }
    for (&u, &v) in forest.u.iter().zip(&forest.v) {
        if labels[u as usize] == labels[v as usize] && labels[u as usize] != -1 {
            pieces[labels[u as usize] as usize] -= 1;
        }
    }
    match pieces.iter().position(|&count| count != 1) {
        Some(label) => Err(format!("cluster {label} is in {} pieces of the tree", pieces[label])),
        None => Ok(()),
    }
}

/// Equal weights stay in the forest's order.
fn merging_order(forest: &Forest) -> Vec<usize> {
    with_weights!(&forest.weights, all => {
        let mut edges: Vec<_> = all.par_iter().copied().enumerate().collect();
        edges.par_sort_by(|(_, a), (_, b)| {
            let (first, second) = if forest.goal == Goal::Minimum { (a, b) } else { (b, a) };
            first.partial_cmp(second).unwrap_or(std::cmp::Ordering::Equal)
        });
        edges.into_par_iter().map(|(edge, _)| edge).collect()
    })
}

/// The labels are already known to be pieces of the forest. They must be those that the cut leaves, with
/// the pieces of fewer than `least` points as noise, and so the vertices without an edge if it `drops_lone` ones.
pub fn check_cut(
    forest: &Forest,
    labels: &[i64],
    (cut, least): (Cut, u64),
    drops_lone: bool,
) -> Result<(), String> {
    let mut is_dropped = vec![drops_lone; labels.len()];
    forest.u.iter().chain(&forest.v).for_each(|&end| is_dropped[end as usize] = false);
    let kept = is_dropped.iter().filter(|it| !**it).count() as u64;
    let mut merges = Merges::new(labels.len() as u32);
    for (rank, edge) in merging_order(forest).into_iter().enumerate() {
        let weight = with_weights!(&forest.weights, all => all[edge].to_f64());
        let is_made = match cut {
            Cut::Clusters(count) => (rank as u64).saturating_add(count) < kept,
            Cut::Height(height) if forest.goal == Goal::Minimum => weight <= height,
            Cut::Height(height) => weight >= height,
        };
        let (u, v) = (forest.u[edge], forest.v[edge]);
        let ends = [u, v].map(|end| labels[end as usize]);
        if ends != [-1; 2] && is_made != (ends[0] == ends[1]) {
            let should = if is_made { "together" } else { "apart" };
            return Err(format!("the cut leaves point indices {u} and {v} {should}"));
        }
        if is_made {
            merges.join(u, v, rank as u32);
        }
    }
    let mut sizes = vec![0; labels.len()];
    (0..labels.len() as u32).for_each(|point| sizes[merges.root(point) as usize] += 1);
    for (point, &label) in (0..).zip(labels) {
        let size = sizes[merges.root(point) as usize];
        let is_noise = size < least || is_dropped[point as usize];
        if is_noise != (label == -1) {
            let should = if is_noise { "should" } else { "should not" };
            return Err(format!("point index {point}, in a group of {size}, {should} be noise"));
        }
    }
    Ok(())
}

/// Each row merges the two clusters that the forest's next edge joins, at its weight. The rows past
/// those join separate trees.
pub fn check_linkage(forest: &Forest, linkage: &[[f64; 4]]) -> Result<(), String> {
    let points = forest.components.len();
    if linkage.len() != points.saturating_sub(1) {
        return Err(format!("the linkage has {} rows for {points} points", linkage.len()));
    }
    let Forest { u, v, weights, .. } = forest;
    let lengths = [v.len(), with_weights!(weights, all => all.len())];
    if lengths != [u.len(); 2] || u.par_iter().chain(v).any(|&end| end as usize >= points) {
        return Err(format!("the forest is not one on {points} points"));
    }
    let fault =
        |row: usize| Err(format!("row {row} of the linkage is not the forest's next merge"));
    // Clusters are numbered after the points, and each is merged once, after it was made.
    let size = |cluster: usize| cluster.checked_sub(points).map_or(1.0, |row| linkage[row][3]);
    let is_merged = AtomicBits::zeros(points + linkage.len());
    let is_sum = |(row, &[left, right, _, sum]): (usize, &[f64; 4])| {
        let are_made = [left, right]
            .iter()
            .all(|it| it.fract() == 0.0 && (0.0..(points + row) as f64).contains(it));
        are_made && size(left as usize) + size(right as usize) == sum
    };
    if let Some(row) = linkage.par_iter().enumerate().position_first(|it| !is_sum(it)) {
        return fault(row);
    }
    linkage.par_iter().flat_map_iter(|row| &row[..2]).for_each(|&it| is_merged.set(it as usize));
    if is_merged.into_bits().count() != 2 * linkage.len() {
        return Err("the linkage merges a cluster twice".into());
    }
    // With the points in the order of the leaves, each cluster is a range.
    let mut starts = vec![0u32; points + linkage.len()];
    let left_sizes: Vec<u32> = linkage.par_iter().map(|row| size(row[0] as usize) as u32).collect();
    for (row, &[left, right, ..]) in linkage.iter().enumerate().rev() {
        let start = starts[points + row];
        (starts[left as usize], starts[right as usize]) = (start, start + left_sizes[row]);
    }
    let edges = merging_order(forest);
    let is_next = |(row, &[_, _, height, size]): (usize, &[f64; 4])| {
        let Some(&edge) = edges.get(row) else { return height.is_infinite() };
        let [u, v] = [forest.u[edge], forest.v[edge]].map(|end| starts[end as usize]);
        let (start, middle) = (starts[points + row], starts[points + row] + left_sizes[row]);
        height == with_weights!(&forest.weights, all => all[edge].to_f64())
            && (start..middle).contains(&u.min(v))
            && (middle..start + size as u32).contains(&u.max(v))
    };
    linkage.par_iter().enumerate().position_first(|it| !is_next(it)).map_or(Ok(()), fault)
}
