//! The interface of kernels/mst/pieces.cu.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::device::{
    Buffer, Device, EdgeColumns, EdgeView, Flags, Module, Numbering, Pointer, Step, step,
};
use crate::engine::Parts;
use crate::model::Goal;

pub const PIECES: Module =
    Module { name: "pieces", ptx: include_str!("../../kernels/ptx/pieces.ptx"), ptx_80: None };

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Sifting {
    edges: EdgeColumns,
    parts: Pointer<u32>,
    boundary: Pointer<u64>,
    flags: Pointer<u64>,
    run_shift: u64,
    first_part: u64,
    end_part: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Window {
    edges: EdgeColumns,
    roots: Pointer<u32>,
    flags: Pointer<u64>,
    weight_type: u64,
    key_flip: u64,
    first_key: u64,
    first_id: u64,
    end_key: u64,
    end_id: u64,
}

/// An edge's place in the order of preference: its weight's key, then its id.
pub type Order = (u64, u64);

/// A graph's parts, on a device.
pub struct Sieve<'a> {
    device: &'a Device,
    runs: Buffer<u32>,
    run_shift: u32,
}

impl<'a> Sieve<'a> {
    pub fn new(device: &'a Device, parts: &Parts) -> Result<Self> {
        Ok(Self {
            device,
            runs: device.copy_of(crate::device::View::of(&parts.runs.part))?,
            run_shift: parts.run_shift,
        })
    }

    /// Flags the edges inside some parts, and the cut edges that start in them. Their vertices that
    /// have a cut edge are added to `boundary`.
    pub fn sift(
        &self,
        edges: EdgeView,
        parts: &Range<u32>,
        boundary: &Flags,
    ) -> Result<[Flags; 2]> {
        assert!(
            edges.vertices.div_ceil(1 << self.run_shift) as usize <= self.runs.len()
                && boundary.covers(edges.vertices as usize)
        );
        let flags =
            [Flags::unset(self.device, edges.len())?, Flags::unset(self.device, edges.len())?];
        for (step, flags) in
            [step!(PIECES, flag_inner_edges), step!(PIECES, flag_cut_edges)].into_iter().zip(&flags)
        {
            let arguments = Sifting {
                edges: edges.columns(self.device),
                parts: self.runs.pointer(),
                boundary: boundary.pointer(),
                flags: flags.pointer(),
                run_shift: self.run_shift.into(),
                first_part: parts.start.into(),
                end_part: parts.end.into(),
            };
            // SAFETY: each vertex has a part and a flag, and each edge a flag.
            unsafe { self.device.run(step, edges.len(), arguments) }?;
        }
        Ok(flags)
    }
}

/// Flags the edges that join two sets and, with a `window`, lie in that stretch of the order.
pub fn flag_open(
    device: &Device,
    edges: EdgeView,
    roots: &Numbering,
    window: Option<(Goal, &Range<Order>)>,
) -> Result<Flags> {
    assert!(edges.vertices as usize <= roots.originals.len());
    let flags = Flags::unset(device, edges.len())?;
    let open = Window {
        edges: edges.columns(device),
        roots: roots.originals.pointer(),
        flags: flags.pointer(),
        ..Zeroable::zeroed()
    };
    let (step, arguments): (Step, _) = match window {
        None => (step!(PIECES, flag_open_edges), open),
        Some((goal, &Range { start: (first_key, first_id), end: (end_key, end_id) })) => {
            let weight_type = edges.shape.weights.expect("the order is one of weights") as u64;
            let key_flip = if goal == Goal::Maximum { u64::MAX } else { 0 };
            (
                step!(PIECES, flag_window),
                Window { weight_type, key_flip, first_key, first_id, end_key, end_id, ..open },
            )
        }
    };
    // SAFETY: each vertex has a root, and each edge a flag.
    unsafe { device.run(step, edges.len(), arguments) }.map(|()| flags)
}
