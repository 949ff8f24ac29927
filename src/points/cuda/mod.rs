//! The GPU back end: a spatial tree in few dimensions, tensor-core tiles in many.

mod curve;
mod growth;
mod queries;
mod tiles;
mod tree;

pub use growth::Growth;
pub use tiles::Tiles;
pub use tree::SpatialTree;

use super::distance::Norm;
use super::{Space, tuning};
use crate::device::Module;

const SPATIAL: Module =
    Module { name: "spatial", ptx: include_str!("../../../kernels/ptx/spatial.ptx"), ptx_80: None };
const TILES: Module = Module {
    name: "tiles",
    ptx: include_str!("../../../kernels/ptx/tiles.ptx"),
    ptx_80: Some(include_str!("../../../kernels/ptx/tiles_80.ptx")),
};

pub fn uses_tree(space: &Space) -> bool {
    space.norm() != Norm::Matrix && space.dimensions() <= tuning::GPU_TREE_DIMENSIONS
}

impl Space<'_> {
    /// The kernels that these points need.
    pub fn module(&self) -> Module {
        if uses_tree(self) { SPATIAL } else { TILES }
    }
}
