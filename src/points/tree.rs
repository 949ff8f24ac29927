//! Neighbours and trees of points, on a team.

use rayon::prelude::*;

use super::cuda::PointTreeSolver;
use super::proof::prove_tree;
use super::{Lists, Pair, Searcher, Space, Workers, tuning};
use crate::device::Device;
use crate::engine::{Run, timed, timed_repeatedly};
use crate::message::Advise;
use crate::model::{Edges, Forest, Neighbours, Weights};
use crate::progress::Amount;
use crate::{Error, Result, mst};

/// Times `search`, copies included.
fn with_searcher<T>(
    space: &Space,
    run: &mut Run,
    search: &dyn Fn(&mut Searcher) -> Result<T>,
) -> Result<T> {
    let Run { team, statistics, repeat, progress } = run;
    timed_repeatedly(&mut statistics.seconds.solve, *repeat, || {
        let mut searcher = Searcher::new(space, Workers::Team(team), *progress);
        let found = search(&mut searcher);
        statistics.parts = statistics.parts.max(searcher.most_blocks() as u32);
        found
    })
}

pub fn neighbours(space: &Space, k: usize, run: &mut Run) -> Result<Neighbours> {
    let others = space.count() as usize - 1;
    if k > others {
        let cause = format!(
            "{k} neighbours are asked for, and each of these points has only {others} others"
        );
        return Err(Error::Refused(cause.advise("lower", "k")));
    }
    let Lists { mut keys, ids, .. } = with_searcher(space, run, &|searcher| searcher.nearest(k))?;
    keys.par_iter_mut().for_each(|key| *key = space.distance(*key));
    Ok(Neighbours { k, index: ids, distance: keys })
}

/// The minimum spanning forest of the graph in which each point is joined to its `k` nearest.
pub fn approximate_forest(space: &Space, k: usize, run: &mut Run) -> Result<Forest> {
    let lists = with_searcher(space, run, &|searcher| searcher.nearest(k))?;
    let pairs = timed(&mut run.statistics.seconds.solve, || -> Result<_> {
        let points = (0..space.count()).into_par_iter();
        let mut pairs: Vec<Pair> =
            points.flat_map_iter(|point| lists.pairs(point as usize, point)).collect();
        // The graph solver gives a tie to the earlier edge, which is then the lower pair.
        pairs.par_sort_unstable_by_key(|pair| (pair.low, pair.high));
        pairs.dedup();
        let (u, v, keys): (Vec<_>, Vec<_>, Vec<_>) =
            pairs.iter().map(|pair| (pair.low, pair.high, pair.key())).collect();
        let graph =
            Edges::new(space.count(), u, v, Weights::F64(keys.into())).map_err(Error::refused)?;
        Ok(mst::positions(&graph, run.team)?.into_iter().map(|edge| pairs[edge as usize]).collect())
    })?;
    Ok(timed(&mut run.statistics.seconds.extract, || forest_of(space, pairs)))
}

/// The search starts from `k` neighbours. With `min_samples` above 1, this is the tree of mutual
/// reachability, and comes with the core distances.
pub fn exact_tree(
    space: &Space,
    k: Option<usize>,
    min_samples: usize,
    run: &mut Run,
) -> Result<(Forest, Option<Vec<f64>>)> {
    let (pairs, cores) =
        if run.team.is_all_gpus() && PointTreeSolver::suits(space, run.team.memory()) {
            on_one_gpu(space, min_samples, run)?
        } else {
            let usual = if space.has_few_dimensions() {
                tuning::FEW_DIMENSIONS_K
            } else {
                tuning::MANY_DIMENSIONS_K
            };
            let for_cores = Some(min_samples - 1).filter(|&k| k <= tuning::LONGEST_KEPT_FOR_CORES);
            let k = k.unwrap_or(usual).max(for_cores.unwrap_or(0)).min(space.count() as usize - 1);
            with_searcher(space, run, &|searcher| {
                let lists = searcher.nearest(k)?;
                let cores = match min_samples - 1 {
                    0 => None,
                    others if others <= k => Some(lists.cores(min_samples)),
                    _ => Some(searcher.cores(min_samples)?),
                };
                Ok((prove_tree(searcher, lists, cores.as_deref())?, cores))
            })?
        };
    let distances = |keys: Vec<f64>| keys.into_par_iter().map(|key| space.distance(key)).collect();
    Ok(timed(&mut run.statistics.seconds.extract, || {
        (forest_of(space, pairs), cores.map(distances))
    }))
}

/// One GPU does this in less time than sharing it out would take.
fn on_one_gpu(
    space: &Space,
    min_samples: usize,
    run: &mut Run,
) -> Result<(Vec<Pair>, Option<Vec<f64>>)> {
    let cores = (min_samples > 1).then(|| with_searcher(space, run, &|it| it.cores(min_samples)));
    let (cores, seconds) = (cores.transpose()?, &mut run.statistics.seconds);
    let Device::Gpu(gpu) = run.team.device() else { unreachable!("all workers are GPUs") };
    run.progress.begin("Solving", Amount::Unknown);
    let mut solver =
        timed(&mut seconds.upload, || PointTreeSolver::upload(gpu, space, cores.as_deref()))?;
    timed_repeatedly(&mut seconds.solve, run.repeat, || {
        run.progress.check().and_then(|()| solver.solve())
    })?;
    Ok((timed(&mut seconds.download, || solver.download())?, cores))
}

fn forest_of(space: &Space, mut pairs: Vec<Pair>) -> Forest {
    pairs.retain(|pair| space.is_link(pair.key()));
    pairs.par_sort_unstable_by_key(|pair| u64::from(pair.low) << 32 | u64::from(pair.high));
    let (u, v) = pairs.par_iter().map(|pair| (pair.low, pair.high)).unzip();
    let distances = pairs.par_iter().map(|pair| space.distance(pair.key())).collect();
    Forest::of_points(space.count(), u, v, distances)
}
