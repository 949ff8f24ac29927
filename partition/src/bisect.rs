//! The only caller of METIS.
//!
//! METIS is only ever asked for two parts. Its own recursion prints to standard output whenever
//! a side comes out empty, which no check beforehand can rule out.

use std::ops::Range;

use metis::Idx;
use metis::option::Seed;
use rayon::prelude::*;

use crate::Error;
use crate::assignment::Assignment;
use crate::graph::Graph;
use crate::load::Limits;
use crate::rebalance::rebalance;
use crate::tuning::{
    BISECTION_ARCS, BISECTION_SLACK_PERMILLE, LEAST_EVEN_SIZE, MOST_TRIES, SIZE_SLACK_PERMILLE,
    SLACK_PERMILLE,
};

/// Splits a small graph by recursive bisection. The result may be out of balance.
pub fn partition(graph: &Graph, parts: u32, limits: Limits) -> Result<Assignment, Error> {
    let attempt = |balance| Ok(Assignment::new(graph, recurse(graph, parts, balance)?, parts));
    let Some(most_size) = limits.size else { return attempt(Balance::Load) };
    if most_size >= LEAST_EVEN_SIZE {
        let blended = attempt(Balance::Blend)?;
        return if blended.sizes_suit_loads(limits) { Ok(blended) } else { attempt(Balance::Both) };
    }
    // Small parts get even counts only where that helps to even out their loads.
    let rebalanced = |balance| {
        let mut assignment = attempt(balance)?;
        rebalance(graph, &mut assignment, limits);
        Ok(assignment)
    };
    let by_load = rebalanced(Balance::Load)?;
    // A quotient's finer levels are evened out more cheaply.
    if by_load.heaviest() <= limits.tolerated || graph.sizes.iter().any(|&size| size > 1) {
        return Ok(by_load);
    }
    Ok(std::cmp::min_by_key(by_load, rebalanced(Balance::Both)?, Assignment::heaviest))
}

#[derive(Clone, Copy)]
enum Balance {
    Load,
    /// The mean of a part's shares of load and of size, which halves the gap between the two.
    Blend,
    /// Load and size as separate constraints. On roads this cuts up to half as many edges again.
    Both,
}

fn recurse(graph: &Graph, parts: u32, balance: Balance) -> Result<Vec<u32>, Error> {
    let depth = parts.next_power_of_two().ilog2().max(1);
    let arcs_a_try = 2 * graph.edge_count() * depth as usize;
    let tolerance = |permille: u64| 1.0 + permille as f32 / (1000 * depth) as f32;
    let loads = graph.loads.clone();
    let sizes: Vec<u64> = graph.vertices().map(|v| graph.sizes[v as usize].into()).collect();
    let constraints = match balance {
        Balance::Load => vec![(loads, tolerance(BISECTION_SLACK_PERMILLE))],
        Balance::Blend => {
            let mean_load = loads.iter().sum::<u64>() / sizes.iter().sum::<u64>();
            let blend = loads.iter().zip(sizes).map(|(load, size)| load + size * mean_load);
            vec![(blend.collect(), tolerance(BISECTION_SLACK_PERMILLE))]
        }
        Balance::Both => {
            vec![(loads, tolerance(SLACK_PERMILLE)), (sizes, tolerance(SIZE_SLACK_PERMILLE))]
        }
    };
    let recursion = Recursion {
        graph,
        tries: (BISECTION_ARCS / arcs_a_try.max(1)).clamp(1, MOST_TRIES) as Idx,
        constraints,
    };
    let mut part = vec![0; graph.loads.len()];
    for (vertex, number) in recursion.split(graph.vertices().collect(), 0..parts)? {
        part[vertex as usize] = number;
    }
    Ok(part)
}

struct Recursion<'a> {
    graph: &'a Graph,
    tries: Idx,
    /// Weights to balance, each with the factor by which one bisection may overshoot.
    constraints: Vec<(Vec<u64>, f32)>,
}

