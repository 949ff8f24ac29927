//! Points whose columns are bits.

use half::f16;
use rayon::prelude::*;

use super::Coordinates;

/// Each row has whole bytes, with its first column highest, as from NumPy's `packbits`. Spare bits are 0.
#[derive(Clone, Debug, PartialEq)]
pub struct BitRows {
    pub bytes: Vec<u8>,
    pub columns: usize,
}

impl BitRows {
    /// From a byte for each column. None unless all are 0 or 1.
    pub fn of_flags(flags: &[u8], columns: usize) -> Option<Self> {
        let mut bytes = vec![0; flags.len() / columns * columns.div_ceil(8)];
        let pack = |(bytes, flags): (&mut [u8], &[u8])| {
            let ((whole, rest), mut last, mut seen) = (flags.as_chunks::<8>(), [0; 8], 0);
            last[..rest.len()].copy_from_slice(rest);
            for (byte, flags) in bytes.iter_mut().zip(whole.iter().chain([&last])) {
                let flags = u64::from_le_bytes(*flags);
                // The product gathers the lowest bit of each byte in its highest byte.
                (*byte, seen) =
                    ((flags.wrapping_mul(0x8040_2010_0804_0201) >> 56) as u8, seen | flags);
            }
            seen & !0x0101_0101_0101_0101 == 0
        };
        let rows = bytes.par_chunks_mut(columns.div_ceil(8)).zip(flags.par_chunks(columns));
        rows.all(pack).then_some(Self { bytes, columns })
    }

    pub fn row_bytes(&self) -> usize {
        self.columns.div_ceil(8)
    }

    pub fn count(&self) -> usize {
        self.bytes.len() / self.row_bytes()
    }

    /// As zeros and ones.
    pub fn expanded(&self) -> Coordinates<'static> {
        let mut values = vec![f16::ZERO; self.count() * self.columns];
        let rows = values.par_chunks_mut(self.columns).zip(self.bytes.par_chunks(self.row_bytes()));
        rows.for_each(|(values, bytes)| {
            for (column, value) in values.iter_mut().enumerate() {
                *value =
                    [f16::ZERO, f16::ONE][usize::from(bytes[column / 8] >> (7 - column % 8) & 1)];
            }
        });
        values.into()
    }
}
