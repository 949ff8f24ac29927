//! The bindings of kernels/device.

use super::step::Module;

include!(concat!(env!("OUT_DIR"), "/device.rs"));

// SAFETY: these steps check each index that comes from a caller's data. All other indices are ranks
// and parents that only this module makes, in arrays that it sizes.
pub const ARRAYS: Module = unsafe { trust_arrays() };
// SAFETY: the only indices are sums of counts of the entries, which stay below their number.
pub const SORT: Module = unsafe { trust_sort() };
