//! MST-kNN clustering (Inostroza-Ponta 2008): keep the tree edges that join near neighbours, and
//! do the same again in each subtree that this leaves.

use rayon::prelude::*;

use super::kernels::{self, KnnEdgesArgs};
use super::tuning::LEAST_SUBTREE_FOR_WORKERS;
use crate::Result;
use crate::device::{EdgeView, UnionFind, View};
use crate::engine::{Run, Statistics};
use crate::model::Forest;
use crate::points::{Indexed, Lists, Space, lists_by_id, lists_on_host};

/// Points, ascending, and the tree on them in terms of their places among those.
#[derive(Default)]
struct Subtree {
    members: Vec<u32>,
    u: Vec<u32>,
    v: Vec<u32>,
}

/// With a `recall`, the searches of large subtrees may be approximate.
pub fn mst_knn(space: &Space, recall: Option<f64>, tree: &Forest, run: &Run) -> Result<Vec<i64>> {
    // The host divides the small subtrees.
    let space = &space.on_host()?;
    let (mut open, mut whole) = (
        vec![Subtree {
            members: (0..space.count()).collect(),
            u: tree.u.clone(),
            v: tree.v.clone(),
        }],
        Vec::new(),
    );
    let (progress, mut untimed) =
        (run.progress, Run { statistics: &mut Statistics::default(), repeat: 0, ..*run });
    while !open.is_empty() {
        progress.check()?;
        let (large, small): (Vec<_>, Vec<_>) = open
            .into_iter()
            .partition(|subtree| subtree.members.len() >= LEAST_SUBTREE_FOR_WORKERS);
        let on_host =
            |subtree: Subtree| subtree.divide(space, |space, k| lists_on_host(space, k, progress));
        let mut divided = small.into_par_iter().map(on_host).collect::<Result<Vec<_>>>()?;
        for subtree in large {
            divided.push(subtree.divide(space, |space, k| {
                lists_by_id(&mut Indexed::new(space.clone()).with_recall(recall), k, &mut untimed)
            })?);
        }
        let (ended, split): (Vec<_>, Vec<_>) =
            divided.into_iter().partition(|subtrees| subtrees.len() == 1);
        whole.extend(ended.into_iter().flatten().map(|subtree| subtree.members));
        open = split.into_iter().flatten().collect();
    }
    whole.par_sort_unstable_by_key(|members| members[0]);
    let mut labels = vec![0; space.count() as usize];
    for (label, members) in (0..).zip(whole) {
        members.into_iter().for_each(|point| labels[point as usize] = label);
    }
    Ok(labels)
}

impl Subtree {
    fn divide(
        self,
        space: &Space,
        search: impl FnOnce(&Space, usize) -> Result<Lists>,
    ) -> Result<Vec<Self>> {
        let count = self.members.len();
        if count <= 2 && self.u.len() + 1 == count {
            return Ok(vec![self]);
        }
        let subset = if count == space.count() as usize {
            space.clone()
        } else {
            space.subset(&self.members)?
        };
        let mut lists = search(&subset, ((count as f64).ln() as usize).max(1))?;
        let device = &lists.device.clone();
        // The keys make room for all that follows.
        lists.keys = device.allocate(0)?;
        let (u, v) = (device.copy_of(View::of(&self.u))?, device.copy_of(View::of(&self.v))?);
        let (k, width) = (least_connecting_k(&lists, count)? as u64, lists.k as u64);
        let arguments =
            KnnEdgesArgs { u: u.view(), v: v.view(), others: lists.others.view(), width, k };
        let listed = device.flag(kernels::flag_listed_edges, u.len(), arguments)?;
        let kept =
            EdgeView::of_ends(count as u32, u.view(), v.view()).selected(device, &listed, false)?;
        if kept.len() + 1 == count {
            return Ok(vec![self]);
        }
        let mut sets = UnionFind::new(device, count as u32)?;
        sets.join(kept.view())?;
        let (labels, [u, v]) = (device.release(sets.into_numbers()?)?, kept.into_columns()?.0);

        let mut subtrees: Vec<Self> = (0..count - u.len()).map(|_| Self::default()).collect();
        let mut places = Vec::with_capacity(count);
        for (&label, member) in labels.iter().zip(self.members) {
            places.push(subtrees[label as usize].members.len() as u32);
            subtrees[label as usize].members.push(member);
        }
        for (u, v) in u.into_iter().zip(v) {
            let subtree = &mut subtrees[labels[u as usize] as usize];
            subtree.u.push(places[u as usize]);
            subtree.v.push(places[v as usize]);
        }
        Ok(subtrees)
    }
}

/// The least k whose neighbour graph is connected, or the length of the lists if none is.
fn least_connecting_k(lists: &Lists, count: usize) -> Result<usize> {
    let (mut sets, points) =
        (UnionFind::new(&lists.device, count as u32)?, lists.device.counting(count)?);
    for k in 1..lists.k {
        let others = lists.others_at(k - 1)?;
        sets.join(EdgeView::of_ends(count as u32, points.view(), others.view()))?;
        if sets.count()? == 1 {
            return Ok(k);
        }
    }
    Ok(lists.k)
}
