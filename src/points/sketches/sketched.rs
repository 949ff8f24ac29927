//! The sketches that points keep from one search to the next.

use super::Grid;
use super::block::Block;
use super::trial::suitable_grid;
use crate::Result;
use crate::device::Device;
use crate::engine::{Run, timed};
use crate::points::Space;

#[derive(Default)]
pub struct Sketched<'a> {
    /// None until the points have been tried.
    pub(super) grid: Option<Option<Grid>>,
    /// With the bytes that it takes of its device.
    pub(super) block: Option<(Block<'a>, u64)>,
}

impl Sketched<'_> {
    /// Whether these points, which are the same at every call, suit sketches.
    pub fn suits(&mut self, space: &Space, run: &mut Run) -> Result<bool> {
        if self.grid.is_none() {
            self.grid = Some(timed(&mut run.statistics.seconds.solve, || suitable_grid(space))?);
        }
        Ok(matches!(self.grid, Some(Some(_))))
    }

    /// The one that holds the points, if any does.
    pub fn device(&self) -> Option<&Device> {
        self.block.as_ref().map(|it| &it.0.points.device)
    }

    pub fn unload(&mut self) {
        self.block = None;
    }
}
