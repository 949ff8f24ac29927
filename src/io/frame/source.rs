//! What a source of typed columns provides.

use std::ops::Range;

use arrow_array::ArrayRef;

use crate::message::Message;

pub struct Field {
    pub name: String,
    /// Whether it is a level of a pandas index.
    pub is_index: bool,
}

/// Each batch has an array for each field that was asked for. Its types may differ from the last's.
pub type Batches<'a> = Box<dyn Iterator<Item = Result<Vec<ArrayRef>, Message>> + Send + 'a>;

pub trait Source: Sync {
    fn fields(&self) -> &[Field];

    /// The first row of each group that can be read apart from the others, and then the count of rows.
    fn group_starts(&self) -> &[usize];

    /// These rows of one group, at most `batch_rows` at a time. The fields ascend.
    fn batches(
        &self,
        fields: &[usize],
        rows: Range<usize>,
        batch_rows: usize,
    ) -> Result<Batches<'_>, Message>;

    /// Whether a caller has the table in memory, and so keeps its rows' names and its types.
    fn is_callers(&self) -> bool {
        false
    }
}
