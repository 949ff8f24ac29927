//! Flagging the edges of some parts, or of a window, by kernels/mst/filters.cu.

use std::ops::Range;

use super::kernels::{self, MarkPickedArgs, MemberArgs, PartFilterArgs, WindowFilterArgs};
use crate::Result;
use crate::device::{Buffer, Device, EdgeView, Flags, Numbering, View};
use crate::engine::Parts;
use crate::model::Goal;

/// An edge's place in the order of preference: its weight's key, then its id.
pub type Order = (u64, u64);
/// No edge comes before this.
pub const FIRST: Order = (0, 0);
/// After every edge.
pub const LAST: Order = (u64::MAX, u64::MAX);

/// A graph's parts, on a device.
pub struct PartFilter<'a> {
    device: &'a Device,
    runs: Buffer<u32>,
    run_shift: u32,
}

impl<'a> PartFilter<'a> {
    pub fn new(device: &'a Device, parts: &Parts) -> Result<Self> {
        Ok(Self {
            device,
            runs: device.copy_of(View::of(&parts.runs.part))?,
            run_shift: parts.run_shift,
        })
    }

    /// Flags the edges inside some parts, and the cut edges that start in them. Their vertices that
    /// have a cut edge are added to `boundary`.
    pub fn flag(
        &self,
        edges: EdgeView,
        parts: &Range<u32>,
        boundary: &mut Flags,
    ) -> Result<[Flags; 2]> {
        assert!(
            edges.vertices.div_ceil(1 << self.run_shift) as usize <= self.runs.len()
                && boundary.covers(edges.vertices as usize)
        );
        let arguments = PartFilterArgs {
            edges: edges.columns(),
            parts: self.runs.view(),
            boundary: boundary.view_mut(),
            run_shift: self.run_shift.into(),
            first_part: parts.start.into(),
            end_part: parts.end.into(),
        };
        let flag = |step| self.device.flag(step, edges.len(), arguments);
        Ok([flag(kernels::flag_inner_edges)?, flag(kernels::flag_cut_edges)?])
    }
}

/// The components that some lighter edges have formed.
pub struct Sets<'a> {
    pub roots: &'a Numbering,
    largest: Option<Flags>,
}

impl<'a> Sets<'a> {
    /// It is quicker to sift many edges if the root of the `largest` set is known.
    pub fn new(device: &Device, roots: &'a Numbering, largest: Option<u32>) -> Result<Self> {
        let members = |root: u32| {
            let arguments = MemberArgs { roots: roots.originals.view(), root: root.into() };
            device.flag(kernels::flag_members, roots.originals.len(), arguments)
        };
        Ok(Self { roots, largest: largest.map(members).transpose()? })
    }
}

/// Flags the edges that join two sets and, with a `window`, lie in that range of the order. Without
/// `sets`, each vertex is a set of its own. A mirror copy of the edge just before it is left out.
pub fn flag_open(
    device: &Device,
    edges: EdgeView,
    sets: Option<&Sets>,
    window: Option<(Goal, &Range<Order>)>,
) -> Result<Flags> {
    assert!(sets.is_none_or(|it| edges.vertices as usize <= it.roots.originals.len()));
    let (step, bounds) = match window {
        Some((goal, window)) => (kernels::flag_window, bounds_of(edges, goal, window)),
        None => (kernels::flag_open_edges, Default::default()),
    };
    let arguments = WindowFilterArgs {
        edges: edges.columns(),
        roots: sets.map_or(View::default(), |it| it.roots.originals.view()),
        largest: sets.and_then(|it| it.largest.as_ref()).map_or(View::default(), Flags::view),
        ..bounds
    };
    device.flag(step, edges.len(), arguments)
}

/// Flags all the edges that come before `end`.
pub fn flag_lighter(device: &Device, edges: EdgeView, goal: Goal, end: Order) -> Result<Flags> {
    device.flag(kernels::flag_lighter, edges.len(), bounds_of(edges, goal, &(FIRST..end)))
}

fn bounds_of<'a>(edges: EdgeView<'a>, goal: Goal, window: &Range<Order>) -> WindowFilterArgs<'a> {
    let &Range { start: (first_key, first_id), end: (end_key, end_id) } = window;
    WindowFilterArgs {
        edges: edges.columns(),
        weight_type: edges.shape.weights.expect("the order is one of weights") as u64,
        key_flip: if goal == Goal::Maximum { u64::MAX } else { 0 },
        first_key,
        first_id,
        end_key,
        end_id,
        ..Default::default()
    }
}

/// Marks those of the `flagged` edges whose copies were `picked`. The copies are in order, from `first` on.
pub fn mark_picked(
    device: &Device,
    flagged: &Flags,
    (picked, first): (&Flags, usize),
    marks: &mut Flags,
) -> Result<()> {
    let (ranks, words) = (flagged.ranks(device)?, flagged.view().len());
    assert!(first + ranks.count <= 64 * picked.view().len());
    let arguments = MarkPickedArgs {
        ranked: ranks.ranked(),
        picked: picked.view(),
        marks: marks.view_mut(),
        first: first as u64,
    };
    device.run(kernels::mark_picked, words, arguments)
}
