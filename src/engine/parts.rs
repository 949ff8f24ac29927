//! A graph's parts, and where their edges lie in its list.

use std::borrow::Cow;

use mst_cluster_partition::Cost;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::model::{Edges, Partition, spread_sample};

/// What made a graph's parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PartsFrom {
    /// The vertices were not partitioned.
    #[default]
    None,
    /// Coarsening, METIS and refinement.
    Metis,
    /// Ranges of vertices or of their clusters.
    Range,
    /// The caller gave them.
    File,
}

#[derive(Clone)]
pub struct Parts {
    /// The part of each run of `1 << run_shift` consecutive vertices.
    pub runs: Partition,
    pub run_shift: u32,
    pub origin: PartsFrom,
    /// If the partitioner came to know it.
    pub quality: Option<Quality>,
}

#[derive(Clone, Copy)]
pub struct Quality {
    pub cut_edges: u64,
    /// The heaviest part's memory over the mean, less one.
    pub imbalance: f64,
}

impl Quality {
    pub fn new(cut_edges: u64, loads: &[u64]) -> Self {
        let (heaviest, total) =
            (loads.iter().copied().max().unwrap_or(0), loads.iter().sum::<u64>());
        Self {
            cut_edges,
            imbalance: if total == 0 {
                0.0
            } else {
                heaviest as f64 * loads.len() as f64 / total as f64 - 1.0
            },
        }
    }
}

/// One part's edges.
#[derive(Clone, Default)]
pub struct PartEdges {
    pub vertices: u64,
    pub inner: u64,
    /// Those with one end in the part.
    pub cut: u64,
    /// The blocks of the list that have any of either kind, ascending.
    pub blocks: Vec<u64>,
}

pub struct Survey {
    pub parts: Vec<PartEdges>,
    /// A block has `1 << block_shift` edges.
    pub block_shift: u32,
}

impl Parts {
    pub fn of_vertices(partition: Partition, origin: PartsFrom) -> Self {
        Self { runs: partition, run_shift: 0, origin, quality: None }
    }

    pub fn count(&self) -> u32 {
        self.runs.count
    }

    #[inline]
    pub fn of(&self, vertex: u32) -> u32 {
        self.runs.of(vertex >> self.run_shift)
    }

