//! Sending the states of boundary vertices to the workers that have them as ghosts.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::footprint;
use super::kernels::{self, MessageArgs, TO_SEND};
use super::queues::Worklists;
use crate::Result;
use crate::device::{Ranked, ViewMut};
use crate::engine::Member;

fn arguments<'a>(worklists: &Worklists<'a>, states: ViewMut<'a, u32>) -> MessageArgs<'a> {
    assert_eq!(states.len(), worklists.share.lists.count());
    let ghosts =
        worklists.share.ghosts.as_ref().map_or(Ranked::default(), |it| it.among_all.ranked());
    let (graph, queues) = (worklists.share.conflicts(), worklists.queues);
    MessageArgs { graph, queues, ghosts, states, ..Default::default() }
}

/// Sends the states of the `count` vertices that are queued for it, and queues the ghosts that get theirs.
/// Returns whether any worker sent any, and every worker's `note`.
pub fn exchange<T: Serialize + DeserializeOwned + Copy>(
    member: &Member,
    worklists: &Worklists,
    states: ViewMut<u32>,
    count: u32,
    note: T,
) -> Result<(bool, Vec<T>)> {
    let (share, device) = (worklists.share, &worklists.share.device);
    if share.ghosts.is_none() {
        return Ok((false, vec![note]));
    }
    let at_once = footprint::messages_at_once(share.total_count as u64, member.size());
    let mut sent = 0;
    loop {
        let mut own = device.allocate(at_once.min(count - sent) as usize)?;
        let writing = MessageArgs {
            messages: own.view_mut(),
            first_sender: sent.into(),
            ..arguments(worklists, states)
        };
        device.run(kernels::write_messages, writing.messages.len(), writing)?;
        sent += own.len() as u32;
        let (mut all, notes) = member.all_gather(device, own.view(), (sent < count, note))?;
        let reading = MessageArgs { messages: all.view_mut(), ..arguments(worklists, states) };
        device.run(kernels::read_messages, reading.messages.len(), reading)?;
        if notes.iter().all(|(has_more, _)| !has_more) {
            return Ok((all.len() > 0, notes.into_iter().map(|(_, note)| note).collect()));
        }
    }
}

/// Gives every ghost its owner's state.
pub fn exchange_all(member: &Member, worklists: &Worklists, states: ViewMut<u32>) -> Result<()> {
    let share = worklists.share;
    share.device.run(kernels::queue_boundary, share.own_count(), arguments(worklists, states))?;
    exchange(member, worklists, states, worklists.counts()?.queued[TO_SEND], ()).map(drop)
}
