//! Files: formats, over tables, over text, over sources.

mod alleles;
mod array;
pub mod compression;
mod detect;
#[cfg(feature = "cli")]
pub mod download;
mod fields;
mod foreign;
mod format;
mod frame;
pub mod graph;
mod graphml;
pub mod guard;
pub mod hdf5;
mod in_memory;
pub mod join;
mod limits;
mod listing;
mod mapping;
mod npy;
mod options;
pub mod output;
mod parquet;
pub mod partition;
mod pieces;
pub mod places;
pub mod points;
mod read;
pub mod result;
pub mod source;
mod table;
pub mod text;
pub mod url;
mod wanted;
mod workbook;

pub use detect::format_of;
pub use foreign::explain;
pub use format::Format;
pub use frame::{Frame, FrameColumn};
pub use hdf5::is_result;
pub use in_memory::{FrameInput, read_array};
pub use options::{Column, CommentMarks, Delimiter, ReadOptions};
pub use read::{Data, Input, read, read_source};
pub use wanted::Wanted;
