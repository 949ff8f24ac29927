//! What a worker computes on: a GPU or the CPU, each with a memory budget.

mod alias;
mod backend;
mod budget;
mod buffer;
mod chunks;
mod context;
mod discovery;
mod edge_steps;
mod edges;
mod flags;
mod gate;
mod gpu;
mod launch;
pub mod nccl;
mod sets;
mod staging;
mod steps;
mod threads;

pub use backend::Device;
pub use budget::{Budget, Reservation, require};
pub use buffer::{Buffer, Pointer, View};
pub use chunks::{Blocks, for_each_chunk};
pub use context::{Module, release_idle_memory};
pub use discovery::{GpuInfo, driver_version, gpu_count};
pub use edge_steps::Numbering;
pub use edges::{DeviceEdges, EdgeColumns, EdgeView, Shape, WeightType};
pub use flags::{ARRAYS, Flags, Ranks};
pub use gate::{CallersContext, hold_off_others};
pub use gpu::Gpu;
pub use launch::Kernel;
pub use sets::Sets;
pub use steps::Step;
pub(crate) use steps::step;
pub use threads::within_share;
