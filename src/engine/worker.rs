//! One device of a team, and what it has done.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use crate::device::Device;
use crate::{Error, Result, memory};

pub struct Worker {
    pub rank: usize,
    pub device: Device,
    pub bytes_sent: AtomicU64,
    pub bytes_dealt: AtomicU64,
    pub busy_nanoseconds: AtomicU64,
}

/// What one worker did.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WorkerStatistics {
    /// The name of its device.
    pub device: String,
    /// What it read of the input file. A process's reading counts for its first worker.
    pub bytes_read: u64,
    /// What it copied to its GPU.
    pub bytes_up: u64,
    /// What it copied from its GPU.
    pub bytes_down: u64,
    /// What it sent to other workers.
    pub bytes_sent: u64,
    /// The part of that which took points to the workers that own them.
    pub bytes_dealt: u64,
    /// The time that it worked, without its waits for the others.
    pub busy_seconds: f64,
    /// The most host memory that its process has held.
    pub peak_host_bytes: u64,
}

impl Worker {
    pub fn new(rank: usize, device: Device) -> Self {
        Self {
            rank,
            device,
            bytes_sent: 0.into(),
            bytes_dealt: 0.into(),
            busy_nanoseconds: 0.into(),
        }
    }

    /// Turns a panic into an error, and names this worker in any.
    pub fn guarded<T>(&self, step: impl FnOnce() -> Result<T>) -> Result<T> {
        let cause = match panic::catch_unwind(AssertUnwindSafe(step)) {
            Ok(outcome @ (Ok(_) | Err(Error::Cancelled | Error::Worker { .. }))) => return outcome,
            Ok(Err(error)) => error,
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref().copied()).unwrap_or("a panic");
                Error::device(format!("internal error: {text}"))
            }
        };
        Err(Error::Worker { rank: self.rank, device: self.device.name(), source: cause.into() })
    }

    /// Since the last such call.
    pub fn take_statistics(&self) -> WorkerStatistics {
        let [bytes_up, bytes_down] =
            if let Device::Gpu(gpu) = &self.device { gpu.take_traffic() } else { [0; 2] };
        WorkerStatistics {
            device: self.device.name(),
            bytes_read: 0,
            bytes_up,
            bytes_down,
            bytes_sent: self.bytes_sent.swap(0, Relaxed),
            bytes_dealt: self.bytes_dealt.swap(0, Relaxed),
            busy_seconds: self.busy_nanoseconds.swap(0, Relaxed) as f64 / 1e9,
            peak_host_bytes: memory::host_peak(),
        }
    }
}
