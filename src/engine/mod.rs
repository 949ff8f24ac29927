//! Running an algorithm on several devices, in one process or in many. Knows no algorithm.
//!
//! Every process runs the same coordinating code. It has all its workers run one function, in which
//! each is a [`Member`] and exchanges device buffers with the others.

mod alarm;
mod board;
mod channels;
mod clock;
mod communicator;
mod control;
mod coordinator;
mod launcher;
mod link;
mod member;
mod multilevel;
mod nccl;
mod parts;
mod plan;
mod rendezvous;
mod selector;
mod sockets;
mod splitting;
mod statistics;
mod team;
mod transport;
mod worker;

pub use alarm::Alarm;
pub use board::Board;
pub use launcher::Rank;
pub use link::Link;
pub use member::Member;
pub use multilevel::{MULTILEVEL, Request, has_local_numbers, needs_a_device};
pub use parts::{PartEdges, Parts, PartsFrom, Quality, Survey};
pub use plan::Plan;
pub use selector::{DeviceSelector, Devices};
pub use splitting::{Demand, Partitioner, Splitting};
pub use statistics::{Run, Seconds, Statistics, median, timed, timed_repeatedly};
pub use team::Team;
pub use transport::Transport;
pub use worker::WorkerStatistics;
