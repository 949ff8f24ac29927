//! The bindings of kernels/engine.

use crate::device::Module;

include!(concat!(env!("OUT_DIR"), "/engine.rs"));

// SAFETY: every end is a vertex of its level, every cluster a vertex of the next, and every part below
// the count of parts. Each array has a place for each of those that index it.
pub const MULTILEVEL: Module = unsafe { trust_multilevel() };
