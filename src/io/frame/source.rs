//! What a source of typed columns provides.

use std::ops::Range;

use arrow_array::ArrayRef;
use arrow_schema::DataType;

use crate::message::Message;

#[derive(Clone)]
pub struct Field {
    pub name: String,
    /// Whether it is a level of a pandas index.
    pub is_index: bool,
    /// As a file declares it, and otherwise null.
    pub data_type: DataType,
}

impl Field {
    /// Whether it is a file's index of evenly spaced integers, which is not stored.
    pub fn is_range(&self) -> bool {
        self.is_index && self.data_type.is_null()
    }
}

/// Each batch has an array for each field that was asked for. Its types may differ from the last's.
pub type Batches<'a> = Box<dyn Iterator<Item = Result<Vec<ArrayRef>, Message>> + Send + 'a>;

pub trait Source: Send + Sync {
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

    /// What a file's writer has noted under this key.
    fn note(&self, _key: &str) -> Option<&str> {
        None
    }

    /// A row's file and its number there, if the table has several files.
    fn place_of(&self, _row: usize) -> Option<String> {
        None
    }

    /// Whether a caller has the table in memory, and so keeps its rows' names and its types.
    fn is_callers(&self) -> bool {
        false
    }
}
