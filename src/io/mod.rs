//! Files: one module a format.

pub mod compression;
pub mod download;
mod fields;
pub mod graph;
pub mod output;
pub mod partition;
mod pieces;
pub mod result;
pub mod source;
pub mod text;
