//! The edges between groups of vertices, summed in a hash table.

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::device::{
    Buffer, Device, DeviceEdges, EdgeColumns, EdgeView, Flags, Module, Pointer, Shape, WeightType,
    step,
};

pub const MULTILEVEL: Module = Module {
    name: "multilevel",
    ptx: include_str!("../../../kernels/ptx/multilevel.ptx"),
    ptx_80: None,
};

const EDGES_AN_ITEM: usize = 8;
/// A weight counts the input's edges that the edge stands for.
const COUNTED: Shape = Shape { weights: Some(WeightType::I64), has_ids: false };
/// Slots are numbered by a 32-bit hash.
pub const MOST_SLOTS: usize = u32::MAX as usize;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Slot {
    key: u64,
    weight: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Table {
    edges: EdgeColumns,
    slots: Pointer<Slot>,
    groups: Pointer<u32>,
    has_overflowed: Pointer<u32>,
    flags: Pointer<u64>,
    before: Pointer<u32>,
    edge_count: u64,
    slot_count: u64,
    stride: u64,
    run_shift: u64,
    sampled_below: u64,
}

#[derive(Clone, Copy)]
pub enum Grouping<'a> {
    /// Runs of `1 << shift` vertices. A run's inner edges become a self-loop.
    Runs { shift: u32 },
    /// A cluster's inner edges are dropped.
    Clusters(&'a Buffer<u32>),
}

pub struct Quotient<'a> {
    device: &'a Device,
    grouping: Grouping<'a>,
    groups: u32,
    slots: Buffer<Slot>,
    has_overflowed: Buffer<u32>,
}

/// So many hold that many edges.
pub fn slots_for(edges: usize) -> usize {
    edges + edges / 2 + 1
}

impl<'a> Quotient<'a> {
    /// # Safety
    /// `grouping` gives every vertex a group below `groups`.
    pub unsafe fn new(
        device: &'a Device,
        grouping: Grouping<'a>,
        groups: u32,
        slots: usize,
    ) -> Result<Self> {
        assert!(slots <= MOST_SLOTS);
        Ok(Self {
            device,
            grouping,
            groups,
            slots: device.zeros(slots)?,
            has_overflowed: device.zeros(1)?,
        })
    }

    /// All of some edges, for which there is always room.
    ///
    /// # Safety
    /// As for [`Quotient::new`].
    pub unsafe fn of(
        device: &'a Device,
        edges: EdgeView,
        grouping: Grouping<'a>,
        groups: u32,
    ) -> Result<DeviceEdges> {
        let mut quotient = unsafe { Self::new(device, grouping, groups, slots_for(edges.len())) }?;
        quotient.enter(edges, 1.0)?;
        Ok(quotient.into_edges()?.expect("a third of the slots is free"))
    }

    fn arguments(&self) -> Table {
        let slot_count = self.slots.len() as u64;
        let (groups, run_shift) = match self.grouping {
            Grouping::Runs { shift } => (Pointer::NULL, shift.into()),
            Grouping::Clusters(clusters) => (clusters.pointer(), 0),
        };
        Table {
            slots: self.slots.pointer(),
            groups,
            has_overflowed: self.has_overflowed.pointer(),
            slot_count,
            stride: (slot_count << 16) / u64::from(self.groups.max(1)),
            run_shift,
            ..Zeroable::zeroed()
        }
    }

    /// Enters that `share` of the edges, chosen by their ids.
    pub fn enter(&mut self, edges: EdgeView, share: f64) -> Result<()> {
        let (edge_count, sampled_below) = (edges.len() as u64, (share * 2f64.powi(32)) as u64);
        let arguments = Table {
            edges: edges.columns(self.device),
            edge_count,
            sampled_below,
            ..self.arguments()
        };
        // SAFETY: every end has a group, and the step keeps within the slots.
        unsafe {
            self.device.run(
                step!(MULTILEVEL, enter_edges),
                edges.len().div_ceil(EDGES_AN_ITEM),
                arguments,
            )
        }
    }

    /// None if the table got too full. No probe fails before that, so it does not depend on chance.
    pub fn into_edges(self) -> Result<Option<DeviceEdges>> {
        let (device, slots) = (self.device, self.slots.len());
        let used = Flags::unset(device, slots)?;
        let arguments = Table { flags: used.pointer(), ..self.arguments() };
        // SAFETY: there is a flag for each slot.
        unsafe { device.run(step!(MULTILEVEL, flag_used_slots), slots, arguments) }?;
        let ranks = used.ranks(device)?;
        if slots_for(ranks.count) > slots || device.read(self.has_overflowed.view())? != [0] {
            return Ok(None);
        }
        let mut edges = DeviceEdges::new(device, self.groups, COUNTED, ranks.count)?;
        // SAFETY: each used slot fills the edge of its rank, with two groups.
        unsafe {
            edges.set_len(ranks.count);
            let arguments = Table {
                edges: edges.view().columns(device),
                before: ranks.ranked().before,
                ..arguments
            };
            device.run(step!(MULTILEVEL, list_slots), slots, arguments)?;
        }
        Ok(Some(edges))
    }
}
