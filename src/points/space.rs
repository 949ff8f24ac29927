//! A point set under a metric, recast so that a plain norm gives its keys.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use rayon::prelude::*;

use super::distance::{Norm, key_within};
use super::lists::{Exporting, SPANNING};
use super::tuning::{CPU_TASK, SAMPLES};
use crate::device::{Buffer, Device, View, step};
use crate::message::{Advise, Message, quoted};
use crate::model::{Coordinates, Labels, Metric, NO_LINK, PointArray, Points, spread_sample};
use crate::with_coordinates;

/// Outside these magnitudes, squares of differences could overflow or vanish, so the points are scaled.
const PLAIN_MAGNITUDES: Range<f64> = 1e-120..1e120;

/// A clone shares the coordinates.
#[derive(Clone)]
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
            Metric::Euclidean | Metric::Manhattan if exponent == 0 && !needs_f64(points) => {
                points.clone()
            }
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
        let (width, is_matrix) = (self.dimensions(), self.is_matrix());
        fn pick<T: Pod + Send + Sync>(
            all: &[T],
            width: usize,
            members: &[u32],
            is_matrix: bool,
        ) -> Vec<T> {
            let picked_width = if is_matrix { members.len() } else { width };
            let mut picked = bytemuck::zeroed_vec(members.len() * picked_width);
            picked.par_chunks_mut(picked_width).zip(members).with_min_len(CPU_TASK).for_each(
                |(to, &member)| {
                    let row = &all[member as usize * width..][..width];
                    match is_matrix {
                        true => to
                            .iter_mut()
                            .zip(members)
                            .for_each(|(to, &column)| *to = row[column as usize]),
                        false => to.copy_from_slice(row),
                    }
                },
            );
            picked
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

    /// Replaces keys on a device by their distances.
    pub(super) fn to_distances(&self, device: &Device, keys: &Buffer<f64>) -> crate::Result<()> {
        let step = match (self.metric, self.exponent) {
            (Metric::Manhattan, 0) => return Ok(()),
            (Metric::Euclidean, 0) => step!(SPANNING, take_roots),
            (Metric::Cosine | Metric::Pearson | Metric::Spearman, _) => {
                step!(SPANNING, take_halves)
            }
            // Only the host's library rounds these alike everywhere.
            _ => {
                let mut values = device.read(keys.view())?;
                values.par_iter_mut().for_each(|key| *key = self.distance(*key));
                // SAFETY: the view is of a buffer.
                return unsafe { device.copy(keys.view(), View::of(&values)) };
            }
        };
        // SAFETY: there are that many keys.
        unsafe { device.run(step, keys.len(), Exporting::in_place(keys)) }
    }

    /// Then each point is its row of a square matrix of keys.
    pub fn is_matrix(&self) -> bool {
        self.metric == Metric::Precomputed
    }

    /// The same keys, as a plain point set under a plain metric.
    pub fn as_plain(&self) -> (&PointArray<'a>, Metric) {
        (
            &self.points,
            if matches!(self.metric, Metric::Manhattan | Metric::Precomputed) {
                self.metric
            } else {
                Metric::Euclidean
            },
        )
    }

    pub(super) fn dimensions(&self) -> usize {
        self.points.dimensions()
    }

    pub(super) fn norm(&self) -> Norm {
        if self.metric == Metric::Manhattan { Norm::Absolute } else { Norm::Squares }
    }

    pub(super) fn is_f64(&self) -> bool {
        matches!(self.points.coordinates(), Coordinates::F64(_))
    }

    pub(super) fn row_bytes(&self) -> usize {
        self.dimensions() * if self.is_f64() { 8 } else { 4 }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        with_coordinates!(self.points.coordinates(), all => bytemuck::cast_slice(all))
    }

    #[inline]
    pub(super) fn value(&self, point: u32, axis: usize) -> f64 {
        value_of(&self.points, point as usize, axis)
    }

    /// Between one of our points and one of a space of the same type. None if it surely exceeds `bound`.
    #[inline(always)]
    pub(super) fn key_within(
        &self,
        own: u32,
        other_space: &Space,
        other: u32,
        bound: f64,
    ) -> Option<f64> {
        let row = |point: u32| {
            point as usize * self.dimensions()..(point as usize + 1) * self.dimensions()
        };
        with_coordinates!(self.points.coordinates(), all => {
        let (a, b) = (&all[row(own)], &bytemuck::cast_slice(other_space.bytes())[row(other)]);
        match self.norm() {
        Norm::Squares => key_within(Norm::Squares, a, b, bound),
        Norm::Absolute => key_within(Norm::Absolute, a, b, bound),
        }
        })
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

/// Whether squares of typical gaps would leave the range of f32, which could then prune nothing.
fn needs_f64(points: &PointArray) -> bool {
    let Coordinates::F32(values) = points.coordinates() else { return false };
    let sample = spread_sample(values.len(), values.len().min(SAMPLES)).map(|at| values[at].abs());
    let largest = sample.fold(0.0, f32::max);
    largest != 0.0 && !(1e-10..1e17).contains(&largest)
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
