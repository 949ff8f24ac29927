//! A worker's memory cap, which every allocation on its device passes through.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytesize::ByteSize;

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

    pub fn limit(&self) -> u64 {
        self.0.limit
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
            Error::Device(format!(
                "out of device memory: {} more was needed, with {} of the allowed {} in use; \
                 raise --device-memory, or leave --parts to the planner",
                ByteSize(bytes),
                ByteSize(used),
                ByteSize(self.0.limit)
            ))
        })?;
        self.0.peak.fetch_max(before + bytes, Relaxed);
        Ok(Reservation { budget: self.clone(), bytes })
    }

    pub fn reserve_items<T>(&self, count: usize) -> Result<Reservation> {
        self.reserve((count * size_of::<T>()) as u64)
    }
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
        assert!(budget.reserve(31).unwrap_err().to_string().contains("--device-memory"));
        drop(first);
        let _second = budget.reserve(40).unwrap();
        assert_eq!((budget.available(), budget.peak()), (60, 70));
    }
}
