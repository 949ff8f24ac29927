//! Point files. A format's reader gives the file's rows and columns; [`read`] makes points of them.

mod arff;
mod binary;
mod categories;
mod distances;
mod matrix;
mod parquet_points;
mod rows;
mod tsplib;
mod write;

use rayon::prelude::*;

use super::format::Format;
use super::options::ReadOptions;
use super::source::Source;
use super::table::{Columns, Content, Table, take_head};
use super::text::{Fault, Text};
use super::{hdf5, npy::Npy, parquet::Parquet, workbook};
use crate::message::{Advise, Message};
use crate::model::{Coordinates, Metric, Points, Texts};
use crate::progress::{Amount, Progress};
use crate::{Error, Result};
use matrix::Matrix;
pub use write::{format_of_output, write};

/// Also returns how the file was read. `metric` is the one that the user asked for.
pub fn read(
    source: &Source,
    format: Format,
    options: &ReadOptions,
    metric: Option<Metric>,
    progress: &dyn Progress,
) -> Result<(Points<'static>, String)> {
    let refuse = |cause: Message| Error::input(source.path(), cause);
    options.check_apply_to(format, true)?;
    options.check_suit(metric)?;
    progress.begin("Reading", Amount::Unknown);
    let of_text = |read: &dyn Fn(&Text) -> Result<Matrix, Fault>| {
        let text = workbook::text_of(source, format, options)?;
        read(&text).map_err(|fault| text.error(fault))
    };
    let of_array = |array| Matrix::of_array(array, format, options, metric).map_err(refuse);
    let mut matrix = match format {
        Format::Parquet => {
            let file = Parquet::open(source.bytes(), progress);
            let read = file.and_then(|file| parquet_points::read(&file, options, metric));
            progress.check().and(read.map_err(refuse))?
        }
        Format::Table | Format::Xlsx => {
            of_text(&|text| read_table(Table::open(text, options), metric, progress))?
        }
        Format::Arff => of_text(&|text| arff::read(text, options, metric, progress))?,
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
    let read_as = std::mem::take(&mut matrix.read_as)
        + if options.transpose { "; each column is a point" } else { "" };
    Ok((matrix.into_points(options, metric).map_err(refuse)?, read_as))
}

fn read_table(
    mut table: Table,
    metric: Option<Metric>,
    progress: &dyn Progress,
) -> Result<Matrix, Fault> {
    if metric == Some(Metric::Precomputed) {
        if table.options.name_column.is_some() || !table.options.columns.is_empty() {
            let cause =
                "a matrix has its names in its first column, and its distances in all the others";
            return Err(table.fault(cause.give("ignore_columns", ()).when("instead")));
        }
        let distances::Distances { size, values, names, read_as } =
            distances::read(table, progress)?;
        let values = Coordinates::F64(values.into());
        return Ok(Matrix {
            columns: size,
            values,
            row_names: names.clone(),
            column_names: names,
            read_as,
            texts: Texts::default(),
        });
    }
    let are_categories = metric == Some(Metric::Hamming);
    take_head(&mut table, if are_categories { Content::Categories } else { Content::Points })?;
    let columns = Columns::of(&table);
    let roles = columns.point_roles(metric, None).map_err(|cause| table.fault(cause))?;
    let read_as = table.describe(&roles.read_as);
    Ok(Matrix { read_as, ..rows::read(&table, &columns, &roles, progress)? })
}

/// Without headings, pairs of integers that are used again and again may as well be edges.
pub fn check_are_no_edges(input: &Points) -> Result<(), Message> {
    /// In a table this small, only ids without gaps are a sign.
    const FEW_ROWS: usize = 20;
    let (rows, width) = (input.array.count() as usize, input.array.dimensions());
    let Coordinates::F64(values) = input.array.coordinates() else { return Ok(()) };
    let pairs = || values.par_chunks(width).map(|row| [row[0], row[1]]);
    if rows < 4
        || !(2..=4).contains(&width)
        || !pairs().all(|pair| pair.iter().all(|&end| end >= 0.0 && end.fract() == 0.0))
        || 100 * pairs().filter(|[u, v]| u == v).count() > rows
    {
        return Ok(());
    }
    let mut ids: Vec<u64> = pairs().flat_map_iter(|pair| pair.map(|end| end as u64)).collect();
    ids.par_sort_unstable();
    ids.dedup();
    if ids.len() > rows + 1 || rows < FEW_ROWS && ids[ids.len() - 1] - ids[0] >= ids.len() as u64 {
        return Ok(());
    }
    Err("these rows may be edges or points"
        .give("source_column", 0)
        .when("if they are edges")
        .give("metric", "euclidean")
        .when("if they are points"))
}
