//! Writing a file whose pieces are formatted and compressed in parallel.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;

use crate::io::compression::Compression;
use crate::io::output::Destination;
use crate::progress::{Amount, Progress};
use crate::{Error, Result};

/// Items in a piece. It is fixed, so that the file is the same for any number of threads.
const PIECE: usize = 1 << 16;

/// Writes `header`, then what `format` appends for each range of `0..items`, in order.
pub fn write_pieces(
    destination: &Destination,
    header: &[u8],
    items: usize,
    progress: &dyn Progress,
    format: impl Fn(Range<usize>, &mut Vec<u8>) + Sync,
) -> Result<()> {
    progress.begin("Writing", Amount::Items(items as u64));
    let compression = Compression::of_name(destination.name());
    let encode = |&start: &usize| {
        progress.check().map_err(io::Error::other)?;
        let piece = start..items.min(start + PIECE);
        let mut bytes = if start == 0 { header.to_vec() } else { Vec::new() };
        format(piece.clone(), &mut bytes);
        if let Some(compression) = compression {
            bytes = compression.compress(&bytes)?;
        }
        progress.advance(piece.len() as u64);
        Ok(bytes)
    };
    let starts: Vec<usize> = (0..items.max(1)).step_by(PIECE).collect();
    destination.write(progress, |file, _| {
        write_in_order(file, &starts, encode).map_err(Error::io("write", destination.path()))
    })
}

/// Writes each batch of pieces while the next is encoded.
fn write_in_order(
    file: &mut File,
    starts: &[usize],
    encode: impl Fn(&usize) -> io::Result<Vec<u8>> + Sync,
) -> io::Result<()> {
    let mut write = |pieces: Vec<Vec<u8>>| pieces.iter().try_for_each(|it| file.write_all(it));
    let mut ready = Vec::new();
    for batch in starts.chunks(2 * rayon::current_num_threads()) {
        let (written, encoded) = rayon::join(
            || write(ready),
            || batch.par_iter().map(&encode).collect::<io::Result<_>>(),
        );
        ready = written.and(encoded)?;
    }
    write(ready)
}
