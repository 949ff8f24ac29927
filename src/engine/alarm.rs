//! The first failure anywhere in a team, which stops everyone else.

use std::sync::{Arc, OnceLock};

use crate::progress::Progress;
use crate::{Error, Result};

type Relay = Box<dyn Fn(&str) + Send + Sync>;

#[derive(Clone)]
pub struct Alarm {
    cause: Arc<OnceLock<Error>>,
    relay: Arc<OnceLock<Relay>>,
    progress: Arc<dyn Progress>,
}

impl Alarm {
    pub fn new(progress: Arc<dyn Progress>) -> Self {
        Self { cause: Arc::default(), relay: Arc::default(), progress }
    }

    /// One that has not been raised, and tells no other process.
    pub(super) fn renewed(&self) -> Self {
        Self::new(self.progress.clone())
    }

    /// `relay` tells the other processes.
    pub(super) fn set_relay(&self, relay: Relay) {
        let _ = self.relay.set(relay);
    }

    /// Returns the first failure, which may be an earlier one: later ones only follow from it.
    pub(super) fn raise(&self, cause: Error) -> Error {
        if matches!(cause, Error::Cancelled) {
            return self.check().err().unwrap_or(cause);
        }
        let first = self.record(cause);
        self.progress.worker_failed(first);
        first.clone()
    }

    /// Tells the other processes if this is the first failure, and stops nothing here.
    pub(super) fn record(&self, cause: Error) -> &Error {
        self.cause.get_or_init(|| {
            self.relay.get().inspect(|relay| relay(&self.progress.worded(&cause.message())));
            cause
        })
    }

    pub(super) fn progress(&self) -> &dyn Progress {
        &*self.progress
    }

    pub(super) fn check(&self) -> Result<()> {
        self.progress.check()?;
        self.cause.get().cloned().map_or(Ok(()), Err)
    }
}
