//! Exact minimum spanning forests on GPUs and CPUs.

pub mod error;
pub mod io;
pub mod memory;
pub mod model;
pub mod progress;

pub use error::{Error, Result};
