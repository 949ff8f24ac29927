//! Arrays of indices on a device: counting, gathering, and following links.

use bytemuck::{Pod, Zeroable};

use super::{ARRAYS, Buffer, Device, Pointer, Ranked, Ranks, View, step};
use crate::Result;

/// No point, edge or place.
pub const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Indexing {
    from: Pointer<u8>,
    to: Pointer<u8>,
    indices: Pointer<u32>,
    ranked: Ranked,
    count: u64,
}

fn with(indices: View<u32>) -> Indexing {
    Indexing { indices: indices.pointer(), count: indices.len() as u64, ..Zeroable::zeroed() }
}

impl Device {
    /// The numbers from 0.
    pub fn counting(&self, len: usize) -> Result<Buffer<u32>> {
        let numbers = self.allocate(len)?;
        // SAFETY: there is a place for each.
        unsafe { self.run(step!(ARRAYS, count_up), len, with(numbers.view())) }.map(|()| numbers)
    }

    /// The flagged ones of `items`, ascending.
    pub fn flagged(&self, ranks: &Ranks, items: usize) -> Result<Buffer<u32>> {
        assert!(ranks.flags.covers(items));
        let indices = self.allocate(ranks.count)?;
        let arguments = Indexing { ranked: ranks.ranked(), ..with(indices.view()) };
        // SAFETY: each flagged item has its own rank, below the count.
        unsafe { self.run(step!(ARRAYS, list_flagged), items, arguments) }.map(|()| indices)
    }

    /// The values at these indices. An empty column stays empty.
    ///
    /// # Safety
    /// Both are on this device, and every index is that of a value.
    pub unsafe fn gather<T: Pod>(&self, values: View<T>, indices: View<u32>) -> Result<Buffer<T>> {
        const { assert!(matches!(size_of::<T>(), 4 | 8)) };
        let found = self.allocate::<T>(if values.len() == 0 { 0 } else { indices.len() })?;
        let step = if size_of::<T>() == 4 {
            step!(ARRAYS, gather_narrow)
        } else {
            step!(ARRAYS, gather_wide)
        };
        let arguments =
            Indexing { from: values.pointer().cast(), to: found.pointer().cast(), ..with(indices) };
        unsafe { self.run(step, found.len(), arguments) }.map(|()| found)
    }

    /// Where each number stands in `order`.
    ///
    /// # Safety
    /// It is on this device, and has each number below its length once.
    pub unsafe fn inverse(&self, order: &Buffer<u32>) -> Result<Buffer<u32>> {
        let places = self.allocate::<u32>(order.len())?;
        let arguments = Indexing { to: places.pointer().cast(), ..with(order.view()) };
        unsafe { self.run(step!(ARRAYS, invert), order.len(), arguments) }.map(|()| places)
    }

    /// Replaces each link by the root that it leads to, which is a link to itself.
    ///
    /// # Safety
    /// The links are on this device, and form a forest.
    pub unsafe fn climb(&self, links: &Buffer<u32>) -> Result<()> {
        loop {
            let is_short = self.zeros::<u32>(1)?;
            let arguments = Indexing { to: is_short.pointer().cast(), ..with(links.view()) };
            unsafe { self.run(step!(ARRAYS, climb), links.len(), arguments) }?;
            if self.read(is_short.view())? == [0] {
                return Ok(());
            }
        }
    }
}
