//! The bindings of kernels/color.

use crate::device::Module;

include!(concat!(env!("OUT_DIR"), "/color.rs"));

// SAFETY: the lists are symmetric and hold vertices. cuda.rs sizes the arrays for them, and launches
// the kernels in their order.
pub const COLORING: Module = unsafe { trust_coloring() };
// SAFETY: every end is below the count of its lists' owners, and has a state. A vertex or a net enters
// a queue at most once between two clearings, and each queue has a place for all that may.
pub const WORKLISTS: Module = unsafe { trust_worklists() };
