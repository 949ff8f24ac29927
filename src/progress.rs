//! How the library reports what it is doing. It never prints; the front end does.

/// What a step's total counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Amount {
    Bytes(u64),
    Items(u64),
    Unknown,
}

/// Reports a failure and ends the process.
pub type EmergencyStop = fn(&str) -> !;

pub trait Progress: Sync {
    /// Starts a step, and ends the one before.
    fn begin(&self, _step: &str, _total: Amount) {}

    /// May be called from any thread.
    fn advance(&self, _done: u64) {}

    /// One line that the user should see, on a terminal or not.
    fn notice(&self, _message: &str) {}

    /// What to do when a worker or another rank fails, since the rest may be in a call that does
    /// not return. Without it, they stop at their next step and the failure is returned.
    fn emergency_stop(&self) -> Option<EmergencyStop> {
        None
    }
}

pub struct Silent;

impl Progress for Silent {}
