//! A worker's share of a graph: its own vertices, their edges, and the ghosts at those edges' far ends.

use super::kernels::{self, GhostArgs};
use crate::Result;
use crate::device::{Buffer, Device, DeviceEdges, Flags, RankedFlags};
use crate::model::Bits;

/// How a worker's vertices stand to the whole graph's.
pub struct Ghosts {
    /// Of the own vertices and then of the ghosts, each ascending.
    pub ids: Buffer<u32>,
    /// The own vertices that have a ghost as a neighbour.
    pub boundary: Flags,
    /// Which of the whole graph's vertices are ghosts.
    pub among_all: RankedFlags,
}

impl Ghosts {
    pub fn copied(&self, from: &Device, to: &Device) -> Result<Self> {
        Ok(Self {
            ids: to.copy_from(from, self.ids.view())?,
            boundary: self.boundary.copied(from, to)?,
            among_all: self.among_all.flags.copied(from, to)?.with_ranks(to)?,
        })
    }
}

/// Gives the ends of edges on `device` the worker's own numbers.
pub fn number(kept: &mut DeviceEdges, own: Bits) -> Result<Ghosts> {
    let (device, vertices) = (&kept.device().clone(), kept.view().vertices as usize);
    assert_eq!(own.words().len(), vertices.div_ceil(64));
    let own = Flags::of_bits(device, own)?.with_ranks(device)?;
    let (mut ghosts, mut boundary) =
        (Flags::zeros(device, vertices)?, Flags::zeros(device, own.count)?);
    let count = kept.len();
    let share = GhostArgs {
        edges: kept.output(0..count),
        own: own.ranked(),
        own_count: own.count as u64,
        ..Default::default()
    };
    device.run(kernels::mark_ghosts, count, GhostArgs { marks: ghosts.view_mut(), ..share })?;
    let among_all = ghosts.with_ranks(device)?;
    let arguments = GhostArgs { ghosts: among_all.ranked(), marks: boundary.view_mut(), ..share };
    device.run(kernels::number_locally, count, arguments)?;
    let mut ids = device.allocate(own.count + among_all.count)?;
    for (flags, places) in [(&own, 0..own.count), (&among_all, own.count..ids.len())] {
        let listed = device.flagged(&flags.flags.ranks(device)?, vertices)?;
        device.copy(ids.view_mut().slice(places), listed.view())?;
    }
    kept.set_vertex_count(ids.len() as u32);
    Ok(Ghosts { ids, boundary, among_all })
}
