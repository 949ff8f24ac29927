//! Partitioning on a device: coarsen until the graph is small, have METIS split that on the host,
//! and refine on the way back. The CPU runs the same steps, and finds the same parts.

mod kernels;
mod level;
mod partitioning;
mod quotient;
mod refinement;
mod tuning;
mod v_cycle;

pub use kernels::MULTILEVEL;
pub use partitioning::{Request, edge_list, has_local_numbers, needs_a_device, partition};
pub use v_cycle::refused;
