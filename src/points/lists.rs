//! Each point's nearest others, and what a search is asked.

use rayon::prelude::*;

use super::tuning::{CPU_TASK, LONGEST_SORTED};

/// The id of an empty place.
pub const NONE: u32 = u32::MAX;

/// Two points and their key. Pairs order by key, then by their points: no two tie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, bytemuck::Zeroable)]
pub struct Pair {
    /// Keys are not negative, so their bits order as they do.
    key_bits: u64,
    pub low: u32,
    pub high: u32,
}

impl Pair {
    /// After every real pair.
    pub(super) const LAST: Self = Self::new(f64::INFINITY, NONE, NONE);

    pub const fn new(key: f64, a: u32, b: u32) -> Self {
        let (low, high) = if a < b { (a, b) } else { (b, a) };
        Self { key_bits: key.to_bits(), low, high }
    }

    pub fn key(self) -> f64 {
        f64::from_bits(self.key_bits)
    }
}

/// `k` places for each query, by key and then id. An empty place's key is the search's bound.
#[derive(Clone, Debug, PartialEq)]
pub struct Lists {
    pub k: usize,
    pub keys: Vec<f64>,
    pub ids: Vec<u32>,
}

impl Lists {
    pub(super) fn empty(request: &Request) -> Self {
        let places = request.queries.len() * request.k;
        let mut lists = Self { k: request.k, keys: vec![0.0; places], ids: vec![0; places] };
        lists.rows_mut().enumerate().with_min_len(CPU_TASK).for_each(|(query, list)| {
            list.keys.fill(request.bounds.map_or(f64::INFINITY, |bounds| bounds[query]));
            list.ids.fill(NONE);
        });
        lists
    }

    pub(super) fn rows_mut(&mut self) -> impl IndexedParallelIterator<Item = List<'_>> {
        rows_of(self.k, &mut self.keys, &mut self.ids)
    }

    pub fn ids_of(&self, row: usize) -> &[u32] {
        &self.ids[row * self.k..][..self.k]
    }

    /// The filled places of the list in `row`, which is `point`'s.
    pub(super) fn pairs(&self, row: usize, point: u32) -> impl Iterator<Item = Pair> {
        let places = self.ids_of(row).iter().zip(&self.keys[row * self.k..]);
        places.take_while(|&(&id, _)| id != NONE).map(move |(&id, &key)| Pair::new(key, point, id))
    }

    /// Every pair of `point` that the search left out comes after this one.
    pub(super) fn floor(&self, row: usize, point: u32) -> Pair {
        let last = (row + 1) * self.k - 1;
        Pair::new(
            self.keys[last],
            if self.ids[last] == NONE { NONE } else { point },
            self.ids[last],
        )
    }

    /// Each point's key to its `count`-th nearest, itself included.
    pub fn cores(&self, count: usize) -> Vec<f64> {
        self.keys.par_chunks(self.k).map(|keys| keys[count - 2]).collect()
    }
}

pub(super) fn rows_of<'a>(
    k: usize,
    keys: &'a mut [f64],
    ids: &'a mut [u32],
) -> impl IndexedParallelIterator<Item = List<'a>> {
    keys.par_chunks_mut(k.max(1))
        .zip(ids.par_chunks_mut(k.max(1)))
        .map(|(keys, ids)| List { keys, ids })
}

/// One query's places.
pub(super) struct List<'a> {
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

    /// The point must beat the last. A long list is a heap until [`List::finish`], with its root in
    /// the last place; a sorted list is already one.
    #[inline]
    pub fn insert(&mut self, key: f64, id: u32) {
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

    pub fn finish(&mut self) {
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

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// Ascending.
    pub queries: &'a [u32],
    pub k: usize,
    /// For each query, the greatest key that is wanted.
    pub bounds: Option<&'a [f64]>,
    /// For each point. Only points of other components then count.
    pub components: Option<&'a [u32]>,
    /// For each point. A key is then at least both points' cores: their mutual reachability.
    pub cores: Option<&'a [f64]>,
}

impl Request<'_> {
    pub fn part(self, range: std::ops::Range<usize>) -> Self {
        Self {
            queries: &self.queries[range.clone()],
            bounds: self.bounds.map(|bounds| &bounds[range]),
            ..self
        }
    }

    /// Two points count for each other if this differs.
    #[inline]
    pub fn group(&self, point: u32) -> u32 {
        self.components.map_or(point, |components| components[point as usize])
    }

    #[inline]
    pub fn core(&self, point: u32) -> f64 {
        self.cores.map_or(0.0, |cores| cores[point as usize])
    }
}
