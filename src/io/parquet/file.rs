//! A Parquet file as a source of typed columns.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array};
use bytes::Bytes;
use parquet::arrow::ArrowStringType;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaData;
use rayon::prelude::*;

use super::footer;
use crate::io::frame::{Batches, Field, Source, pandas};
use crate::io::limits::{self, unless_damaged};
use crate::memory;
use crate::message::Message;

pub struct Parquet<'a> {
    bytes: Bytes,
    metadata: ArrowReaderMetadata,
    fields: Vec<Field>,
    /// The start and the step of an index of evenly spaced integers, which is not stored but is the last field.
    range_index: Option<[i64; 2]>,
    group_starts: Vec<usize>,
    content: PhantomData<&'a [u8]>,
}

fn damaged(cause: impl std::fmt::Display) -> Message {
    format!("the Parquet file is cut off or damaged ({cause})").into()
}

impl<'a> Parquet<'a> {
    pub fn open(content: &'a [u8]) -> Result<Self, Message> {
        // SAFETY: the library wants bytes that live for ever. Only this and its batches hold them, and
        // the readers of a frame keep no array past their own end.
        let bytes = Bytes::from_static(unsafe { std::mem::transmute::<&[u8], &[u8]>(content) });
        let stored = unless_damaged(|| footer::read(&bytes)).map_err(damaged)?;
        check_sizes(&stored, content.len())?;
        let mut group_starts = vec![0usize];
        for group in stored.row_groups() {
            let rows = usize::try_from(group.num_rows()).ok().filter(|&rows| rows < 1 << 40);
            let rows = rows.ok_or_else(|| damaged("its count of rows"))?;
            group_starts.push(group_starts[group_starts.len() - 1] + rows);
        }
        let index = pandas::Index::of(note(&stored, "pandas"));
        let (range_field, range_index) = index.range(group_starts[group_starts.len() - 1]).unzip();
        let options =
            ArrowReaderOptions::new().with_arrow_string_type(Some(ArrowStringType::Utf8View));
        let (stored, plain) = (Arc::new(stored), options.clone().with_skip_arrow_metadata(true));
        // Polars notes types that Arrow does not have.
        let metadata = unless_damaged(|| {
            ArrowReaderMetadata::try_new(stored.clone(), options)
                .or_else(|_| ArrowReaderMetadata::try_new(stored, plain))
        })
        .map_err(damaged)?;
        let mut fields = index.fields(metadata.schema());
        fields.extend(range_field);
        Ok(Self { bytes, metadata, fields, range_index, group_starts, content: PhantomData })
    }

    fn decoder(
        &self,
        fields: &[usize],
        rows: &Range<usize>,
        batch_rows: usize,
    ) -> Result<ParquetRecordBatchReader, ParquetError> {
        let group = self.group_starts.partition_point(|&start| start <= rows.start) - 1;
        let decoder = ParquetRecordBatchReaderBuilder::new_with_metadata(
            self.bytes.clone(),
            self.metadata.clone(),
        )
        .with_projection(ProjectionMask::roots(
            self.metadata.parquet_schema(),
            fields.iter().copied(),
        ))
        .with_row_groups(vec![group])
        .with_batch_size(batch_rows);
        match *rows == (self.group_starts[group]..self.group_starts[group + 1]) {
            true => decoder.build(),
            false => decoder
                .with_offset(rows.start - self.group_starts[group])
                .with_limit(rows.len())
                .build(),
        }
    }
}

impl Source for Parquet<'_> {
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
        let stored =
            &fields[..fields.partition_point(|&it| it < self.metadata.schema().fields().len())];
        let range_index = self.range_index.filter(|_| stored.len() < fields.len());
        // Where there are fewer groups than threads, the threads share a group's columns.
        let sharers = rayon::current_num_threads().div_ceil(self.group_starts.len() - 1);
        let shares = stored.par_chunks(stored.len().div_ceil(sharers).max(1));
        let decoders = shares.map(|fields| {
            unless_damaged(|| self.decoder(fields, &rows, batch_rows)).map_err(damaged)
        });
        let (mut decoders, end) = (decoders.collect::<Result<Vec<_>, _>>()?, rows.end);
        Ok(Box::new(rows.step_by(batch_rows).map(move |first| {
            let next = |decoder: &mut ParquetRecordBatchReader| {
                unless_damaged(|| decoder.next().transpose())?
                    .ok_or_else(|| "it has too few rows".to_owned())
            };
            let batches = decoders
                .par_iter_mut()
                .map(next)
                .collect::<Result<Vec<_>, _>>()
                .map_err(damaged)?;
            let ids = range_index.map(|[start, step]| -> ArrayRef {
                let rows = first..end.min(first + batch_rows);
                Arc::new(Int64Array::from_iter_values(
                    rows.map(|row| start.wrapping_add(step.wrapping_mul(row as i64))),
                ))
            });
            Ok(batches.iter().flat_map(|batch| batch.columns()).cloned().chain(ids).collect())
        })))
    }

    fn note(&self, key: &str) -> Option<&str> {
        note(self.metadata.metadata(), key)
    }
}

fn check_sizes(footer: &ParquetMetaData, stored: usize) -> Result<(), Message> {
    let chunks = || footer.row_groups().iter().flat_map(|group| group.columns());
    let sizes = chunks().map(|it| it.uncompressed_size() as u64);
    limits::check_expansion(sizes.fold(0, u64::saturating_add), stored)?;
    // One row may have all the values of a column of lists.
    let lists = chunks().filter(|it| it.column_descr().max_rep_level() > 0);
    Ok(memory::ensure_fits(
        "the lists",
        8 * u128::from(lists.map(|it| it.num_values() as u64).max().unwrap_or(0)),
    )?)
}

fn note<'a>(footer: &'a ParquetMetaData, key: &str) -> Option<&'a str> {
    let entries = footer.file_metadata().key_value_metadata()?;
    entries.iter().find(|entry| entry.key == key)?.value.as_deref()
}
