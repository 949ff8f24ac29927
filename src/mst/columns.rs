//! From a forest's flags or its edges on a device to its columns on the host.

use std::sync::{Mutex, PoisonError};

use super::tuning;
use crate::Result;
use crate::device::{Buffer, Device, DeviceEdges, EdgeView, Flags, UnionFind, for_each_chunk};
use crate::engine::Team;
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
    let (shape, count) = (edges.shape.with_ids(), chosen.count());
    let mut forest = DeviceEdges::new(host, edges.vertices, shape, count)?;
    forest.set_len(count);
    let chunk = (tuning::chunk_bytes(team.memory()) / shape.bytes_each()) as usize / 64 * 64;
    let words_of = |rank| team.share_of(rank, chosen.words().len());
    let count_of =
        |rank| chosen.words()[words_of(rank)].iter().map(|it| it.count_ones() as usize).sum();
    let sinks = forest.split_mut((0..team.size()).map(count_of));
    let sinks = Vec::from_iter(sinks.into_iter().map(Mutex::new));
    team.each(|member| {
        let (device, words) = (member.device(), words_of(member.rank()));
        let share = edges.slice(edges.len().min(64 * words.start)..edges.len().min(64 * words.end));
        let mut sink = sinks[member.rank()].lock().unwrap_or_else(PoisonError::into_inner);
        for_each_chunk(device, share, None, chunk, |chunk| {
            member.progress().check()?;
            let words = &chosen.words()[chunk.first_id as usize / 64..][..chunk.len().div_ceil(64)];
            sink.push(
                device,
                chunk.selected(device, &Flags::of_words(device, words)?, true)?.view(),
            )
        })
    })?;
    Ok(forest)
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
