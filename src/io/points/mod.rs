//! Point files. A format's reader gives the file's rows and columns; [`read`] makes points of them.

mod arff;
mod binary;
mod bits;
mod categories;
mod distances;
pub(super) mod frame_points;
mod matrix;
mod rows;
mod tsplib;
mod values;
mod write;

use super::format::Format;
use super::frame::FrameReader;
use super::options::ReadOptions;
use super::source::Source;
use super::table::{Columns, Content, Table, take_head};
use super::text::{Fault, Text};
use super::wanted::Wanted;
use super::{hdf5, npy::Npy, parquet::Parquet, workbook};
use crate::message::{Advise, Message};
use crate::model::{Metric, Points};
use crate::progress::{Amount, Progress};
use crate::{Error, Result};
pub(super) use categories::value_of as category_of;
pub(super) use matrix::Matrix;
pub use write::{format_of_output, write};

/// Also returns how the file was read.
pub fn read(
    source: &Source,
    format: Format,
    options: &ReadOptions,
    wanted: Wanted,
    progress: &dyn Progress,
) -> Result<(Points<'static>, String)> {
    let (refuse, metric) = (|cause: Message| Error::input(source.path(), cause), wanted.metric());
    options.check_apply_to(format, true)?;
    options.check_suit(metric)?;
    progress.begin("Reading", Amount::Unknown);
    let of_text = |read: &dyn Fn(&Text) -> Result<Matrix, Fault>| {
        let text = workbook::text_of(source, format, options)?;
        read(&text).map_err(|fault| text.error(fault))
    };
    let of_array = |array| Matrix::of_array(array, format, options, metric).map_err(refuse);
    let matrix = match format {
        Format::Parquet => {
            let read = Parquet::open(source.bytes()).and_then(|file| {
                frame_points::read(&FrameReader::open(&file, progress)?, options, wanted)
            });
            let (matrix, _) = progress.check().and(read.map_err(refuse))?;
            Matrix { read_as: format!("parquet: {}", matrix.read_as), ..matrix }
        }
        Format::Table | Format::Xlsx if metric == Some(Metric::Precomputed) => {
            of_text(&|text| read_distances(text, options, progress))?
        }
        Format::Table | Format::Xlsx => {
            of_text(&|text| read_table(Table::open(text, options), wanted, progress))?
        }
        Format::Arff => of_text(&|text| arff::read(text, options, wanted, progress))?,
        Format::Tsplib => of_text(&|text| tsplib::read(text, options, metric, progress))?,
        Format::Npy => {
            of_array(Npy::open(source.bytes()).and_then(|npy| npy.array()).map_err(refuse)?)?
        }
        Format::Fvecs => of_array(binary::fvecs(source.bytes()).map_err(refuse)?)?,
        Format::Hdf5 => of_array(hdf5::read_source(source, |file| {
            binary::dataset(file, options.dataset.as_deref())
        })?)?,
        Format::Dimacs
        | Format::Egr
        | Format::Mtx
        | Format::Metis
        | Format::Npz
        | Format::Graphml => {
            return Err(refuse(
                format!("the {format} format holds a graph, and this job takes points").into(),
            ));
        }
    };
    matrix.into_points(options, wanted, progress).map_err(refuse)
}

fn read_distances(
    text: &Text,
    options: &ReadOptions,
    progress: &dyn Progress,
) -> Result<Matrix, Fault> {
    let mut table = Table::open(text, options);
    if options.name_column.is_some() || !options.columns.is_empty() {
        let cause =
            "a matrix has its names in its first column, and its distances in all the others";
        return Err(table.fault(cause.give("ignore_columns", ()).when("instead")));
    }
    // A list of pairs fails as a matrix, with a message that is beside the point.
    distances::read(Table::open(text, options), progress).map_err(|fault| {
        let columns = take_head(&mut table, Content::Edges).map(|()| Columns::of(&table));
        let Ok(columns) = columns else { return fault };
        let is_narrow = columns.width() == 3 && columns.rows.len() > 3;
        let ends = columns
            .likely_ends()
            .or_else(|| Some(columns.edge_roles(true, false).ok().filter(|_| is_narrow)?.ends));
        ends.map_or(fault, |ends| {
            table.fault(columns.not_points(ends, Wanted::Points(Some(Metric::Precomputed))))
        })
    })
}

fn read_table(mut table: Table, wanted: Wanted, progress: &dyn Progress) -> Result<Matrix, Fault> {
    table.check_is_no_phylip()?;
    let are_categories = wanted.metric() == Some(Metric::Hamming);
    take_head(&mut table, if are_categories { Content::Categories } else { Content::Points })?;
    let columns = Columns::of(&table);
    let roles = columns.point_roles(wanted, None).map_err(|cause| table.fault(cause))?;
    let read_as = table.describe(&roles.read_as);
    Ok(Matrix { read_as, ..rows::read(&table, &columns, &roles, progress)? })
}
