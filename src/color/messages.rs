//! Sending the states of boundary vertices to the workers that have them as ghosts.

use bytemuck::{Pod, Zeroable};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::conflicts::Conflicts;
use super::footprint;
use super::lists::FRONTS;
use super::queues::{Fronts, Queues, TO_SEND};
use crate::Result;
use crate::device::{Buffer, Pointer, Ranked, step};
use crate::engine::Member;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Messaging {
    graph: Conflicts,
    queues: Queues,
    ghosts: Ranked,
    senders: Pointer<u32>,
    states: Pointer<u32>,
    messages: Pointer<u64>,
}

fn arguments(fronts: &Fronts, states: &Buffer<u32>) -> Messaging {
    assert_eq!(states.len(), fronts.share.lists.count());
    let ghosts = fronts.share.ghosts.as_ref().map_or(Ranked::zeroed(), |it| it.among_all.ranked());
    let (graph, queues) = (fronts.share.conflicts(), fronts.queues());
    Messaging { graph, queues, ghosts, states: states.pointer(), ..Zeroable::zeroed() }
}

/// Sends the states of the `count` vertices that are queued for it, and queues the ghosts that get theirs.
/// Returns whether any worker sent any, and every worker's `note`.
pub fn exchange<T: Serialize + DeserializeOwned + Copy>(
    member: &Member,
    fronts: &Fronts,
    states: &Buffer<u32>,
    count: u32,
    note: T,
) -> Result<(bool, Vec<T>)> {
    let (share, device) = (fronts.share, &fronts.share.device);
    if share.ghosts.is_none() {
        return Ok((false, vec![note]));
    }
    let at_once = footprint::messages_at_once(share.total_count as u64, member.size());
    let mut sent = 0;
    loop {
        let senders = fronts.entries(TO_SEND, sent..sent + at_once.min(count - sent));
        sent += senders.len() as u32;
        let own = device.allocate(senders.len())?;
        let writing = Messaging {
            senders: senders.pointer(),
            messages: own.pointer(),
            ..arguments(fronts, states)
        };
        // SAFETY: the senders are own vertices, and each has a message.
        unsafe { device.run(step!(FRONTS, write_messages), own.len(), writing) }?;
        let (all, notes) = member.all_gather(device, own.view(), (sent < count, note))?;
        // SAFETY: a ghost's owner sends its state once, so it is queued once.
        unsafe {
            device.run(
                step!(FRONTS, read_messages),
                all.len(),
                Messaging { messages: all.pointer(), ..writing },
            )
        }?;
        if notes.iter().all(|(has_more, _)| !has_more) {
            return Ok((all.len() > 0, notes.into_iter().map(|(_, note)| note).collect()));
        }
    }
}

/// Gives every ghost its owner's state.
pub fn exchange_all(member: &Member, fronts: &Fronts, states: &Buffer<u32>) -> Result<()> {
    let share = fronts.share;
    // SAFETY: the queue has room for every own vertex.
    unsafe {
        share.device.run(
            step!(FRONTS, queue_boundary),
            share.own_count(),
            arguments(fronts, states),
        )
    }?;
    exchange(member, fronts, states, fronts.counts()?.queued[TO_SEND], ()).map(drop)
}
