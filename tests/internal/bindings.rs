// The real bindings, for the doctests of src/device/step.rs, which cannot reach a private module.

extern crate mst_cluster as _;

#[allow(dead_code)]
#[path = "../../src/device"]
mod device {
    pub mod common;
    pub mod kernels;
    pub mod step;
    pub mod view;
}

use device::{kernels::*, view::*};
