//! The bytes of an input: mapped, piped or decompressed.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use memmap2::Mmap;
use twox_hash::XxHash3_64;

use super::compression::Compression;
use super::graph::has_egr_layout;
use super::limits;
use crate::progress::{Amount, Progress};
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
}

pub struct Source {
    path: PathBuf,
    stored: Stored,
    decompressed: Option<Vec<u8>>,
}

enum Stored {
    Mapped(Mmap),
    Streamed(Vec<u8>),
}

impl Source {
    pub fn open(path: &Path, progress: &dyn Progress) -> Result<Self> {
        // The other half is for what the bytes are parsed into.
        Self::open_within(path, memory::host_limit() / 2, progress)
    }

    fn open_within(path: &Path, limit: u64, progress: &dyn Progress) -> Result<Self> {
        let (file, path) = match path == STANDARD_INPUT {
            true => {
                let file = io::stdin().as_fd().try_clone_to_owned().map(File::from);
                (file, Path::new(STANDARD_INPUT_NAME))
            }
            false => (File::open(path), path),
        };
        let stored = file.and_then(|file| Stored::of(file, limit, progress));
        let stored = stored.map_err(Error::io("read", path))?;
        let bytes = stored.bytes();
        // An .egr file has no magic number: one of 559,903 vertices starts as gzip does.
        let decompressed = Compression::of_content(bytes)
            .filter(|_| !has_egr_layout(bytes))
            .map(|compression| decompress(path, bytes, compression, limit, progress))
            .transpose()?;
        Ok(Self { path: path.to_owned(), stored, decompressed })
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
    fn of(mut file: File, limit: u64, progress: &dyn Progress) -> io::Result<Self> {
        let metadata = file.metadata()?;
        if metadata.is_file() && metadata.len() > 0 && file.stream_position()? == 0 {
            // SAFETY: the map is only read. As with any tool that maps its input, the file must
            // not be changed meanwhile.
            return unsafe { Mmap::map(&file) }.map(Self::Mapped);
        }
        progress.begin("Receiving", Amount::Unknown);
        read_within(Reported { reader: file, progress }, limit).map(Self::Streamed)
    }

    fn bytes(&self) -> &[u8] {
        match self {
            Self::Mapped(map) => map,
            Self::Streamed(bytes) => bytes,
        }
    }
}

fn decompress(
    path: &Path,
    stored: &[u8],
    compression: Compression,
    limit: u64,
    progress: &dyn Progress,
) -> Result<Vec<u8>> {
    progress.begin("Decompressing", Amount::Bytes(stored.len() as u64));
    let reader = BufReader::with_capacity(1 << 18, Reported { reader: stored, progress });
    let bytes = compression.decoder(reader).and_then(|it| expand(it, stored.len(), limit));
    bytes.map_err(|error| {
        if error.kind() == io::ErrorKind::OutOfMemory {
            return Error::io("decompress", path)(error);
        }
        let kind = compression.extension();
        Error::input(path, format!("the {kind} stream is cut off or damaged ({error})"))
    })
}

/// What `decoder` makes of `stored` bytes, unless that is out of all proportion or over `limit`.
pub(super) fn expand(mut decoder: impl Read, stored: usize, limit: u64) -> io::Result<Vec<u8>> {
    let most = limits::expansion(stored);
    let bytes = read_within(decoder.by_ref().take(most + 1), limit)?;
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

fn read_within(reader: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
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
        self.reader.read(buffer).inspect(|&count| self.progress.advance(count as u64))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::fd::AsRawFd;

    use super::*;
    use crate::progress::Silent;

    fn open(stored: &[u8], limit: u64) -> Result<Source> {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(stored).unwrap();
        Source::open_within(file.path(), limit, &Silent)
    }

    #[test]
    fn every_member_is_read_and_a_cut_one_is_an_error() {
        for compression in Compression::ALL {
            let first = compression.compress(b"first ").unwrap();
            let stored = [first.clone(), compression.compress(b"second").unwrap()].concat();
            let source = open(&stored, 100).unwrap();
            assert_eq!(source.bytes(), b"first second");
            assert_eq!(source.fingerprint().size, stored.len() as u64);

            for length in (6..stored.len()).filter(|&length| length != first.len()) {
                let error = open(&stored[..length], 100).err().expect("an error").to_string();
                assert!(error.contains("cut off"), "{compression:?} at {length}: {error}");
            }
        }
    }

    #[test]
    fn expansion_past_the_limit_is_refused() {
        for compression in Compression::ALL {
            let stored = compression.compress(&[b' '; 5000]).unwrap();
            assert!(open(&stored, 5000).is_ok());
            assert!(open(&stored, 4999).err().unwrap().to_string().contains("memory"));
        }
    }

    #[test]
    fn a_pipe_is_read_to_its_end() {
        let (reader, mut writer) = io::pipe().unwrap();
        writer.write_all(&Compression::Gzip.compress(b"piped").unwrap()).unwrap();
        let path = PathBuf::from(format!("/dev/fd/{}", reader.as_raw_fd()));
        drop(writer);
        assert_eq!(Source::open(&path, &Silent).unwrap().bytes(), b"piped");
    }

    #[test]
    fn the_checksum_is_xxh3() {
        assert_eq!(open(b"", 0).unwrap().fingerprint().checksum, "xxh3:2d06800538d394c2");
    }

    #[test]
    fn an_egr_file_that_starts_like_gzip_is_plain() {
        let vertices = 0x08_8b_1f_u32;
        let mut stored = vec![0; 4 * (vertices as usize + 3)];
        stored[..4].copy_from_slice(&vertices.to_le_bytes());
        assert!(open(&stored, 0).unwrap().bytes() == stored);
    }
}
