//! Checks neighbours and trees against the points, sharing no code with the solvers. Distances
//! are worked out afresh, and compared within rounding.

mod geometry;

use rayon::prelude::*;

use crate::model::{Forest, Metric, Neighbours, PointArray, Weights};
use crate::mst::verify::{Merges, check_components};
use crate::progress::Progress;
use geometry::Geometry;

pub struct Verifier<'a> {
    geometry: Geometry,
    count: u32,
    progress: &'a dyn Progress,
}

impl<'a> Verifier<'a> {
    pub fn new(
        points: &PointArray,
        metric: Metric,
        progress: &'a dyn Progress,
    ) -> Result<Self, String> {
        Ok(Self { geometry: Geometry::new(points, metric)?, count: points.count(), progress })
    }

    fn first_fault(&self, fault: &(dyn Fn(u32) -> Option<String> + Sync)) -> Result<(), String> {
        let fault = |&point: &u32| {
            if self.progress.is_cancelled() { Some("interrupted".into()) } else { fault(point) }
        };
        self.geometry.order().par_iter().find_map_first(fault).map_or(Ok(()), Err)
    }

    /// The others that are surely nearer than `distance`, up to one more than `most`.
    fn nearer_than(&self, point: u32, distance: f64, most: usize) -> Vec<u32> {
        let (radius, mut found) = (self.geometry.shrunk(distance), Vec::new());
        self.geometry.find_near(point, &|_| radius, &mut |other, distance| {
            found.extend((distance < radius).then_some(other));
            found.len() > most
        });
        found
    }

    pub fn check_neighbours(&self, neighbours: &Neighbours) -> Result<(), String> {
        let Neighbours { k, index, distance } = neighbours;
        if *k == 0 || [index.len(), distance.len()] != [self.count as usize * k; 2] {
            return Err(format!("the neighbour lists are not those of {} points", self.count));
        }
        self.first_fault(&|point| {
            let (listed, distances) =
                (&index[point as usize * k..][..*k], &distance[point as usize * k..][..*k]);
            let mut distinct = listed.to_vec();
            distinct.sort_unstable();
            let is_list = distinct.is_sorted_by(|a, b| a < b)
                && distinct[k - 1] < self.count
                && distances.is_sorted();
            if !is_list || listed.contains(&point) {
                return Some(format!(
                    "the list of point index {point} is not of distinct others, nearest first"
                ));
            }
            let is_off = |&(&other, &given): &(&u32, &f64)| {
                !self.geometry.agrees(given, self.geometry.distance(point, other))
            };
            if let Some((other, given)) = listed.iter().zip(distances).find(is_off) {
                return Some(format!("point indices {point} and {other} are not {given} apart"));
            }
            let missed = self
                .nearer_than(point, distances[k - 1], *k)
                .into_iter()
                .find(|other| distinct.binary_search(other).is_err());
            missed.map(|other| {
                format!("point index {other} is missing from the neighbours of {point}")
            })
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

    /// With `is_exact`, no pair may be nearer than the heaviest edge on the tree's path between them.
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
        if !is_exact {
            return Ok(());
        }
        // Between two trees there must be no link at all.
        let heaviest = |a: u32, b: u32| match merges.joining_step(a, b) {
            _ if a == b => 0.0,
            Some(step) => weights[rows[step as usize]],
            None => f64::INFINITY,
        };
        let spans = self.geometry.spans(&heaviest);
        self.first_fault(&|point| {
            // A path to a node's point goes to the node's first, and then within the node.
            let radius = |node: geometry::Node| {
                self.geometry.shrunk(heaviest(point, node.first).max(spans[node.index]))
            };
            let mut fault = None;
            self.geometry.find_near(point, &radius, &mut |other, distance| {
                let (distance, path) = (reach(point, other, distance), heaviest(point, other));
                fault = (distance < self.geometry.shrunk(path)).then(|| {
                    format!(
                        "point indices {point} and {other}, {distance} apart, should replace an \
                         edge of {path}"
                    )
                });
                fault.is_some()
            });
            fault
        })
    }
}
