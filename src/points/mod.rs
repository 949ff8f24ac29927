//! Exact nearest neighbours and spanning trees of point sets.
//!
//! Everything here works on keys, which order as distances do and are the same on every back end.

mod costs;
mod cpu;
pub mod cuda;
mod distance;
mod lists;
mod proof;
mod search;
mod space;
mod tree;
mod tuning;
pub mod verify;

pub use lists::Lists;
use lists::Pair;
pub use search::{Searcher, Workers, fits};
pub use space::Space;
pub use tree::{approximate_forest, exact_tree, neighbours};
