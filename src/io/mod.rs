//! Files: one module a format.

pub mod compression;
pub mod download;
pub mod graph;
pub mod output;
pub mod source;
pub mod text;
