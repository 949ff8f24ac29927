//! Disjoint sets that many threads join at once.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::Bits;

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

    /// Each member's set, numbered in order of lowest member.
    pub fn into_numbers(self) -> Vec<u32> {
        let members = (0..self.parents.len() as u32).into_par_iter().with_min_len(TASK);
        let mut numbers: Vec<u32> = members.map(|member| self.root(member)).collect();
        let roots = Bits::from_fn(numbers.len(), |member| numbers[member] as usize == member);
        let roots = roots.gather(|root| root as u32);
        // The parents are no longer needed; a root's now holds its number.
        let slots = &self.parents;
        (roots.par_iter().enumerate())
            .for_each(|(number, &root)| slots[root as usize].store(number as u32, Relaxed));
        (numbers.par_iter_mut().with_min_len(TASK))
            .for_each(|root| *root = slots[*root as usize].load(Relaxed));
        numbers
    }
}
