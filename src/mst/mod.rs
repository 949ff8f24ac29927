//! Minimum and maximum spanning forests, by Borůvka's algorithm with graph contraction.

pub mod batches;
mod cpu;
mod cuda;
mod footprint;
mod forest;
pub mod kernels;
mod problem;
mod solver;
mod split;
mod tuning;
pub mod verify;

pub use footprint::Footprint;
pub use forest::spanning_forest;
use problem::{Answer, ForestOptions, Leftover};
use solver::{Solver, solve_on};
