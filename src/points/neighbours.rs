//! Nearest neighbours, and the forest of their graph.

use rayon::prelude::*;

use super::index::{Index, Visitors};
use super::rows::HeldRows;
use super::searcher::{Filter, Request, Searcher};
use super::searching::{in_blocks, is_for_one_worker, on_host, with_searcher};
use super::{Lists, Space};
use crate::device::View;
use crate::engine::{Member, Run, timed, timed_repeatedly};
use crate::message::Advise;
use crate::model::{Edges, Forest, Weights};
use crate::progress::{Amount, Progress};
use crate::{Error, Result, memory, mst};

fn ensure_room(queries: usize, k: usize) -> Result<()> {
    memory::ensure_fits("the neighbour lists", 24 * queries as u128 * k as u128)
        .map_err(Error::out_of_memory)
}

fn by_id(searcher: &dyn Searcher, k: usize) -> Result<Lists> {
    assert!(k < searcher.ids().len());
    searcher.nearest(k)?.by_id(searcher.ids(), searcher.ids())
}

/// Each point's `k` nearest others, where `k` is from 1 and below the number of points.
pub fn lists_by_id(space: &Space, k: usize, run: &mut Run) -> Result<Lists> {
    ensure_room(space.count() as usize, k)?;
    with_searcher(space, 24 * k as u64 + 4, run, &|searcher| by_id(searcher, k))
}

/// The same, without the workers.
pub fn lists_on_host(space: &Space, k: usize, progress: &dyn Progress) -> Result<Lists> {
    on_host(space, progress, &|searcher| by_id(searcher, k))
}

fn too_many(k: usize, there_are: String) -> Error {
    Error::Refused(format!("{k} neighbours are asked for, and {there_are}").advise("lower", "k"))
}

fn with_distances(space: &Space, mut lists: Lists, run: &mut Run) -> Result<Lists> {
    timed(&mut run.statistics.seconds.solve, || {
        space.to_distances(&lists.device, &mut lists.keys).and(lists.device.synchronize())
    })
    .map(|()| lists)
}

/// The lists have distances in place of their keys.
pub fn neighbours(space: &Space, k: usize, run: &mut Run) -> Result<Lists> {
    let others = space.count() as usize - 1;
    if k > others {
        return Err(too_many(k, format!("each of these points has only {others} others")));
    }
    with_distances(space, lists_by_id(space, k, run)?, run)
}

/// The same for the points after the first `count`, among those.
pub fn neighbours_of_queries(space: &Space, count: u32, k: usize, run: &mut Run) -> Result<Lists> {
    if k > count as usize {
        return Err(too_many(k, format!("there are only {count} points")));
    }
    ensure_room((space.count() - count) as usize, k)?;
    let share_of_queries = f64::from(space.count() - count) / f64::from(space.count());
    let bytes_each = ((24 * k + 8) as f64 * share_of_queries).ceil() as u64;
    if !is_for_one_worker(run.team, space, bytes_each) {
        let queries = Vec::from_iter(count..space.count());
        let lists = in_blocks(space, count as usize, run, &|blocks| {
            blocks.search(Request::nearest(View::of(&queries), k))
        })?;
        return with_distances(space, lists, run);
    }
    run.progress.begin("Searching", Amount::Unknown);
    let search = |member: &Member| {
        let [points, queries] = space.split_at(count).map(|it| HeldRows::new(member.device(), it));
        let index = Index::new(points?, member.progress())?;
        let visitors = Visitors { points: queries?, request: Request::nearest(View::of(&[]), k) };
        let (query_ids, lists) = index.search_for(visitors, Filter::default())?;
        lists.by_id(&query_ids, index.ids())
    };
    let lists =
        timed_repeatedly(&mut run.statistics.seconds.solve, run.repeat, || run.team.first(search))?;
    with_distances(space, lists, run)
}

/// The minimum spanning forest of the graph in which each point is joined to its `k` nearest.
pub fn approximate_forest(space: &Space, k: usize, run: &mut Run) -> Result<Forest> {
    let (keys, others) =
        if k == 0 { Default::default() } else { lists_by_id(space, k, run)?.into_host()? };
    timed(&mut run.statistics.seconds.solve, || {
        let pair = |(place, (&other, &key)): (usize, (&u32, &f64))| {
            let point = (place / k) as u32;
            (point.min(other), point.max(other), key)
        };
        let mut pairs: Vec<_> = others
            .par_iter()
            .zip(&keys)
            .enumerate()
            .map(pair)
            .filter(|it| space.is_link(it.2))
            .collect();
        // The graph solver gives a tie to the earlier edge, which is then the lower pair.
        pairs.par_sort_unstable_by_key(|&(low, high, _)| (low, high));
        pairs.dedup();
        let (u, v, keys): (Vec<_>, Vec<_>, Vec<_>) = pairs.iter().copied().collect();
        let graph =
            Edges::new(space.count(), u, v, Weights::F64(keys.into())).map_err(Error::refused)?;
        let chosen = mst::positions(&graph, run.team)?.into_iter().map(|edge| pairs[edge as usize]);
        let (u, v, distances) =
            chosen.map(|(low, high, key)| (low, high, space.distance(key))).collect();
        Ok(Forest::of_points(space.count(), u, v, distances))
    })
}
