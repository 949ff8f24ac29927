//! What a worker computes on: a GPU or the CPU, each with a memory budget.

mod backend;
mod budget;
mod context;
mod discovery;
mod gpu;
mod launch;
pub mod nccl;
mod staging;

pub use backend::Device;
pub use budget::{Budget, Reservation, require};
pub use context::{Module, release_idle_memory};
pub use discovery::driver_version;
pub use discovery::{GpuInfo, gpu_count};
pub use gpu::{Buffer, Gpu, Pointer};
pub use launch::Kernel;
