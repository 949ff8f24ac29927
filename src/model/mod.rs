//! The data that every other module speaks of. Imports nothing else of this crate.

mod arrays;
mod bits;
mod column;
mod forest;
mod graph;
mod groups;
mod labels;
mod partition;
mod points;
mod prefetch;
mod sets;
mod total;
mod weights;

pub use arrays::{
    atomic_zeros, close_gaps, first_where, mix, split_by_counts, spread_sample, starts,
};
pub use bits::{AtomicBits, Bits, Ranks};
pub use column::Column;
pub use forest::{Forest, Goal};
pub use graph::{Graph, InputGraph, MAX_VERTICES, Records};
pub use groups::Groups;
pub use labels::{Label, Labels};
pub use partition::Partition;
pub use points::{Coordinates, InputPoints, Metric, Neighbours, Points};
pub use prefetch::{for_each_prefetched, prefetch};
pub use sets::DisjointSets;
pub use total::Total;
pub use weights::{Weight, Weights};
