//! The clusters of HDBSCAN's condensed tree, as kernels/cluster/condensing.h has them. Density is the
//! inverse of height.

use bytemuck::{Pod, Zeroable};

/// Its children come before it, so the last is the whole set.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Candidate {
    pub birth: f64,
    pub death: f64,
    shares: [u64; 2],
    pub parent: u32,
    pub size: u32,
}

impl Candidate {
    pub fn stability(&self) -> f64 {
        if self.death == f64::INFINITY {
            return f64::INFINITY;
        }
        let shares = (u128::from(self.shares[0]) << 31) + u128::from(self.shares[1]);
        shares as f64 / (1u64 << 62) as f64 * (self.death - self.birth)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Verdict {
    pub death: f64,
    pub peak: f64,
    pub least: f64,
    pub cluster: u32,
    pub lowest_point: u32,
}

/// The last candidate that a point belongs to, and the density at which it leaves that.
#[derive(Clone, Copy)]
pub struct Exit {
    pub candidate: usize,
    pub density: f64,
}
