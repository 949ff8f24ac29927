//! Point files. A format's reader gives the file's rows and columns; [`read`] makes points of them.

mod arff;
mod binary;
mod binary_columns;
mod bits;
mod categories;
mod datasets;
mod distances;
mod fasta;
mod fps;
pub(super) mod frame_points;
mod matrix;
mod rows;
mod share;
mod sparse;
mod stack;
mod tsplib;
mod values;
mod write;

use rayon::prelude::*;

use super::array::Array;
use super::format::Format;
use super::frame::{self, FrameReader, Geometry};
use super::npz::Archive;
use super::options::ReadOptions;
use super::source::{Source, in_order};
use super::table::{Columns, Content, Table, take_head};
use super::text::{Fault, Text};
use super::wanted::Wanted;
use super::{folder, hdf5, npy::Npy, typed};
use crate::message::{Advise, Message};
use crate::model::{Labels, Metric, Points};
use crate::progress::{Amount, Progress, Silent};
use crate::{Error, Result};
pub(super) use categories::value_of as category_of;
pub(super) use matrix::Matrix;
pub use share::{Share, read_share};
pub use write::{format_of_output, write};

const SPARSE_IN_FOLDER: &str =
    "sparse rows are read from one file; join the matrices with scipy.sparse.vstack";

/// Also returns how the file was read.
pub fn read(
    source: &Source,
    format: Format,
    options: &ReadOptions,
    wanted: Wanted,
    progress: &dyn Progress,
) -> Result<(Points<'static>, String)> {
    options.check_apply_to(format, true)?;
    options.check_suit(wanted.metric())?;
    progress.begin("Reading", Amount::Unknown);
    if sparse::holds_matrix(source, format) {
        return sparse::read(source, format, options, wanted.metric(), progress);
    }
    let matrix =
        matrix_of(source, format, options, wanted, progress)?.ok_or("there are no points".into());
    let points = matrix.and_then(|it| it.into_points(options, wanted, progress));
    points.map_err(|cause| Error::input(source.path(), cause))
}

/// None for an array without rows, which a folder may have among others.
fn matrix_of(
    source: &Source,
    format: Format,
    options: &ReadOptions,
    wanted: Wanted,
    progress: &dyn Progress,
) -> Result<Option<Matrix>> {
    let (refuse, metric) = (|cause: Message| Error::input(source.path(), cause), wanted.metric());
    let (files, name) = (source.files(), options.dataset.as_deref());
    let of_text = |read: &dyn Fn(&Text) -> Result<Matrix, Fault>| {
        let reading = (format, options, Content::of_points(metric));
        folder::with_text(source, reading, 0..files.len(), progress, |text, _| read(text)).map(Some)
    };
    let of_array = |array: Result<Array, Message>| {
        let array = array.map(|it| Some(it).filter(|it| it.shape.first() != Some(&0)));
        let matrix = |array| Matrix::of_array(array, format, options, metric);
        array.and_then(|it| it.map(matrix).transpose()).map_err(refuse)
    };
    match format {
        Format::Parquet | Format::Arrow => {
            typed::with_columns(source, (format, options, true), progress, |columns| {
                matrix_of_columns(columns, format, options, wanted, progress).map(Some)
            })
        }
        Format::Table | Format::Xlsx if metric == Some(Metric::Precomputed) => {
            of_text(&|text| read_distances(text, options, progress))
        }
        Format::Table | Format::Xlsx => {
            of_text(&|text| read_table(Table::open(text, options), wanted, progress))
        }
        _ if !files.is_empty() => {
            let matrices = in_order(files.par_iter().map(|file| {
                let expanded = file.expanded(progress)?;
                let matrix =
                    matrix_of(expanded.as_ref().unwrap_or(file), format, options, wanted, &Silent);
                Ok(matrix?.map(|it| (file.path(), it)))
            }))?;
            stack::stacked(matrices.into_iter().flatten().collect())
        }
        Format::Arff => of_text(&|text| arff::read(text, options, wanted, progress)),
        Format::Tsplib => of_text(&|text| tsplib::read(text, options, metric, progress)),
        Format::Fps if !metric.is_some_and(Metric::counts_columns) => {
            Err(refuse("fingerprints are compared by their bits".give("metric", "tanimoto")))
        }
        Format::Fps => of_text(&fps::read),
        Format::Fasta if metric != Some(Metric::Hamming) => {
            Err(refuse("sequences in FASTA are compared site by site".give("metric", "hamming")))
        }
        Format::Fasta => of_text(&|text| fasta::read(text, options)),
        Format::Npy => match Npy::open(source.bytes()).map_err(refuse)? {
            npy if metric.is_some_and(Metric::counts_columns) => {
                match bits::of_flags(&npy, options) {
                    None => of_array(npy.array_of_categories()),
                    Some(bits) => Ok(Some(Matrix::of_booleans(bits, format))),
                }
            }
            npy => of_array(npy.array()),
        },
        Format::Safetensors => of_array(binary::tensor(source.bytes(), name)),
        Format::Fvecs => of_array(binary::fvecs(source.bytes())),
        Format::Npz => {
            let archive = Archive::open(source.bytes()).map_err(|it| refuse(it.into()))?;
            match archive.is_sparse() {
                Ok(true) => Err(refuse(SPARSE_IN_FOLDER.into())),
                _ => of_array(binary::member(&archive, name)),
            }
        }
        Format::Hdf5 => {
            let Some(found) = hdf5::read_source(source, |file| datasets::read(file, options))?
            else {
                return Ok(None);
            };
            let Some(mut matrix) = of_array(Ok(found.array))? else { return Ok(None) };
            matrix.read_as += &datasets::place_of(&found.name);
            match found.row_names {
                Some(Labels::Integers(ids)) => matrix.row_ids = ids,
                Some(Labels::Names(names)) => matrix.row_names = names,
                _ => {}
            }
            Ok(Some(matrix))
        }
        Format::Mtx => Err(refuse(SPARSE_IN_FOLDER.into())),
        Format::Dimacs | Format::Egr | Format::Metis | Format::Graphml => Err(refuse(
            format!("the {format} format holds a graph, and this job takes points").into(),
        )),
    }
}

fn matrix_of_columns(
    columns: &dyn frame::Source,
    format: Format,
    options: &ReadOptions,
    wanted: Wanted,
    progress: &dyn Progress,
) -> Result<Matrix, Message> {
    let geometry = Geometry::of(columns, options);
    let (columns, options) = geometry.as_ref().map_or((columns, options), |it| (&it.0, &it.1));
    let (matrix, _) = frame_points::read(&FrameReader::open(columns, progress)?, options, wanted)?;
    Ok(Matrix { read_as: format!("{format}: {}", matrix.read_as), ..matrix })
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
    take_head(&mut table, Content::of_points(wanted.metric()))?;
    let columns = Columns::of(&table);
    let roles = columns.point_roles(wanted, None).map_err(|cause| table.fault(cause))?;
    let read_as = table.describe(&roles.read_as);
    Ok(Matrix { read_as, ..rows::read(&table, &columns, &roles, progress)? })
}
