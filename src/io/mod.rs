//! Files: one module a format.

pub mod graph;
pub mod output;
pub mod source;
