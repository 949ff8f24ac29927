//! The GPU back end: a spatial tree in few dimensions, tensor-core tiles in many.

mod curve;
mod modules;
mod queries;
mod tiles;
mod tree;
mod tree_solver;

pub use modules::uses_tree;
use modules::{SPATIAL, TILES};
pub use tiles::Tiles;
pub use tree::SpatialTree;
pub use tree_solver::PointTreeSolver;
