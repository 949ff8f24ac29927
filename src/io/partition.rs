//! Partition files: a part number a line, as gpmetis and KaHIP write them, or our own results.

use std::path::Path;

use mst_cluster_partition::{MAX_PARTS, parse_partition_file};

use super::fields::push_integer;
use super::output::Destination;
use super::pieces::write_pieces;
use super::result::{self, Format};
use super::source::Source;
use super::text;
use crate::model::Partition;
use crate::progress::{Progress, Silent};
use crate::{Error, Result, with_coordinates};

pub fn read(path: &Path, vertices: u32) -> Result<Partition> {
    let part = match Format::of(path) {
        Ok(Format::Hdf5) => result::read(path)?.0.partition.map(|partition| partition.part),
        Ok(Format::Csv) => Some(read_csv(path)?),
        _ => {
            let source = Source::open(path, &Silent)?;
            let text = text::decode_lines(source.bytes());
            let parsed = parse_partition_file(&String::from_utf8_lossy(&text), vertices);
            Some(parsed.map_err(|error| Error::Input {
                path: path.into(),
                line: error.line,
                cause: error.cause,
            })?)
        }
    };
    let partition = Partition::from_parts(
        part.ok_or_else(|| Error::input(path, "this result holds no partition"))?,
    );
    if partition.part.len() != vertices as usize {
        let cause =
            format!("it has {} vertices, and the graph has {vertices}", partition.part.len());
        return Err(Error::input(path, cause));
    }
    if partition.count > MAX_PARTS {
        return Err(Error::input(path, format!("part numbers must be below {MAX_PARTS}")));
    }
    Ok(partition)
}

/// The last column. Rows are in the order of the vertices, as they were written.
fn read_csv(path: &Path) -> Result<Vec<u32>> {
    let table =
        super::points::read(&Source::open(path, &Silent)?, &Default::default(), &Silent)?.points;
    let part = |(row, value): (usize, f64)| match f64::from(value as u32) == value {
        true => Ok(value as u32),
        false => Err(Error::input(
            path,
            format!("row {row} (from 0) ends in {value}, which is no part number"),
        )),
    };
    with_coordinates!(table.coordinates(), all => {
        all.chunks(table.dimensions()).map(|row| row[row.len() - 1] as _).enumerate().map(part).collect()
    })
}

pub fn write(
    partition: &Partition,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<()> {
    write_pieces(destination, b"", partition.part.len(), progress, |vertices, out| {
        for &part in &partition.part[vertices] {
            push_integer(out, part);
            out.push(b'\n');
        }
    })
}
