//! The keys of kernels/points/distance.h and rows.h, for code on the host.

pub use super::kernels::Norm;
use super::kernels::{Precision, RowScale};
use super::rows::HeldRows;
use crate::device::has_avx2;

/// As in kernels/points/rows.h.
#[repr(C)]
struct Row<'a> {
    values: *const u8,
    scale: Option<&'a RowScale>,
    precision: Precision,
}

// SAFETY: these are their signatures in those two files.
unsafe extern "C" {
    fn mst_cluster_key_of_bits(
        a: *const u8,
        b: *const u8,
        row_bytes: u64,
        dimensions: u64,
        layers: u32,
        norm: Norm,
        bound: f64,
        has_avx2: bool,
    ) -> f64;
    fn mst_cluster_key_of_floats(
        norm: Norm,
        dimensions: u32,
        a: &Row,
        b: &Row,
        bound: f64,
        has_avx2: bool,
    ) -> f64;
    fn mst_cluster_widen(row: &Row, dimensions: u32, to: *mut f64, has_avx2: bool);
}

/// These are for rows that the CPU holds.
impl HeldRows<'_> {
    #[inline(always)]
    fn row(&self, row: u32) -> Row<'_> {
        let (array, size) = (&self.space.array, self.space.row_bytes());
        Row {
            values: array.bytes().on_host()[row as usize * size..][..size].as_ptr(),
            scale: self.scales().on_host().get(row as usize),
            precision: array.encoding.precision(),
        }
    }

    /// A row's coordinates, with its scale applied.
    pub fn widen(&self, row: u32, to: &mut [f64]) {
        assert_eq!(to.len(), self.space.axes());
        // SAFETY: the row has that many floats.
        unsafe { mst_cluster_widen(&self.row(row), to.len() as u32, to.as_mut_ptr(), has_avx2()) }
    }

    /// Between one of our points and one of rows like ours, without a box. None if it exceeds `bound`.
    #[inline(always)]
    pub fn key_within(&self, own: u32, others: &HeldRows, other: u32, bound: f64) -> Option<f64> {
        let (space, a, b) = (&self.space, self.row(own), others.row(other));
        assert!(space.array.has_rows_like(&others.space.array));
        let (norm, dimensions, bytes) =
            (space.norm(), space.dimensions(), space.row_bytes() as u64);
        // SAFETY: both are whole rows of those dimensions, and rows of bits have one encoding.
        let key = unsafe {
            match space.array.encoding.layers() as u32 {
                0 => mst_cluster_key_of_floats(norm, dimensions as u32, &a, &b, bound, has_avx2()),
                layers => mst_cluster_key_of_bits(
                    a.values,
                    b.values,
                    bytes,
                    dimensions as u64,
                    layers,
                    norm,
                    bound,
                    has_avx2(),
                ),
            }
        };
        (key <= bound).then_some(key)
    }
}
