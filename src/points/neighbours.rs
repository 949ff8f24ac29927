//! Nearest neighbours, and the forest of their graph.

use rayon::prelude::*;

use super::copies::Classes;
use super::footprint::Footprint;
use super::index::Visitors;
use super::rows::HeldRows;
use super::searcher::{Filter, Request, Searcher};
use super::searching::{on_host, on_one_device};
use super::{Indexed, Lists, Space, domains, recall};
use crate::device::View;
use crate::engine::{Run, timed};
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
pub fn lists_by_id(points: &mut Indexed, k: usize, run: &mut Run) -> Result<Lists> {
    ensure_room(points.space.count() as usize, k)?;
    if let Some((merged, rows)) = points.merged(1, run)? {
        let others = k.min(merged.kept.len() - 1);
        let nearest = (others > 0).then(|| lists_by_id(rows, others, run)).transpose()?;
        return timed(&mut run.statistics.seconds.solve, || merged.lists(nearest, k));
    }
    if let Some(lists) = recall::lists(points, k, run)? {
        return Ok(lists);
    }
    let whole = on_one_device(points, 24 * k as u64 + 4, run, &|searcher| by_id(searcher, k))?;
    whole.map_or_else(|| domains::lists_by_id(points, k, run), Ok)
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
pub fn neighbours(points: &mut Indexed, k: usize, run: &mut Run) -> Result<Lists> {
    let others = points.count() as usize - 1;
    if k > others {
        return Err(too_many(k, format!("each of these points has only {others} others")));
    }
    let lists = lists_by_id(points, k, run)?;
    with_distances(&points.space, lists, run)
}

/// The same for queries, which are [aligned](Indexed::align) with the points.
pub fn neighbours_of_queries(
    points: &mut Indexed,
    queries: &Space,
    k: usize,
    run: &mut Run,
) -> Result<Lists> {
    let (count, query_count) = (points.space.count(), queries.count());
    if k > count as usize {
        return Err(too_many(k, format!("there are only {count} points")));
    }
    ensure_room(query_count as usize, k)?;
    let classes =
        timed(&mut run.statistics.seconds.solve, || Classes::find(queries, run.team.has_gpus()))?;
    let lists = match classes.as_ref().and_then(|it| Some((it, it.lowest(1, queries)?))) {
        Some((classes, firsts)) => {
            classes.share_out(lists_of_queries(points, &queries.subset(&firsts)?, k, run)?)?
        }
        None => lists_of_queries(points, queries, k, run)?,
    };
    with_distances(&points.space, lists, run)
}

fn lists_of_queries(
    points: &mut Indexed,
    queries: &Space,
    k: usize,
    run: &mut Run,
) -> Result<Lists> {
    if let Some((merged, rows)) = points.merged(1, run)? {
        let nearest = lists_of_queries(rows, queries, k.min(merged.kept.len()), run)?;
        return timed(&mut run.statistics.seconds.solve, || merged.lists_of_queries(nearest, k));
    }
    if let Some(lists) = recall::lists_of_queries(points, queries, k, run)? {
        return Ok(lists);
    }
    let count = points.space.count();
    run.progress.begin("Searching", Amount::Unknown);
    let of_queries =
        Footprint::of(queries, run.team.device().is_gpu()).whole(queries, 24 * k as u64 + 8);
    if points.is_for_one_worker(run.team, of_queries.div_ceil(count.into())) {
        points.with_index(run, |index| {
            let points = HeldRows::new(index.device(), queries.clone())?;
            let visitors = Visitors { points, request: Request::nearest(View::of(&[]), k) };
            let (query_ids, lists) = index.search_for(visitors, Filter::default())?;
            lists.by_id(&query_ids, index.ids())
        })
    } else if let Some((space, queries)) = points.space.sharing_entries(queries)? {
        domains::lists_of_queries(&Indexed::new(space), &queries, k, run)
    } else if let Some([wider, queries]) = points.space.in_one_encoding_with(queries)? {
        // Rows travel between domains in one size.
        domains::lists_of_queries(&Indexed::new(wider), &queries, k, run)
    } else {
        domains::lists_of_queries(points, queries, k, run)
    }
}

/// The minimum spanning forest of the graph in which each point is joined to its `k` nearest.
pub fn approximate_forest(points: &mut Indexed, k: usize, run: &mut Run) -> Result<Forest> {
    let (keys, others) =
        if k == 0 { Default::default() } else { lists_by_id(points, k, run)?.into_host()? };
    let space = &points.space;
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
