//! A point set in its input's own terms.

use std::sync::Arc;

use super::{
    Compact, Coordinates, Labels, Measure, Metric, PointArray, SparseRows, Texts, Unit, distances,
    double, with_coordinates,
};
use crate::message::{Advise, Message, quoted};
use crate::{Error, Result, memory};

const MIXED_DECIMALS: &str = "a table's decimals are compared as text, and an array's as numbers; \
                              give the points and the queries in one format";

/// A set of points, numbered from 0, and the distance between them. A clone shares the array.
#[derive(Clone, Debug, PartialEq)]
pub struct Points<'a> {
    pub(crate) array: Arc<PointArray<'a>>,
    pub(crate) labels: Arc<Labels>,
    pub(crate) measure: Measure,
    pub(crate) texts: Arc<Texts>,
    /// Of the coordinates, if the input had any.
    pub(crate) headings: Arc<[String]>,
    /// Whether the user has said which rows to keep, of those that lack half of their values or more.
    pub(crate) takes_sparse_rows: bool,
}

impl<'a> Points<'a> {
    /// Each point is `dimensions` consecutive values, all finite. A slice is borrowed, not copied.
    /// [`Metric::Hamming`] also takes NaN, for a missing value.
    ///
    /// With `None` as the metric it is Euclidean, and a square matrix that looks like one of
    /// distances is refused.
    pub fn new(
        coordinates: impl Into<Coordinates<'a>>,
        dimensions: usize,
        metric: impl Into<Option<Metric>>,
    ) -> Result<Self> {
        let labels = Labels::Consecutive { first_id: 0 };
        let points = Self::named(coordinates.into(), dimensions, metric.into(), labels)
            .map_err(Error::Refused)?;
        if points.measure.metric == Metric::Precomputed {
            distances::check_zeros_are_copies(&points.array).map_err(Error::Refused)?;
        }
        Ok(points)
    }

    pub(crate) fn named(
        values: Coordinates<'a>,
        width: usize,
        metric: Option<Metric>,
        labels: Labels,
    ) -> Result<Self, Message> {
        let is_square = with_coordinates!(&values, all => all.len()) == width.saturating_mul(width);
        let entry = |row: usize, column: usize| -> f64 {
            with_coordinates!(&values, all => double(all[row * width + column]))
        };
        let values = match metric {
            None if is_square && distances::looks_like_distances(width, width, &entry) => {
                return Err(distances::may_be_distances());
            }
            Some(Metric::Precomputed) if width > 0 => {
                with_coordinates!(&values, all => distances::symmetric(all, width))?.into()
            }
            _ => values,
        };
        let metric = metric.unwrap_or_default();
        Ok(Self::of_array(PointArray::new(width, values, metric)?, metric, labels))
    }

    pub(crate) fn of_array(array: PointArray<'a>, metric: Metric, labels: Labels) -> Self {
        Self {
            array: array.into(),
            labels: labels.into(),
            headings: Arc::default(),
            measure: Measure { metric, ..Measure::default() },
            texts: Arc::default(),
            takes_sparse_rows: false,
        }
    }

    /// With distances in this unit, which must suit the metric.
    pub fn in_unit(mut self, unit: impl Into<Option<Unit>>) -> Self {
        self.measure.unit = unit.into();
        self
    }

    /// In a periodic box, with one side for all axes or one for each. Points outside it are wrapped.
    /// An axis whose side is 0 or infinite does not wrap.
    pub fn in_box(mut self, sides: &[f64]) -> Self {
        self.measure = self.measure.in_box(sides);
        self
    }

