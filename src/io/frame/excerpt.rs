//! Consecutive rows of a source, as a source of their own.

use std::ops::Range;

use super::{Batches, Field, Source};
use crate::message::Message;

pub struct Excerpt<'a> {
    whole: &'a dyn Source,
    first: usize,
    group_starts: Vec<usize>,
}

impl<'a> Excerpt<'a> {
    pub fn new(whole: &'a dyn Source, rows: Range<usize>) -> Self {
        let within = |&start: &usize| start.clamp(rows.start, rows.end) - rows.start;
        let mut group_starts = Vec::from_iter(whole.group_starts().iter().map(within));
        group_starts.dedup();
        Self { whole, first: rows.start, group_starts }
    }
}

impl Source for Excerpt<'_> {
    fn fields(&self) -> &[Field] {
        self.whole.fields()
    }

    fn group_starts(&self) -> &[usize] {
        &self.group_starts
    }

    fn batches(
        &self,
        fields: &[usize],
        rows: Range<usize>,
        batch_rows: usize,
    ) -> Result<Batches<'_>, Message> {
        self.whole.batches(fields, self.first + rows.start..self.first + rows.end, batch_rows)
    }

    fn note(&self, key: &str) -> Option<&str> {
        self.whole.note(key)
    }
}
