//! The forest of a window that every worker holds, found by all of them at once.
//!
//! An edge is in the forest unless lighter edges connect its ends, and components cost far less to find
//! than a forest. So the order of the edges is cut into a slice for each worker. A worker joins its sets
//! along all the lighter slices, and solves its own slice between those sets.

use std::ops::Range;

use super::filters::{FIRST, LAST, Order, Sets, flag_lighter, flag_open, mark_picked};
use super::reducer::Reducer;
use super::{samples, tuning};
use crate::Result;
use crate::device::{Device, DeviceEdges, EdgeView, Flags, Reduction, UnionFind};
use crate::engine::Member;

/// One worker's slice of a window.
pub struct Slice<'a> {
    member: &'a Member<'a>,
    reducer: &'a Reducer<'a>,
    store: &'a Device,
    window: EdgeView<'a>,
    range: Range<Order>,
    lighter: Flags,
    /// No worker's slice has more edges.
    pub longest: usize,
}

impl<'a> Slice<'a> {
    /// The slices are as even as a sample of at most `most_samples` edges can tell.
    pub fn new(
        member: &'a Member<'a>,
        reducer: &'a Reducer<'a>,
        window: &'a DeviceEdges,
        most_samples: usize,
    ) -> Result<Self> {
        let (store, window) = (window.device(), window.view());
        let count = most_samples.min(tuning::SAMPLES_A_SLICE * member.size());
        let mut drawn = samples::draw(store, window, reducer.goal, count)?;
        drawn.sort_unstable();
        let start_of = |rank: usize| match rank {
            0 => FIRST,
            _ => drawn.get(rank * drawn.len() / member.size()).map_or(LAST, |it| (it[0], it[1])),
        };
        let range = start_of(member.rank())..start_of(member.rank() + 1);
        let lighter = flag_lighter(store, window, reducer.goal, range.start)?;
        let starts = [member.share(lighter.count(store)?)?, vec![window.len()]].concat();
        let longest = starts.windows(2).map(|it| it[1] - it[0]).max().unwrap_or(0);
        Ok(Self { member, reducer, store, window, range, lighter, longest })
    }

    /// Flags the edges of the whole window that the forest adds to the `sets`. This joins the sets along
    /// some of those edges.
    pub fn solve(self, sets: &mut UnionFind) -> Result<Flags> {
        let Self { member, reducer, store, window, .. } = self;
        sets.join_flagged(window, &self.lighter)?;
        let sets = Sets::new(store, sets.flat_roots(), None)?;
        let own = flag_open(store, window, Some(&sets), Some((reducer.goal, &self.range)))?;
        let mut edges = window.selected(store, &own, false)?;
        edges.restore(sets.roots)?;
        edges.renumber(None)?;
        let mut chosen = Flags::zeros(store, window.len())?;
        mark_picked(store, &own, (&reducer.choose(&edges)?, 0), &mut chosen)?;
        // No two workers have set the same flag, so the sum is the union.
        member.all_reduce(store, chosen.view_mut(), Reduction::Sum).map(|()| chosen)
    }
}
