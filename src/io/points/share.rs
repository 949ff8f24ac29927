//! One rank's share of the rows of an array.

use super::datasets;
use super::matrix::Matrix;
use crate::io::format::Format;
use crate::io::graph::{Stretch, is_plainly_one};
use crate::io::npy::Npy;
use crate::io::options::ReadOptions;
use crate::io::source::Source;
use crate::io::wanted::Wanted;
use crate::io::{detect, hdf5};
use crate::model::Points;
use crate::progress::Silent;

/// With how they were read. None if the file can only be read whole, or has any fault: reading it
/// whole then words that with the file's own rows.
pub fn read_share(
    source: &Source,
    options: &ReadOptions,
    wanted: Wanted,
    share: Stretch,
) -> Option<(Points<'static>, String)> {
    let format = detect::format_of(source, options).ok()?;
    options.check_apply_to(format, true).and(options.check_suit(wanted.metric())).ok()?;
    let is_graph = matches!(wanted, Wanted::Either)
        && is_plainly_one(source, format, options, &Silent).ok()?;
    if is_graph || options.transpose || !source.files().is_empty() {
        return None;
    }
    // Only the whole of a square array shows whether it is a matrix of distances.
    let rows_of = |shape: &[usize]| match *shape {
        [rows, columns] if rows / share.count > columns => Some(share.of(rows)),
        _ => None,
    };
    let (array, place) = match format {
        Format::Npy => (Npy::open(source.bytes()).ok()?.rows(rows_of)?, String::new()),
        Format::Hdf5 => {
            let found =
                hdf5::read_source(source, |file| datasets::read_rows(file, options, rows_of));
            found.ok()?.map(|it| (it.array, datasets::place_of(&it.name)))?
        }
        _ => return None,
    };
    let mut matrix = Matrix::of_array(array, format, options, wanted.metric()).ok()?;
    matrix.read_as += &place;
    matrix.into_points(options, wanted, &Silent).ok()
}
