//! The NCCL binding: finding the library, loading it for ourselves, and calling it.

mod elf;
mod library;
mod rank;
mod search;

pub use library::{Network, Version, load, own_the_process};
pub use rank::{NcclRank, Stop};
