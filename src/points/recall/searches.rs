//! The searches of points that suit sketches. Each is None for other points, and is exact without a recall.

use std::cell::Cell;
use std::sync::Arc;

use super::aim::{Sought, aim};
use super::tree;
use crate::device::{Buffer, Device, View};
use crate::engine::Run;
use crate::message::Advise;
use crate::points::kernels::{self, ExportArgs};
use crate::points::searcher::{Request, Searcher};
use crate::points::searching::Work;
use crate::points::sketches::{self, Probing, SketchSearcher};
use crate::points::spanning::{BYTES_PER_POINT, TreeEdges};
use crate::points::{Indexed, Lists, Space};
use crate::{Error, Result};

const MOST_KEPT_PLACES: usize = 1 << 28;

pub fn check_recall(recall: f64) -> Result<()> {
    match recall > 0.0 && recall <= 1.0 {
        true => Ok(()),
        false => Err(Error::Usage(
            "the recall is a share above 0 and up to 1, such as 0.98".advise("change", "recall"),
        )),
    }
}

/// Runs `work` on a searcher that is restricted by the probing that it is given, if there is any.
fn search<T>(
    points: &mut Indexed,
    sought: Sought,
    bytes_each: u64,
    run: &mut Run,
    work: impl Fn(&mut dyn SketchSearcher, Option<&Arc<Probing>>) -> Result<T>,
) -> Result<Option<T>> {
    let (recall, measured) = (points.recall.filter(|&it| it < 1.0), Cell::new(None));
    let queries = if let Sought::NearestTo(queries, _) = sought {
        Some(queries.count() as usize)
    } else {
        None
    };
    let found = sketches::search(points, bytes_each, queries, run, &|searcher, setting| {
        let aimed = recall.map(|recall| aim(searcher, setting, sought, recall)).transpose()?;
        let (probing, share) = aimed.flatten().unzip();
        measured.set(share);
        searcher.restrict(probing.as_ref())?;
        work(searcher, probing.as_ref())
    })?;
    run.statistics.recall =
        measured.get().into_iter().chain(run.statistics.recall).reduce(f64::min);
    Ok(found)
}

/// Each point's `k` nearest others.
pub fn lists(points: &mut Indexed, k: usize, run: &mut Run) -> Result<Option<Lists>> {
    search(points, Sought::Nearest(k), 12 * k as u64, run, |searcher, _| full_lists(searcher, k))
}

fn full_lists(searcher: &mut dyn SketchSearcher, k: usize) -> Result<Lists> {
    completed(searcher.nearest(k)?, searcher, |searcher, short| {
        searcher.search(Request::nearest(short, k))
    })
}

/// The `k` nearest points of each query.
pub fn lists_of_queries(
    points: &mut Indexed,
    queries: &Space,
    k: usize,
    run: &mut Run,
) -> Result<Option<Lists>> {
    let bytes = u64::from(queries.count()) * (sketches::bytes_per_point(queries) + 12 * k as u64);
    search(
        points,
        Sought::NearestTo(queries, k),
        bytes.div_ceil(points.space.count().into()),
        run,
        |searcher, _| {
            completed(searcher.nearest_to(queries, k)?, searcher, |searcher, short| {
                searcher.nearest_to(&queries.subset(&searcher.device().read(short)?)?, k)
            })
        },
    )
}

/// A query whose cells have too few points gets the list of an exact `search`. The searcher is left unrestricted.
fn completed(
    mut lists: Lists,
    searcher: &mut dyn SketchSearcher,
    search: impl FnOnce(&dyn SketchSearcher, View<u32>) -> Result<Lists>,
) -> Result<Lists> {
    searcher.restrict(None)?;
    let (device, count) = (&lists.device.clone(), lists.keys.len() / lists.k);
    let arguments =
        ExportArgs { others: lists.others.view(), k: lists.k as u64, ..Default::default() };
    let short = device.select(kernels::flag_short_lists, count, arguments)?;
    if short.len() > 0 {
        let (found, all) = (search(searcher, short.view())?, View::default());
        device.move_rows(
            (found.keys.view(), all),
            lists.k,
            (lists.keys.view_mut(), short.view()),
        )?;
        device.move_rows(
            (found.others.view(), all),
            lists.k,
            (lists.others.view_mut(), short.view()),
        )?;
    }
    Ok(lists)
}

/// `work` is given a searcher for the pairs within `key`.
pub fn at_radius<T>(
    points: &mut Indexed,
    key: f64,
    bytes_each: u64,
    run: &mut Run,
    work: &Work<T>,
) -> Result<Option<T>> {
    search(points, Sought::Close(key), bytes_each, run, |searcher, _| work(searcher))
}

/// Where a tree is, its edges, and each point's core if `min_samples` is above 1.
type Spanned = (Device, TreeEdges, Buffer<f64>);

/// A tree from lists of at least `k`. `exact` finds it from lists of a given length, unless the search is approximate.
pub fn tree_edges(
    points: &mut Indexed,
    (k, min_samples): (usize, usize),
    run: &mut Run,
    exact: &dyn Fn(&mut dyn Searcher, usize) -> Result<Spanned>,
) -> Result<Option<Spanned>> {
    let (count, progress) = (points.space.count() as usize, run.progress);
    // Each search passes all pairs, so the lists that give the cores are kept, unless they are vast.
    let longest = k.max(min_samples).min(count.saturating_sub(1));
    let are_few = points.host_room == u64::MAX && count * longest <= MOST_KEPT_PLACES;
    let kept = if are_few || points.recall.is_some() { longest } else { k };
    search(
        points,
        Sought::Nearest(longest),
        12 * kept as u64 + BYTES_PER_POINT,
        run,
        |searcher, probing| {
            let Some(probing) = probing else { return exact(searcher, kept) };
            let (lists, device) = (full_lists(searcher, longest)?, searcher.device().clone());
            let mut cores =
                device.allocate(if min_samples > 1 { searcher.ids().len() } else { 0 })?;
            if min_samples > 1 {
                lists.copy_keys_at(min_samples - 2, &mut cores, View::default())?;
            }
            Ok((device, tree::span(searcher, probing, lists, cores.view(), progress)?, cores))
        },
    )
}
