//! A worker's share of a graph: its own vertices, their edges, and the ghosts at those edges' far ends.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::lists::FRONTS;
use super::tuning::{CPU_TASK, DEALT_EDGES, LARGEST_CHUNK};
use crate::Result;
use crate::device::{
    Buffer, Device, DeviceEdges, EdgeView, Flags, Pointer, Ranked, RankedFlags, for_each_chunk,
    step,
};
use crate::engine::Member;
use crate::model::Bits;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Sharing {
    u: Pointer<u32>,
    v: Pointer<u32>,
    own: Ranked,
    ghosts: Ranked,
    flags: Pointer<u64>,
    own_count: u64,
}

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

/// The edges of all ranks' shards that have an own end.
pub fn deal(member: &Member, shard: EdgeView, own: &Bits) -> Result<(Vec<u32>, Vec<u32>)> {
    let (u, v, mut kept) = (shard.u.on_host(), shard.v.on_host(), (Vec::new(), Vec::new()));
    let longest = member.share(u.len())?.into_iter().max().unwrap_or(0);
    for first in (0..longest).step_by(DEALT_EDGES) {
        let ends = u.iter().zip(v).skip(first).take(DEALT_EDGES);
        let piece = Vec::from_iter(ends.map(|(u, v)| [u.to_ne_bytes(), v.to_ne_bytes()]));
        for piece in member.all_gather_among_ranks(piece.into_flattened().into_flattened())? {
            let edges = piece.par_chunks_exact(8).with_min_len(CPU_TASK);
            let edges = edges.map(|bytes| bytemuck::pod_read_unaligned::<[u32; 2]>(bytes).into());
            kept.par_extend(
                edges.filter(|&(u, v): &(u32, u32)| own.get(u as usize) || own.get(v as usize)),
            );
        }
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
    let with = |edges: EdgeView, flags: &Flags| Sharing {
        u: edges.u.pointer(),
        v: edges.v.pointer(),
        own: own.ranked(),
        flags: flags.pointer(),
        own_count: own.count as u64,
        ..Zeroable::zeroed()
    };
    let mut kept = DeviceEdges::new(device, edges.vertices, edges.shape, count)?;
    let chunk = (device.budget().available() as usize / 32).min(LARGEST_CHUNK);
    for_each_chunk(device, edges, None, chunk, |chunk| {
        let flags = Flags::unset(device, chunk.len())?;
        // SAFETY: there is a flag for each edge and for each vertex.
        unsafe { device.run(step!(FRONTS, flag_own_edges), chunk.len(), with(chunk, &flags)) }?;
        kept.extend(chunk, &flags.ranks(device)?)
    })?;

    let (ghosts, boundary) = (Flags::zeros(device, vertices)?, Flags::zeros(device, own.count)?);
    // SAFETY: every end is an own vertex or becomes a ghost, and an edge has at most one ghost.
    unsafe {
        device.run(step!(FRONTS, mark_ghosts), kept.len(), with(kept.view(), &ghosts))?;
        let among_all = ghosts.with_ranks(device)?;
        let arguments = Sharing { ghosts: among_all.ranked(), ..with(kept.view(), &boundary) };
        device.run(step!(FRONTS, number_locally), kept.len(), arguments)?;
        let ids = device.allocate(own.count + among_all.count)?;
        for (flags, places) in [(&own, 0..own.count), (&among_all, own.count..ids.len())] {
            let listed = device.flagged(&flags.flags.ranks(device)?, vertices)?;
            device.copy(ids.view().slice(places), listed.view())?;
        }
        kept.set_vertex_count(ids.len() as u32);
        Ok((kept, Ghosts { ids, boundary, among_all }))
    }
}
