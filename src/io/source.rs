//! The bytes of an input: mapped, piped or decompressed.

use std::fs::File;
use std::hash::Hasher;
use std::io::{self, BufReader, Read, Seek, Write};
use std::ops::Range;
use std::os::fd::AsFd;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bytesize::ByteSize;
use twox_hash::XxHash3_64;

use super::compression::Compression;
use super::mapping::Mapping;
use super::{limits, url};
use crate::message::Message;
use crate::progress::{Amount, Progress, Silent};
use crate::{Error, Result, memory};

/// The path that stands for standard input.
pub const STANDARD_INPUT: &str = "-";
const STANDARD_INPUT_NAME: &str = "standard input";

/// Identifies a file as it is stored, before any decompression.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Fingerprint {
    pub name: String,
    pub size: u64,
    pub checksum: String,
}

impl Fingerprint {
    pub fn of(name: String, bytes: &[u8]) -> Self {
        Self::with_checksum(name, bytes.len(), XxHash3_64::oneshot(bytes))
    }

    /// Of an input that is no file.
    pub fn of_arrays() -> Self {
        Self::of("arrays".into(), &[])
    }

    fn with_checksum(name: String, size: usize, checksum: u64) -> Self {
        Self { name, size: size as u64, checksum: format!("xxh3:{checksum:016x}") }
    }

    pub fn of_file(path: &Path) -> Result<Self> {
        let stored = File::open(path).and_then(|file| Stored::of(file, None, &Silent));
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self::of(name, stored.map_err(Error::io("read", path))?.bytes()))
    }
}

pub struct Source {
    path: PathBuf,
    stored: Stored,
    decompressed: Option<Stored>,
    /// A workbook's sheet, by name and as CSV, once that is needed.
    pub(super) sheet: OnceLock<Result<(String, Vec<u8>), Message>>,
}

enum Stored {
    Mapped(Mapping),
    Streamed(Vec<u8>),
}

impl Source {
    /// What `parse` makes of the file, unless the file changed meanwhile.
    pub fn read<T>(
        path: &Path,
        progress: &dyn Progress,
        parse: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        Self::open_within(path, None, progress)?.finish(progress, parse)
    }

    /// Under a `cap` on host memory, content that would take much of it goes to a temporary file.
    pub fn open_within(path: &Path, cap: Option<u64>, progress: &dyn Progress) -> Result<Self> {
        let most_held = cap.map(|cap| cap.saturating_sub(memory::host_resident()) / 8);
        let mut source = Self::open(path, most_held, progress)?;
        source.decompressed = source.guarded(progress, |it| it.decompress(most_held, progress))?;
        Ok(source)
    }

    /// What `parse` makes of the file, unless the file has changed since it was opened.
    pub fn guarded<T>(
        &self,
        progress: &dyn Progress,
        parse: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        // Bytes that differ from one pass to the next may break any assumption of a parser.
        let parsed = panic::catch_unwind(AssertUnwindSafe(|| parse(self)));
        if matches!(&self.stored, Stored::Mapped(mapping) if mapping.has_changed()) {
            let cause = "the file changed while it was read; try again when it is complete";
            return Err(Error::input(&self.path, cause));
        }
        progress.check().and(parsed.unwrap_or_else(|panic| panic::resume_unwind(panic)))
    }

    /// The same as the last pass over the file.
    pub fn finish<T>(
        self,
        progress: &dyn Progress,
        parse: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let parsed = self.guarded(progress, parse);
        // Unmapping gigabytes takes a while, and nothing waits for it.
        if self.bytes().len() > 1 << 24 {
            drop(std::thread::Builder::new().spawn(|| drop(self)));
        }
        parsed
    }

    fn open(path: &Path, most_held: Option<u64>, progress: &dyn Progress) -> Result<Self> {
        if let Some(url) = path.to_str().filter(|name| name.contains("://") && !path.exists()) {
            let cause = format!(
                "{} is no file; a config can name it as its `url`",
                url::without_secrets(url)
            );
            return Err(Error::refused(cause));
        }
        let (file, path) = match path == STANDARD_INPUT {
            true => {
                let file = io::stdin().as_fd().try_clone_to_owned().map(File::from);
                (file, Path::new(STANDARD_INPUT_NAME))
            }
            false => (File::open(path), path),
        };
        let stored = file.and_then(|file| Stored::of(file, most_held, progress));
        let stored = progress.check().and(stored.map_err(Error::io("read", path)))?;
        Ok(Self { path: path.to_owned(), stored, decompressed: None, sheet: OnceLock::new() })
    }

