//! Part of a file's records, for a rank that reads its shard or a process that cannot hold them all.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::io::table::cells::Decimals;
use crate::io::text::next_line;

/// One of `count` stretches of about equal size, which together have every record once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stretch {
    pub index: usize,
    pub count: usize,
    /// The sum of the earlier stretches' [`Tally::marks`].
    pub marks_before: u64,
}

impl Stretch {
    pub const WHOLE: Self = Self::new(0, 1);
    /// For a look at a file's columns.
    pub const NOTHING: Self = Self::new(0, usize::MAX);

    pub const fn new(index: usize, count: usize) -> Self {
        Self { index, count, marks_before: 0 }
    }

    pub fn is_whole(self) -> bool {
        self.count == 1
    }

    /// Its share of that many items.
    pub fn of(self, items: usize) -> Range<usize> {
        let start = |index: usize| (items as u128 * index as u128 / self.count as u128) as usize;
        start(self.index)..start(self.index + 1)
    }

    /// Its share of the lines from `start` on.
    pub fn of_lines(self, text: &[u8], start: usize) -> Range<usize> {
        let cut = |at: usize| if at == 0 { start } else { next_line(text, start + at) };
        let bytes = self.of(text.len() - start);
        cut(bytes.start)..cut(bytes.end)
    }
}

/// What stretches add up to, for the checks that take the whole file.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tally {
    pub bytes: u64,
    pub records: u64,
    /// What a later stretch must know to find its place: the quotes of a table, or METIS's lines.
    pub marks: u64,
    pub self_loops: u64,
    /// The records whose first end is the lower.
    pub ascending: u64,
    /// Zero if each arc has a mirror.
    pub balance: u64,
    pub decimals: Decimals,
    /// Whether a later row shows that a table's first is an edge.
    pub confirms_first_row: bool,
}

impl Tally {
    pub fn merge(self, other: Self) -> Self {
        Self {
            bytes: self.bytes + other.bytes,
            records: self.records + other.records,
            marks: self.marks + other.marks,
            self_loops: self.self_loops + other.self_loops,
            ascending: self.ascending + other.ascending,
            balance: self.balance.wrapping_add(other.balance),
            decimals: self.decimals.merge(other.decimals),
            confirms_first_row: self.confirms_first_row || other.confirms_first_row,
        }
    }
}
