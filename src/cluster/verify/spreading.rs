//! Checks spread labels by taking the forest's edges one at a time.

use super::merging_order;
use crate::model::Forest;
use crate::mst::verify::Merges;

/// `members` are the labels before they were spread, and `labels` after.
pub fn check_spreading(forest: &Forest, members: &[i64], labels: &[i64]) -> Result<(), String> {
    let (mut merges, mut of_roots) = (Merges::new(members.len() as u32), members.to_vec());
    for (rank, edge) in merging_order(forest).into_iter().enumerate() {
        let (u, v) = (forest.u[edge], forest.v[edge]);
        let [first, second] = [u, v].map(|end| of_roots[merges.root(end) as usize]);
        if first == -1 || second == -1 {
            merges.join(u, v, rank as u32);
            of_roots[merges.root(u) as usize] = first.max(second);
        }
    }
    let right = |point: usize| of_roots[merges.root(point as u32) as usize];
    match (0..labels.len()).find(|&point| labels[point] != right(point)) {
        Some(point) => {
            Err(format!("spreading gives point index {point} the label {}", right(point)))
        }
        None => Ok(()),
    }
}
