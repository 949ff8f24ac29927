//! The forest task of a job.

use mst_cluster_partition::Cost;

use super::graph_job::Work;
use super::splitting::Demand;
use super::summary::{timed, timed_repeatedly};
use crate::model::{Bits, Goal, Graph, Total, Weight};
use crate::mst::{self, Footprint, Solver};
use crate::progress::Amount;
use crate::{Result, with_weights};

pub fn demand(graph: &Graph) -> Demand {
    let footprint = Footprint::of(graph.weights());
    let (vertices, edges) = (graph.vertex_count().into(), graph.edge_count() as u64);
    Demand {
        cost: Cost { per_vertex: footprint.per_vertex, per_edge: footprint.per_edge },
        bytes: footprint.bytes(vertices, edges),
        largest_part: footprint.largest_part(vertices, edges),
    }
}

/// Returns a flag for each edge.
pub fn solve(work: &mut Work, goal: Goal) -> Result<Bits> {
    let Work { graph, team, summary, progress, repeat, .. } = work;
    let seconds = &mut summary.seconds;
    let chosen = if let Some(partition) = work.partition {
        let split = timed_repeatedly(&mut seconds.solve, *repeat, || {
            mst::split::solve(team, graph, partition, goal, *progress)
        })?;
        summary.merged_edges = Some(split.merged_edges as u64);
        split.chosen
    } else {
        progress.begin("Solving", Amount::Unknown);
        let device = team.device();
        let mut solver = timed(&mut seconds.upload, || Solver::upload(device, graph, goal.into()))?;
        timed_repeatedly(&mut seconds.solve, *repeat, || solver.solve(device, graph))?;
        timed(&mut seconds.download, || solver.download(device))?.chosen
    };

    let weights =
        with_weights!(graph.weights(), all => Weight::wrap(chosen.gather(|edge| all[edge])));
    summary.note_forest(weights.len(), Total::of(&weights));
    Ok(chosen)
}
