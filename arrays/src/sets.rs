//! Disjoint sets that many threads join at once.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use crate::Bits;

const TASK: usize = 1 << 14;

/// A parent is always lower than its child, so a set's root is its lowest member.
pub struct DisjointSets {
    parents: Vec<AtomicU32>,
}

impl DisjointSets {
    pub fn new(members: u32) -> Self {
        Self {
            parents: (0..members).into_par_iter().with_min_len(TASK).map(AtomicU32::new).collect(),
        }
    }

    #[inline]
    pub fn root(&self, mut member: u32) -> u32 {
        loop {
            let parent = self.parents[member as usize].load(Relaxed);
            let grandparent = self.parents[parent as usize].load(Relaxed);
            if parent == grandparent {
                return parent;
            }
            // Only a root is ever joined, so this store races with nothing but its like.
            self.parents[member as usize].store(grandparent, Relaxed);
            member = grandparent;
        }
    }

    /// Whether they were apart.
    #[inline]
    pub fn join(&self, mut a: u32, mut b: u32) -> bool {
        loop {
            (a, b) = (self.root(a), self.root(b));
            let (low, high) = (a.min(b), a.max(b));
            if low == high {
                return false;
            }
            if self.parents[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok() {
                return true;
            }
        }
    }

    pub fn join_all(&self, u: &[u32], v: &[u32]) {
        u.par_iter().zip(v).with_min_len(TASK).for_each(|(&a, &b)| _ = self.join(a, b));
    }

    /// Quickest after [`DisjointSets::flatten`].
    #[inline]
    pub fn are_joined(&self, a: u32, b: u32) -> bool {
        let [a, b] = [a, b].map(|member| self.parents[member as usize].load(Relaxed));
        a == b || self.root(a) == self.root(b)
    }

    /// Points every member at its root.
    pub fn flatten(&mut self) {
        let members = (0..self.parents.len() as u32).into_par_iter().with_min_len(TASK);
        self.parents = members.map(|member| self.root(member).into()).collect();
    }

    /// Each member's set, numbered in order of lowest member.
    pub fn into_numbers(mut self) -> Vec<u32> {
        self.flatten();
        let mut roots: Vec<u32> = self.parents.into_iter().map(AtomicU32::into_inner).collect();
        let ranks =
            Bits::from_fn(roots.len(), |member| roots[member] as usize == member).into_ranks();
        roots.par_iter_mut().with_min_len(TASK).for_each(|root| *root = ranks.of(*root));
        roots
    }
}
