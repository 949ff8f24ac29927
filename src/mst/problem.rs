//! What one solve is asked, and what it answers.

use crate::model::{Bits, Goal};

/// What one solve is asked. Vertices below `boundary` pick no edge, so no two of them are joined.
#[derive(Clone, Copy, Debug)]
pub struct ForestOptions {
    pub goal: Goal,
    pub boundary: u32,
}

impl From<Goal> for ForestOptions {
    fn from(goal: Goal) -> Self {
        Self { goal, boundary: 0 }
    }
}

#[derive(Debug, PartialEq)]
pub struct Answer {
    pub chosen: Bits,
    /// The edges between the components of two boundary vertices, ascending.
    pub leftover: Vec<Leftover>,
}

/// An edge, with the boundary vertices that its ends were contracted into.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Leftover {
    pub edge: u32,
    pub u: u32,
    pub v: u32,
}
