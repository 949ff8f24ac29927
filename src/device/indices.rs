//! Arrays of indices on a device: counting, gathering, and following links. Each index is checked.

use bytemuck::Pod;

use super::kernels::{self, ClimbArgs, GatherArgs, ListIndicesArgs};
use super::{Buffer, Device, Ranks, View, ViewMut};
use crate::Result;

impl Device {
    /// A buffer of the numbers from 0 up to `len`.
    pub fn counting(&self, len: usize) -> Result<Buffer<u32>> {
        let mut numbers = self.allocate(len)?;
        let arguments = ListIndicesArgs { indices: numbers.view_mut(), ..Default::default() };
        self.run(kernels::count_up, len, arguments).map(|()| numbers)
    }

    /// The flagged ones of `items`, ascending.
    pub fn flagged(&self, ranks: &Ranks, items: usize) -> Result<Buffer<u32>> {
        assert!(ranks.flags.covers(items));
        let mut indices = self.allocate(ranks.count)?;
        let arguments = ListIndicesArgs { ranked: ranks.ranked(), indices: indices.view_mut() };
        self.run(kernels::list_flagged, items, arguments).map(|()| indices)
    }

    /// The values at these indices. An empty column stays empty.
    pub fn gather<T: Pod>(&self, values: View<T>, indices: View<u32>) -> Result<Buffer<T>> {
        const { assert!(matches!((size_of::<T>(), align_of::<T>()), (4, 4) | (8, 8))) };
        let count = if values.len() == 0 { 0 } else { indices.len() };
        let mut found = self.allocate::<T>(count)?;
        let step = if size_of::<T>() == 4 { kernels::gather_narrow } else { kernels::gather_wide };
        let arguments = GatherArgs { indices, from: values.cast(), to: found.view_mut().cast() };
        self.run(step, count, arguments).map(|()| found)
    }

    /// Where each number stands in `order`, which has each number below its length once.
    pub fn inverse(&self, order: &Buffer<u32>) -> Result<Buffer<u32>> {
        let mut places = self.allocate(order.len())?;
        let arguments =
            GatherArgs { indices: order.view(), from: View::default(), to: places.view_mut() };
        self.run(kernels::invert, order.len(), arguments).map(|()| places)
    }

    /// Replaces each link of a forest by the root that it leads to, which is a link to itself.
    pub fn climb(&self, links: ViewMut<u32>) -> Result<()> {
        loop {
            let mut is_unfinished = self.zeros(1)?;
            let arguments = ClimbArgs { links, is_unfinished: is_unfinished.view_mut() };
            self.run(kernels::climb, links.len(), arguments)?;
            if self.release(is_unfinished)? == [0] {
                return Ok(());
            }
        }
    }
}
