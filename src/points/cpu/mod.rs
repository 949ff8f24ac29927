//! The CPU back end: a k-d tree in few dimensions, vectorised tiles in many.

mod index;
mod kd_tree;
mod tiles;

use std::ops::Range;

use super::Space;
use super::costs::Costs;
use super::distance::Norm;
use super::tuning;
pub use index::Index;
use kd_tree::KdTree;

/// The width that a tree pads the points to.
fn tree_width(space: &Space) -> Option<usize> {
    let widths = [2, 3, 4, 8, tuning::CPU_TREE_DIMENSIONS];
    widths.into_iter().find(|&width| space.has_few_dimensions() && space.dimensions() <= width)
}

pub fn index(space: &Space, range: Range<u32>) -> Box<dyn Index> {
    match tree_width(space) {
        Some(2) => Box::new(KdTree::<2>::new(space, range)),
        Some(3) => Box::new(KdTree::<3>::new(space, range)),
        Some(4) => Box::new(KdTree::<4>::new(space, range)),
        Some(8) => Box::new(KdTree::<8>::new(space, range)),
        Some(_) => Box::new(KdTree::<{ tuning::CPU_TREE_DIMENSIONS }>::new(space, range)),
        None => Box::new(tiles::Tiles(range)),
    }
}

pub fn costs(space: &Space) -> Costs {
    let is_matrix = space.norm() == Norm::Matrix;
    let row = if is_matrix { 0 } else { space.dimensions() * space.value_bytes() };
    Costs {
        fixed: 0,
        // A tree has the point, up to a quarter of a node, its position, component and core.
        per_point: tree_width(space).map_or(row + 12, |width| 12 * width + 32),
        per_query: row + 48,
        bits_per_pair: if is_matrix { 8 * space.value_bytes() } else { 0 },
        paired_points: usize::MAX,
        most_queries: usize::MAX,
    }
}
