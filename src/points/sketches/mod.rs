//! Searching where no tile can be ruled out, as among embeddings. Points are rounded to *sketches* of a
//! byte an axis, whose products shortlist the pairs that then get an exact key.

mod block;
mod blocks;
mod cells;
mod holder;
mod host_lists;
mod pairing;
mod probes;
mod searcher;
mod searching;
mod shortlist;
mod sketch;
mod sketched;
mod sweep;
mod trial;
mod tuning;

pub use block::bytes_per_point;
pub use cells::{Cells, Probing};
pub use searcher::SketchSearcher;
pub use searching::{Setting, search};
pub use sketch::{Grid, Sketch};
pub use sketched::Sketched;
pub use tuning::most_cells;
