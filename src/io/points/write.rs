//! Points as CSV, Parquet or NumPy's .npy.

use std::path::Path;

use crate::io::compression::{Compression, content_extension};
use crate::io::format::Format;
use crate::io::listing::Listing;
use crate::io::output::Destination;
use crate::io::parquet;
use crate::io::pieces::write_pieces;
use crate::model::{PointArray, double};
use crate::progress::Progress;
use crate::{Error, Result, with_coordinates};

pub fn format_of_output(path: &Path) -> Result<Format> {
    match content_extension(path).as_deref() {
        Some("csv" | "tsv") => Ok(Format::Table),
        Some("npy") => Ok(Format::Npy),
        Some("parquet") if Compression::of_name(path).is_none() => Ok(Format::Parquet),
        _ => Err(Error::usage(format!(
            "points are written as .csv, .tsv, .parquet or .npy, and {} is none of those",
            path.display()
        ))),
    }
}

pub fn write(
    points: &PointArray,
    format: Format,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<()> {
    let (rows, width) = (points.count() as usize, points.dimensions());
    if format == Format::Npy {
        let size = with_coordinates!(points.coordinates(), all => size_of_val(&all[0]));
        let fields =
            format!("{{'descr': '<f{size}', 'fortran_order': False, 'shape': ({rows}, {width})}}");
        // Version 1.0, and the length of the rest of a header of 128 bytes.
        let header =
            [&b"\x93NUMPY\x01\x00\x76\x00"[..], format!("{fields:117}\n").as_bytes()].concat();
        return write_pieces(
            destination,
            &header,
            rows * width,
            progress,
            |places, out| with_coordinates!(points.coordinates(), all => out.extend(all[places].iter().flat_map(|it| it.to_le_bytes()))),
        );
    }
    let listing = (0..width).fold(Listing::new(rows), |listing, axis| {
        listing.decimals(
            &format!("x{axis}"),
            move |row| with_coordinates!(points.coordinates(), all => double(all[row * width + axis])),
        )
    });
    match format {
        Format::Parquet => parquet::write(&listing, destination, progress),
        _ => listing.write_csv(destination, progress),
    }
}
