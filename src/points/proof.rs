//! Borůvka's algorithm on neighbour lists, made exact.
//!
//! A point's floor comes before every pair of it that is missing from its list. So a component's
//! best listed pair is proven to be in the tree if no member's floor comes before it. While enough
//! components are proven, they are joined. Then the members that are in doubt search again, among
//! other components only. The largest component never does: the others will reach it.

use rayon::prelude::*;

use super::Searcher;
use super::lists::{Lists, NONE, Pair, Request};
use super::tuning::{self, CPU_TASK};
use crate::Result;
use crate::model::{Bits, DisjointSets};

/// The minimum spanning tree of the complete graph, from each point's nearest others. With
/// `cores`, it is the tree of mutual reachability.
pub fn prove_tree(
    searcher: &mut Searcher,
    lists: Lists,
    cores: Option<&[f64]>,
) -> Result<Vec<Pair>> {
    let points = searcher.space().count();
    let mut tree = Vec::with_capacity(points as usize - 1);
    if points == 1 {
        return Ok(tree);
    }
    let mut proof = Proof::new(lists, cores, points);
    let (sets, mut roots) = (DisjointSets::new(points), Vec::from_iter(0..points));
    while roots.len() > 1 {
        proof.propose(&roots);
        let unproven = Bits::from_fn(points as usize, |point| proof.may_miss_a_pair(point as u32))
            .gather(|point| point as u32);
        let mut in_doubt = Bits::zeros(points as usize);
        unproven.iter().for_each(|&point| in_doubt.set(proof.components[point as usize] as usize));
        let mut proven: Vec<u32> =
            roots.iter().copied().filter(|&root| !in_doubt.get(root as usize)).collect();
        if proven.len() * tuning::PROVEN_ONE_IN < roots.len() {
            let largest = proof.largest_component();
            proof.repair(searcher, unproven, largest)?;
            proven = roots.iter().copied().filter(|&root| root != largest).collect();
        }
        let pairs = proven.iter().map(|&root| proof.best[root as usize]);
        tree.extend(pairs.filter(|pair| sets.join(pair.low, pair.high)));
        roots.retain(|&root| sets.root(root) == root);
        proof
            .components
            .par_iter_mut()
            .with_min_len(CPU_TASK)
            .for_each(|root| *root = sets.root(*root));
    }
    Ok(tree)
}

struct Proof<'a> {
    lists: Lists,
    cores: Option<&'a [f64]>,
    floors: Vec<Pair>,
    /// Each point's root.
    components: Vec<u32>,
    /// For each root, its component's best listed pair.
    best: Vec<Pair>,
    /// The points whose lists may still reach another component.
    hopeful: Bits,
}

impl<'a> Proof<'a> {
    fn new(mut lists: Lists, cores: Option<&'a [f64]>, points: u32) -> Self {
        let all = (0..points).into_par_iter().with_min_len(CPU_TASK);
        let mut floors: Vec<Pair> = all.map(|point| lists.floor(point as usize, point)).collect();
        if let Some(cores) = cores {
            lists.rows_mut().zip(&mut floors).zip(cores).for_each(|((list, floor), &core)| {
                // A missing point may tie with the last, whatever its number.
                *floor = Pair::new(floor.key().max(core), 0, 0);
                for (key, &id) in list.keys.iter_mut().zip(&*list.ids) {
                    *key = key.max(core).max(cores[id as usize]);
                }
            });
        }
        let (best, hopeful) =
            (vec![Pair::LAST; points as usize], Bits::from_fn(points as usize, |_| true));
        Self { lists, cores, floors, components: (0..points).collect(), best, hopeful }
    }

    fn propose(&mut self, roots: &[u32]) {
        roots.iter().for_each(|&root| self.best[root as usize] = Pair::LAST);
        let leaves =
            |pair: &Pair| self.components[pair.low as usize] != self.components[pair.high as usize];
        let best_of = |point: usize| {
            self.lists.pairs(point, point as u32).filter(leaves).min().unwrap_or(Pair::LAST)
        };
        let offers = self.hopeful.gather(best_of);
        let mut still_hopeful = Bits::zeros(self.components.len());
        for (point, pair) in self.hopeful.ones().zip(offers).filter(|&(_, pair)| pair != Pair::LAST)
        {
            let best = &mut self.best[self.components[point] as usize];
            *best = pair.min(*best);
            still_hopeful.set(point);
        }
        self.hopeful = still_hopeful;
    }

    fn best_of(&self, point: u32) -> Pair {
        self.best[self.components[point as usize] as usize]
    }

    fn may_miss_a_pair(&self, point: u32) -> bool {
        self.floors[point as usize] < self.best_of(point)
    }

    fn largest_component(&self) -> u32 {
        let mut sizes = vec![0u32; self.components.len()];
        self.components.iter().for_each(|&root| sizes[root as usize] += 1);
        (0..).zip(sizes).max_by_key(|&(_, size)| size).map_or(0, |(root, _)| root)
    }

    /// Proves the best pair of every component but the largest.
    fn repair(
        &mut self,
        searcher: &mut Searcher,
        mut unproven: Vec<u32>,
        largest: u32,
    ) -> Result<()> {
        unproven.retain(|&point| self.components[point as usize] != largest);
        if searcher.space().has_few_dimensions() {
            let scouts: Vec<u32> = unproven.iter().copied().step_by(tuning::SCOUT_ONE_IN).collect();
            self.search(searcher, &scouts, true)?;
            unproven.retain(|&point| self.may_miss_a_pair(point));
            self.search(searcher, &unproven, true)
        } else {
            self.search(searcher, &unproven, false)
        }
    }

    fn search(&mut self, searcher: &mut Searcher, queries: &[u32], is_bounded: bool) -> Result<()> {
        let bound = |&point: &u32| self.best_of(point).key() * tuning::REACH;
        let bounds: Option<Vec<f64>> = is_bounded.then(|| queries.iter().map(bound).collect());
        let k = if is_bounded { 1 } else { self.lists.k.min(tuning::REPAIR_K) };
        let request = Request {
            queries,
            k,
            bounds: bounds.as_deref(),
            components: Some(&self.components),
            cores: self.cores,
        };
        let found = searcher.search(request)?;
        for (row, &point) in queries.iter().enumerate() {
            let places = point as usize * self.lists.k..(point as usize + 1) * self.lists.k;
            self.lists.ids[places.clone()].fill(NONE);
            self.lists.ids[places.clone()][..k].copy_from_slice(found.ids_of(row));
            self.lists.keys[places][..k].copy_from_slice(&found.keys[row * k..][..k]);
            self.floors[point as usize] = found.floor(row, point);
            if let Some(pair) = found.pairs(row, point).next() {
                let best = &mut self.best[self.components[point as usize] as usize];
                *best = pair.min(*best);
                self.hopeful.set(point as usize);
            }
        }
        Ok(())
    }
}
