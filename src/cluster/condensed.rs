//! The clusters of HDBSCAN's condensed tree, as kernels/cluster/condensing.h has them. Density is the
//! inverse of height.

pub use super::kernels::{Candidate, Choice};

impl Candidate {
    pub fn stability(&self) -> f64 {
        if self.death == f64::INFINITY {
            return f64::INFINITY;
        }
        let shares = (u128::from(self.shares[0]) << 31) + u128::from(self.shares[1]);
        shares as f64 / (1u64 << 62) as f64 * (self.death - self.birth)
    }
}

/// The last candidate that a point belongs to, and the density at which it leaves that.
#[derive(Clone, Copy)]
pub struct Exit {
    pub candidate: usize,
    pub density: f64,
}
