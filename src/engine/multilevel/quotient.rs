//! The edges between groups of vertices, summed in a hash table.

use super::kernels::{self, EDGES_AN_ITEM, EnterEdgesArgs, ListSlotsArgs, Slot};
use crate::Result;
use crate::device::{Buffer, Device, DeviceEdges, EdgeView, Shape, View, WeightType};

/// A weight counts the input's edges that the edge stands for.
const COUNTED: Shape = Shape { weights: Some(WeightType::I64), has_ids: false };
/// Slots are numbered by a 32-bit hash.
pub const MOST_SLOTS: usize = u32::MAX as usize;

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
    /// `grouping` gives every vertex a group below `groups`.
    pub fn new(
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
    pub fn of(
        device: &'a Device,
        edges: EdgeView,
        grouping: Grouping<'a>,
        groups: u32,
    ) -> Result<DeviceEdges> {
        let mut quotient = Self::new(device, grouping, groups, slots_for(edges.len()))?;
        quotient.enter(edges, 1.0)?;
        Ok(quotient.into_edges()?.expect("a third of the slots is free"))
    }

    /// Enters that `share` of the edges, chosen by their ids.
    pub fn enter(&mut self, edges: EdgeView, share: f64) -> Result<()> {
        let slot_count = self.slots.len() as u64;
        let (groups, run_shift) = match self.grouping {
            Grouping::Runs { shift } => (View::default(), shift.into()),
            Grouping::Clusters(clusters) => (clusters.view(), 0),
        };
        let arguments = EnterEdgesArgs {
            edges: edges.columns(),
            slots: self.slots.view_mut(),
            groups,
            has_overflowed: self.has_overflowed.view_mut(),
            edge_count: edges.len() as u64,
            slot_count,
            stride: (slot_count << 16) / u64::from(self.groups.max(1)),
            run_shift,
            sampled_below: (share * 2f64.powi(32)) as u64,
        };
        self.device.run(kernels::enter_edges, edges.len().div_ceil(EDGES_AN_ITEM), arguments)
    }

    /// None if the table got too full. No probe fails before that, so it does not depend on chance.
    pub fn into_edges(self) -> Result<Option<DeviceEdges>> {
        let (device, slots) = (self.device, self.slots.len());
        let table = ListSlotsArgs { slots: self.slots.view(), ..Default::default() };
        let used = device.flag(kernels::flag_used_slots, slots, table)?;
        let ranks = used.ranks(device)?;
        if slots_for(ranks.count) > slots || device.read(self.has_overflowed.view())? != [0] {
            return Ok(None);
        }
        let mut edges = DeviceEdges::new(device, self.groups, COUNTED, ranks.count)?;
        edges.set_len(ranks.count);
        let arguments =
            ListSlotsArgs { used: ranks.ranked(), edges: edges.output(0..ranks.count), ..table };
        device.run(kernels::list_slots, slots, arguments)?;
        Ok(Some(edges))
    }
}
