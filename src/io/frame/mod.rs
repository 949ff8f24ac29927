//! Tables whose source has typed columns: Parquet, Arrow, data frames, and the attributes of a graph's edges.
//! Each comes as Arrow arrays. Numbers are taken as they are, and any other value goes by the rules
//! for the cell that it would be in a text table.

mod excerpt;
mod filling;
mod geometry;
mod in_memory;
pub mod numbers;
pub mod pandas;
mod reader;
mod source;
pub mod texts;

pub use excerpt::Excerpt;
pub use geometry::Geometry;
pub use in_memory::{Frame, FrameColumn};
pub use reader::FrameReader;
pub use source::{Batches, Field, Source};
