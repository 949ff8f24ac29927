//! Arrow's IPC file (Feather) and stream, as a source of typed columns.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::Buffer;
use arrow_ipc::convert::try_fb_to_schema;
use arrow_ipc::reader::{read_dictionary, read_footer_length, read_record_batch};
use arrow_ipc::{root_as_footer, root_as_message};
use arrow_schema::SchemaRef;
use bytes::Bytes;

use super::frame::{Batches, Field, Source, pandas};
use super::limits::{self, unless_damaged};
use crate::message::Message;

const MAGIC: &[u8] = b"ARROW1";
const CONTINUATION: [u8; 4] = [0xff; 4];

type Dictionaries = Arc<HashMap<i64, ArrayRef>>;

pub struct Arrow<'a> {
    content: Buffer,
    schema: SchemaRef,
    fields: Vec<Field>,
    /// Where each batch's message starts, and the dictionaries that hold for it.
    groups: Vec<(usize, Dictionaries)>,
    group_starts: Vec<usize>,
    lifetime: PhantomData<&'a [u8]>,
}

fn damaged(cause: impl std::fmt::Display) -> Message {
    format!("the Arrow file is cut off or damaged ({cause})").into()
}

/// Whether it starts as a stream does, with the message of a schema.
pub fn is_stream(content: &[u8]) -> bool {
    content.starts_with(&CONTINUATION)
        && matches!(message_at(content, 0), Ok(Some((it, _))) if it.header_as_schema().is_some())
}

/// The message there and the place of its body, or none at the end of a stream.
fn message_at(
    content: &[u8],
    start: usize,
) -> Result<Option<(arrow_ipc::Message<'_>, Range<usize>)>, String> {
    let cut_off = || "a message has no end".to_owned();
    let rest = content.get(start..).ok_or_else(cut_off)?;
    if rest.is_empty() {
        return Ok(None);
    }
    let rest = rest.strip_prefix(&CONTINUATION).unwrap_or(rest);
    let (length, rest) = rest.split_first_chunk().ok_or_else(cut_off)?;
    let length = u32::from_le_bytes(*length) as usize;
    if length == 0 {
        return Ok(None);
    }
    let (message, body) = rest.split_at_checked(length).ok_or_else(cut_off)?;
    let message = root_as_message(message).map_err(|_| "a message cannot be read")?;
    let length = usize::try_from(message.bodyLength()).ok().filter(|&it| it <= body.len());
    let start = content.len() - body.len();
    Ok(Some((message, start..start + length.ok_or_else(cut_off)?)))
}

/// The schema, and where the messages after it start.
fn contents(content: &[u8]) -> Result<(SchemaRef, Vec<usize>), String> {
    let (schema, starts) = if content.starts_with(MAGIC) {
        let (rest, end) = content.split_last_chunk().ok_or("it has no footer")?;
        let length = read_footer_length(*end).map_err(|it| it.to_string())?;
        let footer = rest.len().checked_sub(length).and_then(|it| root_as_footer(&rest[it..]).ok());
        let footer = footer.ok_or("its footer cannot be read")?;
        let blocks =
            [footer.dictionaries(), footer.recordBatches()].into_iter().flatten().flatten();
        (footer.schema(), blocks.map(|it| it.offset() as usize).collect())
    } else {
        let (first, mut body) = message_at(content, 0)?.ok_or("it has no schema")?;
        let mut starts = Vec::new();
        while let Some((_, next)) = message_at(content, body.end)? {
            starts.push(std::mem::replace(&mut body, next).end);
        }
        (first.header_as_schema(), starts)
    };
    let schema = schema.filter(|it| it.endianness().equals_to_target_endianness());
    let schema = try_fb_to_schema(schema.ok_or("it has no schema of this byte order")?);
    Ok((schema.map_err(|it| it.to_string())?.into(), starts))
}

/// Each compressed buffer starts with its full length.
fn expanded_size(batch: arrow_ipc::RecordBatch, body: &[u8]) -> u64 {
    let buffers = batch.buffers().filter(|_| batch.compression().is_some()).into_iter().flatten();
    let length = |it: &arrow_ipc::Buffer| {
        let start = body.get(it.offset() as usize..).filter(|_| it.length() > 0)?;
        u64::try_from(i64::from_le_bytes(*start.first_chunk()?)).ok()
    };
    buffers.filter_map(length).fold(0, u64::saturating_add)
}

impl<'a> Arrow<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Message> {
        // SAFETY: the library wants bytes that live for ever. Only this and its batches hold them, and
        // the readers of a frame keep no array past their own end.
        let content = Bytes::from_static(unsafe { std::mem::transmute::<&[u8], &[u8]>(bytes) });
        let (content, mut expanded) = (Buffer::from(content), 0u64);
        let (schema, starts) = unless_damaged(|| contents(bytes)).map_err(damaged)?;
        let (mut groups, mut group_starts) = (Vec::new(), vec![0]);
        let mut dictionaries = Dictionaries::default();
        for start in starts {
            let found = message_at(bytes, start).map_err(damaged)?;
            let (message, body) = found.ok_or_else(|| damaged("a batch is missing"))?;
            let dictionary = message.header_as_dictionary_batch();
            let batch = message.header_as_record_batch().or_else(|| dictionary?.data());
            let batch = batch.ok_or_else(|| damaged("a message holds no rows"))?;
            expanded = expanded.saturating_add(expanded_size(batch, &bytes[body.clone()]));
            limits::check_expansion(expanded, bytes.len())?;
            if let Some(dictionary) = dictionary {
                let (body, all) =
                    (content.slice_with_length(body.start, body.len()), &mut dictionaries);
                let version = &message.version();
                unless_damaged(|| {
                    read_dictionary(&body, dictionary, &schema, Arc::make_mut(all), version)
                })
                .map_err(damaged)?;
            } else {
                let rows = usize::try_from(batch.length()).ok().filter(|&rows| rows < 1 << 40);
                let rows = rows.ok_or_else(|| damaged("its count of rows"))?;
                groups.push((start, dictionaries.clone()));
                group_starts.push(group_starts[group_starts.len() - 1] + rows);
            }
        }
        let fields = pandas::Index::of(schema.metadata().get("pandas")).fields(&schema);
        Ok(Self { content, schema, fields, groups, group_starts, lifetime: PhantomData })
    }

    fn decode(&self, group: usize, fields: &[usize]) -> Result<Vec<ArrayRef>, String> {
        let (start, dictionaries) = &self.groups[group];
        let (message, body) = message_at(&self.content, *start)?.ok_or("a batch is missing")?;
        let batch = read_record_batch(
            &self.content.slice_with_length(body.start, body.len()),
            message.header_as_record_batch().ok_or("a batch is missing")?,
            self.schema.clone(),
            dictionaries,
            Some(fields),
            &message.version(),
        );
        batch.map(|it| it.columns().to_vec()).map_err(|it| it.to_string())
    }
}

impl Source for Arrow<'_> {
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
        let group = self.group_starts.partition_point(|&start| start <= rows.start) - 1;
        let arrays = unless_damaged(|| self.decode(group, fields)).map_err(damaged)?;
        let (start, end) = (self.group_starts[group], rows.end);
        Ok(Box::new(rows.step_by(batch_rows).map(move |first| {
            Ok(arrays
                .iter()
                .map(|it| it.slice(first - start, batch_rows.min(end - first)))
                .collect())
        })))
    }

    fn note(&self, key: &str) -> Option<&str> {
        self.schema.metadata().get(key).map(|it| &**it)
    }
}
