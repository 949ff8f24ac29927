//! Exact spanning forests, neighbours, clusters and graph colourings on GPUs and CPUs.
//!
//! [`job::solve`] does what the command line does, and returns the results. Below it, each problem
//! has a module that works on one [`device::Device`] or on an [`engine::Team`] of them:
//!
//! ```
//! use mst_cluster::device::{Budget, Device};
//! use mst_cluster::model::{Goal, Graph};
//! use mst_cluster::mst;
//!
//! let graph = Graph::from_edges(3, &[(0, 1, -2.0), (1, 2, 3.0), (0, 2, -5.0)])?;
//! // Or `Device::Gpu(Gpu::open(0, None, 1)?)`, for the same answer.
//! let device = Device::Cpu(Budget::new(1 << 30));
//! let answer = mst::solve_on(&device, &graph, Goal::Minimum.into())?;
//! assert!(answer.chosen.ones().eq([0, 2]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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
pub mod plot;
pub mod points;
pub mod progress;

pub use error::{Error, Result};
