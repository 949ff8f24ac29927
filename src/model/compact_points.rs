//! Making points of packed bits and of sparse rows.

use super::{
    BitRows, Compact, Coordinates, Entry, Labels, Metric, PointArray, Points, SparseRows, double,
    with_coordinates,
};
use crate::message::{Advise, Message};
use crate::{Error, Result};

impl Points<'static> {
    /// Points of so many bits each, under [`Metric::Jaccard`] or [`Metric::Hamming`]. Each takes whole
    /// bytes, with its first bit highest, as NumPy's `packbits` gives them.
    ///
    /// ```
    /// # use mst_cluster::{Metric, Points};
    /// let points = Points::of_bits([0b1100_1000, 0b1100_1100], 6, Metric::Jaccard)?;
    /// assert_eq!((points.count(), points.dimensions()), (2, 6));
    /// # Ok::<_, mst_cluster::Error>(())
    /// ```
    pub fn of_bits(bytes: impl Into<Vec<u8>>, bits: usize, metric: Metric) -> Result<Self> {
        let (mut bytes, width) = (bytes.into(), bits.div_ceil(8));
        if !metric.counts_columns() {
            return Err(Error::usage("bits take the jaccard or the hamming metric"));
        }
        PointArray::count_of(bytes.len(), width).map_err(Error::refused)?;
        bytes.chunks_mut(width).for_each(|row| row[width - 1] &= 0xff << (8 * width - bits));
        Self::of_compact(Compact::Bits(BitRows { bytes, columns: bits }), metric)
            .map_err(Error::Refused)
    }

    /// Points that are the rows of a matrix in compressed sparse row form. Row `i` has the entries from
    /// `starts[i]` up to `starts[i + 1]`, and those of one column are added up. The metric is Euclidean,
    /// cosine, Manhattan or Jaccard. With `None`, it is Euclidean, and a square matrix is refused.
    ///
    /// ```
    /// # use mst_cluster::{Metric, Points};
    /// let points = Points::of_sparse(&[0, 1, 3], &[7, 2, 7], &[1.0, 0.5, 2.0], 1000, Metric::Cosine)?;
    /// assert_eq!((points.count(), points.dimensions()), (2, 1000));
    /// # Ok::<_, mst_cluster::Error>(())
    /// ```
    pub fn of_sparse<'v>(
        starts: &[usize],
        columns: &[u32],
        values: impl Into<Coordinates<'v>>,
        dimensions: usize,
        metric: impl Into<Option<Metric>>,
    ) -> Result<Self> {
        let values = values.into();
        let count = with_coordinates!(&values, all => all.len());
        let is_sound =
            (starts.first(), starts.last()) == (Some(&0), Some(&count)) && starts.is_sorted();
        if !is_sound || columns.len() != count {
            let cause = format!(
                "the rows' starts do not rise from 0 to {count}, or there are not so many columns as values"
            );
            return Err(Error::refused(cause));
        }
        let entries = with_coordinates!(&values, all => {
            columns.iter().zip(&**all).map(|(&column, &it)| Entry { column, value: double(it) }).collect()
        });
        let lengths = Vec::from_iter(starts.array_windows().map(|[start, end]| end - start));
        let rows = SparseRows::new(&lengths, entries, dimensions).map_err(Error::refused)?;
        Self::of_sparse_rows(rows, metric.into()).map_err(Error::Refused)
    }

    pub(crate) fn of_sparse_rows(
        rows: SparseRows,
        metric: Option<Metric>,
    ) -> Result<Self, Message> {
        if metric.is_none() && rows.count() == rows.columns {
            let cause = "a square sparse matrix may be a graph, or hold distances";
            return Err(cause.give("metric", "euclidean").when("if its rows are points"));
        }
        Self::of_compact(Compact::Sparse(rows), metric.unwrap_or_default())
    }

    pub(crate) fn of_compact(rows: Compact, metric: Metric) -> Result<Self, Message> {
        Ok(Self::of_array(
            PointArray::of_compact(rows)?,
            metric,
            Labels::Consecutive { first_id: 0 },
        ))
    }
}
