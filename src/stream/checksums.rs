//! The fingerprint of an input that ranks share, and the check that they all have the same file.

use std::cell::Cell;
use std::path::PathBuf;
use std::thread::{self, JoinHandle};

use crate::engine::Link;
use crate::io::graph::Stretch;
use crate::io::source::{Fingerprint, Source};
use crate::progress::Silent;
use crate::{Error, Result};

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

/// Each rank hashes its share of the bytes. The last, which has less to do than rank 0, hashes every share
/// and the whole. That takes longer than reading a share, so it goes on during the solve.
pub struct Comparison {
    link: Link,
    hashing: JoinHandle<Result<(Vec<u64>, Option<Fingerprint>)>>,
}

impl Comparison {
    fn start(path: PathBuf, link: &Link) -> Self {
        let (rank, size) = (link.rank(), link.size());
        let is_last = rank + 1 == size;
        let hash = move |source: &Source| {
            let share = |it| Stretch::new(it, size).of(source.stored_size());
            if !is_last {
                return Ok((vec![source.checksum(share(rank))], None));
            }
            let (shares, whole) = source.fingerprint_by_shares((0..size).map(share));
            Ok((shares, Some(whole)))
        };
        let hashing = thread::spawn(move || {
            // SAFETY: on Linux this only has the calling thread, and those that it starts, give way to others.
            unsafe { libc::nice(10) };
            Source::open_within(&path, None, &Silent)?.guarded(&Silent, hash)
        });
        Self { link: link.clone(), hashing }
    }

    pub fn finish(self) -> Result<Fingerprint> {
        let Self { link, hashing } = self;
        let mut all = link.all_gather_values(&hashing.join().expect("hashing does not panic")?)?;
        let (shares, fingerprint) = all.pop().expect("there is a last rank");
        match all.iter().zip(shares).position(|((own, _), share)| *own != [share]) {
            None => Ok(fingerprint.expect("the last rank has it")),
            Some(rank) => Err(Error::refused(format!(
                "the ranks have different inputs: the file of rank {rank} is not that of rank {}",
                all.len()
            ))),
        }
    }
}
