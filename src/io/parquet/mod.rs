//! Parquet, whose columns have the roles that they would have in a text table.

mod file;
mod footer;
mod write;

pub use file::Parquet;
pub use write::write;
