//! Choosing HDBSCAN's clusters from its condensed tree, by scikit-learn's rules.

use rayon::prelude::*;

use super::condensed::{Candidate, Choice};
use super::{Hdbscan, Selection};
use crate::device::NONE;

pub fn select(candidates: &[Candidate], settings: Hdbscan) -> Vec<Choice> {
    let root = candidates.len() - 1;
    let mut is_selected = match settings.selection {
        Selection::Eom => by_excess_of_mass(candidates, settings),
        Selection::Leaf => {
            let mut is_leaf = vec![true; candidates.len()];
            candidates[..root].iter().for_each(|it| is_leaf[it.parent as usize] = false);
            is_leaf[root] = false;
            is_leaf
        }
    };
    if settings.epsilon > 0.0 {
        join_within_epsilon(candidates, &mut is_selected, settings);
    }

    let choice = |it: &Candidate| Choice {
        death: it.death,
        peak: it.death,
        least: 0.0,
        cluster: NONE,
        lowest_point: NONE,
    };
    let mut choices = Vec::from_iter(candidates.iter().map(choice));
    for (index, Candidate { parent, .. }) in candidates[..root].iter().enumerate() {
        choices[*parent as usize].peak = choices[*parent as usize].peak.max(choices[index].peak);
    }
    // Pieces that no edge joins part at density 0, and are no cluster together.
    if is_selected[root] && candidates[root].death > 0.0 {
        let least =
            if settings.epsilon > 0.0 { 1.0 / settings.epsilon } else { candidates[root].death };
        (choices[root].cluster, choices[root].least) = (root as u32, least);
    }
    for index in (0..root).rev() {
        let (above, own) = (choices[candidates[index].parent as usize], &mut choices[index]);
        if above.cluster != NONE {
            *own = Choice { peak: own.peak, ..above };
        } else if is_selected[index] {
            own.cluster = index as u32;
        }
    }
    choices
}

/// Flags each cluster that beats what lies below it. The highest of those are the result.
fn by_excess_of_mass(candidates: &[Candidate], settings: Hdbscan) -> Vec<bool> {
    let root = candidates.len() - 1;
    let mut by_parent = Vec::from_iter(0..root);
    by_parent.par_sort_unstable_by_key(|&child| candidates[child].parent);
    let (mut rest, mut masses) = (&mut by_parent[..], Vec::<f64>::with_capacity(root + 1));
    let beats = |(index, candidate): (usize, &Candidate)| {
        let count =
            rest.iter().take_while(|&&child| candidates[child].parent as usize == index).count();
        let children = rest.split_off_mut(..count).unwrap_or_default();
        // The order of the sum must not follow the order of the rows.
        children.sort_unstable_by(|&a, &b| masses[a].total_cmp(&masses[b]));
        let (below, own) =
            (children.iter().map(|&child| masses[child]).sum::<f64>(), candidate.stability());
        // scikit-learn counts only the points of the whole set that go on to its children.
        let size = if index == root {
            children.iter().map(|&child| candidates[child].size).sum()
        } else {
            candidate.size
        };
        let beats =
            own >= below && settings.max_cluster_size.is_none_or(|most| u64::from(size) <= most);
        masses.push(if beats { own } else { below });
        beats && (index < root || settings.allow_single_cluster)
    };
    candidates.iter().enumerate().map(beats).collect()
}

/// A selected cluster that is born within epsilon gives way to its nearest ancestor that is born beyond it.
fn join_within_epsilon(candidates: &[Candidate], is_selected: &mut [bool], settings: Hdbscan) {
    let (root, born_at) = (candidates.len() - 1, |index: usize| 1.0 / candidates[index].birth);
    let (mut stand_ins, mut is_covered) = (vec![root; root + 1], vec![false; root + 1]);
    let mut chosen = Vec::new();
    for index in (0..root).rev() {
        let parent = candidates[index].parent as usize;
        stand_ins[index] = match parent == root {
            true if settings.allow_single_cluster => root,
            true => index,
            false if born_at(parent) > settings.epsilon => parent,
            false => stand_ins[parent],
        };
        is_covered[index] = is_covered[parent] || is_selected[parent];
        if is_selected[index] && !is_covered[index] && born_at(index) < settings.epsilon {
            chosen.push(stand_ins[index]);
        }
    }
    chosen.into_iter().for_each(|index| is_selected[index] = true);
}
