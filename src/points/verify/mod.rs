//! Checks neighbours and trees against the points, sharing no code with the solvers. Distances
//! are worked out afresh, and compared within rounding.

mod geometry;
mod radius;
mod recall;
pub mod sparse;
mod sparse_rows;

use std::cell::Cell;

use rayon::prelude::*;

use crate::model::{Forest, Graph, Measure, Neighbours, PointArray, Weights};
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

    /// For points whose only known distances are a graph's edges.
    pub fn of_graph(graph: &Graph, progress: &'a dyn Progress) -> Self {
        let geometry = Geometry::of_listed(sparse::listed_distances(graph));
        Self { geometry, count: graph.vertex_count(), queries: 0, progress }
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

    fn check_count_of<T>(&self, column: &[T]) -> Result<(), String> {
        match column.len() == self.count as usize {
            true => Ok(()),
            false => Err(format!("there are {} values for {} points", column.len(), self.count)),
        }
    }

    pub fn check_neighbours(&self, neighbours: &Neighbours) -> Result<(), String> {
        self.check_lists(neighbours, true)
    }

    fn check_lists(&self, neighbours: &Neighbours, are_exact: bool) -> Result<(), String> {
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
            } else if !are_exact {
                return None;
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
        self.check_count_of(cores)?;
        self.first_fault(&|point| {
            let (core, others) = (cores[point as usize], min_samples.saturating_sub(1));
            // Enough others are within rounding of the core, and too few are surely nearer.
            let (sure, within) =
                (self.geometry.shrunk(core), self.geometry.shrunk(self.geometry.grown(core)));
            let needed = if core == f64::INFINITY { 0 } else { others };
            let (radius, mut found, mut nearer) =
                (Cell::new(if needed > 0 { within } else { sure }), 0, 0);
            self.geometry.find_near(
                point,
                &radius,
                |_| false,
                |_, distance| {
                    (found, nearer) = (found + 1, nearer + usize::from(distance < sure));
                    if found >= needed {
                        radius.set(if nearer < others.max(1) { sure } else { 0.0 });
                    }
                },
            );
            let is_right = found >= needed && nearer < others.max(1);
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
        if cores.is_some_and(|cores| cores.len() != self.count as usize) {
            return Err(format!("the core distances are not those of {} points", self.count));
        }
        let (edges, cuts) = rayon::join(
            || self.check_edges(forest, weights, cores),
            || if is_exact { self.check_cuts(forest, weights, cores) } else { Ok(()) },
        );
        edges.and(cuts)
    }

    /// They are pairs of the points at their distances, and close no cycle.
    fn check_edges(
        &self,
        forest: &Forest,
        weights: &[f64],
        cores: Option<&[f64]>,
    ) -> Result<(), String> {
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
        let mut merges = Merges::new(self.count);
        for (row, (&u, &v)) in forest.u.iter().zip(&forest.v).enumerate() {
            if !merges.join(u, v, 0) {
                return Err(format!("row {row} of the forest closes a cycle"));
            }
        }
        let edges = forest.u.par_iter().zip(&forest.v).zip(weights);
        let is_off = |&((&u, &v), &weight): &((&u32, &u32), &f64)| {
            !self.geometry.agrees(weight, reach(u, v, self.geometry.distance(u, v)))
        };
        if let Some(((u, v), weight)) = edges.find_first(is_off) {
            return Err(format!("point indices {u} and {v} are not {weight} apart"));
        }
        check_components(&merges, &forest.components)
    }

    /// The forest is grown again in rounds. In each, a piece takes the lightest of the forest's edges that
    /// leave it, and no pair may leave it more lightly.
    fn check_cuts(
        &self,
        forest: &Forest,
        weights: &[f64],
        cores: Option<&[f64]>,
    ) -> Result<(), String> {
        let core = |point: u32| cores.map_or(0.0, |cores| cores[point as usize]);
        let least_cores = self.geometry.summaries(core, f64::min);
        // The edges between pieces, by weight. The pieces are numbered anew in each round.
        let ends = forest.u.par_iter().zip(&forest.v).map(|(&u, &v)| [u, v]);
        let mut edges: Vec<(f64, [u32; 2])> = weights.par_iter().copied().zip(ends).collect();
        edges.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let (mut pieces, mut sizes) = (Vec::from_iter(0..self.count), vec![1; self.count as usize]);
        loop {
            let mut lightest = vec![None; sizes.len()];
            for (edge, (_, ends)) in edges.iter().enumerate().rev() {
                ends.iter().for_each(|&piece| lightest[piece as usize] = Some(edge as u32));
            }
            // The others reach it.
            let largest = (0..sizes.len()).max_by_key(|&piece| sizes[piece]).unwrap_or(0);
            lightest[largest] = None;

            let piece_of = |point: u32| pieces[point as usize];
            let node_pieces =
                self.geometry.summaries(|it| Some(piece_of(it)), |a, b| a.filter(|_| a == b));
            self.first_fault(&|point| {
                let piece = piece_of(point);
                // Between two trees there must be no link at all.
                let weight =
                    lightest[piece as usize].map_or(f64::INFINITY, |it| edges[it as usize].0);
                let (limit, mut fault) = (self.geometry.shrunk(weight), None);
                if piece as usize == largest || core(point) >= limit {
                    return None;
                }
                let radius = Cell::new(limit);
                let is_skipped =
                    |node: usize| node_pieces[node] == Some(piece) || least_cores[node] >= limit;
                self.geometry.find_near(point, &radius, is_skipped, |other, distance| {
                    if piece_of(other) != piece && core(other) < limit {
                        let distance = distance.max(core(point)).max(core(other));
                        let pair = format!("point indices {point} and {other}, {distance} apart");
                        fault = Some(format!("{pair}, should replace an edge of {weight}"));
                        radius.set(0.0);
                    }
                });
                fault
            })?;
            if edges.is_empty() {
                return Ok(());
            }
            let taken = lightest.into_par_iter().flatten().map(|edge| edges[edge as usize].1);
            let numbers = merge_pieces(&mut sizes, taken.collect());
            pieces.par_iter_mut().for_each(|piece| *piece = numbers[*piece as usize]);
            let renamed =
                edges.par_iter().map(|&(it, ends)| (it, ends.map(|end| numbers[end as usize])));
            edges = renamed.filter(|(_, [u, v])| u != v).collect();
        }
    }
}

/// Each piece's new number once these pairs are joined. `sizes` become those of the new pieces.
fn merge_pieces(sizes: &mut Vec<u32>, pairs: Vec<[u32; 2]>) -> Vec<u32> {
    let (count, mut merges) = (sizes.len() as u32, Merges::new(sizes.len() as u32));
    pairs.into_iter().for_each(|[u, v]| _ = merges.join(u, v, 0));
    let roots = Vec::from_iter((0..count).filter(|&piece| merges.root(piece) == piece));
    let number = |piece| roots.binary_search(&merges.root(piece)).expect("it is a root") as u32;
    let numbers: Vec<u32> = (0..count).into_par_iter().map(number).collect();
    let earlier = std::mem::replace(sizes, vec![0; roots.len()]);
    numbers.iter().zip(earlier).for_each(|(&number, size)| sizes[number as usize] += size);
    numbers
}
