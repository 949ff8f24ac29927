//! A graph's forest, whole or in parts.

use super::{Solver, split};
use crate::Result;
use crate::engine::{Run, timed, timed_repeatedly};
use crate::model::{Bits, Edges, Goal, Partition};
use crate::progress::Amount;

/// Returns a flag for each edge.
pub fn spanning_forest(
    graph: &Edges,
    goal: Goal,
    partition: Option<&Partition>,
    run: &mut Run,
) -> Result<Bits> {
    let Run { team, statistics, progress, repeat } = run;
    let seconds = &mut statistics.seconds;
    if let Some(partition) = partition {
        let split = timed_repeatedly(&mut seconds.solve, *repeat, || {
            split::solve(team, graph, partition, goal, *progress)
        })?;
        statistics.merged_edges = Some(split.merged_edges as u64);
        return Ok(split.chosen);
    }
    progress.begin("Solving", Amount::Unknown);
    let device = team.device();
    let mut solver = timed(&mut seconds.upload, || Solver::upload(device, graph, goal.into()))?;
    timed_repeatedly(&mut seconds.solve, *repeat, || {
        progress.check().and_then(|()| solver.solve(device, graph))
    })?;
    Ok(timed(&mut seconds.download, || solver.download(device))?.chosen)
}
