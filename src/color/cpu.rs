//! Colour allocation for a whole graph on the CPU. It goes by vertex number, which suits the caches better
//! than waves do.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::lists::Lists;
use super::order;
use super::tuning::CPU_TASK;
use crate::Result;
use crate::device::{Buffer, Device};
use crate::model::atomic_zeros;

pub fn first_fit(device: &Device, lists: &Lists, ranks: &[u32], salt: u32) -> Result<Buffer<u32>> {
    let _priorities = device.budget().reserve_items::<u64>(ranks.len())?;
    let (priorities, states) = (order::priorities(ranks, salt), atomic_zeros(ranks.len()));
    let colorer = || GreedyColorer {
        neighbours: lists.reader(),
        priorities: &priorities,
        states: &states,
        path: Vec::new(),
        seen_by: Vec::new(),
    };
    (0..ranks.len() as u32)
        .into_par_iter()
        .with_min_len(CPU_TASK)
        .for_each_init(colorer, GreedyColorer::color);
    device.adopt(states.into_iter().map(|state| state.into_inner() - 1).collect())
}

/// A state is a colour plus one.
const OPEN: u32 = 0;

/// Jones-Plassmann without waiting: a thread that meets an open neighbour of higher priority
/// colours that one first. Two threads may colour one vertex, and then give it the same colour.
struct GreedyColorer<'a, Neighbours> {
    neighbours: Neighbours,
    priorities: &'a [u64],
    states: &'a [AtomicU32],
    /// Vertices that wait for the next one, each with how many of its neighbours are settled.
    path: Vec<(u32, usize)>,
    /// For each state, the last vertex that saw it on a neighbour.
    seen_by: Vec<u32>,
}

impl<'a, Neighbours: Fn(u32) -> &'a [u32]> GreedyColorer<'a, Neighbours> {
    fn state(&self, vertex: u32) -> u32 {
        self.states[vertex as usize].load(Relaxed)
    }

    fn color(&mut self, start: u32) {
        self.path.push((start, 0));
        while let Some((vertex, settled)) = self.path.pop() {
            if self.state(vertex) != OPEN {
                continue;
            }
            let (ends, own) = ((self.neighbours)(vertex), self.priorities[vertex as usize]);
            let goes_first =
                |&end: &u32| (self.state(end) == OPEN) & (self.priorities[end as usize] > own);
            match ends[settled..].iter().position(goes_first) {
                Some(index) => {
                    self.path.extend([(vertex, settled + index + 1), (ends[settled + index], 0)])
                }
                None => self.first_fit(vertex, ends),
            }
        }
    }

    fn first_fit(&mut self, vertex: u32, ends: &[u32]) {
        // No state past the degree plus one can matter.
        let beyond = ends.len() + 2;
        if self.seen_by.len() <= beyond {
            self.seen_by.resize(beyond + 1, u32::MAX);
        }
        for &end in ends {
            let state = self.state(end) as usize;
            self.seen_by[state.min(beyond)] = vertex;
        }
        let free =
            (1..beyond).find(|&state| self.seen_by[state] != vertex).expect("a colour is free");
        self.states[vertex as usize].store(free as u32, Relaxed);
    }
}
