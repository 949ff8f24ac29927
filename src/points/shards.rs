//! How the rows of a point set are divided among ranks.

use std::ops::Range;

/// Each rank has consecutive rows, and perhaps none.
#[derive(Clone)]
pub struct Shards {
    /// Each rank's first id, and then the number of points.
    pub starts: Vec<usize>,
    pub rank: usize,
    /// Whether a row's list or label goes to the rank that has the row. All else goes to rank 0.
    pub keeps_own_rows: bool,
}

impl Shards {
    pub fn count(&self) -> u32 {
        self.starts[self.starts.len() - 1] as u32
    }

    /// The ids of this rank's rows.
    pub fn own(&self) -> Range<usize> {
        self.starts[self.rank]..self.starts[self.rank + 1]
    }
}
