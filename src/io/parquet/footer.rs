//! A Parquet file's footer, with the mistakes of some writers mended.

use std::io::{Cursor, Seek};
use std::ops::Range;

use bytes::Bytes;
use parquet::errors::Result;
use parquet::file::metadata::{FileMetaData, ParquetMetaData, ParquetMetaDataReader};
use thrift::protocol::{TCompactInputProtocol, TInputProtocol, TType};

/// The fields that lead from the footer to the description of a column chunk.
const CHUNK_PATH: [i16; 3] = [4, 1, 3];
/// Its fields from this one on only speed up queries. Dremio uses their numbers for data of its own.
const FIRST_SPARE_FIELD: i16 = 14;

pub fn read(file: &Bytes) -> Result<ParquetMetaData> {
    let footer = ParquetMetaDataReader::new().parse_and_finish(file).or_else(|error| {
        ParquetMetaDataReader::decode_metadata(&without_spare_fields(file).ok_or(error)?)
    })?;
    let (own, mut groups) =
        (footer.file_metadata().clone(), footer.into_builder().take_row_groups());
    // Some writers give an offset of 0 for a dictionary that is not there.
    for chunk in groups.iter_mut().flat_map(|group| group.columns_mut()) {
        if chunk.dictionary_page_offset() == Some(0) {
            *chunk = chunk.clone().into_builder().set_dictionary_page_offset(None).build()?;
        }
    }
    // Some count the rows only in the groups.
    let rows = groups.iter().map(|group| group.num_rows()).fold(0, i64::saturating_add);
    let (writer, notes) = (own.created_by().map(Into::into), own.key_value_metadata().cloned());
    let own = FileMetaData::new(own.version(), rows, writer, notes, own.schema_descr_ptr(), None);
    Ok(ParquetMetaData::new(own, groups))
}

fn without_spare_fields(file: &[u8]) -> Option<Vec<u8>> {
    let (rest, length) = file.strip_suffix(b"PAR1")?.split_last_chunk()?;
    let footer = &rest[rest.len().checked_sub(u32::from_le_bytes(*length) as usize)?..];
    let mut spare = Vec::new();
    find_spare_fields(
        &mut TCompactInputProtocol::new(Cursor::new(footer)),
        &CHUNK_PATH,
        &mut spare,
    )
    .ok()?;
    let (mut kept, mut next) = (Vec::new(), 0);
    for bytes in spare {
        kept.extend_from_slice(&footer[std::mem::replace(&mut next, bytes.end)..bytes.start]);
    }
    Some([&kept, &footer[next..]].concat())
}

/// Reads one struct, and notes where those at the end of the `path` have their spare fields.
fn find_spare_fields(
    input: &mut TCompactInputProtocol<Cursor<&[u8]>>,
    path: &[i16],
    spare: &mut Vec<Range<usize>>,
) -> thrift::Result<()> {
    let mut first_spare = None;
    input.read_struct_begin()?;
    loop {
        let (start, field) = (input.stream_position()? as usize, input.read_field_begin()?);
        let is_on_path = field.id.is_some() && field.id.as_ref() == path.first();
        match field.field_type {
            TType::Stop => {
                spare.extend(first_spare.map(|first| first..start));
                return input.read_struct_end();
            }
            TType::Struct if is_on_path => find_spare_fields(input, &path[1..], spare)?,
            TType::List if is_on_path => (0..input.read_list_begin()?.size)
                .try_for_each(|_| find_spare_fields(input, &path[1..], spare))?,
            other => {
                first_spare = first_spare
                    .or((path.is_empty() && field.id >= Some(FIRST_SPARE_FIELD)).then_some(start));
                input.skip(other)?
            }
        }
    }
}
