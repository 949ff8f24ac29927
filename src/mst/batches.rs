//! The forest of any graph under any memory cap.
//!
//! Edges pass through the devices in batches, lightest first, each without the edges that earlier
//! batches put inside a component. The components stay on the host and a batch is renumbered
//! densely, so a device needs room for the batch alone. Batches go to the workers in turn.

use rayon::prelude::*;

use super::{Footprint, solve_on, tuning};
use crate::engine::{Payload, Team};
use crate::model::{AtomicBits, Bits, DisjointSets, Edges, Goal, spread_sample};
use crate::progress::{Amount, Progress};
use crate::{Error, Result, with_weights};

/// An edge's place in the order of preference: its weight's key, then its index.
type Order = (u64, usize);

pub fn solve(team: &mut Team, graph: &Edges, goal: Goal, progress: &dyn Progress) -> Result<Bits> {
    let (vertices, edges) = (graph.vertex_count(), graph.edge_count());
    if edges == 0 {
        return Ok(Bits::default());
    }
    let footprint = Footprint::of(graph.weights());
    team.require(footprint.bytes(2, 1))?;
    let capacity = footprint.batch_capacity(vertices, team.memory());
    let order =
        |edge: usize| (with_weights!(graph.weights(), weights => goal.key(weights[edge])), edge);
    let mut samples: Vec<Order> =
        spread_sample(edges, edges.min(tuning::WINDOW_SAMPLES)).map(order).collect();
    samples.sort_unstable();
    let open_samples_in_window = (tuning::window(vertices, edges, capacity) as f64
        * samples.len() as f64
        / edges as f64) as usize;

    let sets = DisjointSets::new(vertices);
    let mut forest = PartialForest {
        team,
        graph,
        goal,
        sets,
        chosen: AtomicBits::zeros(edges),
        joins: 0,
        batches: 0,
    };
    progress.begin("Merging", Amount::Items(samples.len() as u64));
    let (mut start, mut samples) = (Some((0, 0)), &samples[..]);
    // A window is a stretch of the order, found by one pass over all weights.
    while let Some(first) = start.filter(|_| forest.joins + 1 < vertices as usize) {
        let mut open = samples.iter().enumerate().filter(|(_, sample)| forest.is_open(sample.1));
        let passed =
            open.nth(open_samples_in_window.max(1)).map_or(samples.len(), |(index, _)| index);
        samples = &samples[passed..];
        start = samples.first().copied();
        let range = first..start.unwrap_or((u64::MAX, usize::MAX));
        let in_range = with_weights!(graph.weights(), weights => {
            Bits::from_fn(edges, |edge| range.contains(&(goal.key(weights[edge]), edge)))
        });
        let window = in_range.retain(|edge| forest.is_open(edge));
        if window.count() <= capacity {
            forest.add(&window.gather(|edge| edge))?;
        } else {
            let mut sorted: Vec<[u64; 2]> = window.gather(|edge| [order(edge).0, edge as u64]);
            sorted.par_sort_unstable();
            for batch in sorted.chunks(capacity) {
                let edges =
                    batch.par_iter().with_min_len(tuning::CPU_TASK).map(|order| order[1] as usize);
                forest.add(&edges.filter(|&edge| forest.is_open(edge)).collect::<Vec<_>>())?;
            }
        }
        forest.sets.flatten();
        progress.advance(passed as u64);
    }
    Ok(forest.chosen.into_bits())
}

struct PartialForest<'a> {
    team: &'a mut Team,
    graph: &'a Edges<'a>,
    goal: Goal,
    sets: DisjointSets,
    chosen: AtomicBits,
    joins: usize,
    batches: usize,
}

impl PartialForest<'_> {
    #[inline]
    fn is_open(&self, edge: usize) -> bool {
        !self.sets.are_joined(self.graph.u()[edge], self.graph.v()[edge])
    }

    /// Adds the forest of `batch`, in which equal weights stand in the input's order.
    fn add(&mut self, batch: &[usize]) -> Result<()> {
        if batch.is_empty() {
            return Ok(());
        }
        let Self { graph, goal, sets, chosen, .. } = self;
        let solve = |device: &_, _| {
            let local = renumbered(graph, sets, batch).map_err(Error::refused)?;
            Ok(Payload::default().with(solve_on(device, &local, (*goal).into())?.chosen.words()))
        };
        let picked =
            Bits::from_words(self.team.map(self.batches..self.batches + 1, &solve)?[0].take());
        let picked = picked.gather(|index| batch[index]);
        picked.par_iter().with_min_len(tuning::CPU_TASK).for_each(|&edge| {
            chosen.set(edge);
            sets.join(graph.u()[edge], graph.v()[edge]);
        });
        self.joins += picked.len();
        self.batches += 1;
        Ok(())
    }
}

/// The batch's edges between components, with those components numbered from 0.
fn renumbered(
    graph: &Edges,
    sets: &DisjointSets,
    batch: &[usize],
) -> Result<Edges<'static>, String> {
    let edges = batch.par_iter().with_min_len(tuning::CPU_TASK);
    let roots: Vec<[u32; 2]> =
        edges.map(|&edge| [graph.u()[edge], graph.v()[edge]].map(|end| sets.root(end))).collect();
    let touched = AtomicBits::zeros(graph.vertex_count() as usize);
    roots
        .as_flattened()
        .par_iter()
        .with_min_len(tuning::CPU_TASK)
        .for_each(|&root| touched.set(root as usize));
    let ranks = touched.into_bits().into_ranks();
    graph.rebuilt(ranks.count(), batch.len(), &|index| {
        (batch[index], ranks.of(roots[index][0]), ranks.of(roots[index][1]))
    })
}
