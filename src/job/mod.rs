//! A whole job, as the command line and Python run it: read, load, solve, check, write.

mod check;
mod clustered;
pub mod export;
mod file;
mod host_memory;
mod index;
mod input;
mod kept;
mod load;
mod opening;
mod origin;
mod original;
mod outcome;
pub mod picture;
mod places;
mod point_file;
pub mod predict;
mod ranks;
mod read;
mod relabel;
mod run;
mod saved;
mod solve;
mod state;
mod summary;
pub mod transfer;
pub mod verify;
mod write;

pub use clustered::{Clustered, Supplied};
pub use index::Index;
pub use input::Given;
pub use opening::{is_quick, is_small_graph, is_small_set};
pub use outcome::{LazyProvenance, Outcome};
pub use run::{run, solve};
pub use saved::Saved;
pub use summary::Summary;
