//! Text with one arc a line: `[tag] source target [weight]`.
//!
//! A quick pass counts the records of each chunk, so that threads can then parse straight into
//! the final arrays.

use std::ops::Range;

use rayon::prelude::*;

use super::arcs::Arcs;
use crate::io::text::{self, Comments, Cursor, Fault, Number, quoted};
use crate::model::{Labels, Weight, Weights, split_by_counts};
use crate::progress::{Amount, Progress};

#[derive(Clone, Copy)]
pub struct Syntax {
    pub comments: Comments,
    /// The letter that starts each record.
    pub tag: Option<u8>,
    pub allows_weight: bool,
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
        let weighted = if self.allows_weight { after.take_plain_line(self.tag) } else { None };
        let [u, v, weight] = match weighted {
            Some(numbers) => numbers,
            None => after.take_plain_line(self.tag).map(|[u, v]| [u, v, 1])?,
        };
        let (u, v) = (u.wrapping_sub(self.first_id), v.wrapping_sub(self.first_id));
        (u.max(v) < self.vertex_count).then(|| {
            *cursor = after;
            [u, v, weight]
        })
    }
}

pub struct ArcLines<'a> {
    text: &'a [u8],
    syntax: Syntax,
    chunks: Vec<Chunk>,
}

struct Chunk {
    bytes: Range<usize>,
    records: usize,
}

/// Why parsing ended early.
enum Stop {
    Fault(Fault),
    NeedsI64,
    NeedsF64,
}

impl<'a> ArcLines<'a> {
    /// Finds the records from `start` on.
    pub fn scan(text: &'a [u8], start: usize, syntax: Syntax, progress: &dyn Progress) -> Self {
        progress.begin("Scanning", Amount::Bytes((text.len() - start) as u64));
        let chunks = text::split_at_lines(text, start).into_par_iter().map(|bytes| {
            let records = text::count_records(&text[bytes.clone()], syntax.comments);
            progress.advance(bytes.len() as u64);
            Chunk { bytes, records }
        });
        Self { text, syntax, chunks: chunks.collect() }
    }

    pub fn count(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.records).sum()
    }

    /// If there are more than `limit` records: where the excess starts. Parsing then ends there.
    pub fn end_at_excess(&mut self, mut limit: usize) -> Option<usize> {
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
    pub fn parse(&self, progress: &dyn Progress) -> Result<Arcs, Fault> {
        let (mut u, mut v) = (vec![0; self.count()], vec![0; self.count()]);
        // A weight that needs a wider type nearly always comes early, so starting over is cheap.
        let mut outcome = self.parse_as::<u32>(&mut u, &mut v, progress);
        let weights = loop {
            outcome = match outcome {
                Ok(weights) => break weights,
                Err(Stop::Fault(fault)) => return Err(fault),
                Err(Stop::NeedsI64) => self.parse_as::<i64>(&mut u, &mut v, progress),
                Err(Stop::NeedsF64) => self.parse_as::<f64>(&mut u, &mut v, progress),
            };
        };
        let labels = Labels::Consecutive { first_id: self.syntax.first_id.into() };
        Ok(Arcs { vertex_count: self.syntax.vertex_count, labels, u, v, weights })
    }

    fn parse_as<W: ExactWeight>(
        &self,
        u: &mut [u32],
        v: &mut [u32],
        progress: &dyn Progress,
    ) -> Result<Weights, Stop> {
        progress.begin("Reading", Amount::Items(u.len() as u64));
        let mut weights: Vec<W> = bytemuck::zeroed_vec(u.len());
        let counts: Vec<_> = self.chunks.iter().map(|chunk| chunk.records).collect();
        let tasks = (
            &self.chunks,
            split_by_counts(u, &counts),
            split_by_counts(v, &counts),
            split_by_counts(&mut weights, &counts),
        );
        let stop = tasks.into_par_iter().find_map_first(|(chunk, u, v, weights)| {
            let stop = self.parse_chunk(chunk.bytes.start, u, v, weights).err();
            progress.advance(chunk.records as u64);
            stop
        });
        stop.map_or_else(|| Ok(W::wrap(weights)), Err)
    }

    fn parse_chunk<W: ExactWeight>(
        &self,
        start: usize,
        u: &mut [u32],
        v: &mut [u32],
        weights: &mut [W],
    ) -> Result<(), Stop> {
        let syntax = self.syntax;
        let mut cursor = Cursor::new(self.text, start);
        for ((u, v), weight) in u.iter_mut().zip(v).zip(weights) {
            cursor.seek_record(syntax.comments);
            let line = cursor.offset();
            if let Some([source, target, value]) = syntax.take_plain_arc(&mut cursor) {
                (*u, *v, *weight) = (source, target, W::from(value));
                continue;
            }
            let fault = |cause| Stop::Fault(Fault { offset: line, cause });
            if syntax.tag.is_some_and(|tag| !cursor.take_tag(tag)) {
                return Err(fault(self.unexpected(cursor)));
            }
            *u = self.vertex(&mut cursor).map_err(fault)?;
            *v = self.vertex(&mut cursor).map_err(fault)?;
            let number = if cursor.at_line_end() || !syntax.allows_weight {
                Number::Integer(1)
            } else if let Some(value) = cursor.take_digits() {
                Number::Integer(value as i64)
            } else {
                Number::parse(cursor.field()).map_err(|why| fault(format!("the weight {why}")))?
            };
            if !cursor.at_line_end() {
                return Err(fault(self.unexpected(cursor)));
            }
            *weight = W::exactly(number, line)?;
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
        let found = match cursor.field() {
            [] => "the end of the line".to_owned(),
            field => quoted(field),
        };
        format!("expected `{}`, but found {found}", self.syntax.form)
    }
}

trait ExactWeight: Weight + From<u32> {
    /// `line` is the offset to blame.
    fn exactly(number: Number, line: usize) -> Result<Self, Stop>;
}

impl ExactWeight for u32 {
    #[inline]
    fn exactly(number: Number, line: usize) -> Result<Self, Stop> {
        i64::exactly(number, line)?.try_into().map_err(|_| Stop::NeedsI64)
    }
}

impl ExactWeight for i64 {
    #[inline]
    fn exactly(number: Number, _line: usize) -> Result<Self, Stop> {
        match number {
            Number::Integer(value) => Ok(value),
            Number::Decimal(_) => Err(Stop::NeedsF64),
        }
    }
}

impl ExactWeight for f64 {
    #[inline]
    fn exactly(number: Number, line: usize) -> Result<Self, Stop> {
        match number {
            Number::Decimal(value) => Ok(value),
            // Compared in i128, because a cast back to i64 would saturate and hide 2^63.
            Number::Integer(value)
                if value.unsigned_abs() <= 1 << 53 || value as f64 as i128 == value.into() =>
            {
                Ok(value as f64)
            }
            Number::Integer(value) => Err(Stop::Fault(Fault {
                offset: line,
                cause: format!(
                    "the weight {value} has no exact 64-bit float, and other weights are \
                     decimals; write all as integers, or this one as {value}.0 to round it"
                ),
            })),
        }
    }
}
