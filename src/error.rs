//! The one error type. Every message says what failed, where, and what to do.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::message::Message;

/// What every fallible call of this crate returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// The request contradicts itself, whatever the data.
    Usage(Message),
    /// A file is damaged, or does not say plainly what it holds.
    Input {
        /// The file.
        path: PathBuf,
        /// The first line at fault, from 1.
        line: Option<u64>,
        /// What is wrong there.
        cause: Message,
    },
    /// The system would not read or write a file.
    Io {
        /// What was tried, such as "read".
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: Arc<std::io::Error>,
    },
    /// The request cannot be carried out on these data.
    Refused(Message),
    /// The work does not fit this machine's memory.
    OutOfMemory(Message),
    /// The work does not fit a worker's memory, however it is split.
    OutOfDeviceMemory(Message),
    /// A GPU, its driver, NCCL or another process is missing or has failed.
    Device(Message),
    /// One of several workers failed.
    Worker {
        /// Its number, from 0.
        rank: usize,
        /// Its device's name.
        device: String,
        /// Its own error.
        source: Box<Error>,
    },
    /// A result is wrong; this is the counterexample.
    Verification(String),
    /// The caller asked for the work to stop.
    Cancelled,
}

impl Error {
    /// The sentence and its advice, for a front end that spells settings in its own way.
    pub fn message(&self) -> Message {
        match self {
            Self::Usage(message)
            | Self::Refused(message)
            | Self::OutOfMemory(message)
            | Self::OutOfDeviceMemory(message)
            | Self::Device(message) => message.clone(),
            Self::Input { path, line, cause } => {
                let line = line.map(|line| format!(", line {line}")).unwrap_or_default();
                cause.clone().after(format_args!("{}{line}: ", path.display()))
            }
            Self::Io { action, path, source } => {
                format!("cannot {action} {}: {source}", path.display()).into()
            }
            Self::Worker { rank, device, source } => {
                source.message().after(format_args!("worker {rank} on {device}: "))
            }
            Self::Verification(cause) => format!("verification failed: {cause}").into(),
            Self::Cancelled => "interrupted".into(),
        }
    }

    pub(crate) fn usage(message: impl Into<Message>) -> Self {
        Self::Usage(message.into())
    }

    pub(crate) fn refused(message: impl Into<Message>) -> Self {
        Self::Refused(message.into())
    }

    pub(crate) fn out_of_memory(message: impl Into<Message>) -> Self {
        Self::OutOfMemory(message.into())
    }

    pub(crate) fn device(message: impl Into<Message>) -> Self {
        Self::Device(message.into())
    }

    pub(crate) fn input(path: &Path, cause: impl Into<Message>) -> Self {
        Self::Input { path: path.to_owned(), line: None, cause: cause.into() }
    }

    /// For `map_err`: "cannot `action` `path`: the system's reason".
    pub(crate) fn io(action: &'static str, path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source: source.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message().fmt(f)
    }
}

impl std::error::Error for Error {}
