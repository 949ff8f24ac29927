//! The first failure anywhere in a team, which stops everyone else.

use std::sync::{Arc, OnceLock};

use crate::progress::EmergencyStop;
use crate::{Error, Result};

type Relay = Box<dyn Fn(&str) + Send + Sync>;

#[derive(Clone, Default)]
pub struct Alarm {
    cause: Arc<OnceLock<String>>,
    relay: Arc<OnceLock<Relay>>,
    stop: Option<EmergencyStop>,
}

impl Alarm {
    /// Without `stop`, workers end at their next check.
    pub fn new(stop: Option<EmergencyStop>) -> Self {
        Self { stop, ..Self::default() }
    }

    /// `relay` tells the other processes.
    pub(super) fn set_relay(&self, relay: Relay) {
        let _ = self.relay.set(relay);
    }

    /// Returns the first failure, which may be an earlier one: later ones only follow from it.
    pub(super) fn raise(&self, cause: String) -> Error {
        let first = self.record(cause);
        if let Some(stop) = self.stop {
            stop(first);
        }
        Error::Device(first.to_owned())
    }

    /// Tells the other processes if this is the first failure, and stops nothing here.
    pub(super) fn record(&self, cause: String) -> &str {
        self.cause.get_or_init(|| {
            self.relay.get().inspect(|relay| relay(&cause));
            cause
        })
    }

    pub(super) fn check(&self) -> Result<()> {
        self.cause.get().map_or(Ok(()), |cause| Err(Error::Device(cause.clone())))
    }
}
