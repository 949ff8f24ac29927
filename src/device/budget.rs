//! A worker's memory cap, which every allocation on its device passes through.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytesize::ByteSize;

use crate::message::Advise;
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub struct Budget(Arc<Account>);

#[derive(Debug)]
struct Account {
    limit: u64,
    used: AtomicU64,
    peak: AtomicU64,
}

/// Gives its bytes back when dropped.
#[derive(Debug)]
pub struct Reservation {
    budget: Budget,
    bytes: u64,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        Self(Arc::new(Account { limit, used: 0.into(), peak: 0.into() }))
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn available(&self) -> u64 {
        self.0.limit - self.0.used.load(Relaxed)
    }

    pub fn peak(&self) -> u64 {
        self.0.peak.load(Relaxed)
    }

    pub fn reserve(&self, bytes: u64) -> Result<Reservation> {
        let within = |used: u64| used.checked_add(bytes).filter(|&sum| sum <= self.0.limit);
        let before = self.0.used.fetch_update(Relaxed, Relaxed, within).map_err(|used| {
            let [bytes, used, limit] = [bytes, used, self.0.limit].map(ByteSize);
            let cause = format!("out of device memory: {bytes} more was needed, with {used} of the allowed {limit} in use");
            Error::OutOfDeviceMemory(cause.advise("raise", "device_memory").advise("leave out", "parts"))
        })?;
        self.0.peak.fetch_max(before + bytes, Relaxed);
        Ok(Reservation { budget: self.clone(), bytes })
    }

    pub fn reserve_items<T>(&self, count: usize) -> Result<Reservation> {
        self.reserve(count.checked_mul(size_of::<T>()).map_or(u64::MAX, |bytes| bytes as u64))
    }
}

/// Fails if a worker's `memory` is less than its smallest possible task takes.
pub fn require(memory: u64, least: u64) -> Result<()> {
    if memory >= least {
        return Ok(());
    }
    let [memory, least] = [memory, least].map(ByteSize);
    let cause =
        format!("each worker has {memory} of device memory, and this job needs at least {least}");
    Err(Error::OutOfDeviceMemory(cause.advise("raise", "device_memory").when("or free the device")))
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.0.used.fetch_sub(self.bytes, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_past_the_limit_and_remembers_the_peak() {
        let budget = Budget::new(100);
        let first = budget.reserve(70).unwrap();
        assert!(budget.reserve(31).is_err());
        drop(first);
        let _second = budget.reserve(40).unwrap();
        assert_eq!((budget.available(), budget.peak()), (60, 70));
    }
}