    pub fn for_each_vertex(&self, vertices: u32) -> Cow<'_, Partition> {
        if self.run_shift == 0 {
            return Cow::Borrowed(&self.runs);
        }
        let mut part = vec![0; vertices as usize];
        part.par_chunks_mut(1 << self.run_shift)
            .zip(&self.runs.part)
            .for_each(|(run, &part)| run.fill(part));
        Cow::Owned(Partition { count: self.count(), part })
    }

    pub fn into_partition(self, vertices: u32) -> Partition {
        if self.run_shift == 0 { self.runs } else { self.for_each_vertex(vertices).into_owned() }
    }

    /// Counts each part's edges and, if `lists_blocks`, notes where they are.
    pub fn survey(&self, graph: &Edges, lists_blocks: bool) -> Survey {
        let block_shift = if lists_blocks { self.block_shift(graph) } else { BLOCK_SHIFTS[0] };
        let (blocks, count) =
            (graph.edge_count().div_ceil(1 << block_shift), self.count() as usize);
        let each =
            blocks.div_ceil(2 * rayon::current_num_threads()).max(count >> block_shift).max(1)
                << block_shift;
        let stretches = graph.u().par_chunks(each).zip(graph.v().par_chunks(each)).enumerate();
        let list = lists_blocks.then_some(block_shift);
        let found: Vec<_> = stretches
            .map(|(index, (u, v))| self.survey_stretch(index * each, u, v, list))
            .collect();

        let add = |part: usize| {
            let found = || found.iter().map(|parts| &parts[part]);
            let (inner, cut) = (found().map(|it| it.inner).sum(), found().map(|it| it.cut).sum());
            PartEdges {
                vertices: 0,
                inner,
                cut,
                blocks: Vec::from_iter(found().map(|it| &it.blocks[..])).concat(),
            }
        };
        let mut parts: Vec<PartEdges> = (0..count).into_par_iter().map(add).collect();
        let sizes = self.runs.part.par_chunks(count.max(1 << 20)).map(|runs| {
            let mut sizes = vec![0; count];
            runs.iter().for_each(|&part| sizes[part as usize] += 1 << self.run_shift);
            sizes
        });
        for sizes in sizes.collect::<Vec<Vec<u64>>>() {
            parts.iter_mut().zip(sizes).for_each(|(part, size)| part.vertices += size);
        }
        if let Some(&last) = self.runs.part.last() {
            parts[last as usize].vertices -=
                ((self.runs.part.len() as u64) << self.run_shift) - u64::from(graph.vertex_count());
        }
        Survey { parts, block_shift }
    }

    fn survey_stretch(
        &self,
        first: usize,
        u: &[u32],
        v: &[u32],
        block_shift: Option<u32>,
    ) -> Vec<PartEdges> {
        const BATCH: usize = 256;
        let mut parts = vec![PartEdges::default(); self.count() as usize];
        let mut note = |part: u32, edges: std::ops::Range<usize>, is_cut: bool| {
            let part = &mut parts[part as usize];
            *if is_cut { &mut part.cut } else { &mut part.inner } += edges.len() as u64;
            if let Some(shift) = block_shift {
                let next = part.blocks.last().map_or(0, |last| last + 1);
                part.blocks.extend(
                    next.max(edges.start as u64 >> shift)..=(edges.end as u64 - 1) >> shift,
                );
            }
        };
        let (runs, shift) = (&self.runs.part[..], self.run_shift);
        for (start, (u, v)) in (first..).step_by(BATCH).zip(u.chunks(BATCH).zip(v.chunks(BATCH))) {
            // A loop without branches lets the cache misses overlap.
            let part = self.of(u[0]);
            let differs = |ends: &[u32]| {
                ends.iter().fold(0, |any, &end| any | runs[(end >> shift) as usize] ^ part)
            };
            if differs(u) | differs(v) == 0 {
                note(part, start..start + u.len(), false);
                continue;
            }
            for (edge, (&u, &v)) in (start..).zip(u.iter().zip(v)) {
                let (here, there) = (self.of(u), self.of(v));
                note(here, edge..edge + 1, here != there);
                if here != there {
                    note(there, edge..edge + 1, true);
                }
            }
        }
        parts
    }

    /// The largest blocks that mostly serve few parts, so that little is copied twice.
    fn block_shift(&self, graph: &Edges) -> u32 {
        const SAMPLES: usize = 32;
        let parts_in = |first: usize, shift: u32| {
            let edges = first..graph.edge_count().min(first + (1 << shift));
            let mut parts = Vec::from_iter(
                edges.flat_map(|edge| [graph.u()[edge], graph.v()[edge]]).map(|end| self.of(end)),
            );
            parts.dedup();
            parts.sort_unstable();
            parts.dedup();
            parts.len()
        };
        let samples = || spread_sample(graph.edge_count(), SAMPLES.min(graph.edge_count()));
        let suits = |&shift: &u32| {
            samples().map(|edge| parts_in(edge, shift)).sum::<usize>() <= 3 * SAMPLES
        };
        BLOCK_SHIFTS.into_iter().find(suits).unwrap_or(0)
    }
}

const BLOCK_SHIFTS: [u32; 2] = [10, 5];

impl Survey {
    pub fn quality(&self, cost: Cost) -> Quality {
        let load = |it: &PartEdges| {
            2 * it.vertices * cost.per_vertex + (2 * it.inner + it.cut) * cost.per_edge
        };
        Quality::new(
            self.parts.iter().map(|part| part.cut).sum::<u64>() / 2,
            &Vec::from_iter(self.parts.iter().map(load)),
        )
    }
}
