//! A Parquet file's columns, and their values a batch at a time.

use std::marker::PhantomData;
use std::ops::Range;

use bytes::Bytes;
use bytesize::ByteSize;
use parquet::basic::{ConvertedType, LogicalType, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::SchemaDescriptor;

use crate::io::limits::{self, unless_damaged};
use crate::message::{Message, quoted};
use crate::progress::Progress;

/// Few enough values to stay in the cache.
const BATCH_VALUES: usize = 1 << 13;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    /// Of at most 32 bits.
    Single,
    Double,
    /// An integer, with so many of its digits after the point.
    Decimal(i32),
    Text,
    /// Bytes that are no text, such as a UUID.
    Binary,
    /// A date or a time, as the integer that is stored.
    Moment,
}

impl Kind {
    pub fn is_whole(self) -> bool {
        matches!(self, Self::Signed | Self::Unsigned | Self::Moment | Self::Decimal(0))
    }

    pub fn is_fraction(self) -> bool {
        matches!(self, Self::Single | Self::Double | Self::Decimal(1..))
    }

    pub fn is_single(self) -> bool {
        self == Self::Single
    }
}

pub struct Field {
    pub name: String,
    pub kind: Kind,
    pub is_list: bool,
    /// The level of a value that is there, and the least that stands for a value at all.
    levels: [i16; 2],
}

/// Values that are there.
#[derive(Clone, Copy)]
pub enum Values<'a> {
    Integers(&'a [i64]),
    Floats(&'a [f64]),
    Bytes(&'a [&'a [u8]]),
}

/// Some rows of one column.
pub struct Batch<'a> {
    pub rows: Range<usize>,
    pub values: Values<'a>,
    field: &'a Field,
    /// Empty if every value is there.
    definitions: &'a [i16],
    repetitions: &'a [i16],
}

/// Rows of one row group.
#[derive(Clone)]
pub struct Piece {
    group: usize,
    pub rows: Range<usize>,
}

pub struct Parquet<'a> {
    reader: SerializedFileReader<Bytes>,
    pub fields: Vec<Field>,
    /// Of each row group, and then the end of the last.
    starts: Vec<usize>,
    progress: &'a dyn Progress,
    content: PhantomData<&'a [u8]>,
}

fn damaged(cause: impl std::fmt::Display) -> Message {
    format!("the Parquet file is cut off or damaged ({cause})").into()
}

impl<'a> Parquet<'a> {
    pub fn open(bytes: &'a [u8], progress: &'a dyn Progress) -> Result<Self, Message> {
        // SAFETY: whatever holds these bytes is dropped with this, which borrows them.
        let shared = Bytes::from_static(unsafe { std::mem::transmute::<&[u8], &[u8]>(bytes) });
        let reader = unless_damaged(|| SerializedFileReader::new(shared)).map_err(damaged)?;
        let (groups, most) = (reader.metadata().row_groups(), limits::expansion(bytes.len()));
        let mut starts = vec![0usize];
        for group in groups {
            let rows = usize::try_from(group.num_rows()).ok().filter(|&rows| rows < 1 << 40);
            starts
                .push(starts[starts.len() - 1] + rows.ok_or_else(|| damaged("its count of rows"))?);
        }
        let chunks = groups.iter().flat_map(|group| group.columns());
        if chunks.map(|it| it.uncompressed_size() as u64).fold(0, u64::saturating_add) > most {
            let cause = format!("it expands past the limit of {}", ByteSize(most));
            return Err(format!("{cause}; if that is meant, store it uncompressed").into());
        }
        let schema = reader.metadata().file_metadata().schema_descr();
        let fields = (0..schema.num_columns()).map(|leaf| Field::of(schema, leaf)).collect();
        Ok(Self { reader, fields, starts, progress, content: PhantomData })
    }

