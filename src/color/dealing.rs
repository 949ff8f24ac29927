//! Sending each edge to the owners of its ends, and their colours to worker 0.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bytemuck::Pod;
use rayon::prelude::*;

use super::kernels::{self, OwnEdgesArgs};
use super::plan::Owners;
use super::tuning::{CPU_TASK, DEALT_EDGES};
use crate::Result;
use crate::device::{Device, DeviceEdges, EdgeView, View};
use crate::engine::{Member, Team};
use crate::model::{Groups, atomic_zeros};

/// A worker's edges on the host, before they are dealt.
pub struct Dealer<'a> {
    member: &'a Member<'a>,
    team: &'a Team,
    owners: &'a Owners,
    edges: EdgeView<'a>,
    /// For each dealer and each owner: the edges that have an end of the owner's, and only one.
    counts: Vec<Vec<[usize; 2]>>,
}

impl<'a> Dealer<'a> {
    pub fn new(
        member: &'a Member<'a>,
        team: &'a Team,
        owners: &'a Owners,
        edges: EdgeView<'a>,
    ) -> Result<Self> {
        let size = member.size();
        let (owner, none) =
            (owners.of_vertex(team, edges.vertices as usize), || vec![[0; 2]; size]);
        let count = |mut counts: Vec<[usize; 2]>, (u, v): (&[u32], &[u32])| {
            for (&u, &v) in u.iter().zip(v) {
                let [u, v] = [u, v].map(|end| owner(end) as usize);
                if u == v {
                    counts[u][0] += 1;
                } else {
                    [u, v]
                        .into_iter()
                        .for_each(|it| counts[it] = counts[it].map(|count| count + 1));
                }
            }
            counts
        };
        let tasks =
            edges.u.on_host().par_chunks(CPU_TASK).zip(edges.v.on_host().par_chunks(CPU_TASK));
        let own = tasks
            .fold(none, count)
            .reduce(none, |a, b| a.into_iter().zip(b).map(|(a, b)| sum(a, b)).collect());
        Ok(Self { member, team, owners, edges, counts: member.share(own)? })
    }

    /// How many edges this worker will get, and how many of those have a ghost as an end.
    pub fn own_counts(&self) -> [usize; 2] {
        self.counts.iter().map(|it| it[self.member.rank()]).fold([0; 2], sum)
    }

    /// The edges that have an end of this worker's, on `device`.
    pub fn deal(&self, device: &Device) -> Result<DeviceEdges> {
        let Self { member, team, edges, .. } = *self;
        let (rank, size, vertices) = (member.rank(), member.size(), edges.vertices);
        let list = |capacity| DeviceEdges::new(device, vertices, edges.shape, capacity);
        let mut kept = list(self.own_counts()[0])?;
        let parts = self.owners.0.as_ref().map_or(&[][..], |it| &it.runs.part);
        let parts = device.copy_of(View::of(parts))?;
        // A chunk, its flags, what goes out as that grows, and a chunk from every other worker.
        let most = (device.budget().available() as usize / (48 + 8 * size)).clamp(1, DEALT_EDGES);
        let all = member.share((most, edges.len()))?;
        let most = all.iter().map(|it| it.0).min().unwrap_or(most);
        for first in (0..all.iter().map(|it| it.1).max().unwrap_or(0)).step_by(most) {
            member.progress().check()?;
            let chunk = edges.slice(first.min(edges.len())..edges.len().min(first + most));
            let (chunk, mut outgoing, mut counts) =
                (chunk.held_by(device)?, list(0)?, vec![0; size]);
            for owner in (0..size).filter(|&it| self.counts[rank][it][0] > 0) {
                let range = team.share_of(owner, vertices as usize);
                let arguments = OwnEdgesArgs {
                    edges: chunk.view().columns(),
                    parts: parts.view(),
                    run_shift: self.owners.0.as_ref().map_or(0, |it| it.run_shift),
                    workers: size as u32,
                    owner: owner as u32,
                    first: range.start as u32,
                    end: range.end as u64,
                };
                let flags = device.flag(kernels::flag_own_edges, chunk.view().len(), arguments)?;
                let ranks = flags.ranks(device)?;
                if owner == rank { &mut kept } else { &mut outgoing }
                    .extend(chunk.view(), &ranks)?;
                counts[owner] = if owner == rank { 0 } else { ranks.count };
            }
            if member.share(outgoing.len())?.iter().any(|&count| count > 0) {
                let (u, _) = member.all_to_all(device, outgoing.view().u, &counts)?;
                let (v, _) = member.all_to_all(device, outgoing.view().v, &counts)?;
                kept.extend_by_all(EdgeView::of_ends(vertices, u.view(), v.view()))?;
            }
        }
        Ok(kept)
    }
}

fn sum(a: [usize; 2], b: [usize; 2]) -> [usize; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

/// All vertices' colours for worker 0, from each worker's `own`, of which there are `count` different ones.
pub fn collect(
    member: &Member,
    team: &Team,
    owners: &Owners,
    own: Vec<u32>,
    count: u32,
) -> Result<Option<Vec<u32>>> {
    fn gather<T: Pod>(member: &Member, own: &[T]) -> Result<Vec<T>> {
        let counts =
            Vec::from_iter((0..member.size()).map(|to| if to == 0 { own.len() } else { 0 }));
        Device::host().release(member.all_to_all(Device::host(), View::of(own), &counts)?.0)
    }
    // Between processes, a quarter of the bytes is worth two passes.
    let all = if count <= 256 && !team.is_one_process() {
        let narrow: Vec<u8> = own.par_iter().with_min_len(CPU_TASK).map(|&it| it as u8).collect();
        gather(member, &narrow)?.into_par_iter().with_min_len(CPU_TASK).map(u32::from).collect()
    } else {
        gather(member, &own)?
    };
    if member.rank() > 0 || owners.0.is_none() {
        return Ok((member.rank() == 0).then_some(all));
    }
    let (owner, colors) = (owners.of_vertex(team, all.len()), atomic_zeros::<AtomicU32>(all.len()));
    let (groups, mut rest) =
        (Groups::new(all.len(), member.size(), |it| owner(it as u32)), &all[..]);
    for rank in 0..member.size() {
        let own = rest.split_off(..groups.len(rank)).expect("each vertex has a colour");
        groups.for_each(rank, |place, vertex| colors[vertex].store(own[place], Relaxed));
    }
    Ok(Some(colors.into_iter().map(AtomicU32::into_inner).collect()))
}
