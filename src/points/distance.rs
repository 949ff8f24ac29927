//! The keys of kernels/points/rows.h, for code on the host.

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

// SAFETY: these are their signatures in that file.
unsafe extern "C" {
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

    /// Between one of our points and one of rows like ours, which are floats without a box. None if it exceeds `bound`.
    #[inline(always)]
    pub fn key_within(&self, own: u32, others: &HeldRows, other: u32, bound: f64) -> Option<f64> {
        let (space, a, b) = (&self.space, self.row(own), others.row(other));
        assert!(space.array.has_rows_like(&others.space.array));
        let (norm, dimensions) = (space.norm(), space.axes() as u32);
        // SAFETY: both rows have that many floats.
        let key = unsafe { mst_cluster_key_of_floats(norm, dimensions, &a, &b, bound, has_avx2()) };
        (key <= bound).then_some(key)
    }
}
