//! Searching in many dimensions: tiles of queries meet the tiles of points that their cells do not rule
//! out. A matrix product in low precision, or a comparison of words, shortlists the pairs that then get an exact key.

mod cells;
mod cpu;
mod cuda;
mod search;
mod stage;
mod words;

pub use cells::CellOrder;
pub use cuda::bytes_per_point as gpu_bytes_per_point;
pub use search::Tiles;
