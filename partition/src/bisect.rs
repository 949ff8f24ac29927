//! The only caller of METIS.
//!
//! METIS is only ever asked for two parts. Its own recursion prints to standard output whenever
//! a side comes out empty, which no check beforehand can rule out.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use metis::Idx;
use metis::option::NCuts;

use crate::Error;
use crate::assignment::Assignment;
use crate::graph::Graph;
use crate::load::Limits;
use crate::tuning::{
    BISECTION_ARCS, BISECTION_SLACK_PERMILLE, MOST_TRIES, SIZE_SLACK_PERMILLE, SLACK_PERMILLE,
};

/// METIS seeds and draws from the process's one random number generator.
static METIS_IN_USE: Mutex<()> = Mutex::new(());

/// Splits a small graph by recursive bisection. The result may be out of balance.
pub fn partition(graph: &Graph, parts: u32, limits: Limits) -> Result<Assignment, Error> {
    let attempt = |balance| Ok(Assignment::new(graph, recurse(graph, parts, balance)?, parts));
    if limits.size.is_none() {
        return attempt(Balance::Load);
    }
    let blended = attempt(Balance::Blend)?;
    if blended.sizes_suit_loads(limits) { Ok(blended) } else { attempt(Balance::Both) }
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
    let arcs_a_try = 2 * graph.adjacency.edge_count() * depth as usize;
    let tolerance = |permille: u64| 1.0 + permille as f32 / (1000 * depth) as f32;
    let loads = graph.loads.clone();
    let sizes: Vec<u64> = graph.adjacency.vertices().map(|v| graph.size_of(v).into()).collect();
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
    let mut recursion = Recursion {
        graph,
        part: vec![0; graph.loads.len()],
        local_number: vec![0; graph.loads.len()],
        tries: (BISECTION_ARCS / arcs_a_try.max(1)).clamp(1, MOST_TRIES) as Idx,
        constraints,
    };
    recursion.split(graph.adjacency.vertices().collect(), 0..parts)?;
    Ok(recursion.part)
}

struct Recursion<'a> {
    graph: &'a Graph,
    /// The first of the parts among which each vertex is still to be placed.
    part: Vec<u32>,
    /// Each vertex's number in the subgraph being bisected.
    local_number: Vec<Idx>,
    tries: Idx,
    /// Weights to balance, each with the factor by which one bisection may overshoot.
    constraints: Vec<(Vec<u64>, f32)>,
}

impl Recursion<'_> {
    fn split(&mut self, vertices: Vec<u32>, parts: Range<u32>) -> Result<(), Error> {
        if parts.len() == 1 {
            return Ok(());
        }
        if vertices.len() <= parts.len() {
            vertices.into_iter().zip(parts).for_each(|(v, part)| self.part[v as usize] = part);
            return Ok(());
        }
        let middle = parts.start.midpoint(parts.end);
        let first_share = (middle - parts.start) as f32 / parts.len() as f32;
        let sides = self.bisect(&vertices, first_share)?;
        let mut halves = [Vec::new(), Vec::new()];
        for (vertex, side) in vertices.into_iter().zip(sides) {
            halves[side as usize].push(vertex);
        }
        let [first, second] = halves;
        second.iter().for_each(|&vertex| self.part[vertex as usize] = middle);
        self.split(first, parts.start..middle)?;
        self.split(second, middle..parts.end)
    }

    /// The side, 0 or 1, of each of at least three vertices that are now in one part.
    fn bisect(&mut self, vertices: &[u32], first_share: f32) -> Result<Vec<Idx>, Error> {
        (0..).zip(vertices).for_each(|(local, &v)| self.local_number[v as usize] = local);
        let (mut offsets, mut targets, mut weights) = (vec![0], Vec::new(), Vec::new());
        for &vertex in vertices {
            for (other, weight) in self.graph.adjacency.neighbours(vertex) {
                if self.part[other as usize] == self.part[vertex as usize] {
                    targets.push(self.local_number[other as usize]);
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
        let shares = [first_share, 1.0 - first_share].map(|share| vec![share; columns.len()]);

        let mut sides = vec![0; vertices.len()];
        let _alone = METIS_IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
        metis::Graph::new(columns.len() as Idx, 2, &offsets, &targets)
            .map_err(|error| Error::Metis(error.to_string()))?
            .set_vwgt(&vertex_weights)
            .set_adjwgt(&weights)
            .set_tpwgts(&shares.concat())
            .set_option(NCuts(self.tries))
            .set_ubvec(&tolerances)
            .part_recursive(&mut sides)
            .map_err(|error| Error::Metis(error.to_string()))?;
        Ok(sides)
    }
}

/// Positive weights in about the same proportions, whose sum METIS can triple in 32 bits.
fn narrow(weights: Vec<u64>) -> Vec<Idx> {
    const MOST_TOTAL: u64 = 1 << 28;
    let divisor = weights.iter().sum::<u64>().div_ceil(MOST_TOTAL);
    weights.iter().map(|weight| weight.div_ceil(divisor) as Idx).collect()
}
