//! MST-kNN clustering (Inostroza-Ponta 2008): keep the tree edges that join near neighbours, and
//! do the same again in each piece that this leaves.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::forest::HIERARCHY;
use super::tuning::LEAST_PIECE_FOR_WORKERS;
use crate::Result;
use crate::device::{EdgeView, Flags, Pointer, Sets, View, step};
use crate::engine::{Run, Statistics};
use crate::model::Forest;
use crate::points::{Lists, Space, lists_by_id, lists_on_host};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Neighbourly {
    u: Pointer<u32>,
    v: Pointer<u32>,
    others: Pointer<u32>,
    flags: Pointer<u64>,
    width: u64,
    k: u64,
}

/// Points, ascending, and the tree on them in terms of their places among those.
#[derive(Default)]
struct Piece {
    members: Vec<u32>,
    u: Vec<u32>,
    v: Vec<u32>,
}

pub fn mst_knn(space: &Space, tree: &Forest, run: &Run) -> Result<Vec<i64>> {
    let (mut open, mut whole) = (
        vec![Piece { members: (0..space.count()).collect(), u: tree.u.clone(), v: tree.v.clone() }],
        Vec::new(),
    );
    let (progress, mut untimed) =
        (run.progress, Run { statistics: &mut Statistics::default(), repeat: 0, ..*run });
    while !open.is_empty() {
        progress.check()?;
        let (large, small): (Vec<_>, Vec<_>) =
            open.into_iter().partition(|piece| piece.members.len() >= LEAST_PIECE_FOR_WORKERS);
        let on_host =
            |piece: Piece| piece.divide(space, |space, k| lists_on_host(space, k, progress));
        let mut divided = small.into_par_iter().map(on_host).collect::<Result<Vec<_>>>()?;
        for piece in large {
            divided.push(piece.divide(space, |space, k| lists_by_id(space, k, &mut untimed))?);
        }
        let (ended, split): (Vec<_>, Vec<_>) =
            divided.into_iter().partition(|pieces| pieces.len() == 1);
        whole.extend(ended.into_iter().flatten().map(|piece| piece.members));
        open = split.into_iter().flatten().collect();
    }
    whole.par_sort_unstable_by_key(|members| members[0]);
    let mut labels = vec![0; space.count() as usize];
    for (label, members) in (0..).zip(whole) {
        members.into_iter().for_each(|point| labels[point as usize] = label);
    }
    Ok(labels)
}

impl Piece {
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
        let (u, v, listed) = (
            device.copy_of(View::of(&self.u))?,
            device.copy_of(View::of(&self.v))?,
            Flags::unset(device, self.u.len())?,
        );
        let k = least_connecting_k(&lists, count)? as u64;
        let arguments = Neighbourly {
            u: u.pointer(),
            v: v.pointer(),
            others: lists.others.pointer(),
            flags: listed.pointer(),
            width: lists.k as u64,
            k,
        };
        // SAFETY: the ends are members, and each has a list.
        let kept = unsafe {
            device.run(step!(HIERARCHY, flag_listed_edges), u.len(), arguments)?;
            EdgeView::of_ends(count as u32, u.view(), v.view()).selected(device, &listed, false)?
        };
        if kept.len() + 1 == count {
            return Ok(vec![self]);
        }
        let mut sets = Sets::new(device, count as u32)?;
        sets.join(kept.view())?;
        let (labels, [u, v]) = (device.release(sets.into_numbers()?)?, kept.into_columns()?.0);

        let mut pieces: Vec<Self> = (0..count - u.len()).map(|_| Self::default()).collect();
        let mut places = Vec::with_capacity(count);
        for (&label, member) in labels.iter().zip(self.members) {
            places.push(pieces[label as usize].members.len() as u32);
            pieces[label as usize].members.push(member);
        }
        for (u, v) in u.into_iter().zip(v) {
            let piece = &mut pieces[labels[u as usize] as usize];
            piece.u.push(places[u as usize]);
            piece.v.push(places[v as usize]);
        }
        Ok(pieces)
    }
}

/// The least k whose neighbour graph is connected, or the length of the lists if none is.
fn least_connecting_k(lists: &Lists, count: usize) -> Result<usize> {
    let (mut sets, points) =
        (Sets::new(&lists.device, count as u32)?, lists.device.counting(count)?);
    for k in 1..lists.k {
        let others = lists.others_at(k - 1)?;
        // SAFETY: the lists are full.
        sets.join(unsafe { EdgeView::of_ends(count as u32, points.view(), others.view()) })?;
        if sets.count()? == 1 {
            return Ok(k);
        }
    }
    Ok(lists.k)
}
