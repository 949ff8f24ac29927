//! The fingerprint of an input that ranks share.

use serde_json::json;

use crate::Result;
use crate::engine::Link;
use crate::io::graph::Stretch;
use crate::io::source::{Fingerprint, Source};

/// What one rank has hashed.
pub enum Checksums<'a> {
    /// Its own share of the bytes. Rank 0 has every share, and the whole file's fingerprint.
    OfFile(Vec<u64>, Fingerprint),
    /// Its own share of the files.
    OfFolder(Vec<u64>, &'a Source),
}

impl<'a> Checksums<'a> {
    pub fn of(source: &'a Source, share: Stretch) -> Self {
        let size = source.stored_size();
        if !source.files().is_empty() {
            return Self::OfFolder(
                source.checksums_of_files(source.files_in(share.of(size))),
                source,
            );
        }
        let shares = (0..share.count).filter(|&it| share.index == 0 || it == share.index);
        let ranges = Vec::from_iter(shares.map(|it| Stretch::new(it, share.count).of(size)));
        let (checksums, fingerprint) = source.checksums(&ranges);
        Self::OfFile(checksums, fingerprint)
    }

    /// Only rank 0 is sure to get the whole input's. Fails if the `sharers` do not have the same file.
    pub fn into_fingerprint(self, sharers: Option<&Link>) -> Result<Fingerprint> {
        match (self, sharers) {
            (Self::OfFile(_, fingerprint), None) => Ok(fingerprint),
            (Self::OfFile(own, fingerprint), Some(link)) => {
                let is_same = link.all_gather_values(&own)?[0].get(link.rank()) == own.first();
                link.agree("inputs", json!({ "the same as rank 0's": is_same }))
                    .map(|()| fingerprint)
            }
            (Self::OfFolder(all, source), None) => Ok(source.fingerprint_of_files(&all)),
            (Self::OfFolder(own, source), Some(link)) => {
                Ok(source.fingerprint_of_files(&link.all_gather_values(&own)?.concat()))
            }
        }
    }
}
