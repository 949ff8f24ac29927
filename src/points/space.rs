//! A point set under a metric, recast so that a plain norm gives its keys.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::distance::Norm;
use super::tuning::{CPU_TASK, CPU_TREE_DIMENSIONS};
use crate::message::{Advise, Message, quoted};
use crate::model::{Coordinates, Labels, Metric, NO_LINK, PointArray, Points};
use crate::with_coordinates;

/// Outside these magnitudes, squares of differences could overflow or vanish, so the points are scaled.
const PLAIN_MAGNITUDES: Range<f64> = 1e-120..1e120;

pub struct Space<'a> {
    points: Arc<PointArray<'a>>,
    metric: Metric,
    /// The power of two that the coordinates were multiplied by.
    exponent: i32,
}

impl<'a> Space<'a> {
    /// The error names the row that the metric cannot take.
    pub fn new(input: &Points<'a>) -> Result<Self, Message> {
        let (points, dimensions, metric) = (&input.array, input.dimensions(), input.metric);
        let name = |row: usize| match input.labels() {
            Labels::Consecutive { first_id: 0 } => format!("row {row} (from 0)"),
            labels => format!("row {row} (from 0; {})", quoted(labels.of(row as u32).to_string())),
        };
        let recast = |width, recast: Recast| {
            recast_rows(points, width, recast)
                .map(Arc::new)
                .map_err(|(row, cause)| format!("{} {cause}", name(row)))
        };
        let exponent = if matches!(metric, Metric::Euclidean | Metric::Manhattan) {
            rescaling(points)
        } else {
            0
        };
        let points = match metric {
            Metric::Euclidean | Metric::Manhattan if exponent == 0 => points.clone(),
            Metric::Euclidean | Metric::Manhattan => recast(dimensions, &|row| {
                row.iter_mut().for_each(|value| *value = libm::scalbn(*value, exponent));
                Ok(())
            })?,
            Metric::Cosine => recast(dimensions, &|row| to_unit_length(row))?,
            Metric::Pearson => recast(dimensions, &|row| standardise(row))?,
            Metric::Spearman => recast(dimensions, &|row| {
                to_ranks(row);
                standardise(row)
            })?,
            Metric::Haversine if dimensions == 2 => recast(3, &|row| to_sphere(row))?,
            Metric::Haversine => {
                let cause = format!(
                    "haversine takes two columns, latitude and longitude, and there are {dimensions}"
                );
                return Err(cause.give("columns", ()));
            }
            Metric::Precomputed => points.clone(),
        };
        Ok(Self { points, metric, exponent })
    }

    /// Some of the points, numbered in the order given.
    pub fn subset(&self, members: &[u32]) -> Space<'static> {
        let (width, is_matrix) = (self.dimensions(), self.norm() == Norm::Matrix);
        fn pick<T: Copy>(all: &[T], width: usize, members: &[u32], is_matrix: bool) -> Vec<T> {
            let rows = members.iter().map(|&member| &all[member as usize * width..][..width]);
            match is_matrix {
                true => rows
                    .flat_map(|row| members.iter().map(|&column| row[column as usize]))
                    .collect(),
                false => rows.flatten().copied().collect(),
            }
        }
        let coordinates = match self.points.coordinates() {
            Coordinates::F32(all) => Coordinates::F32(pick(all, width, members, is_matrix).into()),
            Coordinates::F64(all) => Coordinates::F64(pick(all, width, members, is_matrix).into()),
        };
        let points = PointArray::new(if is_matrix { members.len() } else { width }, coordinates);
        Space {
            points: Arc::new(points.expect("there are members")),
            metric: self.metric,
            exponent: self.exponent,
        }
    }

    pub fn count(&self) -> u32 {
        self.points.count()
    }

    /// Whether the key is not that of an infinite distance in a matrix.
    pub fn is_link(&self, key: f64) -> bool {
        self.metric != Metric::Precomputed || key < NO_LINK
    }

    pub fn distance(&self, key: f64) -> f64 {
        match self.metric {
            Metric::Euclidean => libm::scalbn(key.sqrt(), -self.exponent),
            _ if !self.is_link(key) => f64::INFINITY,
            Metric::Manhattan | Metric::Precomputed => libm::scalbn(key, -self.exponent),
            // Between unit vectors, the squared distance is twice one less their product.
            Metric::Cosine | Metric::Pearson | Metric::Spearman => (key / 2.0).min(2.0),
            Metric::Haversine => 2.0 * libm::asin((key.sqrt() / 2.0).min(1.0)),
        }
    }

    pub(super) fn dimensions(&self) -> usize {
        self.points.dimensions()
    }

    pub(super) fn norm(&self) -> Norm {
        match self.metric {
            Metric::Manhattan => Norm::Absolute,
            Metric::Precomputed => Norm::Matrix,
            _ => Norm::Squares,
        }
    }

    /// Then a search is cheap if it has a bound. Otherwise every search looks at all points.
    pub(super) fn has_few_dimensions(&self) -> bool {
        self.norm() != Norm::Matrix && self.dimensions() <= CPU_TREE_DIMENSIONS
    }

    pub(super) fn is_f64(&self) -> bool {
        matches!(self.points.coordinates(), Coordinates::F64(_))
    }

    pub(super) fn value_bytes(&self) -> usize {
        if self.is_f64() { 8 } else { 4 }
    }

    #[inline]
    pub(super) fn value(&self, point: u32, axis: usize) -> f64 {
        value_of(&self.points, point as usize, axis)
    }

    /// Fills the start of `row`.
    #[inline]
    pub(super) fn copy_row(&self, point: u32, row: &mut [f64]) {
        copy_row(&self.points, point as usize, row);
    }

    pub(super) fn row_bytes(&self, points: Range<u32>) -> &[u8] {
        let all: &[u8] =
            with_coordinates!(self.points.coordinates(), all => bytemuck::cast_slice(all));
        let width = self.dimensions() * self.value_bytes();
        &all[points.start as usize * width..points.end as usize * width]
    }

    /// Some columns of some rows, which ascend.
    pub(super) fn gather_bytes(&self, points: &[u32], columns: Range<usize>) -> Cow<'_, [u8]> {
        let (first, last) = (points[0], points[points.len() - 1]);
        if columns.len() == self.dimensions() && (last - first) as usize + 1 == points.len() {
            return self.row_bytes(first..last + 1).into();
        }
        let columns = columns.start * self.value_bytes()..columns.end * self.value_bytes();
        let mut bytes = vec![0; points.len() * columns.len()];
        let rows = bytes.par_chunks_mut(columns.len()).zip(points).with_min_len(CPU_TASK);
        rows.for_each(|(row, &point)| {
            row.copy_from_slice(&self.row_bytes(point..point + 1)[columns.clone()])
        });
        bytes.into()
    }
}

