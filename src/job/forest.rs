//! The forest task of a job.

use super::Summary;
use super::summary::{timed, timed_repeatedly};
use crate::device::Device;
use crate::model::{Bits, Goal, Graph, Total, Weight};
use crate::mst::Solver;
use crate::progress::{Amount, Progress};
use crate::{Result, with_weights};

/// Returns a flag for each edge.
pub fn solve(
    graph: &Graph,
    goal: Goal,
    device: &Device,
    repeat: Option<u32>,
    summary: &mut Summary,
    progress: &dyn Progress,
) -> Result<Bits> {
    progress.begin("Solving", Amount::Unknown);
    let seconds = &mut summary.seconds;
    let mut solver = timed(&mut seconds.upload, || Solver::upload(device, graph, goal.into()))?;
    timed_repeatedly(&mut seconds.solve, repeat, || solver.solve(device, graph))?;
    let chosen = timed(&mut seconds.download, || solver.download(device))?.chosen;

    let weights =
        with_weights!(graph.weights(), all => Weight::wrap(chosen.gather(|edge| all[edge])));
    summary.forest_edges = Some(weights.len() as u64);
    summary.components = Some(u64::from(graph.vertex_count()) - weights.len() as u64);
    summary.total_weight = Some(Total::of(&weights));
    Ok(chosen)
}
