//! The fingerprint of an input that ranks share, and the check that they all have the same file.

use std::cell::Cell;
use std::path::PathBuf;
use std::thread::{self, JoinHandle};

use serde_json::json;

use crate::Result;
use crate::engine::Link;
use crate::io::graph::Stretch;
use crate::io::source::{Fingerprint, Source};
use crate::progress::Silent;

/// What this process has hashed of an input: its own files of a folder, or a file that it reads alone.
pub struct Checksums<'a> {
    source: &'a Source,
    sharers: Option<&'a Link>,
    own: Vec<u64>,
    comparison: Option<Comparison>,
}

impl<'a> Checksums<'a> {
    /// Hashes while `read` runs. With `sharers`, each of those ranks reads a part of the input.
    pub fn during<T>(
        source: &'a Source,
        sharers: Option<&'a Link>,
        read: impl FnOnce() -> T,
    ) -> (T, Self) {
        if let Some(link) = sharers.filter(|_| source.files().is_empty()) {
            let comparison = Some(Comparison::start(source.path().into(), link));
            return (read(), Self { source, sharers: None, own: Vec::new(), comparison });
        }
        let share = sharers.map_or(Stretch::WHOLE, |link| Stretch::new(link.rank(), link.size()));
        thread::scope(|scope| {
            let files = source.files_in(share.of(source.stored_size()));
            let (hashing, value) = (scope.spawn(|| source.checksums_of_files(files)), read());
            let own = hashing.join().expect("hashing does not panic");
            (value, Self { source, sharers, own, comparison: None })
        })
    }

    /// Of a file that ranks share, the true one comes from the comparison that this leaves `pending`.
    pub fn into_fingerprint(self, pending: &Cell<Option<Comparison>>) -> Result<Fingerprint> {
        pending.set(self.comparison);
        let all = match self.sharers {
            Some(link) => link.all_gather_values(&self.own)?.concat(),
            None => self.own,
        };
        Ok(self.source.fingerprint_of_files(&all))
    }
}

/// Each rank hashes its share of the bytes, and rank 0 every share. That takes it longer than reading its
/// own, so it goes on during the solve.
pub struct Comparison {
    link: Link,
    hashing: JoinHandle<Result<(Vec<u64>, Fingerprint)>>,
}

impl Comparison {
    fn start(path: PathBuf, link: &Link) -> Self {
        let (rank, size) = (link.rank(), link.size());
        let hash = move |source: &Source| {
            let shares = (0..size).filter(|&it| rank == 0 || it == rank);
            let ranges = shares.map(|it| Stretch::new(it, size).of(source.stored_size()));
            Ok(source.checksums(&Vec::from_iter(ranges)))
        };
        let hashing = thread::spawn(move || {
            Source::open_within(&path, None, &Silent)?.guarded(&Silent, hash)
        });
        Self { link: link.clone(), hashing }
    }

    /// Only rank 0 gets the whole file's fingerprint.
    pub fn finish(self) -> Result<Fingerprint> {
        let Self { link, hashing } = self;
        let (own, fingerprint) = hashing.join().expect("hashing does not panic")?;
        let is_same = link.all_gather_values(&own)?[0].get(link.rank()) == own.first();
        link.agree("inputs", json!({ "the same as rank 0's": is_same })).map(|()| fingerprint)
    }
}
