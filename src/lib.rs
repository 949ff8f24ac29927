//! Exact spanning forests, neighbours, clusters and graph colourings, on GPUs and CPUs.
//!
//! ```
//! use mst_cluster::{Effort, Engine, Graph, Hdbscan, Metric, Points};
//!
//! // A GPU if there is one, and otherwise the CPU.
//! let engine = Engine::builder().build()?;
//!
//! let (u, v, weight) = ([0, 1, 0], [1, 2, 2], [4.0, 1.0, 2.0]);
//! let graph = engine.load(&Graph::from_slices(3, &u, &v, &weight)?)?;
//! assert_eq!(graph.minimum_spanning_forest()?.into_host()?.records, [1, 2]);
//! assert_eq!(graph.color(Effort::Default)?.count(), 3);
//!
//! let xs = [0.0, 0.1, 0.2, 5.0, 5.1, 5.2];
//! let points = engine.load(&Points::new(&xs, 1, Metric::Euclidean)?)?;
//! assert_eq!(points.hdbscan(Hdbscan::new(2))?.labels, [0, 0, 0, 1, 1, 1]);
//! # Ok::<(), mst_cluster::Error>(())
//! ```
//!
//! An [`Engine`] keeps its [`Devices`]. It loads a [`Graph`] as a [`LoadedGraph`], and [`Points`]
//! as [`LoadedPoints`], whose methods are the algorithms. Work that exceeds a device's memory is
//! split. The results are the same on the CPU, on one GPU, on many, and under any memory limit.
//!
//! Bad arguments give an [`Error`], never a panic. The library prints nothing: give the engine a
//! [`Progress`] to follow its work, or a [`Cancel`] to stop it from another thread.
//!
//! # Features
//!
//! With `default-features = false` the crate needs only a C compiler. CUDA is loaded when the
//! program runs, so building never needs it.
//!
//! | Feature | What it adds |
//! | --- | --- |
//! | `files` | `Graph::read`, `Points::read` and `Results::read`. It builds HDF5, with CMake. |
//! | `cli` (default) | `files`, and the `mst-cluster` program |

#![warn(missing_docs)]
// Writers, ranks and the like are used only by the program.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod api;
#[cfg(feature = "cli")]
mod cli;
mod cluster;
mod color;
#[cfg(feature = "cli")]
#[allow(missing_docs, reason = "only `internal` shows the settings")]
mod config;
mod device;
mod engine;
mod error;
#[cfg(feature = "cli")]
mod generate;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod internal;
#[cfg(feature = "files")]
mod io;
#[cfg(feature = "cli")]
mod job;
mod memory;
mod message;
mod model;
mod mst;
#[cfg(feature = "cli")]
mod plot;
mod points;
mod progress;
#[cfg(feature = "cli")]
mod stream;
#[cfg(test)]
#[path = "../tests/internal/mod.rs"]
mod tests;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

pub use api::{Engine, EngineBuilder, Load, LoadedGraph, LoadedPoints, SpanningForest, gib, mib};
pub use cluster::{
    Clustering, Clusters, CondensedRow, CondensedTree, Cut, Dbscan, Hdbscan, NOISE, Selection,
};
pub use color::{ColorOptions, ColorProblem, Coloring, DegreeFeatures, Effort, Ranking, Theta};
pub use device::HugePageAllocator;
pub use engine::{
    Devices, Partitioner, PartsFrom, Seconds, Statistics, Transport, WorkerStatistics,
};
pub use error::{Error, Result};
#[cfg(feature = "files")]
pub use io::{
    Column, CommentMarks, Delimiter, Format, ReadOptions, result::NamedCut, result::Results,
};
pub use message::{Advice, Message, Value};
pub use model::{
    Coordinates, Forest, Goal, Graph, Labels, Metric, Neighbours, Pairs, Partition, Points, Total,
    Unit, Weight, Weights,
};
use model::{with_coordinates, with_weights};
pub use progress::{Amount, Cancel, Progress};
