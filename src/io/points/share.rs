//! A share of the rows of an array or a Parquet file, or of the files of a folder.

use twox_hash::XxHash3_64;

use super::matrix::{MOST_EDGE_COLUMNS, Matrix};
use super::{datasets, matrix_of, matrix_of_columns};
use crate::io::format::Format;
use crate::io::frame::{Excerpt, Source as Columns};
use crate::io::graph::{Stretch, is_plainly_one};
use crate::io::npy::Npy;
use crate::io::options::ReadOptions;
use crate::io::source::Source;
use crate::io::table::sampled_rows;
use crate::io::wanted::Wanted;
use crate::io::{detect, hdf5, typed};
use crate::model::Points;
use crate::progress::Silent;

/// A rank's rows, or those of one stretch.
#[derive(Default)]
pub struct Share {
    pub points: Option<Points<'static>>,
    pub are_named: bool,
    /// The files, row groups or rows of the whole input that can be read apart from each other.
    pub pieces: usize,
    read_as: String,
}

impl Share {
    /// How its points were read, if it has any, and a checksum of their headings.
    pub fn reading(&self) -> Option<(String, u64)> {
        let points = self.points.as_ref()?;
        let columns = format!("{} {}", points.dimensions(), points.headings.join("\0"));
        Some((self.read_as.clone(), XxHash3_64::oneshot(columns.as_bytes())))
    }

    fn of(matrix: Matrix, pieces: usize, options: &ReadOptions, wanted: Wanted) -> Option<Self> {
        let are_named = !matrix.row_names.is_empty() || !matrix.row_ids.is_empty();
        let (points, read_as) = matrix.into_points(options, wanted, &Silent).ok()?;
        Some(Self { points: Some(points), are_named, pieces, read_as })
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
            source.part(own)?.finish(&Silent, |it| matrix_of(it, format, options, wanted, &Silent))
        };
        let matrix = own.map(read).transpose().ok()?.flatten();
        let of = |matrix| Share::of(matrix, source.files().len(), options, wanted);
        return matrix.map_or_else(|| Some(Share::default()), of);
    } else if format == Format::Parquet {
        let read = |whole: &dyn Columns| Ok(rows_of_table(whole, options, wanted, share));
        return typed::with_columns(source, (format, options, true), &Silent, read).ok()?;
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
    Share::of(matrix, usize::MAX, options, wanted)
}

fn rows_of_table(
    whole: &dyn Columns,
    options: &ReadOptions,
    wanted: Wanted,
    share: Stretch,
) -> Option<Share> {
    let (&count, groups) = whole.group_starts().split_last()?;
    // The first share must settle the columns from the same rows as the whole table does.
    let rows = Some(share.of(count)).filter(|it| it.len() >= sampled_rows(whole.fields().len()))?;
    let excerpt = Excerpt::new(whole, rows.clone());
    let matrix = matrix_of_columns(&excerpt, Format::Parquet, options, wanted, &Silent).ok()?;
    // Only all its rows show whether a narrow table has edges, or a square one distances.
    let may_be_edges = matrix.may_be_edges && matrix.columns <= MOST_EDGE_COLUMNS;
    let are_points = !may_be_edges && rows.len() > matrix.columns;
    Share::of(are_points.then_some(matrix)?, groups.len(), options, wanted)
}
