//! A k-d tree with median splits, for points padded to `D` dimensions.

use std::ops::Range;

use rayon::prelude::*;

use super::Index;
use crate::points::Space;
use crate::points::distance::{Norm, key, term};
use crate::points::lists::{List, NONE, Request, rows_of};
use crate::points::tuning::{CPU_LEAF, CPU_TASK};
use crate::progress::Progress;

pub struct KdTree<const D: usize> {
    entries: Vec<Entry<D>>,
    /// Each node is followed by its left subtree, then its right.
    nodes: Vec<Node<D>>,
    first_id: u32,
    /// Where each point stands in `entries`.
    positions: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Entry<const D: usize> {
    at: [f64; D],
    id: u32,
}

#[derive(Clone, Copy)]
struct Node<const D: usize> {
    low: [f64; D],
    high: [f64; D],
    /// Lets a search among many equal points pass over all but the first.
    lowest_id: u32,
    /// On this axis, no entry of the left child is above `split`, and none of the right below.
    axis: u32,
    split: f64,
}

/// A subtree: its root, its number of nodes, and its entries.
#[derive(Clone, Copy)]
struct Branch {
    node: usize,
    nodes: usize,
    start: usize,
    len: usize,
}

impl Branch {
    #[inline]
    fn children(self) -> Option<[Self; 2]> {
        let (nodes, half) = (self.nodes / 2, self.len / 2);
        (nodes > 0).then_some([
            Self { node: self.node + 1, nodes, start: self.start, len: half },
            Self {
                node: self.node + 1 + nodes,
                nodes,
                start: self.start + half,
                len: self.len - half,
            },
        ])
    }
}

fn padded<const D: usize>(space: &Space, point: u32) -> [f64; D] {
    let mut at = [0.0; D];
    space.copy_row(point, &mut at);
    at
}

impl<const D: usize> KdTree<D> {
    pub fn new(space: &Space, range: Range<u32>) -> Self {
        let ids = range.clone().into_par_iter().with_min_len(CPU_TASK);
        let mut entries: Vec<_> = ids.map(|id| Entry { at: padded(space, id), id }).collect();
        let leaves = entries.len().div_ceil(CPU_LEAF).next_power_of_two();
        let mut nodes =
            vec![
                Node { low: [0.0; D], high: [0.0; D], lowest_id: NONE, axis: 0, split: 0.0 };
                2 * leaves - 1
            ];
        Self::build(&mut entries, &mut nodes);
        let mut positions = vec![0; entries.len()];
        (0..)
            .zip(&entries)
            .for_each(|(position, entry)| positions[(entry.id - range.start) as usize] = position);
        Self { entries, nodes, first_id: range.start, positions }
    }

    fn build(entries: &mut [Entry<D>], nodes: &mut [Node<D>]) {
        let (node, below) = nodes.split_first_mut().expect("a subtree has a root");
        (node.low, node.high) = (entries[0].at, entries[0].at);
        for entry in &*entries {
            for axis in 0..D {
                node.low[axis] = lower(node.low[axis], entry.at[axis]);
                node.high[axis] = higher(node.high[axis], entry.at[axis]);
            }
            node.lowest_id = node.lowest_id.min(entry.id);
        }
        if below.is_empty() {
            return;
        }
        let width = |axis: &usize| node.high[*axis] - node.low[*axis];
        let axis = (0..D).max_by(|a, b| width(a).total_cmp(&width(b))).unwrap_or(0);
        let half = entries.len() / 2;
        if width(&axis) == 0.0 {
            entries.select_nth_unstable_by_key(half, |entry| entry.id);
        } else {
            entries.select_nth_unstable_by(half, |a, b| a.at[axis].total_cmp(&b.at[axis]));
        }
        (node.axis, node.split) = (axis as u32, entries[half].at[axis]);
        let ((left, right), (left_nodes, right_nodes)) =
            (entries.split_at_mut(half), below.split_at_mut(below.len() / 2));
        if half > CPU_TASK {
            rayon::join(|| Self::build(left, left_nodes), || Self::build(right, right_nodes));
        } else {
            Self::build(left, left_nodes);
            Self::build(right, right_nodes);
        }
    }

