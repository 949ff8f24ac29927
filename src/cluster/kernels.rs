//! The bindings of kernels/cluster.

use crate::device::Module;

include!(concat!(env!("OUT_DIR"), "/cluster.rs"));

// SAFETY: the edges close no cycle and their ends are vertices, as a `DeviceForest` has it. So every
// link leads to a later merge or a higher level, in arrays that have a place for each.
pub const HIERARCHY: Module = unsafe { trust_hierarchy() };
