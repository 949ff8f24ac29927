//! Scattered reads of a large table, many of them waiting for memory at once.

/// How far ahead of its use a place is asked for.
const LEAD: usize = 24;

/// Calls `visit` with each index below `count`, having asked early for the `place` that it reads.
#[inline(always)]
pub fn for_each_prefetched<'a, T: 'a>(
    count: usize,
    place: impl Fn(usize) -> &'a T,
    mut visit: impl FnMut(usize),
) {
    (0..count.min(LEAD)).for_each(|index| prefetch(place(index)));
    for index in 0..count {
        if index + LEAD < count {
            prefetch(place(index + LEAD));
        }
        visit(index);
    }
}

#[inline(always)]
pub fn prefetch<T>(_place: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch changes nothing.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(_place).cast());
    }
}
