//! A whole job, as the command line and Python run it: read, solve, verify, write.

pub(crate) mod check;
mod check_stretches;
pub(crate) mod export;
mod input;
mod opening;
pub(crate) mod picture;
mod places;
mod ranks;
mod reading;
mod resident;
mod run;
mod saved;
mod sharded;
mod stretches;
mod summary;
mod tasks;
pub(crate) mod transfer;

pub use crate::api::{Datasets, ForeignEdges};
pub use crate::config::{Keywords, Settings};
pub use crate::device::{DeviceArray, ForeignArray, NumberKind};
pub use crate::io::result::Provenance;
pub use crate::io::{Data, Frame, FrameColumn, FrameInput, Wanted, read_array};
pub use resident::{Foreign, copy_to, solve_in_place};
pub use run::{Given, run, solve};
pub use saved::Saved;
pub use summary::Summary;
