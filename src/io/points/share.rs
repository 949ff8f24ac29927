//! One rank's share of the rows of an array, or of the files of a folder.

use twox_hash::XxHash3_64;

use super::matrix::Matrix;
use super::{datasets, matrix_of};
use crate::io::format::Format;
use crate::io::graph::{Stretch, is_plainly_one};
use crate::io::npy::Npy;
use crate::io::options::ReadOptions;
use crate::io::source::Source;
use crate::io::wanted::Wanted;
use crate::io::{detect, hdf5};
use crate::model::Points;
use crate::progress::Silent;

/// A rank's rows.
#[derive(Default)]
pub struct Share {
    pub points: Option<Points<'static>>,
    pub are_named: bool,
    read_as: String,
}

impl Share {
    /// How its points were read, if it has any, and a checksum of their headings.
    pub fn reading(&self) -> Option<(String, u64)> {
        let points = self.points.as_ref()?;
        let columns = format!("{} {}", points.dimensions(), points.headings.join("\0"));
        Some((self.read_as.clone(), XxHash3_64::oneshot(columns.as_bytes())))
    }

    fn of(matrix: Matrix, options: &ReadOptions, wanted: Wanted) -> Option<Self> {
        let are_named = !matrix.row_names.is_empty() || !matrix.row_ids.is_empty();
        let (points, read_as) = matrix.into_points(options, wanted, &Silent).ok()?;
        Some(Self { points: Some(points), are_named, read_as })
    }
}

/// None if the file can only be read whole, or has any fault: reading it
/// whole then words that with the file's own rows.
pub fn read_share(
    source: &Source,
    options: &ReadOptions,
    wanted: Wanted,
    share: Stretch,
) -> Option<Share> {
    let format = detect::format_of(source, options).ok()?;
    options.check_apply_to(format, true).and(options.check_suit(wanted.metric())).ok()?;
    let is_graph = matches!(wanted, Wanted::Either)
        && is_plainly_one(source, format, options, &Silent).ok()?;
    if is_graph || options.transpose {
        return None;
    } else if !source.files().is_empty() {
        let own = Some(source.files_in(share.of(source.stored_size()))).filter(|it| !it.is_empty());
        let read = |own| {
            source.part(own)?.guarded(&Silent, |it| matrix_of(it, format, options, wanted, &Silent))
        };
        let matrix = own.map(read).transpose().ok()?.flatten();
        return matrix.map_or_else(|| Some(Share::default()), |it| Share::of(it, options, wanted));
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
    Share::of(matrix, options, wanted)
}
