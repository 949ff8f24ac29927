//! How the library reports what it is doing, and learns that it should stop. It never prints.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::error::{Error, Result};
use crate::message::Message;

/// What a step's total counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Amount {
    /// This many bytes.
    Bytes(u64),
    /// This many things of any other kind.
    Items(u64),
    /// The step reports no progress.
    Unknown,
}

/// Follows the work. Any thread may call these methods, and by default they do nothing.
pub trait Progress: Send + Sync {
    /// Starts a step, and ends the one before.
    fn begin(&self, _step: &str, _total: Amount) {}

    /// This much more of the step is done.
    fn advance(&self, _done: u64) {}

    /// One line that the user should see, on a terminal or not.
    fn notice(&self, _message: &Message) {}

    /// A worker or another process has failed. The rest stop at their next step, but may be in a
    /// call that never returns, so a program may prefer to exit here.
    fn worker_failed(&self, _error: &Error) {}

    /// The message as the users of a job's other processes should read it.
    fn worded(&self, message: &Message) -> String {
        message.to_string()
    }

    /// Asked often. Once it is true it must stay so, and the call ends with [`Error::Cancelled`].
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl dyn Progress + '_ {
    pub(crate) fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub(crate) fn say(&self, message: impl Into<Message>) {
        self.notice(&message.into());
    }
}

/// Follows nothing.
pub struct Silent;

impl Progress for Silent {}

/// Stops work from another thread. Its clones are the same switch.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Ends the calls in progress, and every later one, with [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }
}

impl Progress for Cancel {
    fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}
