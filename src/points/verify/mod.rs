//! Checks neighbours and trees against the points, sharing no code with the solvers. Distances
//! are worked out afresh, and compared within rounding.

mod geometry;
mod radius;

use std::cell::Cell;

use rayon::prelude::*;

use crate::model::{Forest, Measure, Neighbours, PointArray, Weights};
use crate::mst::verify::{Merges, check_components};
use crate::progress::Progress;
pub use geometry::Geometry;

pub struct Verifier<'a> {
    geometry: Geometry,
    count: u32,
    /// Those that follow the points.
    queries: u32,
    progress: &'a dyn Progress,
}

impl<'a> Verifier<'a> {
    /// Any after the first `count` points are queries.
    pub fn new(
        points: &PointArray,
        count: u32,
        measure: &Measure,
        progress: &'a dyn Progress,
    ) -> Result<Self, String> {
        Ok(Self {
            geometry: Geometry::new(points, count, measure)?,
            count,
            queries: points.count() - count,
            progress,
        })
    }

    /// Of the queries, if there are any.
    fn first_fault(&self, fault: &(dyn Fn(u32) -> Option<String> + Sync)) -> Result<(), String> {
        let fault = |&point: &u32| {
            if self.progress.is_cancelled() { Some("interrupted".into()) } else { fault(point) }
        };
        let queries = Vec::from_iter(self.count..self.count + self.queries);
        let points = if queries.is_empty() { self.geometry.order() } else { &queries };
        points.par_iter().find_map_first(fault).map_or(Ok(()), Err)
    }

    /// The others that are surely nearer than `distance`, up to one more than `most`.
    fn nearer_than(&self, point: u32, distance: f64, most: usize) -> Vec<u32> {
        let (radius, mut found) = (Cell::new(self.geometry.shrunk(distance)), Vec::new());
        self.geometry.find_near(
            point,
            &radius,
            |_| false,
            |other, _| {
                found.push(other);
                if found.len() > most {
                    radius.set(0.0);
                }
            },
        );
        found
    }

    pub fn check_neighbours(&self, neighbours: &Neighbours) -> Result<(), String> {
        let Neighbours { k, index, distance } = neighbours;
        let (first, rows) =
            if self.queries > 0 { (self.count, self.queries) } else { (0, self.count) };
        if *k == 0 || [index.len(), distance.len()] != [rows as usize * k; 2] {
            return Err(format!("the neighbour lists are not those of {rows} points"));
        }
        self.first_fault(&|point| {
            let row = (point - first) as usize;
            let (listed, distances) = (&index[row * k..][..*k], &distance[row * k..][..*k]);
            let mut distinct = listed.to_vec();
            distinct.sort_unstable();
            let is_list = distinct.is_sorted_by(|a, b| a < b)
                && distinct[k - 1] < self.count
                && distances.is_sorted();
            if !is_list || listed.contains(&point) {
                return Some(format!(
                    "the list of point index {row} is not of distinct others, nearest first"
                ));
            }
            let is_off = |&(&other, &given): &(&u32, &f64)| {
                !self.geometry.agrees(given, self.geometry.distance(point, other))
            };
            if let Some((other, given)) = listed.iter().zip(distances).find(is_off) {
                return Some(format!("point indices {row} and {other} are not {given} apart"));
            }
            let missed = self
                .nearer_than(point, distances[k - 1], *k)
                .into_iter()
                .find(|other| distinct.binary_search(other).is_err());
            missed
                .map(|other| format!("point index {other} is missing from the neighbours of {row}"))
        })
    }

    /// Each core distance is that to the `min_samples`-th nearest point, the point itself included.
    pub fn check_cores(&self, cores: &[f64], min_samples: usize) -> Result<(), String> {
        if cores.len() != self.count as usize {
            return Err(format!(
                "there are {} core distances for {} points",
                cores.len(),
                self.count
            ));
        }
        self.first_fault(&|point| {
            let (core, others) = (cores[point as usize], min_samples.saturating_sub(1));
            let is_right = self.nearer_than(point, core, others).len() < others.max(1)
                && (core == f64::INFINITY
                    || self.nearer_than(point, self.geometry.grown(core), others).len() >= others);
            (!is_right).then(|| format!("the core distance of point index {point} is not {core}"))
        })
    }

