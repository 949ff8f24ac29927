//! The verifier's own distances, and its own way to find the points near one.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::f64::consts::PI;
use std::ops::Range;

use rayon::prelude::*;

use super::sparse_rows;
use crate::model::{Measure, Metric, NO_LINK, PointArray, SparseRows, Unit};

const LEAF: usize = 16;
const RELATIVE_ERROR: f64 = 1e-9;

pub struct Geometry {
    metric: Metric,
    width: usize,
    /// Under each metric but a matrix's, distance grows with the norm between these rows.
    rows: Vec<f64>,
    /// What the rows were divided by, or what a radian or a column counts for.
    unit: f64,
    /// Of a periodic box, which the rows are in.
    sides: Vec<f64>,
    order: Vec<u32>,
    /// The rows again, in that order. A matrix has none, and no boxes.
    ordered_rows: Vec<f64>,
    /// Node 1 holds all of `order`, and node n's halves are 2n and 2n + 1. Each has lows, then highs.
    boxes: Vec<f64>,
    /// Those of a sparse matrix, which has no rows.
    listed: Vec<BTreeMap<u32, f64>>,
    /// These stand in for `rows`, and have no boxes either.
    sparse: Option<sparse_rows::Rows>,
}

impl Geometry {
    /// The first `count` points can be found.
    pub fn new(points: &PointArray, count: u32, measure: &Measure) -> Result<Self, String> {
        if let Some(rows) = points.sparse() {
            return Self::of_sparse(rows, count, measure.metric);
        }
        let (metric, mut width) = (measure.metric, points.dimensions());
        let mut sides = measure.sides_of(width).map_err(|cause| cause.text)?;
        let mut rows = points.coordinates().widened();
        // No pair is nearer around a side that is so long, and wrapping would round.
        for (axis, side) in sides.iter_mut().enumerate() {
            if rows[axis..].iter().step_by(width).all(|value| 4.0 * value.abs() <= *side) {
                *side = f64::INFINITY;
            }
        }
        for (value, &side) in rows.iter_mut().zip(sides.iter().cycle()) {
            *value = if side.is_finite() { value.rem_euclid(side) } else { *value };
        }
        let mut unit = 1.0;
        match metric {
            Metric::Euclidean | Metric::Manhattan | Metric::Chebyshev => {
                unit = unit_for(&rows)?;
                rows.iter_mut().chain(&mut sides).for_each(|value| *value /= unit);
            }
            Metric::Hamming if measure.unit == Some(Unit::Share) => unit = 1.0 / width as f64,
            Metric::Hamming | Metric::Jaccard => {}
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
                unit = Unit::per_radian(measure.unit);
            }
            Metric::Precomputed if width == points.count() as usize => {}
            Metric::Haversine | Metric::Precomputed => {
                return Err("the input's columns do not suit the result's metric".into());
            }
        }
        let mut geometry = Self {
            metric,
            width,
            rows,
            unit,
            sides,
            order: Vec::from_iter(0..count),
            ordered_rows: Vec::new(),
            boxes: Vec::new(),
            listed: Vec::new(),
            sparse: None,
        };
        if metric != Metric::Precomputed {
            let (mut order, mut boxes) =
                (geometry.order.clone(), vec![0.0; 2 * width * geometry.node_count()]);
            geometry.arrange(&mut order, &mut boxes);
            geometry.ordered_rows = vec![0.0; order.len() * width];
            let (rows, ordered) = (&geometry.rows, geometry.ordered_rows.par_chunks_mut(width));
            ordered.zip(&order).for_each(|(row, &point)| {
                row.copy_from_slice(&rows[point as usize * width..][..width])
            });
            (geometry.order, geometry.boxes) = (order, boxes);
        }
        Ok(geometry)
    }

    pub fn of_listed(listed: Vec<BTreeMap<u32, f64>>) -> Self {
        let (rows, sides, ordered_rows, boxes) = Default::default();
        let (metric, order) = (Metric::Precomputed, Vec::from_iter(0..listed.len() as u32));
        Self {
            metric,
            width: 0,
            rows,
            unit: 1.0,
            sides,
            order,
            ordered_rows,
            boxes,
            listed,
            sparse: None,
        }
    }

    fn of_sparse(rows: &SparseRows, count: u32, metric: Metric) -> Result<Self, String> {
        let unit = match metric {
            Metric::Euclidean | Metric::Manhattan => {
                unit_for(&Vec::from_iter(rows.entries.iter().map(|it| it.value)))?
            }
            Metric::Cosine | Metric::Jaccard => 1.0,
            _ => return Err("sparse rows do not suit the result's metric".into()),
        };
        let recast = |values: &mut [f64]| match metric {
            Metric::Cosine => normalise(values, metric),
            _ => values.iter_mut().for_each(|value| *value /= unit),
        };
        let (sparse, order) =
            (Some(sparse_rows::Rows::new(rows, recast)), Vec::from_iter(0..count));
        Ok(Self { metric, unit, order, sparse, ..Self::of_listed(Vec::new()) })
    }

    fn node_count(&self) -> usize {
        2 * self.order.len().div_ceil(LEAF).next_power_of_two()
    }

    fn row(&self, point: u32) -> &[f64] {
        &self.rows[point as usize * self.width..][..self.width]
    }

    /// A level of nodes at a time. Those below a leaf have no points.
    fn arrange(&self, order: &mut [u32], boxes: &mut [f64]) {
        let mut level = vec![order];
        while level.len() < self.node_count() {
            let boxes = boxes[2 * self.width * level.len()..].par_chunks_mut(2 * self.width);
            level = level
                .into_par_iter()
                .zip(boxes)
                .flat_map_iter(|(points, bounds)| self.halve(points, bounds))
                .collect();
        }
    }

    /// Also finds the box around the points.
    fn halve<'a>(&self, points: &'a mut [u32], bounds: &mut [f64]) -> [&'a mut [u32]; 2] {
        if points.is_empty() {
            return Default::default();
        }
        let (mut low, mut high) = (self.row(points[0]).to_vec(), self.row(points[0]).to_vec());
        for &point in &*points {
            for (axis, &value) in self.row(point).iter().enumerate() {
                // A missing value could be any.
                let [least, most] = if value.is_nan() { [f64::MIN, f64::MAX] } else { [value; 2] };
                (low[axis], high[axis]) = (low[axis].min(least), high[axis].max(most));
            }
        }
        let axis = (0..self.width)
            .max_by(|&a, &b| (high[a] - low[a]).total_cmp(&(high[b] - low[b])))
            .unwrap_or(0);
        bounds.copy_from_slice(&[low, high].concat());
        if points.len() <= LEAF {
            return Default::default();
        }
        let mut along = Vec::from_iter(points.iter().map(|&point| (self.row(point)[axis], point)));
        along.select_nth_unstable_by(points.len() / 2, |a, b| {
            a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))
        });
        points.iter_mut().zip(along).for_each(|(place, (_, point))| *place = point);
        points.split_at_mut(points.len() / 2).into()
    }

    /// All points, with near ones together.
    pub fn order(&self) -> &[u32] {
        &self.order
    }

    /// From a row to the nearest place between `low` and `high`, which for another row are the same. It
    /// is summed as the manual says, so that ties fall as they do in the solvers.
    #[inline]
    fn key_to(&self, own: &[f64], low: &[f64], high: &[f64]) -> f64 {
        let axes = 0..self.width;
        let direct = |axis: usize| (low[axis] - own[axis]).max(own[axis] - high[axis]).max(0.0);
        let gap = |axis: usize| match self.sides.get(axis) {
            Some(side) => {
                direct(axis).min(side - high[axis] + own[axis]).min(side - own[axis] + low[axis])
            }
            None => direct(axis),
        };
        let sum = |term: fn(f64) -> f64| {
            let mut sums = [0.0; 8];
            (0..self.width).for_each(|axis| sums[axis % 8] += term(gap(axis)));
            ((sums[0] + sums[1]) + (sums[2] + sums[3]))
                + ((sums[4] + sums[5]) + (sums[6] + sums[7]))
        };
        match self.metric {
            Metric::Manhattan => sum(|gap| gap),
            Metric::Chebyshev => axes.map(gap).fold(0.0, f64::max),
            Metric::Hamming
                if axes.clone().all(|axis| own[axis].is_nan() || low[axis].is_nan()) =>
            {
                NO_LINK
            }
            Metric::Hamming => axes.filter(|&axis| direct(axis) > 0.0).count() as f64,
            Metric::Jaccard => {
                let is_sure = |&axis: &usize| {
                    if own[axis] > 0.0 { high[axis] == 0.0 } else { low[axis] > 0.0 }
                };
                let either = axes.clone().filter(|&axis| own[axis] > 0.0 || high[axis] > 0.0);
                axes.filter(is_sure).count() as f64 / either.count().max(1) as f64
            }
            _ => sum(|gap| gap * gap),
        }
    }

    /// It grows with the distance.
    pub fn key(&self, a: u32, b: u32) -> f64 {
        let (own, other) = (self.row(a), self.row(b));
        if let Some(others) = self.listed.get(a as usize) {
            others.get(&b).copied().unwrap_or(NO_LINK)
        } else if let Some(rows) = &self.sparse {
            rows.key(self.metric, a, b)
        } else if self.metric == Metric::Precomputed {
            own[b as usize]
        } else {
            self.key_to(own, other, other)
        }
    }

    #[inline]
    fn distance_of(&self, key: f64) -> f64 {
        match self.metric {
            Metric::Precomputed | Metric::Hamming if key == NO_LINK => f64::INFINITY,
            Metric::Euclidean => key.sqrt() * self.unit,
            Metric::Haversine => 2.0 * (key.sqrt() / 2.0).min(1.0).asin() * self.unit,
            Metric::Cosine | Metric::Pearson | Metric::Spearman => key / 2.0,
            _ => key * self.unit,
        }
    }

    pub fn distance(&self, a: u32, b: u32) -> f64 {
        self.distance_of(self.key(a, b))
    }

    fn error(&self, distance: f64) -> f64 {
        let floor = match self.metric {
            // Between antipodes, the last bit of a chord is this much of an angle.
            Metric::Haversine if distance > (PI - 1e-3) * self.unit => 1e-7 * self.unit,
            Metric::Haversine | Metric::Cosine | Metric::Pearson | Metric::Spearman => {
                1e-12 * self.unit
            }
            _ => f64::MIN_POSITIVE,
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

    /// A pair is surely within `radius` if it is nearer than the first, and only if nearer than the second.
    pub fn limits_of(&self, radius: f64) -> [f64; 2] {
        let is_exact =
            matches!(self.metric, Metric::Hamming | Metric::Precomputed) && self.unit == 1.0;
        if is_exact { [radius.next_up(); 2] } else { [self.shrunk(radius), self.grown(radius)] }
    }

    /// For each node, what `merge` makes of its points' values.
    pub fn summaries<T: Copy + Send>(
        &self,
        of_point: impl Fn(u32) -> T + Send + Sync,
        merge: impl Fn(T, T) -> T,
    ) -> Vec<T> {
        fn summary<T: Copy>(
            node: usize,
            values: &[T],
            merge: &impl Fn(T, T) -> T,
            all: &mut [T],
        ) -> T {
            let (left, right) = values.split_at(values.len() / 2);
            all[node] = match values.len() > LEAF {
                true => merge(
                    summary(2 * node, left, merge, all),
                    summary(2 * node + 1, right, merge, all),
                ),
                false => values[1..].iter().copied().fold(values[0], merge),
            };
            all[node]
        }
        let values: Vec<T> = self.order.par_iter().copied().map(of_point).collect();
        let mut all = vec![values[0]; self.node_count()];
        summary(1, &values, &merge, &mut all);
        all
    }

    /// Gives `visit` each other point that is nearer than `radius`, which it may lower, and that is in no
    /// node that `is_skipped`.
    pub fn find_near(
        &self,
        point: u32,
        radius: &Cell<f64>,
        is_skipped: impl Fn(usize) -> bool,
        mut visit: impl FnMut(u32, f64),
    ) {
        if let Some(others) = self.listed.get(point as usize) {
            let near = others.iter().filter(|(_, distance)| **distance < radius.get());
            return near.for_each(|(&other, &distance)| visit(other, distance));
        }
        let (own, width, has_no_boxes) = (self.row(point), self.width, self.boxes.is_empty());
        let gap_to = |node: usize| {
            if has_no_boxes {
                return 0.0;
            }
            let (low, high) = self.boxes[2 * width * node..][..2 * width].split_at(width);
            self.distance_of(self.key_to(own, low, high))
        };
        let mut nodes: Vec<(usize, Range<usize>, f64)> = Vec::with_capacity(32);
        nodes.push((1, 0..self.order.len(), 0.0));
        while let Some((node, places, gap)) = nodes.pop() {
            if gap >= radius.get() || is_skipped(node) {
                continue;
            }
            if places.len() > LEAF {
                let middle = places.start + places.len() / 2;
                let (left, right) = (
                    (2 * node, places.start..middle, gap_to(2 * node)),
                    (2 * node + 1, middle..places.end, gap_to(2 * node + 1)),
                );
                nodes.extend(if left.2 <= right.2 { [right, left] } else { [left, right] });
                continue;
            }
            for (place, &other) in places.clone().zip(&self.order[places]) {
                let distance = self.distance_of(if has_no_boxes {
                    self.key(point, other)
                } else {
                    let row = &self.ordered_rows[place * width..][..width];
                    self.key_to(own, row, row)
                });
                if distance < radius.get() && other != point {
                    visit(other, distance);
                }
            }
        }
    }

    /// Each point's `k` nearest others, by key and then by number.
    pub fn nearest_others(
        &self,
        k: usize,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Vec<Vec<u32>> {
        let lowest = self.summaries(|point| point, u32::min);
        let of_point = |point: u32| {
            let (radius, last_copy, mut found) =
                (Cell::new(f64::INFINITY), Cell::new(u32::MAX), Vec::<(f64, u32)>::new());
            self.find_near(
                point,
                &radius,
                |node| lowest[node] > last_copy.get(),
                |other, _| {
                    let entry = (self.key(point, other), other);
                    found.insert(found.partition_point(|it| *it < entry), entry);
                    found.truncate(k);
                    if let Some(&(key, last)) = found.get(k - 1) {
                        radius.set(self.grown(self.distance_of(key)));
                        last_copy.set(if key == 0.0 { last } else { u32::MAX });
                    }
                },
            );
            // Only points without a link are left out.
            let unlinked = (0..self.order.len() as u32)
                .filter(|&other| other != point && self.key(point, other) == NO_LINK);
            found.into_iter().map(|(_, other)| other).chain(unlinked).take(k).collect()
        };
        (0..self.order.len() as u32)
            .into_par_iter()
            .map(|point| if is_cancelled() { Vec::new() } else { of_point(point) })
            .collect()
    }
}

/// The power of two that keeps the squares of these values' gaps in range.
fn unit_for(values: &[f64]) -> Result<f64, String> {
    let largest = values.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
    if values.iter().all(|&value| value == 0.0 || (1e-120..1e120).contains(&value.abs())) {
        return Ok(1.0);
    }
    let unit = 2f64.powi((largest.log2() as i32 - 380).max(-1000));
    if largest >= 1e120 && values.iter().any(|&it| it != 0.0 && it.abs() < 1e-143 * unit) {
        return Err(format!("beside a coordinate of {largest:e}, small gaps are lost"));
    }
    Ok(unit)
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
