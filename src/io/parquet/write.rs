//! A listing as Parquet. Threads each encode one column of a row group.

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::column::writer::{ColumnCloseResult, ColumnWriter, get_column_writer};
use parquet::data_type::ByteArray;
use parquet::errors::Result;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::types::{ColumnDescPtr, Type};
use rayon::prelude::*;

use crate::Error;
use crate::io::listing::{Listing, Value};
use crate::io::output::Destination;
use crate::progress::{Amount, Progress};

const GROUP_ROWS: usize = 1 << 20;
const GROUP_VALUES: usize = 1 << 23;

pub fn write(
    listing: &Listing,
    destination: &Destination,
    progress: &dyn Progress,
) -> crate::Result<()> {
    progress.begin("Writing", Amount::Items(listing.rows as u64));
    let failed = |error| Error::io("write", destination.path())(std::io::Error::other(error));
    destination.write(progress, |file, _| write_to(file, listing, progress).map_err(failed))
}

fn write_to(file: &mut File, listing: &Listing, progress: &dyn Progress) -> Result<()> {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_key_value_metadata(geo_note(listing).map(|it| vec![KeyValue::new("geo".into(), it)]))
        .set_dictionary_enabled(false);
    let mut fields = Vec::new();
    for column in &listing.columns {
        let (physical, logical) = match column.example {
            Value::Integer(_) => (Physical::INT64, None),
            Value::Decimal(_) => (Physical::DOUBLE, None),
            Value::Text(_) => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
            Value::Bytes(_) | Value::Missing => (Physical::BYTE_ARRAY, None),
        };
        properties = properties
            .set_column_dictionary_enabled(column.name.as_str().into(), logical.is_some());
        let field = Type::primitive_type_builder(&column.name, physical).with_logical_type(logical);
        let repetition =
            if column.may_lack_values { Repetition::OPTIONAL } else { Repetition::REQUIRED };
        fields.push(Arc::new(field.with_repetition(repetition).build()?));
    }
    let (schema, properties) = (
        Type::group_type_builder("schema").with_fields(fields).build()?,
        Arc::new(properties.build()),
    );
    let mut writer = SerializedFileWriter::new(file, schema.into(), properties.clone())?;
    let descriptions = writer.schema_descr().columns().to_vec();
    let each = GROUP_ROWS.min(GROUP_VALUES.div_ceil(descriptions.len()));
    for first in (0..listing.rows).step_by(each).take_while(|_| !progress.is_cancelled()) {
        let rows = first..listing.rows.min(first + each);
        let columns = listing.columns.par_iter().zip(&descriptions);
        let chunks = columns.map(|(column, it)| {
            encode(&*column.value, rows.clone(), it.clone(), properties.clone())
        });
        let mut group = writer.next_row_group()?;
        for (bytes, chunk) in chunks.collect::<Result<Vec<_>>>()? {
            group.append_column(&bytes, chunk)?;
        }
        group.close()?;
        progress.advance(rows.len() as u64);
    }
    writer.close().map(drop)
}

/// What makes the file GeoParquet, if it keeps a geometry.
fn geo_note(listing: &Listing) -> Option<String> {
    let mut columns = serde_json::Map::new();
    for column in &listing.columns {
        if let Some(serde_json::Value::Object(mut geometry)) =
            column.origin.and_then(|it| it.geometry.clone())
        {
            // These are about rows and columns that may not have been kept.
            geometry.retain(|key, _| key != "bbox" && key != "covering");
            columns.insert(column.name.clone(), geometry.into());
        }
    }
    let primary = columns.keys().next()?;
    Some(
        serde_json::json!({ "version": "1.1.0", "primary_column": primary, "columns": columns })
            .to_string(),
    )
}

fn bytes_of(value: Value) -> Option<ByteArray> {
    let digit = |digit: u8| char::from(digit).to_digit(16).unwrap_or(0) as u8;
    match value {
        Value::Text(text) => Some(text.into()),
        Value::Bytes(digits) => {
            let pairs = digits.as_bytes().as_chunks().0.iter();
            Some(Vec::from_iter(pairs.map(|&[high, low]| digit(high) << 4 | digit(low))).into())
        }
        _ => None,
    }
}

fn encode<'a>(
    value: &dyn Fn(usize) -> Value<'a>,
    rows: Range<usize>,
    description: ColumnDescPtr,
    properties: Arc<WriterProperties>,
) -> Result<(Bytes, ColumnCloseResult)> {
    let is_there = |row| i16::from(!matches!(value(row), Value::Missing));
    let levels =
        (description.max_def_level() > 0).then(|| Vec::from_iter(rows.clone().map(is_there)));
    let mut pages = TrackedWrite::new(Vec::new());
    let mut writer =
        get_column_writer(description, properties, Box::new(SerializedPageWriter::new(&mut pages)));
    macro_rules! put {
        ($writer:ident, $of:expr) => {
            $writer.write_batch(
                &Vec::from_iter(rows.map(value).filter_map($of)),
                levels.as_deref(),
                None,
            )
        };
    }
    match &mut writer {
        ColumnWriter::Int64ColumnWriter(writer) => {
            put!(writer, |it| if let Value::Integer(it) = it { Some(it) } else { None })
        }
        ColumnWriter::DoubleColumnWriter(writer) => {
            put!(writer, |it| if let Value::Decimal(it) = it { Some(it) } else { None })
        }
        ColumnWriter::ByteArrayColumnWriter(writer) => put!(writer, bytes_of),
        _ => unreachable!("a listing has no other type"),
    }?;
    let chunk = writer.close()?;
    Ok((pages.into_inner()?.into(), chunk))
}
