//! Files: one module a format.

pub mod compression;
pub mod download;
mod fields;
mod format;
pub mod graph;
mod limits;
pub mod options;
pub mod output;
pub mod partition;
mod pieces;
pub mod result;
pub mod source;
mod table;
pub mod text;

pub use format::Format;
pub use options::ReadOptions;
