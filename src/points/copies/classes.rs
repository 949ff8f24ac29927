//! Sorting rows into classes of equal ones, on the host.

use rayon::prelude::*;
use twox_hash::XxHash3_64;

use crate::Result;
use crate::model::{mix, starts};
use crate::points::distance::Norm;
use crate::points::{Lists, Space, tuning};

/// They are numbered in the order of their first members.
pub struct Classes {
    /// Each point's class.
    pub of: Vec<u32>,
    /// The points, class by class, and ascending in each.
    members: Vec<u32>,
    starts: Vec<usize>,
}

impl Classes {
    /// None unless so many rows are copies that merging them pays.
    pub fn find(space: &Space, has_gpus: bool) -> Result<Option<Self>> {
        // On a GPU, a k-d tree that is sure to prune passes over copies in less time than merging takes.
        let is_spared = has_gpus && (1..=tuning::SURE_TREE_DIMENSIONS).contains(&space.axes());
        // A sample shows most of the sets in which merging does not pay.
        if space.is_matrix() || is_spared || !sample_has_copies(space)? {
            return Ok(None);
        }
        let count = space.count() as usize;
        let space = space.on_host()?;
        let mut firsts = first_equals(&space);
        if space.norm() == Norm::Mismatches {
            // A row whose tally says that it has no values has no link even to its copies.
            let all_missing = (space.dimensions() as u32).to_ne_bytes();
            let is_linked = |id: u32| !space.array.row(id).starts_with(&all_missing);
            let ids = firsts.par_iter_mut().zip(0..space.count());
            ids.filter(|(first, id)| **first != *id && !is_linked(*id))
                .for_each(|(first, id)| *first = id);
        }
        let classes = Self::of_firsts(firsts);
        Ok(pays(&space, count - classes.len()).then_some(classes))
    }

    fn of_firsts(mut of: Vec<u32>) -> Self {
        let mut sizes = Vec::new();
        for id in 0..of.len() {
            of[id] = match of[id] as usize {
                first if first < id => of[first],
                _ => {
                    sizes.push(0);
                    sizes.len() as u32 - 1
                }
            };
            sizes[of[id] as usize] += 1;
        }
        let (starts, mut members) = (starts(sizes), vec![0; of.len()]);
        let mut next = starts.clone();
        for (id, &class) in (0..).zip(&of) {
            members[next[class as usize]] = id;
            next[class as usize] += 1;
        }
        Self { of, members, starts }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn members(&self, class: u32) -> &[u32] {
        &self.members[self.starts[class as usize]..self.starts[class as usize + 1]]
    }

    /// The lowest `each` members of every class, ascending, unless they are nearly all of the points.
    pub fn lowest(&self, each: usize, space: &Space) -> Option<Vec<u32>> {
        let is_kept = |&id: &u32| {
            self.members(self.of[id as usize]).get(each).is_none_or(|&beyond| id < beyond)
        };
        let kept: Vec<u32> = (0..space.count()).into_par_iter().filter(is_kept).collect();
        pays(space, self.of.len() - kept.len()).then_some(kept)
    }

    /// Gives each member the list of its class.
    pub fn share_out(&self, lists: Lists) -> Result<Lists> {
        fn rows<T: Copy + Send + Sync>(values: &[T], k: usize, classes: &[u32]) -> Vec<T> {
            let row = |&class: &u32| values[class as usize * k..][..k].iter().copied();
            classes.par_iter().flat_map_iter(row).collect()
        }
        let (k, (keys, others)) = (lists.k, lists.into_host()?);
        Lists::on_host(k, rows(&keys, k, &self.of), rows(&others, k, &self.of))
    }
}

/// Merging pays if it drops one row in this many.
fn one_in(space: &Space) -> usize {
    if space.has_few_axes() { 2 } else { tuning::MERGED_ONE_IN }
}

fn pays(space: &Space, dropped: usize) -> bool {
    dropped * one_in(space) >= space.count() as usize
}

/// The rows are drawn at random, since evenly spaced ones would miss copies that stand side by side.
fn sample_has_copies(space: &Space) -> Result<bool> {
    let count = u64::from(space.count());
    let draws = tuning::COPY_SAMPLE_FACTOR * count.isqrt();
    if 4 * draws >= count {
        return Ok(true);
    }
    let mut sample = Vec::from_iter((0..draws).map(|draw| (mix(draw) % count) as u32));
    sample.sort_unstable();
    sample.dedup();
    let firsts = first_equals(&space.subset(&sample)?.on_host()?);
    let copies = (0..).zip(firsts).filter(|(row, first)| row != first).count();
    Ok(copies * one_in(space) >= tuning::LEAST_SAMPLED_COPIES * tuning::MERGED_ONE_IN)
}

/// For each row on the host, the first that equals it. Rows whose hashes collide may be left apart.
fn first_equals(space: &Space) -> Vec<u32> {
    let hashed = |id: u32| (XxHash3_64::oneshot(space.content_of(id)), id);
    let mut rows: Vec<(u64, u32)> =
        (0..space.count()).into_par_iter().with_min_len(256).map(hashed).collect();
    rows.par_sort_unstable();
    let copies = rows.par_chunk_by(|a, b| a.0 == b.0).filter(|run| run.len() > 1);
    let copies: Vec<[u32; 2]> = copies
        .flat_map_iter(|run| run[1..].iter().map(|&(_, id)| [id, run[0].1]))
        .filter(|&[id, first]| space.content_of(id) == space.content_of(first))
        .collect();
    let mut firsts = Vec::from_iter(0..space.count());
    copies.into_iter().for_each(|[id, first]| firsts[id as usize] = first);
    firsts
}
