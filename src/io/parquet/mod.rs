//! Parquet, whose columns have the roles that they would have in a text table.

mod columns;
mod file;
mod write;

pub use columns::{Cell, Misfit};
pub use file::Parquet;
pub use write::write;
