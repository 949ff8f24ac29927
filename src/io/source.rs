//! An input's bytes, or the files of a folder, and what identifies them.

use std::fs::File;
use std::hash::Hasher;
use std::io;
use std::ops::Range;
use std::os::fd::AsFd;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;
use twox_hash::XxHash3_64;

use super::folder::listing::{self, Entry, Keys};
pub(super) use super::stored::{Reported, expand, has_egr_layout};
use super::stored::{Stored, WINDOW, compression_of};
use super::url;
use crate::message::Message;
use crate::progress::{Progress, Silent};
use crate::{Error, Result, memory};

/// A folder's smaller files are read, since a process can map only so many.
const LEAST_MAPPED_BYTES: u64 = 64 << 10;
/// About how much larger a table is than its compressed file.
const USUAL_EXPANSION: usize = 5;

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

    /// Or of a folder or a glob.
    pub fn of_file(path: &Path) -> Result<Self> {
        Source::open_stored(path, None, &Silent).map(|source| source.fingerprint())
    }
}

/// A file, or else a folder, which has [files](Self::files) and no bytes of its own.
pub struct Source {
    path: PathBuf,
    stored: Stored,
    decompressed: Option<Stored>,
    /// A workbook's sheet, by name and as CSV, once that is needed.
    pub(super) sheet: OnceLock<Result<(String, Vec<u8>), Message>>,
    files: Vec<Source>,
    /// Of a file in a folder.
    pub(super) keys: Keys,
    is_in_folder: bool,
}

impl Source {
    /// What `parse` makes of the file, unless the file changed meanwhile.
    pub fn read<T>(
        path: &Path,
        progress: &dyn Progress,
        parse: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        Self::open(path, None, progress)?.decompressed(None, progress)?.finish(progress, parse)
    }

    /// A file, a folder or a glob. Under a `cap` on host memory, content that would take much of it goes
    /// to a temporary file.
    pub fn open_within(path: &Path, cap: Option<u64>, progress: &dyn Progress) -> Result<Self> {
        let most_held = cap.map(|cap| cap.saturating_sub(memory::host_resident()) / 8);
        Self::open_stored(path, most_held, progress)?.decompressed(most_held, progress)
    }

    fn open_stored(path: &Path, most_held: Option<u64>, progress: &dyn Progress) -> Result<Self> {
        let Some(entries) = listing::files_of(path)? else {
            return Self::open(path, most_held, progress);
        };
        let mut files = in_order(entries.into_par_iter().map(Self::open_entry))?;
        Ok(match &files[..] {
            [only] if only.keys.is_empty() => files.remove(0),
            _ => Self { files, ..Self::of(path, Stored::Streamed(Vec::new())) },
        })
    }

    fn open_entry(Entry { path, size, keys }: Entry) -> Result<Self> {
        let stored = match size < LEAST_MAPPED_BYTES {
            true => std::fs::read(&path).map(Stored::Streamed),
            false => File::open(&path).and_then(|file| Stored::of(file, None, &Silent)),
        };
        let mut stored = stored.map_err(Error::io("read", &path))?;
        if let Stored::Mapped(mapping) = &mut stored {
            mapping.close_file(&path);
        }
        Ok(Self { keys, is_in_folder: true, ..Self::of(&path, stored) })
    }

    fn of(path: &Path, stored: Stored) -> Self {
        let (decompressed, sheet, files, keys, is_in_folder) = Default::default();
        Self { path: path.to_owned(), stored, decompressed, sheet, files, keys, is_in_folder }
    }

    /// Of a folder, only the first file that has content is, since that tells the format.
    fn decompressed(mut self, most_held: Option<u64>, progress: &dyn Progress) -> Result<Self> {
        let decompress = |file: &Self| {
            file.guarded(progress, |it| it.stored.decompress(&it.path, most_held, progress))
        };
        self.decompressed = decompress(&self)?;
        for file in &mut self.files {
            file.decompressed = decompress(file)?;
            if !file.bytes().is_empty() {
                break;
            }
        }
        Ok(self)
    }

    /// For a file of a folder: another with its content, if it is still compressed.
    pub(super) fn expanded(&self, progress: &dyn Progress) -> Result<Option<Self>> {
        progress.check()?;
        if self.decompressed.is_some() {
            return Ok(None);
        }
        Ok(self.stored.decompress(&self.path, None, &Silent)?.map(|content| Self {
            decompressed: Some(content),
            ..Self::of(&self.path, Stored::Streamed(Vec::new()))
        }))
    }

    /// Those of a folder, in order. A file has none.
    pub fn files(&self) -> &[Self] {
        &self.files
    }

    /// A folder of only these of its files, of which there is at least one.
    pub(super) fn part(&self, files: Range<usize>) -> Result<Self> {
        let open = |it: &Self| {
            Self::open_entry(Entry {
                path: it.path.clone(),
                size: it.stored_size() as u64,
                keys: it.keys.clone(),
            })
        };
        let files = in_order(self.files[files].par_iter().map(open))?;
        Self { files, ..Self::of(&self.path, Stored::Streamed(Vec::new())) }
            .decompressed(None, &Silent)
    }

    fn files_or_self(&self) -> &[Self] {
        if self.files.is_empty() { std::slice::from_ref(self) } else { &self.files }
    }

    /// The files that belong to this range of a folder's stored bytes. The first belongs to the first.
    pub fn files_in(&self, bytes: Range<usize>) -> Range<usize> {
        let before = |bound: usize| {
            let middle = |start: &mut usize, file: &Self| {
                let middle = if *start == 0 { 0 } else { *start + file.stored_size() / 2 };
                *start += file.stored_size();
                Some(middle)
            };
            self.files.iter().scan(0, middle).take_while(|&it| it < bound).count()
        };
        before(bytes.start)..before(bytes.end)
    }

