//! Searches that may miss a few pairs, for points that are searched by [sketches](super::sketches).
//!
//! A point looks only into the cells that it probes. An exact search of a sample shows how widely points
//! have to probe for the recall that is wanted, and what recall that gives. Everything is decided in
//! integers or by exact keys, so the answer is the same on every device and under every split.

mod aim;
mod searches;
mod tree;

pub use searches::{at_radius, check_recall, lists, lists_of_queries, tree_edges};
