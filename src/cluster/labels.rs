//! Cluster labels.

use rayon::prelude::*;

use crate::Result;
use crate::device::{Device, Flags};

/// The label of a point that is in no cluster.
pub const NOISE: i64 = -1;

/// How many points have each label, noise apart.
pub fn sizes(labels: &[i64]) -> Vec<u64> {
    let count =
        labels.par_iter().with_min_len(1 << 16).max().map_or(0, |&last| (last + 1) as usize);
    let tally = |labels: &[i64]| {
        let mut sizes = vec![0; count];
        labels
            .iter()
            .filter(|&&label| label != NOISE)
            .for_each(|&label| sizes[label as usize] += 1);
        sizes
    };
    // Each task counts far more labels than it has counters.
    let task = labels.len().div_ceil(rayon::current_num_threads()).max(8 * count).max(1 << 16);
    let add = |all: Vec<u64>, more: Vec<u64>| all.iter().zip(more).map(|(a, b)| a + b).collect();
    labels.par_chunks(task).map(tally).reduce_with(add).unwrap_or_default()
}

/// The flags of so many points, on the host.
pub(super) fn booleans(flags: Flags, device: &Device, points: usize) -> Result<Vec<bool>> {
    let bits = flags.into_bits(device)?;
    Ok((0..points).into_par_iter().with_min_len(1 << 16).map(|point| bits.get(point)).collect())
}
