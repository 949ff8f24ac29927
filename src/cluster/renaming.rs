//! Giving clusters the numbers that they had in an earlier result.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::{NOISE, sizes};

/// `earlier` has each point's earlier cluster, or none for a point that is new. Clusters that inherit no
/// number get theirs from `next` on. Returns the first number that is still unused.
///
/// An earlier number goes to the cluster that has most of its points. A cluster that inherits several
/// takes the lowest, but prefers those of which it has at least half of the points.
pub fn keep_names(labels: &mut [i64], earlier: &[i64], mut next: i64) -> i64 {
    let mut pairs: Vec<_> = earlier.par_iter().copied().zip(labels.par_iter().copied()).collect();
    pairs.retain(|&(old, _)| old != NOISE);
    pairs.par_sort_unstable();
    let mut claims: Vec<Option<(bool, i64)>> = vec![None; sizes(labels).len()];
    for members in pairs.chunk_by(|a, b| a.0 == b.0) {
        let pieces = members.chunk_by(|a, b| a == b).filter(|piece| piece[0].1 != NOISE);
        if let Some(heir) = pieces.min_by_key(|piece| Reverse(piece.len())) {
            let ((old, new), is_minor) = (heir[0], 2 * heir.len() < members.len());
            let claim = &mut claims[new as usize];
            *claim = claim.iter().copied().chain([(is_minor, old)]).min();
        }
    }
    let mut unused = || {
        next += 1;
        next - 1
    };
    let numbers = Vec::from_iter(claims.iter().map(|it| it.map_or_else(&mut unused, |it| it.1)));
    labels.par_iter_mut().filter(|it| **it != NOISE).for_each(|it| *it = numbers[*it as usize]);
    next
}

/// The labels as a method numbers them: from 0, in the order of their first points. For DBSCAN, those
/// are their first core points.
pub fn in_own_order(labels: &[i64], is_core: Option<&[bool]>) -> Vec<i64> {
    let (mut numbers, mut next) = (vec![NOISE; sizes(labels).len()], 0);
    for (point, &label) in labels.iter().enumerate() {
        if label != NOISE && numbers[label as usize] == NOISE && is_core.is_none_or(|it| it[point])
        {
            (numbers[label as usize], next) = (next, next + 1);
        }
    }
    labels.iter().map(|&it| if it == NOISE { NOISE } else { numbers[it as usize] }).collect()
}
