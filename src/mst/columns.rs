//! From a forest's flags or its edges on a device to its columns on the host.

use std::sync::{Mutex, PoisonError};

use super::tuning;
use crate::Result;
use crate::device::{
    Buffer, Device, DeviceEdges, EdgeSink, EdgeView, Flags, UnionFind, for_each_chunk,
};
use crate::engine::{Member, Team};
use crate::model::{Bits, Forest, Goal};

/// With less memory than this, a device would spend its time on launches.
const LEAST_USEFUL_BYTES: u64 = 256 << 10;

/// The flagged ones of some edges on the host. Several workers each pick from their share.
pub fn select(team: &Team, edges: EdgeView, chosen: Bits) -> Result<DeviceEdges> {
    let host = Device::host();
    // The host picks them in less time than it takes to copy them all to one GPU.
    if team.size() == 1 || !team.is_one_process() || team.memory() < LEAST_USEFUL_BYTES {
        return edges.selected(host, &Flags::of_bits(host, chosen)?, true);
    }
    let shape = edges.shape.with_ids();
    let chunk = (tuning::chunk_bytes(team.memory()) / shape.bytes_each()) as usize / 64 * 64;
    let words_of = |rank| team.share_of(rank, chosen.words().len());
    let count_of =
        |rank| chosen.words()[words_of(rank)].iter().map(|it| it.count_ones() as usize).sum();
    filled(team, edges, &Vec::from_iter((0..team.size()).map(count_of)), |member, sink| {
        let (device, words) = (member.device(), words_of(member.rank()));
        let share = edges.slice(edges.len().min(64 * words.start)..edges.len().min(64 * words.end));
        for_each_chunk(device, share, None, chunk, |chunk| {
            member.progress().check()?;
            let words = &chosen.words()[chunk.first_id as usize / 64..][..chunk.len().div_ceil(64)];
            sink.push(
                device,
                chunk.selected(device, &Flags::of_words(device, words)?, true)?.view(),
            )
        })
    })
}

/// The `pieces` of this process's workers, after those of earlier ones, for the process that leads.
pub fn join(team: &Team, pieces: Vec<DeviceEdges>) -> Result<Option<DeviceEdges>> {
    if team.is_one_process() {
        let counts = Vec::from_iter(pieces.iter().map(DeviceEdges::len));
        let push = |member: &Member, sink: &mut EdgeSink| {
            sink.push(member.device(), pieces[member.rank()].view())
        };
        return filled(team, pieces[0].view(), &counts, push).map(Some);
    }
    let own = pieces.into_iter().next().expect("a rank has a worker").moved_to(Device::host())?;
    Ok(team.each(|member| member.gather(Device::host(), own.view(), 1))?.remove(0))
}

/// Edges on the host `like` these, of which each worker writes so many.
fn filled(
    team: &Team,
    like: EdgeView,
    counts: &[usize],
    fill: impl Fn(&Member, &mut EdgeSink) -> Result<()> + Sync,
) -> Result<DeviceEdges> {
    let count = counts.iter().sum();
    let mut all = DeviceEdges::new(Device::host(), like.vertices, like.shape.with_ids(), count)?;
    all.set_len(count);
    let sinks = Vec::from_iter(all.split_mut(counts.iter().copied()).into_iter().map(Mutex::new));
    team.each(|member| {
        fill(member, &mut sinks[member.rank()].lock().unwrap_or_else(PoisonError::into_inner))
    })?;
    Ok(all)
}

/// Each vertex's component, and the device that has them: that of the edges or, if those are on the
/// host, `worker` if it has room.
pub fn components<'a>(
    edges: &'a DeviceEdges,
    worker: &'a Device,
) -> Result<(Buffer<u32>, &'a Device)> {
    let vertices = edges.view().vertices;
    if edges.len() + 1 == vertices as usize {
        return Ok((edges.device().zeros(vertices as usize)?, edges.device()));
    }
    let chunk_bytes = tuning::chunk_bytes(worker.budget().available()).max(LEAST_USEFUL_BYTES);
    let device = match edges.device().is(Device::host()) {
        true => worker.or_host_for(UnionFind::bytes(vertices) + chunk_bytes),
        false => edges.device(),
    };
    let mut sets = UnionFind::new(device, vertices)?;
    for_each_chunk(device, edges.view().ends(), None, chunk_bytes as usize / 16, |chunk| {
        sets.join(chunk)
    })?;
    Ok((sets.into_numbers()?, device))
}

/// Its records are the edges' ids.
pub fn into_forest(edges: DeviceEdges, goal: Goal, worker: &Device) -> Result<Forest> {
    let vertices = edges.view().vertices as usize;
    let components = match edges.len() + 1 == vertices {
        true => vec![0; vertices],
        false => {
            components(&edges, worker).and_then(|(numbers, device)| device.release(numbers))?
        }
    };
    let ([u, v], weights, records) = edges.into_columns()?;
    Ok(Forest { goal, u, v, weights, records, components })
}
