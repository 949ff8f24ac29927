//! Points that are the rows of a sparse matrix, from Matrix Market or SciPy's .npz.

use crate::io::format::Format;
use crate::io::graph::{matrix_market, npz};
use crate::io::limits;
use crate::io::npz::Archive;
use crate::io::options::ReadOptions;
use crate::io::source::Source;
use crate::io::text::Text;
use crate::message::{Advise, Message};
use crate::model::{Labels, Metric, Points, SparseRows};
use crate::progress::Progress;
use crate::{Error, Result};

/// Whether the source is one file with a sparse matrix.
pub fn holds_matrix(source: &Source, format: Format) -> bool {
    let is_sparse = || Archive::open(source.bytes()).and_then(|it| it.is_sparse()) == Ok(true);
    source.files().is_empty() && (format == Format::Mtx || format == Format::Npz && is_sparse())
}

pub fn read(
    source: &Source,
    format: Format,
    options: &ReadOptions,
    metric: Option<Metric>,
    progress: &dyn Progress,
) -> Result<(Points<'static>, String)> {
    let refuse = |cause: Message| Error::input(source.path(), cause);
    let given = [
        ("columns", !options.columns.is_empty()),
        ("ignore_columns", !options.ignore_columns.is_empty()),
        ("dataset", options.dataset.is_some()),
        ("packed_bits", options.packed_bits == Some(true)),
    ];
    if let Some((key, _)) = given.into_iter().find(|it| it.1) {
        return Err(Error::usage(
            "a setting does not apply to a sparse matrix".advise("leave out", key),
        ));
    } else if metric == Some(Metric::Precomputed) {
        return Err(refuse(
            format!(
                "the {format} format holds a graph or sparse rows, and no full matrix of distances"
            )
            .advise("leave out", "metric")
            .when("for a graph"),
        ));
    }
    let (((mut shape, mut rows, mut columns), values), first_id) = match format {
        Format::Mtx => (matrix_market::read_values(&Text::of(source, None)?, progress)?, 1),
        _ => (npz::read_values(source.bytes()).map_err(refuse)?, 0),
    };
    let mut read_as =
        format!("{format}: a sparse matrix of {} rows and {} columns", shape[0], shape[1]);
    if options.transpose {
        shape.reverse();
        std::mem::swap(&mut rows, &mut columns);
        read_as += "; each column is a point";
    }
    limits::check_sizes(shape[0].into(), 0).map_err(|it| refuse(it.into()))?;
    let rows =
        SparseRows::of_places(shape, [&rows, &columns], &values).map_err(|it| refuse(it.into()))?;
    let points = Points::of_sparse_rows(rows, metric).map_err(refuse)?;
    Ok((Points { labels: Labels::Consecutive { first_id }.into(), ..points }, read_as))
}
