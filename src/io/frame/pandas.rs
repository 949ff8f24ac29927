//! What pandas notes of a frame's index in a file.

use arrow_schema::{DataType, Schema};
use serde_json::Value;

use super::source::Field;

/// What pandas calls a level of an index that has no name. The name outlives pandas' own notes.
const UNNAMED_LEVEL: &str = "__index_level_";

/// A column's name for each level, or else one range.
pub struct Index(Vec<Value>);

impl Index {
    pub fn of(note: Option<impl AsRef<str>>) -> Self {
        let note = note.and_then(|it| serde_json::from_str::<Value>(it.as_ref()).ok());
        Self(note.and_then(|it| it["index_columns"].as_array().cloned()).unwrap_or_default())
    }

    pub fn fields(&self, schema: &Schema) -> Vec<Field> {
        let field = |it: &arrow_schema::FieldRef| Field {
            name: it.name().clone(),
            is_index: it.name().starts_with(UNNAMED_LEVEL)
                || self.0.iter().any(|level| level == it.name()),
            data_type: it.data_type().clone(),
        };
        schema.fields().iter().map(field).collect()
    }

    /// The field, the start and the step of a range, which is not stored. None if it only counts the rows.
    pub fn range(&self, rows: usize) -> Option<(Field, [i64; 2])> {
        let [range] = &self.0[..] else { return None };
        let [start, stop, step] =
            ["start", "stop", "step"].map(|it| range[it].as_i64().map(i128::from));
        let (start, stop, step) = (start?, stop?, step?);
        // Other programs keep the note when they drop rows.
        let is_current =
            (stop - start + step - step.signum()).checked_div(step) == Some(rows as i128);
        let name = range["name"].as_str().unwrap_or("index").into();
        let field = Field { name, is_index: true, data_type: DataType::Null };
        (is_current && (start, step) != (0, 1)).then_some((field, [start as i64, step as i64]))
    }
}