impl Recursion<'_> {
    /// Each of these vertices, which ascend, with its part.
    fn split(&self, vertices: Vec<u32>, parts: Range<u32>) -> Result<Vec<(u32, u32)>, Error> {
        if parts.len() == 1 || vertices.len() <= parts.len() {
            return Ok(vertices.into_iter().zip(parts.cycle()).collect());
        }
        let middle = parts.start.midpoint(parts.end);
        let first_share = (middle - parts.start) as f32 / parts.len() as f32;
        let sides = self.bisect(&vertices, first_share)?;
        let mut halves = [Vec::new(), Vec::new()];
        for (vertex, side) in vertices.into_iter().zip(sides) {
            halves[side as usize].push(vertex);
        }
        let [first, second] = halves;
        let (first, second) = rayon::join(
            || self.split(first, parts.start..middle),
            || self.split(second, middle..parts.end),
        );
        Ok([first?, second?].concat())
    }

    /// The side, 0 or 1, of each of at least three vertices, in the best of several tries.
    fn bisect(&self, vertices: &[u32], first_share: f32) -> Result<Vec<Idx>, Error> {
        let (mut offsets, mut targets, mut weights) = (vec![0], Vec::new(), Vec::new());
        for &vertex in vertices {
            for (other, weight) in self.graph.neighbours(vertex) {
                if let Ok(local) = vertices.binary_search(&other) {
                    targets.push(local as Idx);
                    weights.push(u64::from(weight));
                }
            }
            offsets.push(targets.len() as Idx);
        }
        let weights = narrow(weights);
        let (columns, tolerances): (Vec<Vec<Idx>>, Vec<f32>) = (self.constraints.iter())
            .map(|(weights, tolerance)| {
                (narrow(vertices.iter().map(|&v| weights[v as usize]).collect()), tolerance)
            })
            .unzip();
        let row = |local: usize| columns.iter().map(move |column| column[local]);
        let vertex_weights: Vec<Idx> = (0..vertices.len()).flat_map(row).collect();
        let shares =
            [first_share, 1.0 - first_share].map(|share| vec![share; columns.len()]).concat();

        // In thousandths of a side's share, beyond the tolerance.
        let excess = |sides: &[Idx]| {
            let of_column = |(column, tolerance): (&Vec<Idx>, &f32)| {
                let second =
                    column.iter().zip(sides).map(|(weight, side)| weight * side).sum::<Idx>()
                        as f32
                        / column.iter().sum::<Idx>() as f32;
                (1000.0
                    * (((1.0 - second) / first_share).max(second / (1.0 - first_share))
                        - tolerance)) as u32
            };
            columns.iter().zip(&tolerances).map(of_column).max()
        };
        let attempt = |seed: Idx| {
            let mut sides = vec![0; vertices.len()];
            let cut = metis::Graph::new(columns.len() as Idx, 2, &offsets, &targets)
                .map_err(|error| Error::Metis(error.to_string()))?
                .set_vwgt(&vertex_weights)
                .set_adjwgt(&weights)
                .set_tpwgts(&shares)
                .set_option(Seed(seed))
                .set_ubvec(&tolerances)
                .part_recursive(&mut sides)
                .map_err(|error| Error::Metis(error.to_string()))?;
            Ok((excess(&sides), cut, sides))
        };
        let attempts: Vec<_> =
            (0..self.tries).into_par_iter().map(attempt).collect::<Result<_, Error>>()?;
        Ok(attempts.into_iter().min().expect("there is a try").2)
    }
}

/// Positive weights in about the same proportions, whose sum METIS can triple in 32 bits.
fn narrow(weights: Vec<u64>) -> Vec<Idx> {
    const MOST_TOTAL: u64 = 1 << 28;
    let divisor = weights.iter().sum::<u64>().div_ceil(MOST_TOTAL);
    weights.iter().map(|weight| weight.div_ceil(divisor) as Idx).collect()
}
