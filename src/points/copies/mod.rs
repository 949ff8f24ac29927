//! Equal rows, which are merged before a search and get their results afterwards.
//!
//! Copies have the same key to every point, and ties go to the lower id. So the lowest copy of a row
//! decides for all the others, and the results are those of a search among all points.

mod classes;
mod cores;
mod merged;

pub use classes::Classes;
pub use merged::Merged;
