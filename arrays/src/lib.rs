//! Parallel steps on large arrays. No result depends on the number of threads.

mod bits;
mod buckets;
mod groups;
mod lists;
mod prefetch;
mod slices;

pub use bits::{AtomicBits, Bits, Ranks};
pub use buckets::{BUCKET_BITS, Buckets, tasks};
pub use groups::Groups;
pub use lists::Lists;
pub use prefetch::{for_each_prefetched, prefetch};
pub use slices::{
    atomic_zeros, close_gaps, first_where, mix, split_by_counts, spread_sample, starts,
};