    fn decompress(
        &self,
        most_held: Option<u64>,
        progress: &dyn Progress,
    ) -> Result<Option<Stored>> {
        let stored = self.stored.bytes();
        let Some(compression) = compression_of(stored) else { return Ok(None) };
        progress.begin("Decompressing", Amount::Bytes(stored.len() as u64));
        let reader = BufReader::with_capacity(
            1 << 18,
            Reported { reader: Releasing { stored: &self.stored, at: 0 }, progress },
        );
        let most_held = most_held.unwrap_or_else(|| memory::host_available() / 4);
        let hold = |decoder: &mut dyn Read| Stored::held_or_spilled(decoder, most_held);
        let bytes =
            compression.decoder(reader).and_then(|it| within_proportion(it, stored.len(), hold));
        bytes.map(Some).map_err(|error| {
            if error.kind() == io::ErrorKind::OutOfMemory || error.raw_os_error().is_some() {
                return Error::io("decompress", &self.path)(error);
            }
            let kind = compression.extension();
            Error::input(&self.path, format!("the {kind} stream is cut off or damaged ({error})"))
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The content, decompressed.
    pub fn bytes(&self) -> &[u8] {
        self.decompressed.as_ref().unwrap_or(&self.stored).bytes()
    }

    /// Whether opening the path again gives the same content.
    pub fn is_plain_file(&self) -> bool {
        let is_mapped = matches!(self.stored, Stored::Mapped(_));
        is_mapped && self.decompressed.is_none() && self.path() != STANDARD_INPUT_NAME
    }

    /// Gives up the mapped pages, which count as this process's memory.
    pub fn release(&self) {
        self.decompressed
            .iter()
            .chain([&self.stored])
            .for_each(|it| it.release(0..it.bytes().len()));
    }

    pub fn stored_size(&self) -> usize {
        self.stored.bytes().len()
    }

    pub fn fingerprint(&self) -> Fingerprint {
        self.named(XxHash3_64::oneshot(self.stored.bytes()))
    }

    fn named(&self, checksum: u64) -> Fingerprint {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        Fingerprint::with_checksum(name.into_owned(), self.stored_size(), checksum)
    }

    /// The checksum of each of these consecutive ranges of the stored bytes, and the fingerprint that
    /// they have together. It holds few of their pages at a time.
    pub fn checksums(&self, ranges: &[Range<usize>]) -> (Vec<u64>, Fingerprint) {
        let mut all = XxHash3_64::new();
        let checksum = |range: &Range<usize>| {
            let mut own = XxHash3_64::new();
            for window in range.clone().step_by(WINDOW).map(|at| at..range.end.min(at + WINDOW)) {
                // Short enough to be in the cache for the second.
                for bytes in self.stored.bytes()[window.clone()].chunks(1 << 16) {
                    own.write(bytes);
                    if ranges.len() > 1 {
                        all.write(bytes);
                    }
                }
                self.stored.release(window);
            }
            own.finish()
        };
        let checksums = Vec::from_iter(ranges.iter().map(checksum));
        let whole = if let [only] = checksums[..] { only } else { all.finish() };
        (checksums, self.named(whole))
    }
}

/// The size of a file that can be read from any place: one that is neither piped nor compressed.
pub fn seekable_size(path: &Path) -> Result<Option<u64>> {
    if path == STANDARD_INPUT
        || !std::fs::metadata(path).map_err(Error::io("read", path))?.is_file()
    {
        return Ok(None);
    }
    let stored = File::open(path)
        .and_then(|file| Stored::of(file, None, &Silent))
        .map_err(Error::io("read", path))?;
    Ok(compression_of(stored.bytes()).is_none().then_some(stored.bytes().len() as u64))
}

/// An .egr file has no magic number: one of 559,903 vertices starts as gzip does.
fn compression_of(stored: &[u8]) -> Option<Compression> {
    Compression::of_content(stored).filter(|_| !has_egr_layout(stored))
}

/// The mapped bytes that a pass from start to end holds.
const WINDOW: usize = 4 << 20;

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
    fn of(mut file: File, most_held: Option<u64>, progress: &dyn Progress) -> io::Result<Self> {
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

    fn release(&self, range: Range<usize>) {
        if let Self::Mapped(mapping) = self {
            mapping.release(range);
        }
    }

    fn bytes(&self) -> &[u8] {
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
