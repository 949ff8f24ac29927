//! Arcs, and what identifies a pair of mirror copies.

use bytemuck::Zeroable;

use crate::model::Weight;

/// Arcs that one task handles. It is fixed, so that threads have no say in the result.
pub const BLOCK: usize = 1 << 18;
pub const BLOCK_WORDS: usize = BLOCK / 64;

#[derive(Clone, Copy)]
pub struct Columns<'a, W> {
    pub u: &'a [u32],
    pub v: &'a [u32],
    pub weights: &'a [W],
}

/// What an arc and its mirror have in common.
#[derive(Clone, Copy, PartialEq, Zeroable)]
#[repr(C, packed(4))]
pub struct Key<W> {
    pub ends: u64,
    pub weight: W,
}

impl<W: Weight> Key<W> {
    #[inline(always)]
    pub fn hash(self) -> u64 {
        let weight = self.weight.order_key().wrapping_mul(0xd1b5_4a32_d192_ed03);
        let sum = self.ends.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ weight;
        (sum ^ sum >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9)
    }
}

impl<W: Weight> Columns<'_, W> {
    #[inline(always)]
    pub fn key(&self, arc: usize) -> Key<W> {
        let (u, v) = (self.u[arc], self.v[arc]);
        Key { ends: u64::from(u.min(v)) << 32 | u64::from(u.max(v)), weight: self.weights[arc] }
    }

    pub fn block(&self, index: usize) -> Self {
        let arcs = index * BLOCK..self.u.len().min((index + 1) * BLOCK);
        Self { u: &self.u[arcs.clone()], v: &self.v[arcs.clone()], weights: &self.weights[arcs] }
    }
}

pub fn count_flags(words: &[u64]) -> usize {
    words.iter().map(|word| word.count_ones() as usize).sum()
}
