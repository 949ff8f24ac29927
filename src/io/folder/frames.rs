//! Files of typed columns, one after another.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int64Array, StringArray, new_null_array};
use arrow_schema::DataType;
use serde_json::{Value, json};

use crate::io::frame::{Batches, Field, Source as Columns, texts};
use crate::io::source::Source;
use crate::io::table::cells;
use crate::message::{Message, quoted};
use crate::{Error, Result};

/// The name of the folder of rows that have no value for a key.
const NO_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

type Member<'a> = (&'a Source, Box<dyn Columns + 'a>);

pub struct Chain<'a> {
    /// Each has rows, unless none has.
    files: Vec<Member<'a>>,
    file_starts: Vec<usize>,
    /// Those of the files, and then the keys of their folders.
    fields: Vec<Field>,
    stored_count: usize,
    group_starts: Vec<usize>,
}

impl<'a> Chain<'a> {
    /// The keys for which `is_column` holds become further columns.
    pub fn new(mut files: Vec<Member<'a>>, is_column: &dyn Fn(&str) -> bool) -> Result<Self> {
        let rows_of = |file: &Member| file.1.group_starts().last().copied().unwrap_or(0);
        let first = files.iter().position(|it| rows_of(it) > 0).unwrap_or(0);
        let mut places = 0..;
        files.retain(|it| places.next() == Some(first) || rows_of(it) > 0);
        let mut fields = files[0].1.fields().to_vec();
        for (file, columns) in &files[1..] {
            let differs = difference(&fields, columns.fields()).or_else(|| {
                (reference_systems(&**columns) != reference_systems(&*files[0].1))
                    .then(|| "its geometry has another coordinate reference system".into())
            });
            if let Some(difference) = differs {
                let first = files[0].0.path().display();
                let cause = format!("its columns differ from those of {first}: {difference}");
                return Err(Error::input(file.path(), cause));
            }
            fields.iter_mut().zip(columns.fields()).for_each(|(all, own)| widen(all, own));
            fields.extend(columns.fields().get(fields.len()).cloned());
        }
        let (stored_count, mut group_starts, mut file_starts) = (fields.len(), vec![0], Vec::new());
        for (file, columns) in &files {
            let start = group_starts[group_starts.len() - 1];
            file_starts.push(start);
            group_starts.extend(columns.group_starts()[1..].iter().map(|it| start + it));
            for (key, _) in &file.keys {
                if is_column(key) && fields.iter().all(|it| it.name != *key) {
                    let data_type = type_of_key(&files, key);
                    fields.push(Field { name: key.clone(), is_index: false, data_type });
                }
            }
        }
        Ok(Self { files, file_starts, fields, stored_count, group_starts })
    }

    /// A column that the file does not store.
    fn implied(&self, file: &Source, field: usize, rows: Range<usize>) -> ArrayRef {
        let (Field { name, data_type, .. }, count) = (&self.fields[field], rows.len());
        // pandas stores no index that counts from 0, as that of a frame's first piece does.
        if field < self.stored_count {
            return Arc::new(Int64Array::from_iter_values(rows.map(|row| row as i64)));
        }
        match (value_of(file, name), data_type) {
            (None, _) => new_null_array(data_type, count),
            (Some(value), DataType::Int64) => {
                Arc::new(Int64Array::from(vec![cells::id(value.as_bytes()); count]))
            }
            (Some(value), DataType::Float64) => {
                Arc::new(Float64Array::from(vec![value.parse().ok(); count]))
            }
            (Some(value), _) => Arc::new(StringArray::from(vec![value; count])),
        }
    }
}

impl Columns for Chain<'_> {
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
        let place = self.file_starts.partition_point(|&start| start <= rows.start) - 1;
        let ((file, columns), start) = (&self.files[place], self.file_starts[place]);
        let rows = rows.start - start..rows.end - start;
        let (stored, implied) =
            fields.split_at(fields.partition_point(|&it| it < columns.fields().len()));
        let blame = |cause: Message| cause.after(format_args!("{}: ", file.path().display()));
        let mut batches = columns.batches(stored, rows.clone(), batch_rows).map_err(blame)?;
        let (implied, end) = (implied.to_vec(), rows.end);
        Ok(Box::new(rows.step_by(batch_rows).map_while(move |first| {
            let implied = implied
                .iter()
                .map(|&it| self.implied(file, it, first..end.min(first + batch_rows)));
            Some(batches.next()?.map_err(blame).map(|it| it.into_iter().chain(implied).collect()))
        })))
    }

    fn note(&self, key: &str) -> Option<&str> {
        self.files[0].1.note(key)
    }

    fn place_of(&self, row: usize) -> Option<String> {
        let place = self.file_starts.partition_point(|&start| start <= row) - 1;
        let (path, row) = (self.files[place].0.path().display(), row - self.file_starts[place]);
        Some(format!("{path}, row {row}"))
    }
}

