//! Text with one arc a line: `[tag] source target [weight]`.

use std::ops::Range;

use rayon::prelude::*;

use super::arcs::Arcs;
use super::fill::{self, Slots, Stop};
use super::stretch::{Stretch, Tally};
use crate::io::text::{self, Comments, Cursor, Fault, Number, Text};
use crate::message::quoted;
use crate::model::Labels;
use crate::progress::{Amount, Progress};
use crate::{Error, Result};

const PLAIN_ATTEMPTS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WeightField {
    Absent,
    Optional,
    Required,
    /// So many fields follow the ends, and may hold anything.
    Skipped(u8),
}

#[derive(Clone, Copy)]
pub struct Syntax {
    pub comments: Comments,
    /// The letter that starts each record.
    pub tag: Option<u8>,
    pub weight: WeightField,
    pub first_id: u32,
    pub vertex_count: u32,
    /// A record as messages show it.
    pub form: &'static str,
}

impl Syntax {
    /// The ends and weight of a plain, valid record. Otherwise the cursor stays where it is.
    #[inline(always)]
    fn take_plain_arc(&self, cursor: &mut Cursor) -> Option<[u32; 3]> {
        let mut after = *cursor;
        let weighted = match self.weight {
            WeightField::Absent => None,
            WeightField::Skipped(_) => return None,
            _ => after.take_plain_line(self.tag),
        };
        let [u, v, weight] = match weighted {
            Some(numbers) => numbers,
            None if self.weight == WeightField::Required => return None,
            None => after.take_plain_line(self.tag).map(|[u, v]| [u, v, 1])?,
        };
        let (u, v) = (u.wrapping_sub(self.first_id), v.wrapping_sub(self.first_id));
        (u.max(v) < self.vertex_count).then(|| {
            *cursor = after;
            [u, v, weight]
        })
    }
}

/// Reads a stretch of the records from `start` on. If it is the whole, they must number `declared`,
/// unless `may_be_fewer` says so.
pub fn read(
    text: &Text,
    (start, stretch): (usize, Stretch),
    syntax: Syntax,
    declared: usize,
    may_be_fewer: &dyn Fn(&Arcs) -> bool,
    progress: &dyn Progress,
) -> Result<(Arcs, Tally)> {
    let bytes = stretch.of_lines(&text.bytes, start);
    let mut lines = ArcLines::scan(&text.bytes[..bytes.end], bytes.start, syntax, progress);
    let found = lines.chunks.iter().map(|chunk| chunk.records).sum::<usize>();
    let excess = lines.end_at_excess(declared).filter(|_| stretch.is_whole());
    let is_short = stretch.is_whole() && found < declared;
    let arcs = lines.parse(progress).map_err(|fault| {
        let is_unfinished = memchr::memchr2(b'\n', b'\r', &text.bytes[fault.offset..]).is_none();
        if is_short && is_unfinished {
            Error::input(text.path, miscount(declared, found))
        } else {
            text.error(fault)
        }
    })?;
    if let Some(offset) = excess {
        return Err(text.error(Fault::new(offset, miscount(declared, found))));
    }
    if is_short && !may_be_fewer(&arcs) {
        return Err(Error::input(text.path, miscount(declared, found)));
    }
    let tally = Tally { records: found as u64, ..arcs.tally(bytes.len()) };
    Ok((arcs, tally))
}

/// For a file that was read in stretches.
pub fn check(text: &Text, declared: usize, tally: &Tally) -> Result<()> {
    let found = tally.records as usize;
    if found == declared { Ok(()) } else { Err(Error::input(text.path, miscount(declared, found))) }
}

fn miscount(declared: usize, found: usize) -> String {
    let counts = format!("the header declares {declared} records, but the file has {found}");
    if found < declared {
        format!("{counts}; it is probably cut off")
    } else {
        format!("too many records: {counts}")
    }
}

struct ArcLines<'a> {
    text: &'a [u8],
    syntax: Syntax,
    chunks: Vec<Chunk>,
}

struct Chunk {
    bytes: Range<usize>,
    records: usize,
}

impl<'a> ArcLines<'a> {
    /// Finds the records from `start` on.
    fn scan(text: &'a [u8], start: usize, syntax: Syntax, progress: &dyn Progress) -> Self {
        progress.begin("Scanning", Amount::Bytes((text.len() - start) as u64));
        let chunks = text::split_at_lines(text, start).into_par_iter().map(|bytes| {
            let records = text::count_records(&text[bytes.clone()], syntax.comments);
            progress.advance(bytes.len() as u64);
            Chunk { bytes, records }
        });
        Self { text, syntax, chunks: chunks.collect() }
    }

