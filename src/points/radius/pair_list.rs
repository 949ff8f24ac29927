//! Close pairs as a search finds them.

use crate::Result;
use crate::device::{Buffer, Device};

/// They are in no order.
pub struct PairList {
    pub device: Device,
    /// The lower id above the higher, in 32 bits each.
    pub pairs: Buffer<u64>,
    pub keys: Buffer<f64>,
}

impl PairList {
    pub fn on_host(pairs: Vec<u64>, keys: Vec<f64>) -> Result<Self> {
        let host = Device::host();
        Ok(Self { device: host.clone(), pairs: host.adopt(pairs)?, keys: host.adopt(keys)? })
    }

    /// What a pair takes at the most, which is while the list is sorted.
    pub const BYTES_EACH: u64 = 48;

    /// What so many take at the most.
    pub fn bytes(pairs: u64) -> u64 {
        Self::BYTES_EACH * pairs + 2 * Device::SORT_FIXED_BYTES
    }
}
