//! Graph files that no process holds whole, because ranks share them or they exceed the host's memory.
//!
//! An [`EdgeStream`] gives a file's records a stretch at a time, to a solver and to its verifier alike.

mod budget;
mod checksums;
mod edges;
mod own_rows;
mod shard;
mod verify;

pub use budget::HostBudget;
pub use checksums::{Checksums, Comparison};
pub use edges::EdgeStream;
pub use own_rows::{gathered, names_of_all, shard_among};
pub use shard::{ShardInput, ShardReader};
