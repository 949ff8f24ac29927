//! Timing a worker's own work, apart from its waits for the others.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use crossbeam_channel::{Receiver, Sender};

/// Lets one worker run at a time: the one whose message fills the channel.
pub struct Turns(Sender<()>, Receiver<()>);

impl Default for Turns {
    fn default() -> Self {
        let (take, give_up) = crossbeam_channel::bounded(1);
        Self(take, give_up)
    }
}

/// It runs from when it is made until it is dropped.
pub struct Clock<'a> {
    busy_nanoseconds: &'a AtomicU64,
    turns: Option<&'a Turns>,
    running_since: Cell<Option<Instant>>,
}

impl<'a> Clock<'a> {
    pub fn start(busy_nanoseconds: &'a AtomicU64, turns: Option<&'a Turns>) -> Self {
        let clock = Self { busy_nanoseconds, turns, running_since: None.into() };
        clock.resume();
        clock
    }

    fn resume(&self) {
        self.turns.inspect(|turns| _ = turns.0.send(()));
        self.running_since.set(Some(Instant::now()));
    }

    fn pause(&self) {
        if let Some(since) = self.running_since.take() {
            self.busy_nanoseconds.fetch_add(since.elapsed().as_nanos() as u64, Relaxed);
            self.turns.inspect(|turns| _ = turns.1.recv());
        }
    }

    /// Runs a step that needs other workers to run meanwhile.
    pub fn waiting<T>(&self, step: impl FnOnce() -> T) -> T {
        self.pause();
        let value = step();
        self.resume();
        value
    }
}

impl Drop for Clock<'_> {
    fn drop(&mut self) {
        self.pause();
    }
}
