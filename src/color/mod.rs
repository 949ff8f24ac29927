//! Graph colouring: first-fit in an order of priority, with the same colours on every back end.

mod adjacency;
mod coloring;
mod cpu;
mod cpu_peel;
mod cuda;
pub mod footprint;
pub mod kernels;
mod options;
mod order;
mod predict;
mod search;
mod solver;
mod split;
mod tuning;
pub mod verify;

use adjacency::Adjacency;
pub use coloring::color;
pub use options::{ColorOptions, Effort};
use order::{Order, Peeling};
pub use order::{Ranking, Theta};
pub use predict::DegreeFeatures;
use solver::Solver;
pub use solver::{Coloring, class_sizes};
