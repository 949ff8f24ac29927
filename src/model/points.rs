//! A point set in its input's own terms.

use std::sync::Arc;

use super::{Coordinates, Labels, Metric, PointArray, distances, with_coordinates};
use crate::message::{Advise, Message, quoted};
use crate::{Error, Result};

/// A set of points, numbered from 0, and the distance between them. A clone shares the array.
#[derive(Clone, Debug, PartialEq)]
pub struct Points<'a> {
    pub(crate) array: Arc<PointArray<'a>>,
    pub(crate) labels: Arc<Labels>,
    pub(crate) metric: Metric,
    /// Of the coordinates, if the input had any.
    pub(crate) headings: Arc<[String]>,
}

impl<'a> Points<'a> {
    /// Each point is `dimensions` consecutive values, all finite. A slice is borrowed, not copied.
    ///
    /// With `None` as the metric it is Euclidean, and a square matrix that looks like one of
    /// distances is refused.
    pub fn new(
        coordinates: impl Into<Coordinates<'a>>,
        dimensions: usize,
        metric: impl Into<Option<Metric>>,
    ) -> Result<Self> {
        let labels = Labels::Consecutive { first_id: 0 };
        Self::named(coordinates.into(), dimensions, metric.into(), labels).map_err(Error::Refused)
    }

    pub(crate) fn named(
        values: Coordinates<'a>,
        width: usize,
        metric: Option<Metric>,
        labels: Labels,
    ) -> Result<Self, Message> {
        let is_square = with_coordinates!(&values, all => all.len()) == width.saturating_mul(width);
        let entry = |row: usize, column: usize| -> f64 {
            with_coordinates!(&values, all => all[row * width + column] as _)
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
        let array = PointArray::new(width, values)?.into();
        Ok(Self {
            array,
            labels: labels.into(),
            headings: Arc::default(),
            metric: metric.unwrap_or_default(),
        })
    }

    /// These points and then the `queries`, without names.
    pub(crate) fn followed_by(&self, queries: &Points) -> Result<Points<'static>, Message> {
        let (width, metric) = (self.dimensions(), self.metric);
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
            return Err(cause.give("columns", ()).when("if only their order differs"));
        }
        let wide = |points: &Points| -> Vec<f64> {
            with_coordinates!(points.coordinates(), all => all.iter().map(|&it| it as _).collect())
        };
        let both = match (self.coordinates(), queries.coordinates()) {
            (Coordinates::F32(first), Coordinates::F32(then)) => [&first[..], then].concat().into(),
            _ => [wide(self), wide(queries)].concat().into(),
        };
        Points::named(both, width, Some(metric), Labels::Consecutive { first_id: 0 })
    }

    /// The number of points.
    pub fn count(&self) -> u32 {
        self.array.count()
    }

    /// The number of coordinates that each point has.
    pub fn dimensions(&self) -> usize {
        self.array.dimensions()
    }

    /// All coordinates, row after row.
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
