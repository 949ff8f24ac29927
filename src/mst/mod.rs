//! Minimum and maximum spanning forests, by Borůvka's algorithm with graph contraction.

mod columns;
mod components;
mod cpu;
mod cuda;
mod filters;
mod footprint;
mod forest;
mod kernels;
mod parts;
mod problem;
mod reducer;
mod samples;
mod shares;
mod slices;
mod solver;
mod tuning;
pub mod verify;
mod windows;

pub use columns::{components, into_forest};
pub use footprint::Footprint;
pub use forest::{Holding, positions, spanning_forest, whole};
pub use kernels::{BORUVKA, FILTERS};
use problem::{Answer, ForestOptions};
use solver::Solver;