    pub fn rows(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    /// How pandas has stored a frame's index.
    fn index(&self) -> Option<serde_json::Value> {
        let entries = self.reader.metadata().file_metadata().key_value_metadata()?;
        let json = entries.iter().find(|entry| entry.key == "pandas")?.value.as_ref()?;
        let notes: serde_json::Value = serde_json::from_str(json).ok()?;
        let [index] = &notes["index_columns"].as_array()?[..] else { return None };
        Some(index.clone())
    }

    pub fn index_column(&self) -> Option<usize> {
        let name = self.index()?;
        self.fields.iter().position(|field| name.as_str() == Some(&field.name))
    }

    /// An index of evenly spaced integers has no column. None too if it only counts the rows.
    pub fn index_range(&self) -> Option<impl Iterator<Item = i128> + use<>> {
        let range = self.index()?;
        let [start, stop, step] =
            ["start", "stop", "step"].map(|it| range[it].as_i64().map(i128::from));
        let (start, stop, step, rows) = (start?, stop?, step?, self.rows() as i128);
        // Other programs keep the note when they drop rows.
        let is_current = (stop - start + step - step.signum()).checked_div(step) == Some(rows);
        (is_current && (start, step) != (0, 1))
            .then(|| (0..rows).map(move |row| start + row * step))
    }

    /// The values of a column of lists, as the file declares them.
    pub fn declared_values(&self, column: usize) -> u128 {
        let groups = self.reader.metadata().row_groups().iter();
        groups
            .filter_map(|group| group.columns().get(column))
            .map(|it| it.num_values() as u64 as u128)
            .sum()
    }

    pub fn pieces(&self, rows: Range<usize>) -> Vec<Piece> {
        let within = |(group, &[start, end]): (usize, &[usize; 2])| Piece {
            group,
            rows: start.max(rows.start)..end.min(rows.end),
        };
        let pieces = self.starts.array_windows().enumerate().map(within);
        pieces.filter(|piece| !piece.rows.is_empty()).collect()
    }

    /// Gives `visit` one batch after another, while it returns true. A row has about `width` values.
    pub fn scan(
        &self,
        column: usize,
        piece: &Piece,
        width: usize,
        visit: &mut dyn FnMut(Batch) -> bool,
    ) -> Result<(), Message> {
        let field = &self.fields[column];
        let mut scan = Scan {
            field,
            rows: piece.rows.clone(),
            skipped: piece.rows.start - self.starts[piece.group],
            rows_each: BATCH_VALUES.div_ceil(width.max(1)),
            visit: &mut |batch| !self.progress.is_cancelled() && visit(batch),
        };
        let is_unsigned = field.kind == Kind::Unsigned;
        let read = || match self.reader.get_row_group(piece.group)?.get_column_reader(column)? {
            ColumnReader::Int64ColumnReader(it) => {
                scan.run(it, |all, visit| visit(Values::Integers(all)))
            }
            ColumnReader::DoubleColumnReader(it) => {
                scan.run(it, |all, visit| visit(Values::Floats(all)))
            }
            ColumnReader::Int32ColumnReader(it) => {
                scan.integers(
                    it,
                    |&value| if is_unsigned { (value as u32).into() } else { value.into() },
                )
            }
            ColumnReader::BoolColumnReader(it) => scan.integers(it, |&value| value.into()),
            ColumnReader::Int96ColumnReader(it) => scan.integers(it, |value| value.to_micros()),
            ColumnReader::FloatColumnReader(it) => scan.floats(it, |&value| value.into()),
            ColumnReader::FixedLenByteArrayColumnReader(it) if field.kind == Kind::Single => {
                let half =
                    |bytes: &[u8]| bytes.first_chunk().map(|it| half::f16::from_le_bytes(*it));
                scan.floats(it, |value| half(value.data()).map_or(f64::NAN, f64::from))
            }
            ColumnReader::FixedLenByteArrayColumnReader(it) => scan.bytes(it, |value| value.data()),
            ColumnReader::ByteArrayColumnReader(it) => scan.bytes(it, |value| value.data()),
        };
        unless_damaged(read)
            .map_err(|cause| damaged(format_args!("{}: {cause}", quoted(&field.name))))
    }
}

struct Scan<'a> {
    field: &'a Field,
    rows: Range<usize>,
    skipped: usize,
    rows_each: usize,
    visit: &'a mut dyn FnMut(Batch) -> bool,
}

type Outcome = parquet::errors::Result<()>;

