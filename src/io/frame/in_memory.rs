//! A table that is in memory already.

use std::ops::Range;

use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;

use super::source::{Batches, Field, Source};
use crate::message::Message;
use crate::model::starts;

/// The values of a group, which one task reads.
const GROUP_VALUES: usize = 1 << 18;
const FEWEST_GROUP_ROWS: usize = 1 << 10;

/// Gives some rows of a column. Only the rows that are needed are ever converted.
pub type FrameColumn = Box<dyn Fn(Range<usize>) -> Result<ArrayRef, String> + Send + Sync>;

/// A data frame, or the attributes of a graph's edges.
pub struct Frame {
    fields: Vec<Field>,
    columns: Vec<FrameColumn>,
    group_starts: Vec<usize>,
    is_callers: bool,
}

impl Frame {
    /// Each column has `rows` values. The last `index_levels` of them are a pandas index.
    pub fn new(rows: usize, columns: Vec<(String, FrameColumn)>, index_levels: usize) -> Self {
        let first_level = columns.len().saturating_sub(index_levels);
        let field = |(at, (name, column))| {
            (Field { name, is_index: at >= first_level, data_type: DataType::Null }, column)
        };
        let (fields, columns): (Vec<_>, _) = columns.into_iter().enumerate().map(field).unzip();
        let group_rows = (GROUP_VALUES / fields.len().max(8)).max(FEWEST_GROUP_ROWS);
        let group_starts = (0..rows).step_by(group_rows).chain([rows]).collect();
        Self { fields, columns, group_starts, is_callers: true }
    }

    /// For the attributes that a file's reader has gathered.
    pub(crate) fn of_file(rows: usize, columns: Vec<(String, ArrayRef)>) -> Self {
        let columns = columns.into_iter().map(|(name, array)| (name, Self::column_of(vec![array])));
        Self { is_callers: false, ..Self::new(rows, columns.collect(), 0) }
    }

    /// The column that has these arrays one after another.
    pub fn column_of(chunks: Vec<ArrayRef>) -> FrameColumn {
        let starts = starts(chunks.iter().map(|chunk| chunk.len()).collect());
        Box::new(move |rows| {
            let first = starts.partition_point(|&start| start <= rows.start) - 1;
            let overlapping =
                chunks.iter().zip(&starts).skip(first).take_while(|it| *it.1 < rows.end);
            let mut parts = Vec::from_iter(overlapping.map(|(chunk, &start)| {
                let skipped = rows.start.saturating_sub(start);
                chunk.slice(skipped, chunk.len().min(rows.end - start) - skipped)
            }));
            match parts.len() {
                1 => Ok(parts.remove(0)),
                _ => arrow_select::concat::concat(&Vec::from_iter(parts.iter().map(|it| &**it)))
                    .map_err(|error| error.to_string()),
            }
        })
    }
}

impl Source for Frame {
    fn fields(&self) -> &[Field] {
        &self.fields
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
        let (fields, end) = (fields.to_vec(), rows.end);
        Ok(Box::new(rows.step_by(batch_rows).map(move |first| {
            let array =
                |&field: &usize| Ok(self.columns[field](first..end.min(first + batch_rows))?);
            fields.iter().map(array).collect()
        })))
    }

    fn is_callers(&self) -> bool {
        self.is_callers
    }
}
