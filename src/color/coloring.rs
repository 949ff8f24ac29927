//! A graph's colours, whole or in parts.

use super::search::{default_passes, search};
use super::{Adjacency, ColorOptions, Coloring, Effort, Order, Solver, footprint, split};
use crate::engine::{Run, median, timed, timed_repeatedly};
use crate::model::{Edges, Partition};
use crate::progress::Amount;
use crate::{Error, Result, memory};

pub fn color(
    edges: &Edges,
    options: &ColorOptions,
    partition: Option<&Partition>,
    run: &mut Run,
) -> Result<Coloring> {
    let Run { team, statistics, progress, repeat } = run;
    let seconds = &mut statistics.seconds;
    progress.begin("Building lists", Amount::Unknown);
    memory::ensure_fits("colouring", footprint::demand(edges).bytes.into())
        .map_err(Error::out_of_memory)?;
    let graph = timed(seconds.build.get_or_insert(0.0), || Adjacency::of(edges));

    progress.begin("Colouring", Amount::Unknown);
    let with = |solve: &mut dyn FnMut(Order, u32) -> Result<Coloring>| {
        let solve = &mut |order: Order, salt| progress.check().and_then(|()| solve(order, salt));
        if options.effort() != Effort::Best {
            return solve(options.order(), 0);
        }
        let passes = options.passes.unwrap_or_else(|| default_passes(&graph));
        search(&graph, options.peeling(), passes, solve, *progress)
    };
    if let Some(partition) = partition {
        let mut solve = |order: Order, salt| split::solve(team, &graph, partition, order, salt);
        return timed_repeatedly(&mut seconds.solve, *repeat, || with(&mut solve));
    }
    let mut solver = timed(&mut seconds.upload, || Solver::upload(team.device(), &graph))?;
    if options.effort() == Effort::Best {
        return timed_repeatedly(&mut seconds.solve, *repeat, || {
            with(&mut |order, salt| solver.solve(order, salt))
        });
    }
    let mut ranking_times = Vec::new();
    let ranking = timed_repeatedly(&mut seconds.solve, *repeat, || {
        progress.check()?;
        let ranking = timed(ranking_times.push_mut(0.0), || solver.rank(options.order(), 0))?;
        solver.color().map(|()| ranking)
    })?;
    seconds.priority = Some(median(ranking_times));
    Ok(Coloring { colors: timed(&mut seconds.download, || solver.download_colors())?, ranking })
}
