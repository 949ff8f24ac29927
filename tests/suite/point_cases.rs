//! Seeded point sets of many layouts and metrics, with every pair's key worked out plainly.

use mst_cluster::{Coordinates, Engine, Forest, Goal, Metric, Points, Weight};
use mst_cluster_arrays::mix;
use proptest::prelude::*;

use crate::support::Backend;

#[derive(Clone, Copy, Debug)]
enum Layout {
    Uniform,
    Duplicates,
    Lattice,
    FarClusters,
    LargeOffset,
    Outliers,
    Line,
    /// A third in a speck at the centre, and the rest on a sphere around it.
    Shell,
    HeavyTails,
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    layout: Layout,
    pub count: usize,
    pub dimensions: usize,
    is_f32: bool,
    pub metric: Metric,
    /// Of a periodic box, if the metric and the dimensions allow one.
    side: Option<f64>,
    pub seed: u64,
}

pub fn cases() -> impl Strategy<Value = Case> {
    use Layout::*;
    let layouts = prop::sample::select(&[
        Uniform,
        Duplicates,
        Lattice,
        FarClusters,
        LargeOffset,
        Outliers,
        Line,
        Shell,
        HeavyTails,
    ]);
    let dimensions = prop::sample::select(&[1usize, 2, 2, 3, 4, 6, 11, 16, 17, 40]);
    let metrics = prop::sample::select(&[
        Metric::Euclidean,
        Metric::Euclidean,
        Metric::Euclidean,
        Metric::Manhattan,
        Metric::Chebyshev,
        Metric::Hamming,
        Metric::Jaccard,
        Metric::Precomputed,
    ]);
    (
        layouts,
        prop_oneof![5 => 2..20usize, 5 => 2..420usize, 1 => 1030..1300usize],
        dimensions,
        any::<bool>(),
        metrics,
        prop::sample::select(&[None, None, None, Some(0.7), Some(1.01), Some(4.0)]),
        any::<u64>(),
    )
        .prop_map(|(layout, count, dimensions, is_f32, metric, side, seed)| Case {
            layout,
            count,
            dimensions: if counts_columns(metric) {
                dimensions * (1 + seed as usize % 8)
            } else {
                dimensions
            },
            is_f32,
            metric,
            side: side.filter(|_| {
                dimensions <= 16 && !counts_columns(metric) && metric != Metric::Precomputed
            }),
            seed,
        })
}

fn counts_columns(metric: Metric) -> bool {
    matches!(metric, Metric::Hamming | Metric::Jaccard)
}

impl Case {
    /// A tile of Hamming's rows may have 65 words for each 32 columns, and one of gaps a word for each.
    pub fn engine(self, backend: Backend, workers: usize, cap: u64) -> Engine {
        let factor = match self.metric {
            Metric::Hamming => 2 + self.dimensions / 32,
            Metric::Manhattan | Metric::Chebyshev => 1 + self.dimensions / 32,
            _ => 1,
        };
        backend.workers(workers, cap.saturating_mul(factor as u64))
    }