    pub fn check_tree(
        &self,
        forest: &Forest,
        cores: Option<&[f64]>,
        is_exact: bool,
    ) -> Result<(), String> {
        let Weights::F64(weights) = &forest.weights else {
            return Err("the weights are not distances".into());
        };
        let is_in_range = forest.u.iter().chain(&forest.v).all(|&end| end < self.count);
        if [forest.u.len(), forest.v.len()] != [weights.len(); 2] || !is_in_range {
            return Err(format!("the forest is not one on {} points", self.count));
        }
        let count = u128::from(self.count);
        let position = |(&u, &v): (&u32, &u32)| {
            let later_pairs = (count - u128::from(u)) * (count - u128::from(u) - 1) / 2;
            (u < v).then(|| (count * (count - 1) / 2 - later_pairs + u128::from(v - u - 1)) as u64)
        };
        if !forest.u.iter().zip(&forest.v).map(position).eq(forest
            .records
            .iter()
            .copied()
            .map(Some))
        {
            return Err("the forest's edge numbers are not those of its pairs".into());
        }
        let reach = |a: u32, b: u32, distance: f64| {
            cores.map_or(distance, |cores| distance.max(cores[a as usize]).max(cores[b as usize]))
        };
        let mut rows: Vec<usize> = (0..weights.len()).collect();
        rows.par_sort_unstable_by(|&a, &b| weights[a].total_cmp(&weights[b]));
        let mut merges = Merges::new(self.count);
        for (step, &row) in rows.iter().enumerate() {
            let (u, v) = (forest.u[row], forest.v[row]);
            if !merges.join(u, v, step as u32) {
                return Err(format!("row {row} of the forest closes a cycle"));
            }
            if !self.geometry.agrees(weights[row], reach(u, v, self.geometry.distance(u, v))) {
                return Err(format!("point indices {u} and {v} are not {} apart", weights[row]));
            }
        }
        check_components(&merges, &forest.components)?;
        if is_exact { self.check_cuts(forest, weights, rows, cores) } else { Ok(()) }
    }

    /// The forest is grown again in rounds. In each, a piece takes the lightest of the forest's edges that
    /// leave it, and no pair may leave it more lightly. `rows` are the edges by weight.
    fn check_cuts(
        &self,
        forest: &Forest,
        weights: &[f64],
        mut rows: Vec<usize>,
        cores: Option<&[f64]>,
    ) -> Result<(), String> {
        let core = |point: u32| cores.map_or(0.0, |cores| cores[point as usize]);
        let least_cores = self.geometry.summaries(core, f64::min);
        let (mut merges, mut pieces) = (Merges::new(self.count), Vec::from_iter(0..self.count));
        loop {
            let ends = |row: usize| [forest.u[row], forest.v[row]].map(|end| pieces[end as usize]);
            rows.retain(|&row| ends(row)[0] != ends(row)[1]);
            let (mut lightest, mut sizes) = (vec![None; pieces.len()], vec![0; pieces.len()]);
            rows.iter().rev().for_each(|&row| {
                ends(row).iter().for_each(|&piece| lightest[piece as usize] = Some(row))
            });
            pieces.iter().for_each(|&piece| sizes[piece as usize] += 1);
            // The others reach it.
            let largest = (0..self.count).max_by_key(|&piece| sizes[piece as usize]).unwrap_or(0);
            lightest[largest as usize] = None;

            let node_pieces = self
                .geometry
                .summaries(|point| Some(pieces[point as usize]), |a, b| a.filter(|_| a == b));
            self.first_fault(&|point| {
let piece = pieces[point as usize];
// Between two trees there must be no link at all.
let weight = lightest[piece as usize].map_or(f64::INFINITY, |row| weights[row]);
let (limit, mut fault) = (self.geometry.shrunk(weight), None);
let radius = Cell::new(if piece == largest || core(point) >= limit { 0.0 } else { limit });
let is_skipped = |node: usize| node_pieces[node] == Some(piece) || least_cores[node] >= limit;
self.geometry.find_near(point, &radius, is_skipped, |other, distance| {
if pieces[other as usize] != piece && core(other) < limit {
let distance = distance.max(core(point)).max(core(other));
fault = Some(format!("point indices {point} and {other}, {distance} apart, should replace an edge of {weight}"));
radius.set(0.0);
}
});
fault
})?;
            if rows.is_empty() {
                return Ok(());
            }
            lightest
                .into_iter()
                .flatten()
                .for_each(|row| _ = merges.join(forest.u[row], forest.v[row], 0));
            pieces.par_iter_mut().for_each(|piece| *piece = merges.root(*piece));
        }
    }
}
