//! The middle of a cluster of points, under their metric.

use std::f64::consts::TAU;

use rayon::prelude::*;

use crate::model::{Metric, Points, double, with_coordinates};

/// The points of one task. Their sums are added in order, so a centre does not depend on the threads.
const RUN: usize = 1 << 12;

/// Points as places in a flat space, in which the mean is their centre.
pub struct Centres<'a> {
    points: &'a Points<'a>,
    /// For each axis of a periodic box, the length after which it wraps. It may be infinite.
    sides: Vec<f64>,
}

impl<'a> Centres<'a> {
    /// Whether a mean of such points says anything.
    pub fn exist_under(metric: Metric) -> bool {
        !matches!(
            metric,
            Metric::Hamming | Metric::Jaccard | Metric::Spearman | Metric::Precomputed
        )
    }

    pub fn of(points: &'a Points<'a>) -> Self {
        Self { points, sides: points.measure.sides_of(points.dimensions()).unwrap_or_default() }
    }

    /// The centre of these points, and the one that is nearest to it of those that may stand for them.
    pub fn find(&self, cluster: &[u32], is_member: impl Fn(u32) -> bool + Sync) -> (Vec<f64>, u32) {
        let mut origin = Vec::new();
        // In a box, the direction of the mean around each axis tells on which side the cluster lies.
        for (axis, &side) in self.sides.iter().enumerate() {
            let around = |point, to: &mut Vec<f64>| {
                self.place(point, &[], to);
                let (sine, cosine) = (to[axis] / side * TAU).sin_cos();
                to.splice(.., [sine, cosine]);
            };
            let direction = mean(cluster, around);
            origin.push(if side.is_finite() {
                direction[0].atan2(direction[1]) / TAU * side
            } else {
                0.0
            });
        }
        let mut centre = mean(cluster, |point, to| self.place(point, &origin, to));
        let distance = |place: &mut Vec<f64>, &point: &u32| {
            self.place(point, &origin, place);
            let squares = place.iter().zip(&centre).map(|(a, b)| (a - b) * (a - b));
            (!is_member(point), squares.sum::<f64>(), point)
        };
        let distances = cluster.par_iter().with_min_len(RUN).map_init(Vec::new, distance);
        let nearest =
            distances.min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(a.2.cmp(&b.2)));
        for (value, &side) in centre.iter_mut().zip(&self.sides).filter(|it| it.1.is_finite()) {
            // The second one turns a tiny negative value, which the first rounds to the side, into 0.
            *value = value.rem_euclid(side).rem_euclid(side);
        }
        if let (Metric::Haversine, &[x, y, z]) = (self.points.measure.metric, &centre[..]) {
            centre = vec![z.atan2(x.hypot(y)).to_degrees(), y.atan2(x).to_degrees()];
        }
        (centre, nearest.expect("a cluster has a point").2)
    }

    /// In a box, it is the point's image that is nearest to the `origin`.
    fn place(&self, point: u32, origin: &[f64], to: &mut Vec<f64>) {
        let (width, metric) = (self.points.dimensions(), self.points.measure.metric);
        to.clear();
        with_coordinates!(self.points.coordinates(), all => {
            to.extend(all[point as usize * width..][..width].iter().map(|&it| double(it)))
        });
        if metric == Metric::Haversine {
            let [(up, level), (east, front)] = [to[0], to[1]].map(|it| it.to_radians().sin_cos());
            to.splice(.., [level * front, level * east, up]);
        } else if matches!(metric, Metric::Cosine | Metric::Pearson) {
            let mean =
                if metric == Metric::Pearson { to.iter().sum::<f64>() / width as f64 } else { 0.0 };
            let length = to.iter().map(|it| (it - mean) * (it - mean)).sum::<f64>().sqrt();
            to.iter_mut().for_each(|it| *it = (*it - mean) / length);
        }
        let wrapping = to.iter_mut().zip(origin).zip(&self.sides).filter(|it| it.1.is_finite());
        wrapping.for_each(|((value, origin), side)| {
            *value -= ((*value - origin) / side).round() * side
        });
    }
}

fn mean(points: &[u32], place: impl Fn(u32, &mut Vec<f64>) + Sync) -> Vec<f64> {
    let add = |mut sum: Vec<f64>, values: &[f64]| {
        sum.resize(values.len(), 0.0);
        sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
        sum
    };
    let sum_of = |run: &[u32]| {
        let mut values = Vec::new();
        run.iter().fold(Vec::new(), |sum, &point| {
            place(point, &mut values);
            add(sum, &values)
        })
    };
    let sums: Vec<_> = points.par_chunks(RUN).map(sum_of).collect();
    let sum = sums.iter().fold(Vec::new(), |sum, part| add(sum, part));
    sum.into_iter().map(|it| it / points.len() as f64).collect()
}
