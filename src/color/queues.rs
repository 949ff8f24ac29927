//! The queues of kernels/color/queues.h.

use std::ops::Range;

use bytemuck::{NoUninit, Pod, Zeroable};

use super::conflicts::Share;
use super::lists::Lists;
use super::tuning;
use crate::Result;
use crate::device::{Buffer, Pointer, Step, View};

pub const LONG_LIST: usize = 256;
pub const SMALL_ONES: usize = 0;
pub const LARGE_ONES: usize = 1;
pub const SMALL_NETS: usize = 2;
pub const LARGE_NETS: usize = 3;
pub const LISTED: usize = 4;
pub const TO_SEND: usize = 5;
const QUEUE_COUNT: usize = 6;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Counts {
    pub queued: [u32; QUEUE_COUNT],
    pub peak: u32,
    pub waves: u32,
    pub done: [u32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Queues {
    items: [Pointer<u32>; QUEUE_COUNT],
    counts: Pointer<Counts>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Stretch {
    pub entries: Pointer<u32>,
    shift: u64,
}

impl Stretch {
    /// An item for each entry.
    pub fn of(entries: View<u32>) -> Self {
        Self { entries: entries.pointer(), shift: 0 }
    }
}

/// Each queue has room for all that may enter it once.
pub struct Fronts<'a> {
    pub share: &'a Share,
    pub items: [Buffer<u32>; QUEUE_COUNT],
    counts: Buffer<Counts>,
}

impl<'a> Fronts<'a> {
    /// Only peeling queues nets, and lists vertices.
    pub fn new(share: &'a Share, is_for_peeling: bool) -> Result<Self> {
        let rooms =
            |lists: &Lists| [lists.count(), lists.count().min(lists.ends.len() / LONG_LIST)];
        let [small, large] = rooms(&share.lists);
        let [small_nets, large_nets] =
            share.nets().filter(|_| is_for_peeling).map_or([0, 0], rooms);
        let own_if = |is_needed: bool| share.scratch(if is_needed { share.own_count() } else { 0 });
        let counts = share.device.zeros(1)?;
        let (large, large_nets) = (share.scratch(large)?, share.scratch(large_nets)?);
        let (small, small_nets) = (share.scratch(small)?, share.scratch(small_nets)?);
        let (listed, to_send) = (own_if(is_for_peeling)?, own_if(share.ghosts.is_some())?);
        Ok(Self { share, items: [small, large, small_nets, large_nets, listed, to_send], counts })
    }

    pub fn queues(&self) -> Queues {
        Queues { items: self.items.each_ref().map(Buffer::pointer), counts: self.counts.pointer() }
    }

    /// This waits for the device.
    pub fn counts(&self) -> Result<Counts> {
        let mut counts = [Counts::zeroed()];
        // SAFETY: the view is of a mutable slice.
        unsafe { self.share.device.copy(View::of_mut(&mut counts), self.counts.view()) }?;
        Ok(counts[0])
    }

    pub fn clear(&self) -> Result<()> {
        self.share.device.clear(&self.counts)
    }

    pub fn set_counts(&self, counts: Counts) -> Result<()> {
        // SAFETY: the buffer is our own.
        unsafe { self.share.device.copy(self.counts.view(), View::of(&[counts])) }
    }

    pub fn entries(&self, queue: usize, range: Range<u32>) -> View<'_, u32> {
        self.items[queue].view().slice(range.start as usize..range.end as usize)
    }

    /// A GPU gives a short list at least 2 to the power of this many threads, so that they read it at once.
    pub fn least_shift(&self) -> u32 {
        let lists = &self.share.lists;
        (lists.ends.len() / lists.count().max(1)).clamp(1, 32).ilog2()
    }

    /// Runs a step that goes through the lists of some of a queue's entries.
    ///
    /// # Safety
    /// As for [`Device::run`](crate::device::Device::run).
    pub unsafe fn run_on_lists<A: NoUninit + Sync>(
        &self,
        step: Step,
        queue: usize,
        range: Range<u32>,
        arguments: impl FnOnce(Stretch) -> A,
    ) -> Result<()> {
        let (device, entries) = (&self.share.device, self.entries(queue, range));
        let filling = (tuning::GPU_THREADS / entries.len().max(1)).max(1).ilog2();
        let (shift, task) = match (device.is_gpu(), queue == LARGE_ONES || queue == LARGE_NETS) {
            (true, true) => (filling.clamp(5, 12), 1),
            (true, false) => (filling.clamp(self.least_shift(), 5), 1),
            (false, true) => (0, tuning::CPU_TASK / LONG_LIST / 4),
            (false, false) => (0, tuning::CPU_TASK >> self.least_shift()),
        };
        let arguments = arguments(Stretch { entries: entries.pointer(), shift: shift.into() });
        unsafe { device.run_in_tasks(step, entries.len() << shift, task, arguments) }
    }
}
