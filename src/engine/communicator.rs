//! Moving buffers between workers, whatever carries them. A transport provides one operation, the
//! exchange, and the collectives follow from it.

use std::ops::Range;

use rayon::prelude::*;

use crate::Result;
use crate::device::{Device, Reduction, View, ViewMut};

/// Bytes for each worker of `to`, other than the sender.
pub struct Outgoing<'a> {
    pub to: Range<usize>,
    pub bytes: View<'a, u8>,
}

/// Room for the bytes of the worker `from`.
pub type Incoming<'a> = (usize, ViewMut<'a, u8>);

/// Every worker makes the same calls in the same order, and knows how much it will receive. In one
/// call, all workers' `device` is a GPU or none's is, and the buffers are that device's.
pub trait Communicator {
    fn rank(&self) -> usize;

    fn size(&self) -> usize;

    /// Between two workers, messages arrive in the order in which they are listed. None is empty.
    fn exchange(&self, device: &Device, sends: &[Outgoing], receives: &[Incoming]) -> Result<()>;

    /// Fills `parts[r]` with the `own` of worker `r`.
    fn all_gather(&self, device: &Device, own: View<u8>, parts: &[ViewMut<u8>]) -> Result<()> {
        let send = Some(Outgoing { to: 0..self.size(), bytes: own }).filter(|_| own.len() > 0);
        self.exchange(device, send.as_slice(), &from_others(self.rank(), parts))?;
        // Last, since an exchange begins by waiting for what is queued.
        device.copy(parts[self.rank()], own)
    }

    /// Sends `sent[r]` to worker `r`, and fills `parts[r]` with what that worker sends.
    fn all_to_all(&self, device: &Device, sent: &[View<u8>], parts: &[ViewMut<u8>]) -> Result<()> {
        let (rank, size) = (self.rank(), self.size());
        // Each starts with its neighbour, so that they do not all wait for one.
        let peers = (rank + 1..size).chain(0..rank).filter(|&peer| sent[peer].len() > 0);
        let sends = peers.map(|peer| Outgoing { to: peer..peer + 1, bytes: sent[peer] });
        self.exchange(device, &Vec::from_iter(sends), &from_others(rank, parts))?;
        device.copy(parts[rank], sent[rank])
    }

    /// Combines each word with those at its place on all other workers.
    fn all_reduce(&self, device: &Device, words: ViewMut<u64>, by: Reduction) -> Result<()> {
        all_reduce_on_host(self, device, words, by)
    }
}

fn from_others<'a>(rank: usize, parts: &[ViewMut<'a, u8>]) -> Vec<Incoming<'a>> {
    parts
        .iter()
        .copied()
        .enumerate()
        .filter(|(from, part)| *from != rank && part.len() > 0)
        .collect()
}

/// Each worker combines one stretch of the words, and passes it to all. So none sends or receives
/// more than twice the words, however many workers there are.
pub fn all_reduce_on_host(
    communicator: &(impl Communicator + ?Sized),
    device: &Device,
    words: ViewMut<u64>,
    by: Reduction,
) -> Result<()> {
    const TASK: usize = 1 << 14;
    let (host, size) = (Device::host(), communicator.size());
    let stretch = |rank: usize| words.len() * rank / size..words.len() * (rank + 1) / size;
    let len = stretch(communicator.rank()).len();
    let (mut own, mut received) = (device.read(words)?, vec![0u64; len * size]);

    let sent = Vec::from_iter((0..size).map(|rank| View::of(&own[stretch(rank)]).bytes()));
    let room = ViewMut::of_mut(&mut received);
    let parts = (0..size).map(|rank| room.slice(rank * len..(rank + 1) * len).bytes());
    communicator.all_to_all(host, &sent, &Vec::from_iter(parts))?;

    let combine =
        |at: usize| (1..size).fold(received[at], |it, rank| by.of(it, received[rank * len + at]));
    let combined: Vec<u64> = (0..len).into_par_iter().with_min_len(TASK).map(combine).collect();
    let room = ViewMut::of_mut(&mut own);
    let parts = (0..size).map(|rank| room.slice(stretch(rank)).bytes());
    communicator.all_gather(host, View::of(&combined).bytes(), &Vec::from_iter(parts))?;
    device.copy(words, View::of(&own))
}

/// The communicator of a worker that has no others.
pub struct Alone;

impl Communicator for Alone {
    fn rank(&self) -> usize {
        0
    }

    fn size(&self) -> usize {
        1
    }

    fn exchange(&self, _: &Device, _: &[Outgoing], _: &[Incoming]) -> Result<()> {
        Ok(())
    }
}
