//! Checks clusters against the forest that they were cut from, sharing no code with the methods.

mod hdbscan;
mod mst_knn;
mod spreading;

pub use hdbscan::check_hdbscan;
pub use mst_knn::check_mst_knn;
pub use spreading::check_spreading;

use rayon::prelude::*;

use super::Cut;
use crate::model::{Forest, Goal, Weight};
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
    let mut edges: Vec<usize> = (0..forest.u.len()).collect();
    with_weights!(&forest.weights, all => edges.par_sort_by(|&a, &b| {
        let (first, second) = if forest.goal == Goal::Minimum { (a, b) } else { (b, a) };
        all[first].partial_cmp(&all[second]).unwrap_or(std::cmp::Ordering::Equal)
    }));
    edges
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
    let edges = merging_order(forest);
    let mut merges = Merges::new(points as u32);
    // Each cluster's size and one of its points, until it is merged.
    let mut clusters: Vec<Option<(f64, u32)>> =
        (0..points as u32).map(|point| Some((1.0, point))).collect();
    for (row, &[left, right, height, size]) in linkage.iter().enumerate() {
        let fault = || Err(format!("row {row} of the linkage is not the forest's next merge"));
        let [Some(left), Some(right)] =
            [left, right].map(|cluster| clusters.get_mut(cluster as usize)?.take())
        else {
            return fault();
        };
        let roots = |ends: [u32; 2]| ends.map(|end| merges.root(end));
        let is_next = edges.get(row).map_or(height.is_infinite(), |&edge| {
            let joined = roots([forest.u[edge], forest.v[edge]]);
            height == with_weights!(&forest.weights, all => all[edge].to_f64())
                && (joined == roots([left.1, right.1]) || joined == roots([right.1, left.1]))
        });
        if !is_next || left.0 + right.0 != size {
            return fault();
        }
        merges.join(left.1, right.1, row as u32);
        clusters.push(Some((size, left.1)));
    }
    Ok(())
}
