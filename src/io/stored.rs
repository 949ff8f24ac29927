//! The bytes of one file: mapped, piped or decompressed.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::ops::Range;
use std::path::Path;

use bytesize::ByteSize;

use super::compression::Compression;
use super::limits;
use super::mapping::Mapping;
use crate::progress::{Amount, Progress};
use crate::{Error, Result, memory};

pub enum Stored {
    Mapped(Mapping),
    Streamed(Vec<u8>),
}

/// An .egr file has no magic number: one of 559,903 vertices starts as gzip does.
pub fn compression_of(stored: &[u8]) -> Option<Compression> {
    Compression::of_content(stored).filter(|_| !has_egr_layout(stored))
}

/// The mapped bytes that a pass from start to end holds.
pub const WINDOW: usize = 4 << 20;

/// A reader that gives up the pages behind it.
struct Releasing<'a> {
    stored: &'a Stored,
    at: usize,
}

impl Read for Releasing<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (window, count) =
            (self.at / WINDOW * WINDOW, (&self.stored.bytes()[self.at..]).read(buffer)?);
        self.at += count;
        if self.at >= window + WINDOW {
            self.stored.release(window..self.at);
        }
        Ok(count)
    }
}

impl Stored {
    /// Without `most_held`, a pipe must fit in memory: it might never end.
    pub fn of(mut file: File, most_held: Option<u64>, progress: &dyn Progress) -> io::Result<Self> {
        let metadata = file.metadata()?;
        if metadata.is_file() && metadata.len() > 0 && file.stream_position()? == 0 {
            return Mapping::new(file).map(Self::Mapped);
        }
        progress.begin("Receiving", Amount::Unknown);
        let mut reader = Reported { reader: file, progress };
        match most_held {
            Some(most) => Self::held_or_spilled(&mut reader, most),
            None => read_within(reader).map(Self::Streamed),
        }
    }

    /// None if it is not compressed.
    pub fn decompress(
        &self,
        path: &Path,
        most_held: Option<u64>,
        progress: &dyn Progress,
    ) -> Result<Option<Self>> {
        let stored = self.bytes();
        let Some(compression) = compression_of(stored) else { return Ok(None) };
        progress.begin("Decompressing", Amount::Bytes(stored.len() as u64));
        let reader = BufReader::with_capacity(
            1 << 18,
            Reported { reader: Releasing { stored: self, at: 0 }, progress },
        );
        let most_held = most_held.unwrap_or_else(|| memory::host_available() / 4);
        let hold = |decoder: &mut dyn Read| Self::held_or_spilled(decoder, most_held);
        let bytes =
            compression.decoder(reader).and_then(|it| within_proportion(it, stored.len(), hold));
        bytes.map(Some).map_err(|error| {
            if error.kind() == io::ErrorKind::OutOfMemory || error.raw_os_error().is_some() {
                return Error::io("decompress", path)(error);
            }
            let kind = compression.extension();
            Error::input(path, format!("the {kind} stream is cut off or damaged ({error})"))
        })
    }

    fn held_or_spilled(reader: &mut dyn Read, most_held: u64) -> io::Result<Self> {
        let mut bytes = Vec::new();
        if (reader.take(most_held + 1).read_to_end(&mut bytes)? as u64) <= most_held {
            bytes.shrink_to_fit();
            return Ok(Self::Streamed(bytes));
        }
        // /tmp is often in memory itself.
        let mut file = std::env::var_os("TMPDIR")
            .map_or_else(|| tempfile::tempfile_in("/var/tmp"), tempfile::tempfile_in)?;
        file.write_all(&{ bytes })?;
        io::copy(&mut BufReader::with_capacity(1 << 20, reader), &mut file)?;
        Mapping::new(file).map(Self::Mapped)
    }

    pub fn release(&self, range: Range<usize>) {
        if let Self::Mapped(mapping) = self {
            mapping.release(range);
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Mapped(mapping) => mapping.bytes(),
            Self::Streamed(bytes) => bytes,
        }
    }
}

/// Whether the size is what the first two words imply, which is all that marks an .egr file.
pub fn has_egr_layout(bytes: &[u8]) -> bool {
    let ([vertices, arcs, [0, 0, 0, 0], rest @ ..], []) = bytes.as_chunks() else { return false };
    let [vertices, arcs] = [vertices, arcs].map(|word| u32::from_le_bytes(*word) as usize);
    [vertices + arcs, vertices + 2 * arcs].contains(&rest.len())
}

/// What `decoder` makes of `stored` bytes, unless that is out of all proportion or cannot be held.
pub(super) fn expand(decoder: impl Read, stored: usize) -> io::Result<Vec<u8>> {
    within_proportion(decoder, stored, |decoder| read_within(decoder))
}

fn within_proportion<T>(
    decoder: impl Read,
    stored: usize,
    hold: impl FnOnce(&mut dyn Read) -> io::Result<T>,
) -> io::Result<T> {
    let most = limits::expansion(stored);
    let mut limited = decoder.take(most + 1);
    let bytes = hold(&mut limited)?;
    if limited.limit() == 0 {
        let cause = format!(
            "its {} expand past the limit of {}; if that is meant, store it uncompressed",
            ByteSize(stored as u64),
            ByteSize(most)
        );
        return Err(io::Error::new(io::ErrorKind::OutOfMemory, cause));
    }
    Ok(bytes)
}

fn read_within(reader: impl Read) -> io::Result<Vec<u8>> {
    // The other half is for what the bytes are parsed into.
    let (mut bytes, limit) = (Vec::new(), memory::host_limit() / 2);
    reader.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        let cause = format!(
            "it holds more than {}, half of this machine's memory; store it as a plain file, \
             which need not fit in memory",
            ByteSize(limit)
        );
        return Err(io::Error::new(io::ErrorKind::OutOfMemory, cause));
    }
    bytes.shrink_to_fit();
    Ok(bytes)
}

/// A reader that reports the bytes passing through it.
pub(super) struct Reported<'a, R> {
    pub reader: R,
    pub progress: &'a dyn Progress,
}

impl<R: Read> Read for Reported<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.progress.check().map_err(io::Error::other)?;
        self.reader.read(buffer).inspect(|&count| self.progress.advance(count as u64))
    }
}
