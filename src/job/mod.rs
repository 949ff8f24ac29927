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
pub use crate::io::Data;
pub use input::coordinates_of_frame;
pub use run::{run, solve};
pub use summary::Summary;
