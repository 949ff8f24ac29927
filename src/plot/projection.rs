//! Where points go on a page.

use rayon::prelude::*;

use crate::model::double;
use crate::model::{Measure, Metric, PointArray, spread_sample};
use crate::with_coordinates;

/// Across, then up.
pub type Place = [f64; 2];

const SAMPLES: usize = 2000;
const POWER_STEPS: usize = 40;

pub struct Projection {
    pub places: Vec<Place>,
    /// What the places mean, unless they are the points themselves.
    pub note: Option<String>,
    /// For each axis, the length after which it wraps around, which may be infinite.
    pub periods: [f64; 2],
    /// Whether so much is projected away that the edges would be a tangle.
    pub hides_edges: bool,
}

/// Whether points under this metric lie anywhere.
pub fn has_places(metric: Metric) -> bool {
    !matches!(metric, Metric::Hamming | Metric::Jaccard | Metric::Precomputed)
}

impl Projection {
    pub fn plain(places: Vec<Place>, note: impl Into<Option<String>>) -> Self {
        Self { places, note: note.into(), periods: [f64::INFINITY; 2], hides_edges: false }
    }

    /// Two dimensions are drawn as they are, and more along their first two principal components.
    pub fn of(points: &PointArray, measure: &Measure) -> Self {
        let (count, width) = (points.count() as usize, points.dimensions());
        let row = |point: usize| -> Vec<f64> {
            with_coordinates!(points.coordinates(), all => {
                all[point * width..][..width].iter().map(|&value| double(value)).collect()
            })
        };
        let along = |axes: [Vec<f64>; 2]| {
            let place = |point| {
                let row = row(point);
                axes.each_ref().map(|axis| dot(axis, &row))
            };
            (0..count).into_par_iter().map(place).collect()
        };
        let unit = |axis: usize| (0..width).map(|other| f64::from(axis == other)).collect();
        let sides = measure.sides_of(width).unwrap_or_default();
        match width {
            2 if measure.metric == Metric::Haversine => Self::of_globe(along([unit(1), unit(0)])),
            _ if !sides.is_empty() => Self::of_box(along([unit(0), unit(1)]), &sides),
            ..=2 => Self::plain(along([unit(0), unit(1)]), None),
            _ => {
                let (axes, share) =
                    principal_axes(spread_sample(count, count.min(SAMPLES)).map(row).collect());
                let note = format!(
                    "A projection of {width} dimensions on their first two principal components, which have {:.0}% of the variance",
                    100.0 * share
                );
                Self { hides_edges: width > 3, ..Self::plain(along(axes), note) }
            }
        }
    }

    /// From longitudes and latitudes. The map is cut at the date line, unless another meridian has a much
    /// wider gap around it.
    pub fn of_globe(mut places: Vec<Place>) -> Self {
        let mut is_taken = [false; 360];
        places
            .iter()
            .for_each(|place| is_taken[(place[0] + 180.0).rem_euclid(360.0) as usize % 360] = true);
        let free_from =
            |start: usize| (start..start + 360).take_while(|it| !is_taken[it % 360]).count();
        let widest = (0..360).max_by_key(|&start| free_from(start)).unwrap_or(0);
        let cut = if free_from(widest) < 30 { -180.0 } else { widest as f64 - 179.0 };
        let latitudes = || places.iter().map(|place| place[1]);
        let middle =
            f64::midpoint(latitudes().fold(90.0, f64::min), latitudes().fold(-90.0, f64::max));
        let shrink = middle.to_radians().cos().max(0.2);
        places.iter_mut().for_each(|place| place[0] = (place[0] - cut).rem_euclid(360.0) * shrink);
        let note = "An equirectangular projection of longitude and latitude".to_owned();
        // No edge wraps around a map of less than half the globe.
        let is_wide = free_from(widest) < 182;
        let periods = [if is_wide { 360.0 * shrink } else { f64::INFINITY }, f64::INFINITY];
        Self { periods, ..Self::plain(places, note) }
    }

    fn of_box(mut places: Vec<Place>, sides: &[f64]) -> Self {
        let periods = [sides[0], sides.get(1).copied().unwrap_or(f64::INFINITY)];
        places
            .iter_mut()
            .for_each(|place| *place = [0, 1].map(|axis| place[axis].rem_euclid(periods[axis])));
        let hides_edges = sides.len() > 2;
        let note = match hides_edges {
            true => "A projection on the first two axes of a periodic box",
            false => "A periodic box; an edge that leaves it comes back at the other side",
        };
        Self { periods, hides_edges, ..Self::plain(places, note.to_owned()) }
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add_scaled(to: &mut [f64], factor: f64, from: &[f64]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to += factor * from);
}

/// By power iteration, taking each axis out of the rows before finding the next. Also their share
/// of the variance.
fn principal_axes(mut rows: Vec<Vec<f64>>) -> ([Vec<f64>; 2], f64) {
    let mut mean = vec![0.0; rows[0].len()];
    rows.iter().for_each(|row| add_scaled(&mut mean, 1.0 / rows.len() as f64, row));
    rows.iter_mut().for_each(|row| add_scaled(row, -1.0, &mean));
    let variation = |rows: &[Vec<f64>]| rows.iter().map(|row| dot(row, row)).sum::<f64>();
    let whole = variation(&rows).max(f64::MIN_POSITIVE);
    let axes = [(); 2].map(|()| {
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
    });
    (axes, 1.0 - variation(&rows) / whole)
}
