//! The verifier's own distances, and its own way to find the points near one.

use std::f64::consts::PI;

use rayon::prelude::*;

use crate::model::{Coordinates, Metric, NO_LINK, PointArray};

const LEAF: usize = 32;
const RELATIVE_ERROR: f64 = 1e-9;

pub struct Geometry {
    metric: Metric,
    width: usize,
    /// Under each metric but a matrix's, distance grows with the norm between these rows.
    rows: Vec<f64>,
    /// What the rows were divided by.
    unit: f64,
    order: Vec<u32>,
    /// Node 1 holds all of `order`, and node n's halves are 2n and 2n + 1. Lows, then highs.
    boxes: Vec<Vec<f64>>,
}

#[derive(Clone, Copy)]
pub struct Node {
    pub index: usize,
    pub first: u32,
}

impl Geometry {
    pub fn new(points: &PointArray, metric: Metric) -> Result<Self, String> {
        let mut width = points.dimensions();
        let mut rows: Vec<f64> = match points.coordinates() {
            Coordinates::F32(values) => values.iter().map(|&value| value.into()).collect(),
            Coordinates::F64(values) => values.to_vec(),
        };
        let largest = rows.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
        let is_extreme =
            rows.iter().any(|&value| value != 0.0 && !(1e-120..1e120).contains(&value.abs()));
        let mut unit = 1.0;
        match metric {
            Metric::Euclidean | Metric::Manhattan if is_extreme => {
                unit = 2f64.powi((largest.log2() as i32 - 380).max(-1000));
                rows.iter_mut().for_each(|value| *value /= unit);
            }
            Metric::Euclidean | Metric::Manhattan => {}
            Metric::Cosine | Metric::Pearson | Metric::Spearman => {
                rows.par_chunks_mut(width).for_each(|row| normalise(row, metric))
            }
            Metric::Haversine if width == 2 => {
                let on_sphere = |place: &[f64]| {
                    let (latitude, longitude) = (place[0].to_radians(), place[1].to_radians());
                    [
                        latitude.sin(),
                        latitude.cos() * longitude.sin(),
                        latitude.cos() * longitude.cos(),
                    ]
                };
                (rows, width) = (rows.chunks(2).flat_map(on_sphere).collect(), 3);
            }
            Metric::Precomputed if width == points.count() as usize => {}
            Metric::Haversine | Metric::Precomputed => {
                return Err("the input's columns do not suit the result's metric".into());
            }
        }
        let mut geometry = Self { metric, width, rows, unit, order: Vec::new(), boxes: Vec::new() };
        let mut order: Vec<u32> = (0..points.count()).collect();
        let mut boxes = vec![Vec::new(); 2 * order.len().div_ceil(LEAF).next_power_of_two()];
        geometry.arrange(1, &mut order, &mut boxes);
        (geometry.order, geometry.boxes) = (order, boxes);
        Ok(geometry)
    }

    fn row(&self, point: u32) -> &[f64] {
        &self.rows[point as usize * self.width..][..self.width]
    }

    fn arrange(&self, node: usize, points: &mut [u32], boxes: &mut [Vec<f64>]) {
        let (mut low, mut high) = (self.row(points[0]).to_vec(), self.row(points[0]).to_vec());
        for &point in &*points {
            for (axis, &value) in self.row(point).iter().enumerate() {
                (low[axis], high[axis]) = (low[axis].min(value), high[axis].max(value));
            }
        }
        let axis = (0..self.width)
            .max_by(|&a, &b| (high[a] - low[a]).total_cmp(&(high[b] - low[b])))
            .unwrap_or(0);
        boxes[node] = [low, high].concat();
        if points.len() > LEAF {
            let half = points.len() / 2;
            points.select_nth_unstable_by(half, |&a, &b| {
                self.row(a)[axis].total_cmp(&self.row(b)[axis])
            });
            self.arrange(2 * node, &mut points[..half], boxes);
            self.arrange(2 * node + 1, &mut points[half..], boxes);
        }
    }

    /// All points, with near ones together.
    pub fn order(&self) -> &[u32] {
        &self.order
    }

    fn of_gaps(&self, gaps: impl Iterator<Item = f64>) -> f64 {
        if self.metric == Metric::Manhattan {
            return gaps.map(f64::abs).sum::<f64>() * self.unit;
        }
        let squares: f64 = gaps.map(|gap| gap * gap).sum();
        match self.metric {
            Metric::Euclidean => squares.sqrt() * self.unit,
            Metric::Haversine => 2.0 * (squares.sqrt() / 2.0).min(1.0).asin(),
            _ => squares / 2.0,
        }
    }

