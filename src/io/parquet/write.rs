//! A listing as Parquet. Threads each encode one column of a row group.

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::column::writer::{ColumnCloseResult, ColumnWriter, get_column_writer};
use parquet::data_type::ByteArray;
use parquet::errors::Result;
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
        .set_dictionary_enabled(false);
    let mut fields = Vec::new();
    for column in &listing.columns {
        let (physical, logical) = match column.example {
            Value::Integer(_) => (Physical::INT64, None),
            Value::Decimal(_) => (Physical::DOUBLE, None),
            Value::Text(_) => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        };
        properties = properties
            .set_column_dictionary_enabled(column.name.as_str().into(), logical.is_some());
        let field = Type::primitive_type_builder(&column.name, physical).with_logical_type(logical);
        fields.push(Arc::new(field.with_repetition(Repetition::REQUIRED).build()?));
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

fn encode<'a>(
    value: &dyn Fn(usize) -> Value<'a>,
    rows: Range<usize>,
    description: ColumnDescPtr,
    properties: Arc<WriterProperties>,
) -> Result<(Bytes, ColumnCloseResult)> {
    let mut pages = TrackedWrite::new(Vec::new());
    let mut writer =
        get_column_writer(description, properties, Box::new(SerializedPageWriter::new(&mut pages)));
    macro_rules! put {
        ($writer:ident, $variant:ident, $convert:expr) => {{
            let values = rows
                .map(value)
                .filter_map(|it| if let Value::$variant(it) = it { Some(it) } else { None });
            $writer.write_batch(&Vec::from_iter(values.map($convert)), None, None)
        }};
    }
    match &mut writer {
        ColumnWriter::Int64ColumnWriter(writer) => put!(writer, Integer, i64::from),
        ColumnWriter::DoubleColumnWriter(writer) => put!(writer, Decimal, f64::from),
        ColumnWriter::ByteArrayColumnWriter(writer) => put!(writer, Text, ByteArray::from),
        _ => unreachable!("a listing has no other type"),
    }?;
    let chunk = writer.close()?;
    Ok((pages.into_inner()?.into(), chunk))
}