#[inline]
fn value_of(points: &PointArray, row: usize, column: usize) -> f64 {
    match points.coordinates() {
        Coordinates::F32(all) => all[row * points.dimensions() + column].into(),
        Coordinates::F64(all) => all[row * points.dimensions() + column],
    }
}

#[inline]
fn copy_row(points: &PointArray, index: usize, row: &mut [f64]) {
    let range = index * points.dimensions()..(index + 1) * points.dimensions();
    match points.coordinates() {
        Coordinates::F32(all) => {
            row.iter_mut().zip(&all[range]).for_each(|(to, &from)| *to = from.into())
        }
        Coordinates::F64(all) => row[..range.len()].copy_from_slice(&all[range]),
    }
}

/// Rewrites a row, or says what is wrong with it.
type Recast<'a> = &'a (dyn Fn(&mut [f64]) -> Result<(), String> + Sync);

fn recast_rows(
    points: &PointArray,
    width: usize,
    recast: Recast,
) -> Result<PointArray<'static>, (usize, String)> {
    let mut values = vec![0.0; points.count() as usize * width];
    let rows = values.par_chunks_mut(width).enumerate().with_min_len(CPU_TASK.div_ceil(width));
    let fault = rows.find_map_first(|(index, row)| {
        copy_row(points, index, row);
        recast(row).err().map(|cause| (index, cause))
    });
    fault.map_or_else(
        || {
            Ok(PointArray::new(width, Coordinates::F64(values.into()))
                .expect("recast values are finite"))
        },
        Err,
    )
}

fn largest_magnitude(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest, value| value.abs().max(largest))
}

/// Scaling by a power of two is exact. No f32 needs it, since keys are f64.
fn rescaling(points: &PointArray) -> i32 {
    let Coordinates::F64(values) = points.coordinates() else { return 0 };
    let is_plain = |chunk: &[f64]| {
        chunk.iter().all(|&value| value == 0.0 || PLAIN_MAGNITUDES.contains(&value.abs()))
    };
    if values.par_chunks(1 << 16).all(is_plain) {
        return 0;
    }
    let largest = values.par_chunks(1 << 16).map(largest_magnitude).reduce(|| 0.0, f64::max);
    390 - libm::ilogb(largest)
}

fn scale_near_one(row: &mut [f64]) {
    let exponent = libm::frexp(largest_magnitude(row)).1;
    row.iter_mut().for_each(|value| *value = libm::scalbn(*value, -exponent));
}

fn to_unit_length(row: &mut [f64]) -> Result<(), String> {
    scale_near_one(row);
    let length = row.iter().map(|value| value * value).sum::<f64>().sqrt();
    if length == 0.0 {
        return Err(
            "is 0 in every column, so it has no direction; remove the row, or use another metric"
                .into(),
        );
    }
    row.iter_mut().for_each(|value| *value /= length);
    Ok(())
}

fn standardise(row: &mut [f64]) -> Result<(), String> {
    if row.iter().all(|&value| value == row[0]) {
        return Err(
            "is constant over all columns, so it has no correlation; remove the row, or use \
             another metric"
                .into(),
        );
    }
    scale_near_one(row);
    // Twice, since the first mean of values with a large offset is rounded.
    for _ in 0..2 {
        let mean = row.iter().sum::<f64>() / row.len() as f64;
        row.iter_mut().for_each(|value| *value -= mean);
    }
    to_unit_length(row)
}

/// Equal values share the mean of their ranks.
fn to_ranks(row: &mut [f64]) {
    let mut sorted = row.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    for value in row {
        *value = (sorted.partition_point(|other| other < value)
            + sorted.partition_point(|other| other <= value)) as f64;
    }
}

fn to_sphere(row: &mut [f64]) -> Result<(), String> {
    for (column, name, limit) in [(0, "latitude", 90.0), (1, "longitude", 360.0)] {
        if row[column].abs() > limit {
            return Err(format!(
                "has {} in column {column}, which is no {name}; haversine takes latitude, then \
                 longitude, in degrees",
                row[column]
            ));
        }
    }
    let ((up, across), (east, ahead)) =
        (libm::sincos(row[0].to_radians()), libm::sincos(row[1].to_radians()));
    row.copy_from_slice(&[across * ahead, across * east, up]);
    Ok(())
}
