//! How the threads of one process reach each other and their coordinator, and their communicator
//! without NCCL: the sender lends its bytes, and the receiver copies them.

use std::collections::{HashMap, VecDeque};

use crossbeam_channel::{Receiver, Sender};

use super::clock::Clock;
use super::communicator::{Communicator, Incoming, Outgoing};
use crate::device::{Device, Loan, View, receive_soon};
use crate::{Error, Result};

/// What a worker's thread tells the coordinator.
pub enum Event {
    Advanced(u64),
    /// It waits for every worker's value.
    Shared {
        rank: usize,
        value: Vec<u8>,
    },
    Ended(Option<Error>),
}

/// A loan and its lender, or none once a worker has ended.
pub type Letter = Option<(usize, Loan)>;

/// One worker's ends of the channels.
pub struct Channels<'a> {
    pub rank: usize,
    pub events: Sender<Event>,
    /// The coordinator hangs up when a worker has ended.
    pub values: Receiver<Vec<Vec<u8>>>,
    pub inbox: Receiver<Letter>,
    pub inboxes: &'a [Sender<Letter>],
    /// Otherwise a GPU's bytes are lent as a copy on the host.
    pub share_one_gpu: bool,
}

impl Channels<'_> {
    /// Every worker's value, by rank.
    pub fn share(&self, value: Vec<u8>) -> Result<Vec<Vec<u8>>> {
        let _ = self.events.send(Event::Shared { rank: self.rank, value });
        receive_soon(&self.values).map_err(|_| Error::Cancelled)
    }
}

pub struct Threads<'a> {
    pub channels: &'a Channels<'a>,
    pub clock: &'a Clock<'a>,
}

impl Threads<'_> {
    fn copy_loans(&self, device: &Device, receives: &[Incoming]) -> Result<()> {
        let mut by_lender = HashMap::<usize, VecDeque<Loan>>::new();
        for _ in receives {
            let letter = self.clock.waiting(|| receive_soon(&self.channels.inbox));
            let (lender, loan) = letter.ok().flatten().ok_or(Error::Cancelled)?;
            by_lender.entry(lender).or_default().push_back(loan);
        }
        let copies = Vec::from_iter(receives.iter().map(|&(from, room)| {
            let loan = by_lender.get_mut(&from).and_then(VecDeque::pop_front);
            (loan.expect("every message that is expected is sent"), room)
        }));
        // A lender recalls its bytes early only if it fails.
        Loan::copy_all(device, &copies)?.then_some(()).ok_or(Error::Cancelled)
    }
}

impl Communicator for Threads<'_> {
    fn rank(&self) -> usize {
        self.channels.rank
    }

    fn size(&self) -> usize {
        self.channels.inboxes.len()
    }

    fn exchange(&self, device: &Device, sends: &[Outgoing], receives: &[Incoming]) -> Result<()> {
        let (rank, mut on_host) = (self.rank(), Vec::new());
        let mut views = Vec::from_iter(sends.iter().map(|send| send.bytes));
        if device.is_gpu() && !self.channels.share_one_gpu {
            on_host.extend(views.iter().map(|&it| device.read(it)).collect::<Result<Vec<_>>>()?);
            views = on_host.iter().map(|bytes| View::of(bytes)).collect();
        }
        device.synchronize()?;
        Loan::during(&views, |loans| {
            for (send, loan) in sends.iter().zip(loans) {
                for to in send.to.clone().filter(|&to| to != rank) {
                    let _ = self.channels.inboxes[to].send(Some((rank, loan.clone())));
                }
            }
            self.copy_loans(device, receives)?;
            self.clock.waiting(|| self.channels.share(Vec::new())).map(drop)
        })
    }
}
