//! The bytes of an input: mapped, piped or decompressed.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::os::fd::AsFd;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use twox_hash::XxHash3_64;

use super::compression::Compression;
use super::mapping::Mapping;
use super::{limits, url};
use crate::progress::{Amount, Progress, Silent};
use crate::{Error, Result, memory};

/// The path that stands for standard input.
pub const STANDARD_INPUT: &str = "-";
const STANDARD_INPUT_NAME: &str = "standard input";

/// Identifies a file as it is stored, before any decompression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    pub name: String,
    pub size: u64,
    pub checksum: String,
}

impl Fingerprint {
    pub fn of(name: String, bytes: &[u8]) -> Self {
        let checksum = format!("xxh3:{:016x}", XxHash3_64::oneshot(bytes));
        Self { name, size: bytes.len() as u64, checksum }
    }

    pub fn of_file(path: &Path) -> Result<Self> {
        let stored = File::open(path).and_then(|file| Stored::of(file, &Silent));
        Ok(Self::of(String::new(), stored.map_err(Error::io("read", path))?.bytes()))
    }
}

pub struct Source {
    path: PathBuf,
    stored: Stored,
    decompressed: Option<Vec<u8>>,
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
        let mut source = Self::open(path, progress)?;
        // Bytes that differ from one pass to the next may break any assumption of a parser.
        let parsed = panic::catch_unwind(AssertUnwindSafe(|| {
            source.decompress(progress)?;
            parse(&source)
        }));
        if matches!(&source.stored, Stored::Mapped(mapping) if mapping.has_changed()) {
            return Err(Error::input(
                path,
                "the file changed while it was read; try again when it is complete",
            ));
        }
        // Unmapping gigabytes takes a while, and nothing waits for it.
        if source.bytes().len() > 1 << 24 {
            drop(std::thread::Builder::new().spawn(|| drop(source)));
        }
        progress.check().and(parsed.unwrap_or_else(|panic| panic::resume_unwind(panic)))
    }

    fn open(path: &Path, progress: &dyn Progress) -> Result<Self> {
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
        let stored = file.and_then(|file| Stored::of(file, progress));
        let stored = progress.check().and(stored.map_err(Error::io("read", path)))?;
        Ok(Self { path: path.to_owned(), stored, decompressed: None })
    }

    fn decompress(&mut self, progress: &dyn Progress) -> Result<()> {
        let stored = self.stored.bytes();
        // An .egr file has no magic number: one of 559,903 vertices starts as gzip does.
        let Some(compression) = Compression::of_content(stored).filter(|_| !has_egr_layout(stored))
        else {
            return Ok(());
        };
        progress.begin("Decompressing", Amount::Bytes(stored.len() as u64));
        let reader = BufReader::with_capacity(1 << 18, Reported { reader: stored, progress });
        let bytes = compression.decoder(reader).and_then(|it| expand(it, stored.len()));
        self.decompressed = Some(bytes.map_err(|error| {
            if error.kind() == io::ErrorKind::OutOfMemory {
                return Error::io("decompress", &self.path)(error);
            }
            let kind = compression.extension();
            Error::input(&self.path, format!("the {kind} stream is cut off or damaged ({error})"))
        })?);
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The content, decompressed.
    pub fn bytes(&self) -> &[u8] {
        self.decompressed.as_deref().unwrap_or(self.stored.bytes())
    }

    /// Whether opening the path again gives the same content.
    pub fn is_plain_file(&self) -> bool {
        let is_mapped = matches!(self.stored, Stored::Mapped(_));
        is_mapped && self.decompressed.is_none() && self.path() != STANDARD_INPUT_NAME
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        Fingerprint::of(name.into_owned(), self.stored.bytes())
    }
}

impl Stored {
    fn of(mut file: File, progress: &dyn Progress) -> io::Result<Self> {
        let metadata = file.metadata()?;
        if metadata.is_file() && metadata.len() > 0 && file.stream_position()? == 0 {
            return Mapping::new(file).map(Self::Mapped);
        }
        progress.begin("Receiving", Amount::Unknown);
        read_within(Reported { reader: file, progress }).map(Self::Streamed)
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
pub(super) fn expand(mut decoder: impl Read, stored: usize) -> io::Result<Vec<u8>> {
    let most = limits::expansion(stored);
    let bytes = read_within(decoder.by_ref().take(most + 1))?;
    if bytes.len() as u64 > most {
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
