//! Running tasks on several devices, in one process or in many. Knows no algorithm.
//!
//! Every process holds the whole input and runs the same coordinating code. Tasks are dealt to the
//! workers in turn, and each process gets every task's result.

mod alarm;
mod collective;
mod link;
mod payload;
mod plan;
mod rendezvous;
mod selector;
mod splitting;
mod statistics;
mod team;
mod threads;
mod worker;

pub use alarm::Alarm;
pub use collective::Transport;
pub use link::Link;
pub use payload::Payload;
pub use plan::Plan;
pub use rendezvous::Rank;
pub use selector::{DeviceSelector, Devices};
pub use splitting::{Demand, Partitioner, Splitting};
pub use statistics::{Run, Seconds, Statistics, median, timed, timed_repeatedly};
pub use team::Team;
