//! What one solve is asked, and what it answers.

use crate::device::Flags;
use crate::model::Goal;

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

/// What a solve has found, as flags of its edges.
pub struct Answer {
    pub chosen: Flags,
    /// With boundary vertices: the edges that are left between the components of two of them.
    pub leftover: Flags,
}