    /// What `parse` makes of the file, unless the file has changed since it was opened.
    pub fn guarded<T>(
        &self,
        progress: &dyn Progress,
        parse: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        // Bytes that differ from one pass to the next may break any assumption of a parser.
        let parsed = panic::catch_unwind(AssertUnwindSafe(|| parse(self)));
        let has_changed = |it: &&Self| matches!(&it.stored, Stored::Mapped(it) if it.has_changed());
        if let Some(file) = self.files.iter().chain([self]).find(has_changed) {
            let cause = "the file changed while it was read; try again when it is complete";
            return Err(Error::input(&file.path, cause));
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
        if self.size() > 1 << 24 {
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
        Ok(Self::of(path, stored))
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
        let is_file = self.is_in_folder || matches!(self.stored, Stored::Mapped(_));
        is_file && self.decompressed.is_none() && self.path() != STANDARD_INPUT_NAME
    }

    /// Gives up the mapped pages, which count as this process's memory.
    pub fn release(&self) {
        self.decompressed
            .iter()
            .chain([&self.stored])
            .for_each(|it| it.release(0..it.bytes().len()));
        self.files.iter().for_each(Self::release);
    }

    /// That of the content. For a folder's compressed files it is a guess.
    pub fn size(&self) -> usize {
        let is_compressed = self.decompressed.is_none() && compression_of(self.bytes()).is_some();
        self.bytes().len() * if is_compressed { USUAL_EXPANSION } else { 1 }
            + self.files.iter().map(Self::size).sum::<usize>()
    }

    pub fn stored_size(&self) -> usize {
        self.stored.bytes().len() + self.files.iter().map(Self::stored_size).sum::<usize>()
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let checksum = |file: &Self| XxHash3_64::oneshot(file.stored.bytes());
        self.fingerprint_of_files(
            &self.files_or_self().par_iter().map(checksum).collect::<Vec<_>>(),
        )
    }

    /// The same, holding few pages at a time.
    pub fn streamed_fingerprint(&self) -> Fingerprint {
        self.fingerprint_of_files(&self.checksums_of_files(0..self.files.len()))
    }

    /// From the checksum of each file of a folder, whose names count only for their order, or of a file.
    pub fn fingerprint_of_files(&self, checksums: &[u64]) -> Fingerprint {
        if let ([], &[checksum]) = (&self.files[..], checksums) {
            return self.named(checksum);
        }
        let mut all = XxHash3_64::new();
        for (file, checksum) in self.files.iter().zip(checksums) {
            all.write(&checksum.to_le_bytes());
            file.keys
                .iter()
                .for_each(|(key, value)| all.write(format!("{key}={value}/").as_bytes()));
        }
        self.named(all.finish())
    }

    /// Those of these files of a folder, or a file's own. It holds few pages at a time.
    pub fn checksums_of_files(&self, files: Range<usize>) -> Vec<u64> {
        let checksum = |file: &Self| file.checksum(0..file.stored_size());
        match self.files.len() {
            0 => vec![checksum(self)],
            _ => self.files[files].par_iter().map(checksum).collect(),
        }
    }

    fn named(&self, checksum: u64) -> Fingerprint {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        Fingerprint::with_checksum(name.into_owned(), self.stored_size(), checksum)
    }

    /// That of some of a file's stored bytes. It holds few of their pages at a time.
    pub fn checksum(&self, bytes: Range<usize>) -> u64 {
        self.hash(bytes, |_| ())
    }

    /// A file's fingerprint, and from the same pass the checksums of the `shares` that make up its bytes.
    pub fn fingerprint_by_shares(
        &self,
        shares: impl Iterator<Item = Range<usize>>,
    ) -> (Vec<u64>, Fingerprint) {
        let mut whole = XxHash3_64::new();
        let shares = shares.map(|share| self.hash(share, |bytes| whole.write(bytes))).collect();
        (shares, self.named(whole.finish()))
    }

    /// `look` gets each piece of the bytes while that is in the cache.
    fn hash(&self, bytes: Range<usize>, mut look: impl FnMut(&[u8])) -> u64 {
        const CACHED: usize = 1 << 18;
        let mut hasher = XxHash3_64::new();
        for window in bytes.clone().step_by(WINDOW).map(|at| at..bytes.end.min(at + WINDOW)) {
            for piece in self.stored.bytes()[window.clone()].chunks(CACHED) {
                hasher.write(piece);
                look(piece);
            }
            self.stored.release(window);
        }
        hasher.finish()
    }
}

/// The size of an input that can be read from any place: a folder, or a file that is neither piped nor
/// compressed.
pub fn seekable_size(path: &Path) -> Result<Option<u64>> {
    if path == STANDARD_INPUT || path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()) {
        return Ok(None);
    }
    let source = Source::open_stored(path, None, &Silent)?;
    Ok(compression_of(source.bytes()).is_none().then_some(source.stored_size() as u64))
}

/// What a file or a folder takes on its disk, if that shows beforehand.
pub fn size_on_disk(path: &Path) -> Option<u64> {
    match listing::files_of(path).ok()? {
        Some(files) => Some(files.iter().map(|it| it.size).sum()),
        None => path.metadata().ok().filter(|it| it.is_file()).map(|it| it.len()),
    }
}

/// Each file's value, or the error of the first that has one.
pub fn in_order<T: Send>(all: impl IndexedParallelIterator<Item = Result<T>>) -> Result<Vec<T>> {
    all.collect::<Vec<_>>().into_iter().collect()
}
