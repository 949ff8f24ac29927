//! Partition files: a part number a line, as gpmetis and KaHIP write them, or our own results.

use std::path::Path;

use mst_cluster_partition::{MAX_PARTS, parse_partition_file};

use super::join::Rows;
use super::options::{Column, ReadOptions};
use super::result::{self, Format};
use super::source::Source;
use super::{points, text};
use crate::model::{Labels, Partition};
use crate::progress::Progress;
use crate::{Error, Result};

pub fn read(
    path: &Path,
    labels: &Labels,
    vertices: u32,
    progress: &dyn Progress,
) -> Result<Partition> {
    let (names, values) = match Format::of(path) {
        _ if path.is_dir() => return Err(Error::input(path, "this is a folder, and no partition")),
        Ok(Format::Hdf5) => {
            let saved = result::read_consistent(path)?.0;
            let missing = || Error::input(path, "this result holds no partition");
            (saved.labels, saved.partition.ok_or_else(missing)?.part)
        }
        Ok(Format::Csv) => read_csv(path, progress)?,
        _ => {
            let text =
                Source::read(path, progress, |source| Ok(text::decode_lines(source.bytes())))?;
            let part = parse_partition_file(&String::from_utf8_lossy(&text), vertices).map_err(
                |error| Error::Input {
                    path: path.into(),
                    line: error.line,
                    cause: error.cause.into(),
                },
            )?;
            (labels.clone(), part)
        }
    };
    let part = Rows { path, names, values }.join(labels, vertices as usize, true)?;
    let partition = Partition::from_parts(part);
    if partition.count > MAX_PARTS {
        return Err(Error::input(path, format!("part numbers must be below {MAX_PARTS}")));
    }
    Ok(partition)
}

/// The rows' names, and the last column.
fn read_csv(path: &Path, progress: &dyn Progress) -> Result<(Labels, Vec<u32>)> {
    let options = ReadOptions { columns: vec![Column("-1".into())], ..Default::default() };
    let read = |source: &Source| {
        points::read(source, super::Format::Table, &options, super::Wanted::Points(None), progress)
    };
    let table = Source::read(path, progress, read)?.0;
    let part = |(row, value): (usize, f64)| match f64::from(value as u32) == value {
        true => Ok(value as u32),
        false => Err(Error::input(
            path,
            format!("row {row} (from 0) ends in {value}, which is no part number"),
        )),
    };
    let parts: Result<_> =
        table.coordinates().widened().into_iter().enumerate().map(part).collect();
    Ok((table.labels().clone(), parts?))
}