fn value_of<'a>(file: &'a Source, key: &str) -> Option<&'a str> {
    file.keys.iter().find(|it| it.0 == key).map(|it| &*it.1).filter(|&it| it != NO_VALUE)
}

fn type_of_key(files: &[Member], key: &str) -> DataType {
    let values = || files.iter().filter_map(|(file, _)| value_of(file, key));
    if values().all(|it| cells::id(it.as_bytes()).is_some()) {
        DataType::Int64
    } else if values().any(|it| it.contains('.')) && values().all(|it| it.parse::<f64>().is_ok()) {
        DataType::Float64
    } else {
        DataType::Utf8
    }
}

/// A file in which a column is empty, or has only whole numbers, may declare a narrower type.
fn widen(all: &mut Field, own: &Field) {
    let is_narrower = all.data_type.is_null()
        || all.data_type.is_integer() && matches!(own.data_type, DataType::Float64);
    if is_narrower && !all.is_range() {
        all.data_type = own.data_type.clone();
    }
}

/// Those of GeoParquet's columns, by their identifiers where they have any.
fn reference_systems(columns: &dyn Columns) -> Vec<Value> {
    let note: Value = columns.note("geo").and_then(|it| it.parse().ok()).unwrap_or_default();
    let system = |column: &Value| match column.get("crs") {
        None => json!({ "authority": "OGC", "code": "CRS84" }),
        Some(system) => system.get("id").unwrap_or(system).clone(),
    };
    note["columns"].as_object().into_iter().flat_map(|it| it.values()).map(system).collect()
}

fn difference(first: &[Field], own: &[Field]) -> Option<String> {
    let stored = |all: &[Field]| all.iter().filter(|it| !it.is_range()).count();
    let (first, own) = (&first[..stored(first)], &own[..stored(own)]);
    let lacks = |all: &[Field], field: &Field| all.iter().all(|it| it.name != field.name);
    if let Some(field) = first.iter().find(|it| lacks(own, it)) {
        return Some(format!("it lacks {}", quoted(&field.name)));
    } else if let Some(field) = own.iter().find(|it| lacks(first, it)) {
        return Some(format!("it also has {}", quoted(&field.name)));
    } else if !first.iter().map(|it| &it.name).eq(own.iter().map(|it| &it.name)) {
        return Some("they are in another order".into());
    }
    let (first, own) =
        first.iter().zip(own).find(|(a, b)| !are_alike(&a.data_type, &b.data_type))?;
    Some(format!("{} is {} here, and {} there", quoted(&own.name), own.data_type, first.data_type))
}

/// Whether the first rows, of one type, settle how those of the other are to be read.
fn are_alike(a: &DataType, b: &DataType) -> bool {
    use DataType::*;
    let is_wide =
        |it: &DataType| matches!(it, Int16 | Int32 | Int64 | UInt16 | UInt32 | UInt64 | Float64);
    match (a, b) {
        (Dictionary(_, a), b) | (b, Dictionary(_, a)) => are_alike(a, b),
        (
            List(a) | LargeList(a) | FixedSizeList(a, _),
            List(b) | LargeList(b) | FixedSizeList(b, _),
        ) => are_alike(a.data_type(), b.data_type()),
        (Struct(a), Struct(b)) => {
            let mut pairs = a.iter().zip(b);
            a.len() == b.len()
                && pairs
                    .all(|(a, b)| a.name() == b.name() && are_alike(a.data_type(), b.data_type()))
        }
        (Null, other) | (other, Null) => !matches!(other, Struct(_)),
        _ if a.is_nested() || b.is_nested() => a == b,
        _ => a == b || is_wide(a) && is_wide(b) || texts::is_text(a) && texts::is_text(b),
    }
}