    /// If there are more than `limit` records: where the excess starts. Parsing then ends there.
    fn end_at_excess(&mut self, mut limit: usize) -> Option<usize> {
        for (index, chunk) in self.chunks.iter_mut().enumerate() {
            if limit < chunk.records {
                let cursor = Cursor::new(self.text, chunk.bytes.start);
                let offset = cursor.record_offsets(self.syntax.comments).nth(limit);
                // The first one too many stays: it may be a stray line with a fault of its own.
                chunk.records = limit + 1;
                self.chunks.truncate(index + 1);
                return offset;
            }
            limit -= chunk.records;
        }
        None
    }

    /// The fault is the first in the text.
    fn parse(&self, progress: &dyn Progress) -> Result<Arcs, Fault> {
        let counts: Vec<_> = self.chunks.iter().map(|chunk| chunk.records).collect();
        let parse =
            |chunk: usize, slots: &mut Slots<u32>| self.parse_chunk(&self.chunks[chunk], slots);
        let (u, v, weights) = fill::columns(&counts, &parse, progress)?;
        let labels = Labels::Consecutive { first_id: self.syntax.first_id.into() };
        Ok(Arcs { vertex_count: self.syntax.vertex_count, labels, u, v, weights })
    }

    fn parse_chunk(&self, chunk: &Chunk, slots: &mut Slots<u32>) -> Result<(), Stop> {
        let syntax = self.syntax;
        let mut cursor = Cursor::new(self.text, chunk.bytes.start);
        // A file whose lines are not plain would pay for the attempt on each.
        let mut misses = 0;
        for _ in 0..chunk.records {
            cursor.seek_record(syntax.comments);
            let line = cursor.offset();
            if misses < PLAIN_ATTEMPTS
                && let Some([u, v, weight]) = syntax.take_plain_arc(&mut cursor)
            {
                slots.push(u, v, Number::Integer(weight.into()), line)?;
                misses = 0;
                continue;
            }
            misses += 1;
            let fault = |cause: String| Fault::new(line, cause);
            if syntax.tag.is_some_and(|tag| !cursor.take_tag(tag)) {
                return Err(fault(self.unexpected(cursor)).into());
            }
            let u = self.vertex(&mut cursor).map_err(fault)?;
            let v = self.vertex(&mut cursor).map_err(fault)?;
            let weight = match (syntax.weight, cursor.at_line_end()) {
                (WeightField::Skipped(count), _) => {
                    for _ in 0..count {
                        if cursor.at_line_end() {
                            return Err(fault(self.unexpected(cursor)).into());
                        }
                        cursor.field();
                    }
                    Number::Integer(1)
                }
                (WeightField::Required, true) => {
                    let cause = format!("this record has no weight; expected `{}`", syntax.form);
                    return Err(fault(cause).into());
                }
                (WeightField::Absent, _) | (_, true) => Number::Integer(1),
                _ => cursor.number().map_err(|why| fault(format!("the weight {why}")))?,
            };
            if !cursor.at_line_end() {
                let may_be_weight = syntax.tag.is_some() && syntax.weight == WeightField::Absent;
                let hint = if may_be_weight {
                    "; the first record has no weight, so none may"
                } else {
                    ""
                };
                return Err(fault(self.unexpected(cursor) + hint).into());
            }
            slots.push(u, v, weight, line)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn vertex(&self, cursor: &mut Cursor) -> Result<u32, String> {
        let field = *cursor;
        match cursor.take_digits().map(|id| id.wrapping_sub(self.syntax.first_id.into())) {
            Some(index) if index < self.syntax.vertex_count.into() => Ok(index as u32),
            _ => Err(self.bad_vertex(field)),
        }
    }

    #[cold]
    fn bad_vertex(&self, cursor: Cursor) -> String {
        let Syntax { first_id, vertex_count, .. } = self.syntax;
        let field = { cursor }.field();
        let digits = field.strip_prefix(b"-").unwrap_or(field);
        if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
            return self.unexpected(cursor);
        }
        format!(
            "the vertex id {} is out of range: the header declares {vertex_count} vertices, \
             numbered from {first_id}",
            quoted(field)
        )
    }

    #[cold]
    fn unexpected(&self, mut cursor: Cursor) -> String {
        format!("expected `{}`, but found {}", self.syntax.form, cursor.found())
    }
}
