//! The one error type. Every message says what failed, where, and what to do.

use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request contradicts itself; the command line exits with status 2.
    #[error("{0}")]
    Usage(String),

    #[error("{}{}: {cause}", path.display(), line.map(|n| format!(", line {n}")).unwrap_or_default())]
    Input { path: PathBuf, line: Option<u64>, cause: String },

    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: std::io::Error },

    /// The data is well formed, but the request cannot be carried out on it.
    #[error("{0}")]
    Refused(String),

    #[error("{0}")]
    Device(String),

    #[error("verification failed: {0}")]
    Verification(String),
}

impl Error {
    pub fn input(path: &Path, cause: impl Into<String>) -> Self {
        Self::Input { path: path.to_owned(), line: None, cause: cause.into() }
    }

    /// `line` counts from 1.
    pub fn input_line(path: &Path, line: u64, cause: impl Into<String>) -> Self {
        Self::Input { path: path.to_owned(), line: Some(line), cause: cause.into() }
    }

    /// For `map_err`: "cannot `action` `path`: the system's reason".
    pub fn io(action: &'static str, path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }
}
