//! A worker's share of a graph: its own vertices, their edges, and the ghosts at those edges' far ends.

use rayon::prelude::*;

use super::kernels::{self, GhostArgs, OwnEdgesArgs};
use super::tuning::{CPU_TASK, DEALT_EDGES, LARGEST_CHUNK};
use crate::Result;
use crate::device::{
    Buffer, Device, DeviceEdges, EdgeView, Flags, NONE, RankedFlags, View, for_each_chunk,
};
use crate::engine::Member;
use crate::model::{Bits, Groups};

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

/// How many edges have an own end, and how many of those have only one.
pub fn count_edges(edges: EdgeView, own: &Bits) -> [usize; 2] {
    let count = |(u, v): (&[u32], &[u32])| {
        u.iter().zip(v).fold([0, 0], |[any, one], (&u, &v)| {
            let (u, v) = (own.get(u as usize), own.get(v as usize));
            [any + usize::from(u | v), one + usize::from(u ^ v)]
        })
    };
    let tasks = edges.u.on_host().par_chunks(CPU_TASK).zip(edges.v.on_host().par_chunks(CPU_TASK));
    tasks.map(count).reduce(|| [0, 0], |a, b| [a[0] + b[0], a[1] + b[1]])
}

/// Sends each edge of this rank's shard to the owners of its ends, and returns those that arrive.
pub fn deal(
    member: &Member,
    shard: EdgeView,
    owner: impl Fn(u32) -> u32 + Sync,
) -> Result<(Vec<u32>, Vec<u32>)> {
    let (u, v, mut kept) = (shard.u.on_host(), shard.v.on_host(), (Vec::new(), Vec::new()));
    let longest = member.share(u.len())?.into_iter().max().unwrap_or(0);
    for first in (0..longest).step_by(DEALT_EDGES) {
        let edge = |end: usize| [u[first + end / 2], v[first + end / 2]];
        let ends = 2 * u.len().saturating_sub(first).min(DEALT_EDGES);
        let by_owner = Groups::new(ends, member.size(), |end| {
            let owners = edge(end).map(&owner);
            if end % 2 == 1 && owners[0] == owners[1] { NONE } else { owners[end % 2] }
        });
        let dealt = Vec::from_iter((0..member.size()).map(|rank| by_owner.gather(rank, edge)));
        let counts = Vec::from_iter(dealt.iter().map(Vec::len));
        let (edges, _) = member.all_to_all(Device::host(), View::of(&dealt.concat()), &counts)?;
        kept.par_extend(edges.view().on_host().par_iter().map(|&[u, v]| (u, v)));
    }
    Ok(kept)
}

/// Puts on `device` the `count` edges that have an own end, between the worker's own numbers.
pub fn select(
    device: &Device,
    edges: EdgeView,
    own: Bits,
    count: usize,
) -> Result<(DeviceEdges, Ghosts)> {
    let vertices = edges.vertices as usize;
    assert_eq!(own.words().len(), vertices.div_ceil(64));
    let own = Flags::of_bits(device, own)?.with_ranks(device)?;
    let mut kept = DeviceEdges::new(device, edges.vertices, edges.shape, count)?;
    let chunk = (device.budget().available() as usize / 32).min(LARGEST_CHUNK);
    for_each_chunk(device, edges, None, chunk, |chunk| {
        let arguments = OwnEdgesArgs { edges: chunk.columns(), own: own.flags.view() };
        let flags = device.flag(kernels::flag_own_edges, chunk.len(), arguments)?;
        kept.extend(chunk, &flags.ranks(device)?)
    })?;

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
    Ok((kept, Ghosts { ids, boundary, among_all }))
}
