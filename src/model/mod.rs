//! The data that every other module speaks of. Imports nothing else of this crate.

mod bits;
mod graph;
mod labels;
mod weights;

pub use bits::{AtomicBits, Bits};
pub use graph::{Graph, InputGraph, MAX_VERTICES, Records};
pub use labels::{Label, Labels};
pub use weights::{Weight, Weights};