    /// The `queries` under these points' measure, with the same values for the same texts.
    pub(crate) fn as_queries<'q>(&self, queries: &Points<'q>) -> Result<Points<'q>, Message> {
        let (width, metric) = (self.dimensions(), self.measure.metric);
        if metric == Metric::Precomputed {
            return Err("a matrix of distances has no place for other points"
                .advise("leave out", "queries"));
        } else if queries.dimensions() != width {
            return Err(format!(
                "the queries have {} coordinates each, and the points {width}",
                queries.dimensions()
            )
            .into());
        }
        let mut headings = self.headings.iter().zip(queries.headings.iter());
        if let Some((ours, theirs)) =
            headings.find(|(ours, theirs)| !ours.eq_ignore_ascii_case(theirs))
        {
            let cause = format!(
                "the queries have {} where the points have {}; give both the same headings",
                quoted(theirs),
                quoted(ours)
            );
            return Err(cause
                .give("columns", ())
                .when("if they are columns, and only their order differs"));
        }
        let has_fractions = |points: &Points| {
            points.coordinates().widened().iter().any(|it| it.fract().abs() > 0.0)
        };
        match [self.texts.is_empty(), queries.texts.is_empty()] {
            [true, false] if has_fractions(self) => return Err(MIXED_DECIMALS.into()),
            [false, true] if has_fractions(queries) => return Err(MIXED_DECIMALS.into()),
            _ => {}
        }
        // Hamming's queries may lack values, which no other metric takes.
        let needs_checking = queries.measure.metric == Metric::Hamming && metric != Metric::Hamming;
        let mut queries = Points { measure: self.measure.clone(), ..queries.clone() };
        let is_compact = queries.array.bits().is_some() || queries.array.sparse().is_some();
        if needs_checking && !is_compact || !queries.texts.is_empty() {
            let mut values = queries.coordinates().widened();
            Texts::clone(&self.texts).absorb(&queries.texts, &mut values);
            queries.array = PointArray::new(width, values.into(), metric)?.into();
        }
        // The queries take the form of the points.
        queries.array = match (self.array.sparse(), queries.array.sparse()) {
            (Some(_), None) => {
                let rows = SparseRows::of_dense(queries.coordinates(), width)?;
                PointArray::of_compact(Compact::Sparse(rows))?.into()
            }
            (None, Some(rows)) => {
                memory::ensure_fits("the queries", 8 * rows.count() as u128 * width as u128)?;
                PointArray::new(width, rows.expanded(), metric)?.into()
            }
            _ => queries.array,
        };
        Ok(queries)
    }

    /// These points and then the `queries`, without names.
    pub(crate) fn followed_by(&self, queries: &Points) -> Result<Points<'static>, Message> {
        let (queries, width, metric) =
            (self.as_queries(queries)?, self.dimensions(), self.measure.metric);
        let both = match self.array.sparse().zip(queries.array.sparse()) {
            Some((first, then)) => {
                let rows = SparseRows::of_rows(first.rows().chain(then.rows()), width)?;
                PointArray::of_compact(Compact::Sparse(rows))?
            }
            None => PointArray::new(
                width,
                self.coordinates().followed_by(queries.coordinates()),
                metric,
            )?,
        };
        let both = Points::of_array(both, metric, Labels::Consecutive { first_id: 0 });
        Ok(Points {
            measure: self.measure.clone(),
            takes_sparse_rows: self.takes_sparse_rows,
            ..both
        })
    }

    /// The number of points.
    pub fn count(&self) -> u32 {
        self.array.count()
    }

    /// The number of coordinates that each point has.
    pub fn dimensions(&self) -> usize {
        self.array.dimensions()
    }

    /// All coordinates, row after row. Bits and sparse rows are expanded at the first call.
    pub fn coordinates(&self) -> &Coordinates<'a> {
        self.array.coordinates()
    }

    /// What the input called the points.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }
}

/// Each point's nearest others, nearest first. Ties go to the lower number.
#[derive(Clone, Debug, PartialEq)]
pub struct Neighbours {
    /// How many each point has.
    pub k: usize,
    /// Point `i`'s neighbours are `index[i * k..(i + 1) * k]`.
    pub index: Vec<u32>,
    /// The distance to each of them.
    pub distance: Vec<f64>,
}

/// The pairs of points within a radius. In each, `u` is below `v`, and they are sorted by `u` and then `v`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pairs {
    /// How many points there are.
    pub points: u32,
    /// The lower point of each pair.
    pub u: Vec<u32>,
    /// The higher one.
    pub v: Vec<u32>,
    /// The distance between the two.
    pub distance: Vec<f64>,
}
