//! The bindings of kernels/mst.

use crate::device::Module;

include!(concat!(env!("OUT_DIR"), "/mst.rs"));

// SAFETY: every end is below the vertex count, as an `EdgeView` has it. cuda.rs sizes the arrays for
// those counts, and launches the kernels in their order.
pub const BORUVKA: Module = unsafe { trust_boruvka() };
// SAFETY: every end is below the vertex count, and filters.rs checks that each vertex has a part, a
// flag or a root, and that a slice of flags lies within them.
pub const FILTERS: Module = unsafe { trust_filters() };
