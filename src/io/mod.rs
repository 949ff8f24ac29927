//! Files: one module a format.

mod array;
pub mod compression;
pub mod download;
mod fields;
pub mod foreign;
mod format;
pub mod graph;
pub mod hdf5;
pub mod join;
mod limits;
mod npy;
mod options;
pub mod output;
pub mod partition;
mod pieces;
pub mod places;
pub mod points;
pub mod result;
mod settings;
pub mod source;
mod table;
pub mod text;

pub use format::Format;
pub use hdf5::is_result;
pub use settings::InputSettings;
