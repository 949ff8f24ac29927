//! Flagging the edges of some parts, or of a window, by kernels/mst/filters.cu.

use std::ops::Range;

use super::kernels::{self, PartFilterArgs, SliceFlagsArgs, WindowFilterArgs};
use crate::Result;
use crate::device::{Buffer, Device, EdgeView, Flags, Numbering, View};
use crate::engine::Parts;
use crate::model::Goal;

/// An edge's place in the order of preference: its weight's key, then its id.
pub type Order = (u64, u64);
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

/// Flags the edges that join two sets and, with a `window`, lie in that range of the order. Without
/// `roots`, each vertex is a set of its own. A mirror copy of the edge just before it is left out.
pub fn flag_open(
    device: &Device,
    edges: EdgeView,
    roots: Option<&Numbering>,
    window: Option<(Goal, &Range<Order>)>,
) -> Result<Flags> {
    assert!(roots.is_none_or(|it| edges.vertices as usize <= it.originals.len()));
    let open = WindowFilterArgs {
        edges: edges.columns(),
        roots: roots.map_or(View::default(), |it| it.originals.view()),
        ..Default::default()
    };
    let Some((goal, &Range { start: (first_key, first_id), end: (end_key, end_id) })) = window
    else {
        return device.flag(kernels::flag_open_edges, edges.len(), open);
    };
    let weight_type = edges.shape.weights.expect("the order is one of weights") as u64;
    let key_flip = if goal == Goal::Maximum { u64::MAX } else { 0 };
    let arguments =
        WindowFilterArgs { weight_type, key_flip, first_key, first_id, end_key, end_id, ..open };
    device.flag(kernels::flag_window, edges.len(), arguments)
}

/// `count` of the flags, from the one at `first` on.
pub fn flags_from(device: &Device, flags: &Flags, first: usize, count: usize) -> Result<Flags> {
    assert!(first + count <= 64 * flags.view().len());
    device.flag(
        kernels::slice_flags,
        count,
        SliceFlagsArgs { flags: flags.view(), first: first as u64 },
    )
}