    fn root(&self) -> Branch {
        Branch { node: 0, nodes: self.nodes.len(), start: 0, len: self.entries.len() }
    }
}

/// Gives each node the group of its entries, or `NONE` if they have several.
fn label(branch: Branch, groups: &[u32], node_groups: &mut [u32]) -> u32 {
    let common = |a, b| if a == b { a } else { NONE };
    node_groups[branch.node] = match branch.children() {
        Some([left, right]) => {
            common(label(left, groups, node_groups), label(right, groups, node_groups))
        }
        None => groups[branch.start..][..branch.len].iter().copied().reduce(common).unwrap_or(NONE),
    };
    node_groups[branch.node]
}

// One instruction each, unlike `f64::min` and `f64::max`; no value is NaN.
#[inline(always)]
fn lower(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
fn higher(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

impl<const D: usize> Index for KdTree<D> {
    fn improve(
        &self,
        space: &Space,
        batch: Request,
        keys: &mut [f64],
        ids: &mut [u32],
        progress: &dyn Progress,
    ) {
        let entries = self.entries.par_iter().with_min_len(CPU_TASK);
        let groups: Vec<u32> = entries.map(|entry| batch.group(entry.id)).collect();
        let mut node_groups = vec![NONE; self.nodes.len()];
        label(self.root(), &groups, &mut node_groups);

        // In the tree's order, one search warms the cache for the next.
        let position =
            |query: u32| self.positions.get(query.wrapping_sub(self.first_id) as usize).copied();
        let mut lists: Vec<_> = rows_of(batch.k, keys, ids)
            .zip(batch.queries)
            .map(|(list, &query)| (position(query), query, list))
            .collect();
        lists.par_sort_unstable_by_key(|&(position, ..)| position);
        lists.into_par_iter().with_min_len(64).filter(|_| !progress.is_cancelled()).for_each(
            |(_, query, list)| {
                let (at, group, core, last) =
                    (padded(space, query), batch.group(query), batch.core(query), list.last());
                let mut search = Search {
                    tree: self,
                    batch: &batch,
                    groups: &groups,
                    node_groups: &node_groups,
                    at,
                    group,
                    core,
                    list,
                    last,
                };
                match space.norm() {
                    Norm::Absolute => search.enter::<true>(self.root(), false),
                    _ => search.enter::<false>(self.root(), false),
                }
                search.list.finish();
            },
        );
    }
}

struct Search<'a, const D: usize> {
    tree: &'a KdTree<D>,
    batch: &'a Request<'a>,
    groups: &'a [u32],
    node_groups: &'a [u32],
    at: [f64; D],
    group: u32,
    core: f64,
    list: List<'a>,
    last: (f64, u32),
}

impl<const D: usize> Search<'_, D> {
    /// Until the search has crossed a split, `is_afar`, the split alone tells the nearer side.
    fn enter<const ABSOLUTE: bool>(&mut self, branch: Branch, is_afar: bool) {
        let norm = if ABSOLUTE { Norm::Absolute } else { Norm::Squares };
        let Some(children) = branch.children() else {
            let range = branch.start..branch.start + branch.len;
            for (entry, &group) in self.tree.entries[range.clone()].iter().zip(&self.groups[range])
            {
                let key = key(norm, &self.at, &entry.at);
                if key <= self.last.0 && group != self.group {
                    let key = higher(higher(key, self.core), self.batch.core(entry.id));
                    if (key, entry.id) < self.last {
                        self.list.insert(key, entry.id);
                        self.last = self.list.last();
                    }
                }
            }
            return;
        };
        let node = &self.tree.nodes[branch.node];
        let along = self.at[node.axis as usize % D];
        let nearer = usize::from(along > node.split);
        if self.node_groups[children[nearer].node] != self.group
            && (!is_afar || self.is_worth_entering(norm, children[nearer]))
        {
            self.enter::<ABSOLUTE>(children[nearer], is_afar);
        }
        let farther = children[1 - nearer];
        if term(norm, along, node.split) <= self.last.0
            && self.node_groups[farther.node] != self.group
            && self.is_worth_entering(norm, farther)
        {
            self.enter::<ABSOLUTE>(farther, true);
        }
    }

    /// Rounding is monotone, so no point in a box has a lower key than its nearest corner or face.
    #[inline(always)]
    fn is_worth_entering(&self, norm: Norm, branch: Branch) -> bool {
        let node = &self.tree.nodes[branch.node];
        let nearest = std::array::from_fn(|axis| {
            lower(higher(self.at[axis], node.low[axis]), node.high[axis])
        });
        (higher(key(norm, &self.at, &nearest), self.core), node.lowest_id) < self.last
    }
}
