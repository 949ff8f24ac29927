//! How a graph file is divided among ranks, and into stretches that fit their memory.

use std::ops::Range;

use bytesize::ByteSize;

use crate::io::graph::{Arcs, Reader, Stretch, Tally};
use crate::message::Advise;
use crate::{Error, Result, memory};

/// Host bytes while a graph is read, solved and verified whole.
const WHOLE_PER_RECORD: u64 = 48;
const WHOLE_PER_VERTEX: u64 = 48;
/// The same while it is streamed, for each vertex and for each record of one stretch.
const STREAMED_PER_RECORD: u64 = 72;
const STREAMED_PER_VERTEX: u64 = 144;
/// The size of the stretch from which the file's records are estimated.
const SAMPLE_BYTES: usize = 256 << 10;

/// The host memory that a job may take.
#[derive(Clone, Copy)]
pub struct Room {
    bytes: u64,
    /// Under the user's cap, mapped pages count, and what cannot keep to it is refused.
    is_capped: bool,
}

impl Room {
    pub fn new(cap: Option<u64>) -> Self {
        let bytes = cap
            .map_or_else(memory::host_available, |cap| cap.saturating_sub(memory::host_resident()));
        Self { bytes, is_capped: cap.is_some() }
    }

    pub fn require(self, bytes: u64, what: &str) -> Result<()> {
        if !self.is_capped || bytes <= self.bytes {
            return Ok(());
        }
        let cause = format!(
            "{what} would need about {} of host memory, and the cap leaves {}",
            ByteSize(bytes),
            ByteSize(self.bytes)
        );
        Err(Error::OutOfMemory(cause.advise("raise", "host_memory")))
    }

    pub fn require_for_vertices(self, vertices: u32) -> Result<()> {
        self.require(u64::from(vertices) * STREAMED_PER_VERTEX, &format!("{vertices} vertices"))
    }

    /// For an input that is read whole, as all but a graph's forest need it.
    pub fn require_for_content(self, bytes: usize) -> Result<()> {
        self.require(4 * bytes as u64, "holding this input, which cannot be streamed,")
    }

    /// How many stretches each of `ranks` reads.
    pub fn stretches(self, reader: &Reader, ranks: usize) -> Result<usize> {
        let size = reader.source.bytes().len();
        if (size as u64).saturating_mul(200) < self.bytes {
            return Ok(1);
        }
        if !reader.is_divisible()? {
            return self.require_for_content(size).map(|()| 1);
        }
        let samples = size.div_ceil(SAMPLE_BYTES).max(2);
        let (arcs, tally, _) = reader.read(Stretch::new(0, samples))?;
        let (records, vertices) =
            (tally.records * samples as u64 / ranks as u64, u64::from(arcs.vertex_count));
        let mapped = if self.is_capped { (size / ranks) as u64 } else { 0 };
        if mapped + records * WHOLE_PER_RECORD + vertices * WHOLE_PER_VERTEX <= self.bytes {
            return Ok(1);
        }
        self.require_for_vertices(arcs.vertex_count)?;
        // A table's vertices show only as it is read, so half the room is kept for them.
        let room = self
            .bytes
            .saturating_sub(vertices * STREAMED_PER_VERTEX)
            .clamp(self.bytes / 16, self.bytes / 2);
        Ok((mapped + records * STREAMED_PER_RECORD).div_ceil(room.max(1)).max(2) as usize)
    }
}

/// The stretches that this process reads.
#[derive(Clone)]
pub struct Division {
    pub count: usize,
    pub own: Range<usize>,
    pub marks_before: u64,
}

impl Division {
    pub fn all(count: usize) -> Self {
        Self { count, own: 0..count, marks_before: 0 }
    }

    pub fn count_marks(&self, reader: &Reader) -> Result<u64> {
        let count = |index| {
            reader.count_marks(Stretch::new(index, self.count)).inspect(|_| reader.source.release())
        };
        self.own.clone().map(count).sum()
    }

    /// Gives `visit` each stretch's arcs, and the number of records that this process read before them.
    /// Returns what they add up to, and how they were read.
    pub fn read(
        &self,
        reader: &Reader,
        mut visit: impl FnMut(Arcs, u64) -> Result<()>,
    ) -> Result<(Tally, String)> {
        let (mut total, mut read_as) = (Tally::default(), String::new());
        for index in self.own.clone() {
            let (arcs, tally, how) = reader.read(Stretch {
                index,
                count: self.count,
                marks_before: self.marks_before + total.marks,
            })?;
            reader.source.release();
            visit(arcs, total.records)?;
            memory::trim();
            (total, read_as) = (total.merge(tally), how);
        }
        Ok((total, read_as))
    }
}
