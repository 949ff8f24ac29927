//! NumPy's .npz: a zip archive of .npy arrays.

use std::io::Read;

use rawzip::{CompressionMethod, ZipArchive, ZipSliceArchive};

use super::array::Array;
use super::npy::Npy;
use super::source::expand;
use crate::message::Message;

pub struct Archive<'a>(ZipSliceArchive<&'a [u8]>);

fn damaged(error: impl std::fmt::Display) -> String {
    format!("the zip archive is cut off or damaged ({error})")
}

impl<'a> Archive<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, String> {
        ZipArchive::from_slice(bytes).map(Self).map_err(damaged)
    }

    /// Whether SciPy has saved a sparse matrix in it.
    pub fn is_sparse(&self) -> Result<bool, String> {
        let names = self.names()?;
        Ok(["format", "shape", "data"].iter().all(|&name| names.iter().any(|it| it == name)))
    }

    /// Those of its arrays.
    pub fn names(&self) -> Result<Vec<String>, String> {
        let (mut records, mut names) = (self.0.entries(), Vec::new());
        while let Some(record) = records.next_entry().map_err(damaged)? {
            let path = record.file_path();
            names.extend(
                path.as_ref().strip_suffix(b".npy").map(|it| String::from_utf8_lossy(it).into()),
            );
        }
        Ok(names)
    }

    pub fn array(&self, name: &str) -> Result<Array, Message> {
        Npy::open(&self.member(name)?)
            .and_then(|npy| npy.array())
            .map_err(|why| why.after(format_args!("`{name}`: ")))
    }

    pub fn member(&self, name: &str) -> Result<Vec<u8>, String> {
        let (mut records, file_name) = (self.0.entries(), format!("{name}.npy"));
        while let Some(record) = records.next_entry().map_err(damaged)? {
            if record.file_path().as_ref() != file_name.as_bytes() {
                continue;
            }
            let entry = self.0.get_entry(record.wayfinder()).map_err(damaged)?;
            let decoder: Box<dyn Read> = match record.compression_method() {
                CompressionMethod::STORE => Box::new(entry.data()),
                CompressionMethod::DEFLATE => {
                    Box::new(flate2::bufread::DeflateDecoder::new(entry.data()))
                }
                _ => return Err(damaged("its compression is not NumPy's")),
            };
            // The whole archive is the measure: weights that are all 1 shrink to nearly nothing.
            let stored = self.0.get_ref().len();
            return expand(entry.verifying_reader(decoder), stored).map_err(|error| {
                match error.kind() {
                    std::io::ErrorKind::OutOfMemory => error.to_string(),
                    _ => damaged(error),
                }
            });
        }
        Err(format!("the archive has no {file_name}, so it is not from scipy.sparse.save_npz"))
    }
}