    pub fn distance(&self, a: u32, b: u32) -> f64 {
        match self.metric {
            Metric::Precomputed if self.row(a)[b as usize] == NO_LINK => f64::INFINITY,
            Metric::Precomputed => self.row(a)[b as usize],
            _ => self.of_gaps(self.row(a).iter().zip(self.row(b)).map(|(a, b)| a - b)),
        }
    }

    fn error(&self, distance: f64) -> f64 {
        let floor = match self.metric {
            Metric::Euclidean | Metric::Manhattan | Metric::Precomputed => f64::MIN_POSITIVE,
            // Between antipodes, the last bit of a chord is this much of an angle.
            Metric::Haversine if distance > PI - 1e-3 => 1e-7,
            _ => 1e-12,
        };
        distance.min(f64::MAX) * RELATIVE_ERROR + floor
    }

    pub fn agrees(&self, given: f64, actual: f64) -> bool {
        given == actual || (given - actual).abs() <= self.error(actual)
    }

    pub fn shrunk(&self, distance: f64) -> f64 {
        distance - self.error(distance)
    }

    /// So far that, shrunk again, it is still past the rounding.
    pub fn grown(&self, distance: f64) -> f64 {
        distance + 3.0 * self.error(distance)
    }

    /// For each node, the greatest value of an ultrametric between two of its points.
    pub fn spans(&self, between: &dyn Fn(u32, u32) -> f64) -> Vec<f64> {
        fn span(
            node: usize,
            points: &[u32],
            between: &dyn Fn(u32, u32) -> f64,
            spans: &mut [f64],
        ) -> f64 {
            let (left, right) = points.split_at(points.len() / 2);
            spans[node] = match points.len() > LEAF {
                true => span(2 * node, left, between, spans)
                    .max(span(2 * node + 1, right, between, spans))
                    .max(between(left[0], right[0])),
                false => points.iter().map(|&other| between(points[0], other)).fold(0.0, f64::max),
            };
            spans[node]
        }
        let mut spans = vec![0.0; self.boxes.len()];
        span(1, &self.order, between, &mut spans);
        spans
    }

    /// Gives `visit` each other point that is nearer than its nodes' `radius`, until it returns true.
    pub fn find_near(
        &self,
        point: u32,
        radius: &dyn Fn(Node) -> f64,
        visit: &mut dyn FnMut(u32, f64) -> bool,
    ) {
        let mut nodes = vec![(1, &self.order[..])];
        while let Some((index, points)) = nodes.pop() {
            let (radius, (low, high)) =
                (radius(Node { index, first: points[0] }), self.boxes[index].split_at(self.width));
            let gaps = self
                .row(point)
                .iter()
                .zip(low.iter().zip(high))
                .map(|(at, (low, high))| (low - at).max(at - high).max(0.0));
            if self.metric != Metric::Precomputed && self.of_gaps(gaps) >= radius {
                continue;
            }
            if points.len() > LEAF {
                let (left, right) = points.split_at(points.len() / 2);
                nodes.extend([(2 * index, left), (2 * index + 1, right)]);
                continue;
            }
            for &other in points.iter().filter(|&&other| other != point) {
                let distance = self.distance(point, other);
                if distance < radius && visit(other, distance) {
                    return;
                }
            }
        }
    }
}

fn normalise(row: &mut [f64], metric: Metric) {
    if metric == Metric::Spearman {
        let mut order: Vec<(f64, usize)> = row.iter().copied().zip(0..).collect();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut before = 0.0;
        for tied in order.chunk_by(|a, b| a.0 == b.0) {
            tied.iter().for_each(|&(_, column)| row[column] = before + tied.len() as f64 / 2.0);
            before += tied.len() as f64;
        }
    }
    if metric != Metric::Cosine {
        let first = row[0];
        let mean = row.iter().map(|value| (value - first) / row.len() as f64).sum::<f64>();
        row.iter_mut().for_each(|value| *value = *value - first - mean);
    }
    let length = row.iter().fold(0.0, |length: f64, &value| length.hypot(value));
    row.iter_mut().for_each(|value| *value /= length);
}
