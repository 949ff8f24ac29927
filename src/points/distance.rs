//! The keys that decide between neighbours, bit for bit as kernels/points/distance.cuh has them:
//! f64, no fused multiply-add, and dimension i in partial sum i % 8, with those added in pairs.

pub const LANES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Norm {
    /// The sum of squared differences.
    Squares,
    Absolute,
    /// Keys are looked up: each point is its row of a square matrix.
    Matrix,
}

#[inline(always)]
pub fn term(norm: Norm, a: f64, b: f64) -> f64 {
    let difference = a - b;
    if norm == Norm::Absolute { difference.abs() } else { difference * difference }
}

#[inline(always)]
pub fn total(sums: [f64; LANES]) -> f64 {
    ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]))
}

/// Padding with zeros changes no key.
#[inline(always)]
pub fn key<const D: usize>(norm: Norm, a: &[f64; D], b: &[f64; D]) -> f64 {
    // Adding -0 changes nothing, and the compiler knows it.
    let mut sums = [-0.0; LANES];
    for axis in 0..D {
        sums[axis % LANES] += term(norm, a[axis], b[axis]);
    }
    total(sums)
}
