//! The host memory that reading may take, and the stretches of a file that fit in it.

use bytesize::ByteSize;

use crate::io::graph::{Reader, Stretch};
use crate::io::source::Source;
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
pub struct HostBudget {
    bytes: u64,
    /// Under the user's cap, mapped pages count, and what cannot keep to it is refused.
    is_capped: bool,
}

impl HostBudget {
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

    pub fn left_after(self, bytes: u64) -> u64 {
        self.bytes.saturating_sub(bytes)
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
        let size = reader.source.size();
        if (size as u64).saturating_mul(200) < self.bytes {
            return Ok(1);
        }
        if !reader.is_divisible()? {
            return self.require_for_content(size).map(|()| 1);
        }
        let samples = size.div_ceil(SAMPLE_BYTES).max(2);
        let (arcs, tally, _) = reader.read(Stretch::new(0, samples))?;
        // A folder's sample is at least one file.
        let by_files = reader.is_divided_by_files().then(|| reader.source.files());
        let scale = by_files.map_or(samples as f64, |_| {
            reader.source.stored_size() as f64 / tally.bytes.max(1) as f64
        });
        let all_records = tally.records as f64 * scale;
        let (records, vertices) = (all_records as u64 / ranks as u64, u64::from(arcs.vertex_count));
        let mapped = if self.is_capped { (size / ranks) as u64 } else { 0 };
        if mapped + records * WHOLE_PER_RECORD + vertices * WHOLE_PER_VERTEX <= self.bytes {
            return Ok(1);
        }
        self.require_for_vertices(arcs.vertex_count)?;
        if let Some(largest) = by_files.into_iter().flatten().map(Source::size).max() {
            let records = (all_records * largest as f64 / size as f64) as u64;
            self.require(
                largest as u64 + records * STREAMED_PER_RECORD,
                "the folder's largest file",
            )?;
        }
        // A table's vertices show only as it is read, so half the room is kept for them.
        let room = self
            .bytes
            .saturating_sub(vertices * STREAMED_PER_VERTEX)
            .clamp(self.bytes / 16, self.bytes / 2);
        Ok((mapped + records * STREAMED_PER_RECORD).div_ceil(room.max(1)).max(2) as usize)
    }
}
