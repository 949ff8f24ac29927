//! One device, taking its tasks in turn.

use std::panic::{self, AssertUnwindSafe};

use super::threads::within_share;
use super::{Alarm, Payload};
use crate::device::Device;
use crate::{Error, Result};

pub struct Worker {
    pub rank: usize,
    pub device: Device,
    /// The same device on a second stream, so that copies overlap kernels.
    loader: Device,
    pub alarm: Alarm,
}

impl Worker {
    pub fn new(rank: usize, device: Device, alarm: Alarm) -> Result<Self> {
        Ok(Self { rank, loader: device.second_stream()?, device, alarm })
    }

    /// Turns an error or a panic into the team's alarm.
    pub fn guarded<T>(&self, step: impl FnOnce() -> Result<T>) -> Result<T> {
        self.alarm.check()?;
        let cause = match panic::catch_unwind(AssertUnwindSafe(step)) {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(Error::Cancelled)) => return Err(Error::Cancelled),
            Ok(Err(error)) => error,
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref().copied()).unwrap_or("a panic");
                Error::device(format!("internal error: {text}"))
            }
        };
        Err(self.alarm.raise(Error::Worker {
            rank: self.rank,
            device: self.device.name(),
            source: cause.into(),
        }))
    }

    /// With `overlap`, the next task is loaded while one is solved, so two are on the device.
    pub fn run<L: Send>(
        &self,
        tasks: impl Iterator<Item = usize> + Send,
        overlap: bool,
        load: &(dyn Fn(&Device, usize) -> Result<L> + Sync),
        solve: &(dyn Fn(&Device, L) -> Result<Payload> + Sync),
    ) -> Result<Vec<Payload>> {
        let loads = tasks.map(|task| self.guarded(|| load(&self.loader, task)));
        let solve = |loaded: Result<L>| self.guarded(|| solve(&self.device, loaded?));
        if !overlap {
            return loads.map(solve).collect();
        }
        let (hand_over, loaded) = crossbeam_channel::bounded(0);
        std::thread::scope(|scope| {
            let load_all = move || _ = { loads }.try_for_each(|task| hand_over.send(task).ok());
            scope.spawn(within_share(2, load_all));
            loaded.into_iter().map(solve).collect()
        })
    }
}
