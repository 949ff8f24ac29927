//! Where points go on a page.

use rayon::prelude::*;

use crate::model::{Metric, PointArray, spread_sample};
use crate::with_coordinates;

/// Across, then up.
pub type Place = [f64; 2];

const SAMPLES: usize = 2000;
const POWER_STEPS: usize = 40;

/// Two dimensions are drawn as they are, and more along their first two principal components.
pub fn places_of(points: &PointArray, metric: Metric) -> Vec<Place> {
    let (count, width) = (points.count() as usize, points.dimensions());
    let row = |point: usize| -> Vec<f64> {
        with_coordinates!(points.coordinates(), all => {
            all[point * width..][..width].iter().map(|&value| value as _).collect()
        })
    };
    let unit = |axis: usize| (0..width).map(|other| f64::from(axis == other)).collect();
    let axes: [Vec<f64>; 2] = match width {
        2 if metric == Metric::Haversine => [unit(1), unit(0)],
        ..=2 => [unit(0), unit(1)],
        _ => principal_axes(spread_sample(count, count.min(SAMPLES)).map(row).collect()),
    };
    let place = |point| {
        let row = row(point);
        axes.each_ref().map(|axis| dot(axis, &row))
    };
    (0..count).into_par_iter().map(place).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add_scaled(to: &mut [f64], factor: f64, from: &[f64]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to += factor * from);
}

/// By power iteration, taking each axis out of the rows before finding the next.
fn principal_axes(mut rows: Vec<Vec<f64>>) -> [Vec<f64>; 2] {
    let mut mean = vec![0.0; rows[0].len()];
    rows.iter().for_each(|row| add_scaled(&mut mean, 1.0 / rows.len() as f64, row));
    rows.iter_mut().for_each(|row| add_scaled(row, -1.0, &mean));
    [(); 2].map(|()| {
        let mut axis =
            rows.iter().max_by(|a, b| dot(a, a).total_cmp(&dot(b, b))).cloned().unwrap_or_default();
        for _ in 0..POWER_STEPS {
            let mut next = vec![0.0; axis.len()];
            rows.iter().for_each(|row| add_scaled(&mut next, dot(row, &axis), row));
            let length = next.iter().fold(f64::MIN_POSITIVE, |length, &value| length.hypot(value));
            axis = next.iter().map(|value| value / length).collect();
        }
        for row in &mut rows {
            let along = dot(row, &axis);
            add_scaled(row, -along, &axis);
        }
        axis
    })
}
