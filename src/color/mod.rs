//! Graph colouring: first-fit in an order of priority, with the same colours on every back end.

mod balance;
mod classes;
mod coloring;
mod conflicts;
mod cpu;
mod cuda;
mod dealing;
pub mod footprint;
mod ghosts;
mod kernels;
mod lattice;
mod lists;
mod messages;
mod options;
mod order;
mod peel;
mod plan;
mod predict;
mod queues;
mod readings;
mod search;
mod solver;
mod star_search;
mod stars;
mod stencils;
mod tuning;
pub mod verify;
mod waves;

pub use classes::class_sizes;
pub use coloring::{Coloring, DeviceColoring, color, whole};
pub use kernels::{COLORING, WORKLISTS};
pub use options::{ColorOptions, ColorProblem, Effort};
pub use order::{Ranking, Theta};
pub use predict::DegreeFeatures;
