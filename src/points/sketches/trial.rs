//! Whether points suit sketches. A sample on the host decides, so every device decides alike.

use rayon::prelude::*;

use super::Grid;
use super::tuning;
use crate::Result;
use crate::device::Device;
use crate::model::spread_sample;
use crate::points::Space;
use crate::points::distance::Norm;
use crate::points::kernels::{MOST_SKETCH_DIMENSIONS, SKETCH_REACH};
use crate::points::rows::HeldRows;
use crate::points::tuning::MANY_DIMENSIONS_K;

/// None if tiles would rule out most pairs, or if a byte cannot tell near points from the next ones.
pub fn suitable_grid(space: &Space) -> Result<Option<Grid>> {
    let (count, axes) = (space.count() as usize, space.axes());
    if space.norm() != Norm::Squares
        || space.has_few_axes()
        || !(1..=MOST_SKETCH_DIMENSIONS).contains(&axes)
        || count < tuning::LEAST_SKETCHED_POINTS
    {
        return Ok(None);
    }
    // As many as tiles would have pivots.
    let size = (count / tuning::POINTS_PER_TRIAL_POINT).min(tuning::MOST_TRIAL_POINTS);
    let sample = Vec::from_iter(spread_sample(count, size).map(|it| it as u32));
    let sample = HeldRows::new(Device::host(), space.subset(&sample)?.as_doubles()?)?;
    let grid = grid_around(sample.space.array.bytes().cast().on_host(), axes);
    // Rounding moves a coordinate by 12^-0.5 on average, and both points of a pair are rounded.
    let slack = 2.0 * (axes as f64 / 12.0).sqrt() / grid.scale;
    let try_point = |point: usize| {
        let others = (0..size as u32).filter(|&other| other != point as u32);
        let key = |other| sample.key_within(point as u32, &sample, other, f64::INFINITY);
        let distances = Vec::from_iter(others.filter_map(key).map(f64::sqrt));
        let nearest = distances.iter().copied().fold(f64::INFINITY, f64::min);
        let within = |reach: f64| distances.iter().filter(|&&it| it <= reach).count();
        // In a clump that rounding blurs, each of these stands for all the points that it was drawn from.
        let weight = if nearest < 4.0 * slack { count / size } else { MANY_DIMENSIONS_K };
        // Two points may each be `nearest` from their pivots, and a neighbour as far again.
        [within(nearest + slack).saturating_sub(1) * weight, within(3.0 * nearest)]
    };
    let tried = Vec::from_iter(spread_sample(size, tuning::TRIED_POINTS));
    let [needless_keys, unpruned] = (tried.into_par_iter().map(try_point))
        .reduce(|| [0, 0], |a, b| [a[0] + b[0], a[1] + b[1]])
        .map(|sum| sum / tuning::TRIED_POINTS);
    let suits = needless_keys <= tuning::FREE_KEYS + count / tuning::PAIRS_PER_KEY
        && unpruned * tuning::TILES_PAY_ONE_IN >= size;
    Ok(suits.then_some(grid))
}

/// Centred on the rows' mean, with their furthest coordinate at the end of a byte's reach.
fn grid_around(rows: &[f64], axes: usize) -> Grid {
    let (mut centre, count) = (vec![0.0; axes], (rows.len() / axes) as f64);
    rows.chunks(axes)
        .for_each(|row| centre.iter_mut().zip(row).for_each(|(sum, value)| *sum += value));
    centre.iter_mut().for_each(|sum| *sum /= count);
    let reach_of = |row: &[f64]| {
        row.iter().zip(&centre).map(|(value, mean)| (value - mean).abs()).fold(0.0, f64::max)
    };
    let reach = rows.par_chunks(axes).map(reach_of).reduce(|| 0.0, f64::max);
    Grid { centre, scale: if reach > 1e-130 { SKETCH_REACH as f64 / reach } else { 1.0 } }
}
