//! A worker while it runs a function together with the others.

use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvError, Sender};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::worker::Worker;
use super::{Alarm, Link};
use crate::device::Device;
use crate::progress::Progress;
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

/// Waking a thread takes longer than a round of a split colouring, so this looks for a while before it sleeps.
pub fn receive_soon<T>(channel: &Receiver<T>) -> Result<T, RecvError> {
    const PATIENCE: Duration = Duration::from_micros(500);
    let start = Instant::now();
    while channel.is_empty() && start.elapsed() < PATIENCE {
        std::thread::yield_now();
    }
    channel.recv()
}

/// How a worker reaches the others.
pub enum Control<'a> {
    Alone,
    Ranks(&'a Link),
    Threads { events: Sender<Event>, values: Receiver<Vec<Vec<u8>>> },
}

pub struct Member<'a> {
    pub(super) worker: &'a Worker,
    pub(super) size: usize,
    pub(super) control: Control<'a>,
    pub(super) alarm: &'a Alarm,
    progress: Reporter<'a>,
    /// If the workers take turns, whoever holds this may work.
    turns: Option<&'a Mutex<()>>,
    work: RefCell<Option<(Instant, Option<MutexGuard<'a, ()>>)>>,
}

/// A worker's progress. It counts as cancelled once any worker has failed.
struct Reporter<'a> {
    alarm: &'a Alarm,
    events: Option<Sender<Event>>,
}

impl Progress for Reporter<'_> {
    fn advance(&self, done: u64) {
        match &self.events {
            Some(events) => _ = events.send(Event::Advanced(done)),
            None => self.alarm.progress().advance(done),
        }
    }

    fn is_cancelled(&self) -> bool {
        self.alarm.check().is_err()
    }
}

impl<'a> Member<'a> {
    pub(super) fn new(
        worker: &'a Worker,
        size: usize,
        control: Control<'a>,
        alarm: &'a Alarm,
        turns: Option<&'a Mutex<()>>,
    ) -> Self {
        let events = if let Control::Threads { events, .. } = &control {
            Some(events.clone())
        } else {
            None
        };
        let member = Self {
            worker,
            size,
            control,
            alarm,
            progress: Reporter { alarm, events },
            turns,
            work: None.into(),
        };
        member.resume();
        member
    }

    pub fn rank(&self) -> usize {
        self.worker.rank
    }

    /// The workers that run the function.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn device(&self) -> &'a Device {
        &self.worker.device
    }

    pub fn progress(&self) -> &dyn Progress {
        &self.progress
    }

    fn resume(&self) {
        let turn = self.turns.map(|turns| turns.lock().unwrap_or_else(PoisonError::into_inner));
        self.work.replace(Some((Instant::now(), turn)));
    }

    fn pause(&self) {
        if let Some((since, _turn)) = self.work.take() {
            self.worker.busy_nanoseconds.fetch_add(since.elapsed().as_nanos() as u64, Relaxed);
        }
    }

    /// Runs a step that needs other workers to run meanwhile.
    pub(super) fn out_of_turn<T>(&self, step: impl FnOnce() -> T) -> T {
        self.pause();
        let value = step();
        self.resume();
        value
    }

    /// Every worker's small value, by rank. No worker returns before all have called.
    pub fn share<T: Serialize + DeserializeOwned>(&self, own: T) -> Result<Vec<T>> {
        self.out_of_turn(|| match &self.control {
            Control::Alone => Ok(vec![own]),
            Control::Ranks(link) => link.all_gather_values(&own),
            Control::Threads { events, values } => {
                let value = serde_json::to_vec(&own).expect("a value is plain data");
                let _ = events.send(Event::Shared { rank: self.rank(), value });
                let parse =
                    |value: Vec<u8>| serde_json::from_slice(&value).expect("all share one type");
                // The coordinator hangs up when a worker fails.
                receive_soon(values)
                    .map(|all| all.into_iter().map(parse).collect())
                    .map_err(|_| Error::Cancelled)
            }
        })
    }
}

impl Drop for Member<'_> {
    fn drop(&mut self) {
        self.pause();
    }
}
