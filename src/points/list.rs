//! One query's nearest points so far, on the host.

use rayon::prelude::*;

use crate::device::NONE;

/// Longer lists are heaps while they are filled.
const LONGEST_SORTED: usize = 48;

pub fn rows_of<'a>(
    k: usize,
    keys: &'a mut [f64],
    ids: &'a mut [u32],
) -> impl IndexedParallelIterator<Item = List<'a>> {
    keys.par_chunks_mut(k).zip(ids.par_chunks_mut(k)).map(|(keys, ids)| List { keys, ids })
}

/// An empty place has `NONE`, and the greatest key that is wanted.
pub struct List<'a> {
    pub keys: &'a mut [f64],
    pub ids: &'a mut [u32],
}

impl List<'_> {
    /// What a point has to beat.
    #[inline]
    pub fn last(&self) -> (f64, u32) {
        (self.keys[self.keys.len() - 1], self.ids[self.ids.len() - 1])
    }

    fn get(&self, place: usize) -> (f64, u32) {
        (self.keys[place], self.ids[place])
    }

    fn set(&mut self, place: usize, entry: (f64, u32)) {
        (self.keys[place], self.ids[place]) = entry;
    }

    pub fn start(&mut self, bound: f64) {
        self.keys.fill(bound);
        self.ids.fill(NONE);
    }

    /// A long list is a heap until [`List::sort`], with its root in the last place; a sorted list is
    /// already one.
    #[inline]
    pub fn offer(&mut self, key: f64, id: u32) {
        if (key, id) >= self.last() {
            return;
        }
        if self.keys.len() > LONGEST_SORTED {
            return self.sift_down((key, id));
        }
        let mut place = self.keys.len() - 1;
        while place > 0 && (key, id) < self.get(place - 1) {
            self.set(place, self.get(place - 1));
            place -= 1;
        }
        self.set(place, (key, id));
    }

    fn sift_down(&mut self, entry: (f64, u32)) {
        let (len, mut node) = (self.keys.len(), 1);
        while 2 * node <= len {
            let child = 2 * node
                + usize::from(
                    2 * node < len && self.get(len - 2 * node - 1) > self.get(len - 2 * node),
                );
            if self.get(len - child) <= entry {
                break;
            }
            self.set(len - node, self.get(len - child));
            node = child;
        }
        self.set(len - node, entry);
    }

    /// Sorts it, and gives each empty place a floor under the keys that were left out.
    pub fn finish(&mut self) {
        self.sort();
        let empty = self.keys.iter_mut().zip(&*self.ids).filter(|&(_, &id)| id == NONE);
        empty.for_each(|(key, _)| *key = key.next_up());
    }

    pub fn sort(&mut self) {
        if self.keys.len() > LONGEST_SORTED {
            let mut entries: Vec<_> = (0..self.keys.len())
                .map(|place| (self.keys[place].to_bits(), self.ids[place]))
                .collect();
            entries.sort_unstable();
            (0..)
                .zip(entries)
                .for_each(|(place, (bits, id))| self.set(place, (f64::from_bits(bits), id)));
        }
    }
}
