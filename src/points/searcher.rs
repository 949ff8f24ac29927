//! What every way of searching offers.

use bytemuck::{Pod, Zeroable};

use super::Lists;
use super::tuning::Habits;
use crate::Result;
use crate::device::{Buffer, Device, Pointer, View};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Filter {
    groups: Pointer<u32>,
    cores: Pointer<f64>,
}

/// A value for each position, or none at all. Only points of different groups count for each other,
/// and a key is at least both points' cores. There are cores only beside groups.
#[derive(Clone, Copy)]
pub struct FilterView<'a> {
    pub groups: View<'a, u32>,
    pub cores: View<'a, f64>,
}

impl FilterView<'_> {
    pub fn none() -> Self {
        Self { groups: View::of(&[]), cores: View::of(&[]) }
    }

    pub fn pointers(self) -> Filter {
        Filter { groups: self.groups.pointer(), cores: self.cores.pointer() }
    }

    /// On the host. Without groups, each point is its own.
    #[inline]
    pub fn group(self, position: u32) -> u32 {
        self.groups.on_host().get(position as usize).copied().unwrap_or(position)
    }

    /// On the host.
    #[inline]
    pub fn core(self, position: u32) -> f64 {
        self.cores.on_host().get(position as usize).copied().unwrap_or(0.0)
    }
}

/// Its arrays are on the searcher's device.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// Those of the queries, ascending.
    pub positions: View<'a, u32>,
    /// From 1.
    pub k: usize,
    /// For each query, or for none, the greatest key that is wanted.
    pub bounds: View<'a, f64>,
    pub filter: FilterView<'a>,
    /// The branches of a tree that a query may enter before it gives up.
    pub patience: u32,
}

impl<'a> Request<'a> {
    pub fn nearest(positions: View<'a, u32>, k: usize) -> Self {
        Self { positions, k, bounds: View::of(&[]), filter: FilterView::none(), patience: u32::MAX }
    }

    /// On the host.
    pub fn bound(&self, query: usize) -> f64 {
        self.bounds.on_host().get(query).copied().unwrap_or(f64::INFINITY)
    }
}

/// Points in an order of its own, in which they have their positions.
pub trait Searcher {
    /// Where requests and lists are.
    fn device(&self) -> &Device;

    /// The point at each position.
    fn ids(&self) -> &Buffer<u32>;

    fn habits(&self) -> Habits;

    /// Must come between a change of the filter and the next search with it.
    fn prepare(&mut self, _filter: FilterView) -> Result<()> {
        Ok(())
    }

    /// The lists have positions.
    ///
    /// # Safety
    /// Every position is a point's, and the filter is complete.
    unsafe fn search(&self, request: Request) -> Result<Lists>;

    /// Each point's `k` nearest others.
    fn nearest(&self, k: usize) -> Result<Lists> {
        let all = self.device().counting(self.ids().len())?;
        // SAFETY: those are the positions.
        unsafe { self.search(Request::nearest(all.view(), k)) }
    }
}
