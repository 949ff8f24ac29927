//! Which kernels a point set needs.

use crate::device::Module;
use crate::points::distance::Norm;
use crate::points::{Space, tuning};

pub const SPATIAL: Module =
    Module { name: "spatial", ptx: include_str!("../../../kernels/ptx/spatial.ptx"), ptx_80: None };
pub const TILES: Module = Module {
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