    /// The input, and the key of every pair, worked out plainly.
    pub fn build(self) -> (Points<'static>, Vec<Vec<f64>>) {
        let unit = |a: usize, b: usize| {
            (mix(mix(self.seed ^ a as u64) ^ b as u64) >> 11) as f64 / (1u64 << 53) as f64
        };
        let narrowed = |value: f64| if self.is_f32 { f64::from(value as f32) } else { value };
        let value = |point: usize, axis: usize| match self.layout {
            Layout::Uniform => unit(point, axis),
            Layout::Duplicates => unit(point % 7, axis),
            Layout::Lattice => (unit(point, axis) * 4.0).floor(),
            Layout::FarClusters => 1e6 * unit(point % 5, axis + 99) + unit(point, axis),
            Layout::LargeOffset => 1e4 + unit(point, axis) / 8.0,
            Layout::Outliers => unit(point, axis) * if point % 97 == 3 { 1e15 } else { 1.0 },
            Layout::Shell if point.is_multiple_of(3) => unit(point, axis) * 1e-6,
            Layout::Shell => {
                (unit(point, axis) - 0.5)
                    / (0..self.dimensions)
                        .map(|it| (unit(point, it) - 0.5).powi(2))
                        .sum::<f64>()
                        .sqrt()
            }
            Layout::HeavyTails => (unit(point, axis) - 0.5) / unit(point, 999).powi(4),
            Layout::Line => (point * point) as f64,
        };
        let value = |point: usize, axis: usize| match self.metric {
            Metric::Hamming
                if axis != point % self.dimensions
                    && unit(point, axis + 5000) < unit(point, 4999).powi(5) =>
            {
                f64::NAN
            }
            Metric::Hamming if self.seed.is_multiple_of(3) => value(point, axis),
            Metric::Hamming => (value(point, axis) * 3.0).floor(),
            Metric::Jaccard => (value(point, axis).abs() * 2.0).floor() % 3.0,
            _ => value(point, axis),
        };
        let gap = |(&a, &b): (&f64, &f64)| {
            let Some(side) = self.side else { return (a - b).abs() };
            let [a, b] = [a, b].map(|value| value.rem_euclid(side));
            (a - b).abs().min(side - a.max(b) + a.min(b))
        };
        let rows: Vec<Vec<f64>> = (0..self.count)
            .map(|point| (0..self.dimensions).map(|axis| narrowed(value(point, axis))).collect())
            .collect();
        let key = |a: &Vec<f64>, b: &Vec<f64>| {
            let count = |is_such: fn(f64, f64) -> bool| {
                a.iter().zip(b).filter(|(a, b)| is_such(**a, **b)).count() as f64
            };
            match self.metric {
                Metric::Chebyshev => return a.iter().zip(b).map(gap).fold(0.0, f64::max),
                Metric::Hamming if count(|a, b| !(a + b).is_nan()) == 0.0 => return f64::INFINITY,
                Metric::Hamming => return count(|a, b| (a - b).abs() > 0.0),
                Metric::Jaccard => {
                    return count(|a, b| (a > 0.0) != (b > 0.0))
                        / count(|a, b| a + b > 0.0).max(1.0);
                }
                _ => {}
            }
            let mut s = [0.0; 8];
            for (axis, gap) in a.iter().zip(b).map(gap).enumerate() {
                s[axis % 8] += if self.metric == Metric::Euclidean { gap * gap } else { gap };
            }
            let key = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]));
            if self.metric == Metric::Precomputed { narrowed(key) } else { key }
        };
        let keys: Vec<Vec<f64>> =
            rows.iter().map(|a| rows.iter().map(|b| key(a, b)).collect()).collect();
        let rows = if self.metric == Metric::Precomputed { &keys } else { &rows };
        let coordinates = match self.is_f32 {
            true => Coordinates::F32(rows.concat().into_iter().map(|value| value as f32).collect()),
            false => Coordinates::F64(rows.concat().into()),
        };
        (self.points(coordinates, rows[0].len()), keys)
    }

    /// Every row is kept, however many values it lacks.
    pub fn points(self, coordinates: Coordinates<'static>, dimensions: usize) -> Points<'static> {
        let points = Points::new(coordinates, dimensions, self.metric).unwrap();
        match self.metric {
            Metric::Hamming => points.with_min_present(0.0).unwrap(),
            _ => points.in_box(self.side.as_slice()),
        }
    }

    pub fn distance(self, key: f64) -> f64 {
        if self.metric == Metric::Euclidean { key.sqrt() } else { key }
    }

    pub fn forest(self, mut pairs: Vec<Pair>) -> Forest {
        pairs.retain(|pair| f64::from_bits(pair.0).is_finite());
        pairs.sort_by_key(|&(_, low, high)| (low, high));
        let mut lowest = Vec::from_iter(0..self.count);
        for &(_, low, high) in &pairs {
            let (kept, gone) = (lowest[low].min(lowest[high]), lowest[low].max(lowest[high]));
            lowest.iter_mut().filter(|it| **it == gone).for_each(|it| *it = kept);
        }
        let roots = Vec::from_iter((0..self.count).filter(|&point| lowest[point] == point));
        let count = self.count as u64;
        let record = |&(_, low, high): &Pair| {
            low as u64 * count - (low * (low + 1) / 2) as u64 + (high - low - 1) as u64
        };
        let (u, v, weights) = pairs
            .iter()
            .map(|&(key, low, high)| (low as u32, high as u32, self.distance(f64::from_bits(key))))
            .collect();
        Forest {
            goal: Goal::Minimum,
            u,
            v,
            weights: f64::wrap(weights),
            records: pairs.iter().map(record).collect(),
            components: lowest.iter().map(|it| roots.binary_search(it).unwrap() as u32).collect(),
        }
    }
}

/// The bits of a key, which order as it does, and two points.
pub type Pair = (u64, usize, usize);

pub fn teams() -> impl Strategy<Value = (usize, u64)> {
    (1..=3usize, prop::sample::select(&[80 << 10, 2 << 20, 1u64 << 30]))
}
