//! What a worker computes on: a GPU or the CPU, each with a memory budget.
//!
//! # What is checked, and what is trusted
//!
//! No safe function of this module lets its caller break the rules of memory:
//!
//! - A [`Buffer`] lends either any number of [`View`]s, which nothing writes, or a [`ViewMut`], which
//!   stays in its thread. A step's `const` pointers take the first, and its other pointers the second.
//! - Buffers hold only plain data, so the arbitrary bytes of new GPU memory are valid values.
//! - A step on the CPU has ended when its call returns. A GPU runs kernels, copies and frees in the
//!   order of one stream, so a buffer may be dropped while a kernel that uses it is still queued.
//!   Host memory that a GPU maps waits for that stream before it is freed.
//! - A launch panics if an array is on the other back end, or is too short for the items that index it.
//! - The steps that this module offers check each index that comes from their caller's data. One that is
//!   out of range aborts the program or, on a GPU, fails the launch.
//! - Another library's memory enters only through `unsafe`: [`ForeignArray::new`] and [`View::at`].
//!
//! A solver's own steps are C, and do not check the indices that they compute. They trust that the ends
//! of edges are vertices, that lists hold points, and so on. So their bindings are private to the solver,
//! and compile only once it vouches for them with one `unsafe` call for each `.cu` file, beside which it
//! states what they rely on. The solvers in turn trust that input has been checked where it entered.
//!
//! A view does not know which GPU or which stream its buffer is of. Using one on another stream without
//! synchronising can give wrong values or a CUDA error, but it cannot reach the host's own arrays.

mod alias;
mod allocator;
mod backend;
mod budget;
mod buffer;
mod chunks;
pub mod common;
mod context;
mod discovery;
mod edge_steps;
mod edges;
mod flags;
mod foreign;
mod gate;
mod gpu;
mod indices;
mod kernels;
mod launch;
mod mapped;
pub mod nccl;
mod numbers;
mod running;
mod sort;
mod spill;
mod staging;
pub mod step;
mod threads;
mod transfer;
mod union_find;
pub mod view;

pub use allocator::HugePageAllocator;
pub use backend::Device;
pub use budget::{Budget, Reservation, require};
pub use buffer::{Buffer, SharedBytes};
pub use chunks::{Blocks, for_each_chunk};
pub use common::{NONE, Ranked, WeightType};
pub use context::release_memory_when_idle;
pub use discovery::{GpuInfo, driver_version, gpu_count};
pub use edge_steps::Numbering;
pub use edges::{DeviceEdges, EdgeSink, EdgeView, Held, Shape};
pub use flags::{Flags, RankedFlags, Ranks, scan};
pub use foreign::{DeviceArray, ForeignArray, Imported};
pub use gate::{CallersContext, hold_off_others};
pub use gpu::Gpu;
pub use kernels::{ARRAYS, Findings, SORT};
pub use launch::LoadedKernel;
pub use numbers::{Number, NumberKind};
pub use running::{has_avx2, has_byte_products, vector_bytes};
pub use spill::Spill;
pub use step::{Arguments, FlagStep, Kernel, Module, Step};
pub use threads::{receive_soon, within_share};
pub use transfer::{Loan, Reduction};
pub use union_find::UnionFind;
pub use view::{Span, View, ViewMut};
