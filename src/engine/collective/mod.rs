//! The one operation that moves results between workers.

pub mod channel;
pub mod nccl;
mod transport;

pub use transport::{Collective, Transport};