impl Scan<'_> {
    /// `show` gives its second argument the values in one of our forms.
    fn run<T: DataType>(
        &mut self,
        mut reader: ColumnReaderImpl<T>,
        mut show: impl FnMut(&[T::T], &mut dyn FnMut(Values) -> bool) -> bool,
    ) -> Outcome {
        let (mut values, mut definitions, mut repetitions) = (Vec::new(), Vec::new(), Vec::new());
        let mut is_complete = reader.skip_records(self.skipped)? == self.skipped;
        for first in self.rows.clone().step_by(self.rows_each) {
            let (field, rows) = (self.field, first..self.rows.end.min(first + self.rows_each));
            [&mut definitions, &mut repetitions].into_iter().for_each(Vec::clear);
            values.clear();
            let (records, present, places) = reader.read_records(
                rows.len(),
                Some(&mut definitions),
                Some(&mut repetitions),
                &mut values,
            )?;
            is_complete &= records == rows.len() && present == values.len();
            if !is_complete {
                return Err(parquet::errors::ParquetError::EOF("it has too few rows".into()));
            }
            let (definitions, repetitions) =
                (if present == places { &[] } else { &definitions[..] }, &repetitions[..]);
            if !show(&values, &mut |values| {
                (self.visit)(Batch { rows: rows.clone(), values, field, definitions, repetitions })
            }) {
                break;
            }
        }
        Ok(())
    }

    fn integers<T: DataType>(
        &mut self,
        reader: ColumnReaderImpl<T>,
        of: impl Fn(&T::T) -> i64,
    ) -> Outcome {
        self.run(reader, |all, visit| visit(Values::Integers(&Vec::from_iter(all.iter().map(&of)))))
    }

    fn floats<T: DataType>(
        &mut self,
        reader: ColumnReaderImpl<T>,
        of: impl Fn(&T::T) -> f64,
    ) -> Outcome {
        self.run(reader, |all, visit| visit(Values::Floats(&Vec::from_iter(all.iter().map(&of)))))
    }

    fn bytes<T: DataType>(
        &mut self,
        reader: ColumnReaderImpl<T>,
        of: impl Fn(&T::T) -> &[u8],
    ) -> Outcome {
        self.run(reader, |all, visit| visit(Values::Bytes(&Vec::from_iter(all.iter().map(&of)))))
    }
}

impl Field {
    fn of(schema: &SchemaDescriptor, leaf: usize) -> Self {
        use ConvertedType::*;
        let (column, root) = (schema.column(leaf), schema.get_column_root_idx(leaf));
        let has_root =
            |other| other < schema.num_columns() && schema.get_column_root_idx(other) == root;
        let name = match has_root(leaf.wrapping_sub(1)) || has_root(leaf + 1) {
            true => column.path().string(),
            false => schema.get_column_root(leaf).name().into(),
        };
        let kind = match (
            column.physical_type(),
            column.converted_type(),
            column.logical_type_ref(),
        ) {
            (_, DECIMAL, _) => Kind::Decimal(column.type_scale()),
            (Type::FLOAT, ..) | (Type::FIXED_LEN_BYTE_ARRAY, _, Some(LogicalType::Float16)) => {
                Kind::Single
            }
            (Type::DOUBLE, ..) => Kind::Double,
            (Type::BYTE_ARRAY, ..) => Kind::Text,
            (Type::FIXED_LEN_BYTE_ARRAY, ..) => Kind::Binary,
            (_, UINT_8 | UINT_16 | UINT_32 | UINT_64, _) => Kind::Unsigned,
            (Type::INT96, ..)
            | (_, DATE | TIME_MILLIS | TIME_MICROS | TIMESTAMP_MILLIS | TIMESTAMP_MICROS, _) => {
                Kind::Moment
            }
            (.., Some(LogicalType::Time(_) | LogicalType::Timestamp(_))) => Kind::Moment,
            _ => Kind::Signed,
        };
        let levels = [column.max_def_level(), column.repeated_ancestor_def_level()];
        Self { name, kind, is_list: column.max_rep_level() > 0, levels }
    }
}

impl Batch<'_> {
    pub fn is_dense(&self) -> bool {
        self.definitions.is_empty()
    }

    /// For each place, whether its value is there. A list that is missing or empty has no place.
    pub fn presence(&self) -> impl Iterator<Item = bool> {
        let [present, placed] = self.field.levels;
        let count = match self.values {
            _ if !self.is_dense() => 0,
            Values::Integers(all) => all.len(),
            Values::Floats(all) => all.len(),
            Values::Bytes(all) => all.len(),
        };
        let sparse = self.definitions.iter().filter(move |&&level| level >= placed);
        std::iter::repeat_n(true, count).chain(sparse.map(move |&level| level == present))
    }

    /// The places of each row, in a column of lists.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        self.repetitions.chunk_by(|_, &next| next > 0).scan(0, |start, list| {
            let level = self.definitions.get(std::mem::replace(start, *start + list.len()));
            Some(if level.is_some_and(|&it| it < self.field.levels[1]) { 0 } else { list.len() })
        })
    }
}
