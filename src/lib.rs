//! Exact minimum spanning forests on GPUs and CPUs.

pub mod cli;
pub mod cluster;
pub mod color;
pub mod device;
pub mod engine;
pub mod error;
pub mod generate;
pub mod io;
pub mod job;
pub mod memory;
pub mod model;
pub mod mst;
pub mod points;
pub mod progress;

pub use error::{Error, Result};
