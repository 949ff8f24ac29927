//! The queues of kernels/color/queues.h.

use std::ops::Range;

use super::conflicts::Share;
use super::kernels::{
    Counts, Frontier, LARGE_NETS, LARGE_VERTICES, LONG_LIST, QUEUE_COUNT, Queues,
};
use super::lists::Lists;
use super::tuning;
use crate::Result;
use crate::device::{Arguments, Buffer, Step, View, ViewMut};

/// Each queue has room for all that may enter it once.
pub struct QueueBuffers<'a> {
    share: &'a Share,
    items: [Buffer<u32>; QUEUE_COUNT],
    counts: Buffer<Counts>,
}

/// A share's queues, while steps fill them.
pub struct Worklists<'a> {
    pub share: &'a Share,
    pub queues: Queues<'a>,
}

impl<'a> QueueBuffers<'a> {
    /// The queues of nets and of listed vertices get memory only for peeling, which alone uses them.
    pub fn new(share: &'a Share, is_for_peeling: bool) -> Result<Self> {
        let capacities =
            |lists: &Lists| [lists.count(), lists.count().min(lists.ends.len() / LONG_LIST)];
        let [small, large] = capacities(&share.lists);
        let [small_nets, large_nets] =
            share.nets().filter(|_| is_for_peeling).map_or([0, 0], capacities);
        let own_if = |is_needed: bool| share.scratch(if is_needed { share.own_count() } else { 0 });
        let counts = share.device.zeros(1)?;
        let (large, large_nets) = (share.scratch(large)?, share.scratch(large_nets)?);
        let (small, small_nets) = (share.scratch(small)?, share.scratch(small_nets)?);
        let (listed, to_send) = (own_if(is_for_peeling)?, own_if(share.ghosts.is_some())?);
        Ok(Self { share, items: [small, large, small_nets, large_nets, listed, to_send], counts })
    }

    pub fn worklists(&mut self) -> Worklists<'_> {
        let items = self.items.each_mut().map(Buffer::view_mut);
        Worklists { share: self.share, queues: Queues { items, counts: self.counts.view_mut() } }
    }
}

impl<'a> Worklists<'a> {
    /// How full the queues are. This waits for the device.
    pub fn counts(&self) -> Result<Counts> {
        Ok(self.share.device.read(self.queues.counts)?[0])
    }

    pub fn clear(&self) -> Result<()> {
        self.share.device.clear(self.queues.counts)
    }

    pub fn set_counts(&self, counts: Counts) -> Result<()> {
        self.share.device.copy(self.queues.counts, View::of(&[counts]))
    }

    pub fn entries(&self, queue: usize, range: Range<u32>) -> ViewMut<'a, u32> {
        self.queues.items[queue].slice(range.start as usize..range.end as usize)
    }

    /// A GPU gives a short list at least 2 to the power of this many threads, so that they read it at once.
    pub fn least_shift(&self) -> u32 {
        let lists = &self.share.lists;
        (lists.ends.len() / lists.count().max(1)).clamp(1, 32).ilog2()
    }

    /// Runs a step that goes through the lists of some of a queue's entries.
    pub fn run_on_lists<A: Arguments>(
        &self,
        step: Step<A>,
        queue: usize,
        range: Range<u32>,
        arguments: impl FnOnce(Frontier<'a>) -> A::Borrowing<'a>,
    ) -> Result<()> {
        let (device, entries) = (&self.share.device, self.entries(queue, range));
        let filling = (tuning::GPU_THREADS / entries.len().max(1)).max(1).ilog2();
        let (shift, task) = match (device.is_gpu(), queue == LARGE_VERTICES || queue == LARGE_NETS)
        {
            (true, true) => (filling.clamp(5, 12), 1),
            (true, false) => (filling.clamp(self.least_shift(), 5), 1),
            (false, true) => (0, tuning::CPU_TASK / LONG_LIST / 4),
            (false, false) => (0, tuning::CPU_TASK >> self.least_shift()),
        };
        let arguments = arguments(Frontier { entries, shift: shift.into() });
        device.run_in_tasks(step, entries.len() << shift, task, arguments)
    }
}
