//! Keeping the gaps between coordinates exact, however large or small those are.

use std::ops::Range;

use super::array::{Array, Encoding};
use super::kernels::{BoxSide, MOST_TREE_DIMENSIONS};
use super::tuning::SAMPLES;
use crate::message::quoted;
use crate::model::{Labels, spread_sample};
use crate::{Error, Result};

/// Outside these magnitudes, squares of differences could overflow or vanish, so the points are scaled.
const PLAIN_MAGNITUDES: Range<f64> = 1e-120..1e120;
/// Scaling gives the largest coordinate this power of two.
const SCALED_EXPONENT: i32 = 390;
/// From this power of two on, the square of the gap between any two doubles keeps all its digits.
const LEAST_EXACT_EXPONENT: i32 = -459;

pub const NO_DIRECTION: &str =
    "is 0 in every column, so it has no direction; remove the row, or use another metric";

/// An error about one row, by its number and any name.
pub fn refuse_row(row: u32, labels: &Labels, fault: &str) -> Error {
    let name = match labels {
        Labels::Consecutive { first_id: 0 } => String::new(),
        labels => format!("; {}", quoted(labels.of(row).to_string())),
    };
    Error::refused(format!("row {row} (from 0{name}) {fault}"))
}

/// A few of the rows, on the host.
pub fn sample(array: &Array) -> Result<Array<'static>> {
    let count = array.count as usize;
    let members = spread_sample(count, count.min(SAMPLES)).map(|row| row as u32);
    array.pick(&Vec::from_iter(members))?.on_host()
}

/// The points within the box. A side that is too long for any pair to be nearer around it becomes
/// infinite, since wrapping would round small negative coordinates away.
pub fn wrap<'a>(array: Array<'a>, lengths: &mut [f64], labels: &Labels) -> Result<Array<'a>> {
    let sides = |lengths: &[f64]| Vec::from_iter(lengths.iter().copied().map(BoxSide::new));
    if lengths.is_empty() || array.is_within(&sides(lengths))? {
        return Ok(array);
    }
    for (axis, length) in lengths.iter_mut().enumerate() {
        let found = array.survey_along(axis)?;
        if found.largest() * f64::EPSILON > *length {
            return refuse_outlier(&array, axis..axis + 1, labels, "to have a place in the box");
        } else if found.has_negative() && found.largest() <= *length / 4.0 {
            *length = f64::INFINITY;
        }
    }
    let sides = sides(lengths);
    if array.is_within(&sides)? { Ok(array) } else { array.wrapped(&sides) }
}

/// The power of two by which the points become doubles, if they have to. That scaling is exact.
pub fn rescaling(array: &Array, labels: &Labels) -> Result<Option<i32>> {
    if array.encoding != Encoding::F64 {
        if array.dimensions > MOST_TREE_DIMENSIONS {
            return Ok(None);
        }
        // Squares of typical gaps must stay within the range of f32, or a k-d tree could prune nothing.
        let largest = sample(array)?.survey()?.largest();
        return Ok((largest != 0.0 && !(1e-10..1e17).contains(&largest)).then_some(0));
    }
    let (found, axes) = (array.survey()?, 0..array.dimensions);
    let (Some(smallest), largest) = (found.smallest(), found.largest()) else { return Ok(None) };
    exponent_for(smallest, largest, array.dimensions)
        .or_else(|why| refuse_outlier(array, axes, labels, why))
}

/// The same for doubles whose magnitudes above 0 have this range. The error says what the largest is
/// too large for.
pub fn exponent_for(
    smallest: f64,
    largest: f64,
    dimensions: usize,
) -> Result<Option<i32>, &'static str> {
    if [smallest, largest].iter().all(|it| PLAIN_MAGNITUDES.contains(it)) {
        return Ok(None);
    }
    let exponent = SCALED_EXPONENT - libm::ilogb(largest);
    if largest > f64::MAX / (2 * dimensions) as f64 {
        Err("for its distances to be finite")
    } else if largest >= PLAIN_MAGNITUDES.end
        && libm::ilogb(smallest) + exponent < LEAST_EXACT_EXPONENT
    {
        Err("for the gaps between the other values to count")
    } else {
        Ok(Some(exponent))
    }
}

/// Names the first value of the greatest magnitude along these axes.
fn refuse_outlier<T>(array: &Array, axes: Range<usize>, labels: &Labels, why: &str) -> Result<T> {
    let rows = array.on_host()?;
    let cells = (0..rows.count).flat_map(|row| axes.clone().map(move |axis| (row, axis)));
    let size = |&(row, axis): &(u32, usize)| rows.value(row, axis).abs();
    let (row, axis) = cells.min_by(|a, b| size(b).total_cmp(&size(a))).expect("there is a row");
    Err(outlier(row, axis, rows.value(row, axis), labels, why))
}

pub fn outlier(row: u32, column: usize, value: f64, labels: &Labels, why: &str) -> Error {
    let fault = format!(
        "has {value:e} in column {column}, which is too large {why}; if it stands for no data, remove the row"
    );
    refuse_row(row, labels, &fault)
}
