//! Giving the ends their final numbers.

use rayon::prelude::*;

/// Ends that one task handles.
pub const CHUNK: usize = 1 << 16;

/// Replaces each end by its entry in `numbers`.
pub fn renumber(columns: &mut [&mut [u32]], numbers: &[u32]) {
    let renumber = |ends: &mut [u32]| ends.iter_mut().for_each(|end| *end = numbers[*end as usize]);
    columns.iter_mut().for_each(|column| column.par_chunks_mut(CHUNK).for_each(renumber));
}
