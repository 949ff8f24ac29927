//! Cluster labels.

use rayon::prelude::*;

use crate::Result;
use crate::device::{Device, Flags};

/// The label of a point that is in no cluster.
pub const NOISE: i64 = -1;

/// How many points have each label, noise apart.
pub fn sizes(labels: &[i64]) -> Vec<u64> {
    let mut sizes = vec![0; labels.iter().max().map_or(0, |&last| (last + 1) as usize)];
    labels.iter().filter(|&&label| label != NOISE).for_each(|&label| sizes[label as usize] += 1);
    sizes
}

/// The flags of so many points, on the host.
pub(super) fn booleans(flags: Flags, device: &Device, points: usize) -> Result<Vec<bool>> {
    let bits = flags.into_bits(device)?;
    Ok((0..points).into_par_iter().with_min_len(1 << 16).map(|point| bits.get(point)).collect())
}
