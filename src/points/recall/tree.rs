//! An approximate tree: the forest of the lists, joined by what scouts of its components find.

use std::sync::Arc;

use crate::Result;
use crate::device::{Device, View};
use crate::points::Lists;
use crate::points::kernels::{self, SpanArgs};
use crate::points::searcher::{Filter, Request};
use crate::points::sketches::{Probing, SketchSearcher};
use crate::points::spanning::TreeEdges;
use crate::progress::Progress;

/// So many points search in one round, shared out among the components. Each of those has at least one.
const SCOUTS: usize = 8192;
const SCOUTED_K: usize = 4;

/// The searcher is unrestricted, and `probing` gave the `lists`. With `cores`, the keys are mutual reachabilities.
pub fn span(
    searcher: &mut dyn SketchSearcher,
    probing: &Arc<Probing>,
    lists: Lists,
    cores: View<f64>,
    progress: &dyn Progress,
) -> Result<TreeEdges> {
    let (device, count) = (&searcher.device().clone(), searcher.ids().len());
    let mut edges = TreeEdges { keys: device.allocate(count)?, pairs: device.allocate(count)? };
    let (mut roots, mut hooks, mut sizes, mut largest) = (
        device.counting(count)?,
        device.allocate(count)?,
        device.allocate(count)?,
        device.zeros(1)?,
    );
    let state = SpanArgs {
        cores,
        components: roots.view_mut(),
        least_keys: edges.keys.view_mut().cast(),
        least_pairs: edges.pairs.view_mut(),
        hooks: hooks.view_mut(),
        sizes: sizes.view_mut(),
        largest: largest.view_mut(),
        ..Default::default()
    };
    device.run(kernels::start_joining_lists, count, state)?;
    let mut components = count - join(device, state, View::default(), lists)?;
    // So many scouts would take long to search everywhere, so they probe while that joins most of them.
    let mut are_probing = components > SCOUTS;
    searcher.restrict(Some(probing).filter(|_| are_probing))?;
    while components > 1 {
        progress.check()?;
        let scouting = SpanArgs { found_k: SCOUTS.div_ceil(components - 1) as u64, ..state };
        let scouts = device.select(kernels::flag_scouts, count, scouting)?;
        let groups = device.copy_of(state.components)?;
        let filter = Filter { groups: groups.view(), cores };
        let found =
            searcher.search(Request { filter, ..Request::nearest(scouts.view(), SCOUTED_K) })?;
        let joined = join(device, state, scouts.view(), found)?;
        components -= joined;
        if are_probing && (components <= SCOUTS || joined < components) {
            are_probing = false;
            searcher.restrict(None)?;
        }
    }
    Ok(edges)
}

/// Joins the components as far as the lists of these `queries`, or of all points, can. Returns how many joins there were.
fn join(device: &Device, state: SpanArgs, queries: View<u32>, lists: Lists) -> Result<usize> {
    let (count, len, mut joins) = (state.components.len(), lists.keys.len(), 0);
    let (found_keys, found_others) = (lists.keys.view(), lists.others.view());
    let arguments =
        SpanArgs { queries, found_keys, found_others, found_k: lists.k as u64, ..state };
    loop {
        for step in [kernels::bid_listed_keys, kernels::bid_listed_pairs, kernels::hook_by_listed] {
            device.run(step, len, arguments)?;
        }
        match device.flag(kernels::follow_hooks, count, state)?.count(device)? {
            0 => return Ok(joins),
            joined => joins += joined,
        }
        device.climb(state.components)?;
        device.run(kernels::close_round, count, state)?;
    }
}
