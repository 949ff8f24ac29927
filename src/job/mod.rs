//! A whole job, as the command line and Python run it: read, solve, verify, write.

pub(crate) mod check;
mod check_stretches;
mod input;
mod opening;
pub(crate) mod picture;
mod places;
mod ranks;
mod reading;
mod run;
mod saved;
mod sharded;
mod stretches;
mod summary;
mod tasks;
pub(crate) mod transfer;

pub use crate::config::Settings;
pub use crate::io::result::Provenance;
pub use crate::io::{Data, FrameRoles};
pub use input::roles_in_frame;
pub use run::{Given, run, solve};
pub use saved::Saved;
pub use summary::Summary;
