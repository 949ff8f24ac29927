//! The CPU back end: the rounds of the GPU's, on rayon.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::kernels::{FINISHED, NUMBER, RENUMBERED};
use super::tuning::{self, CPU_TASK, SAMPLES};
use super::{Answer, ForestOptions};
use crate::Result;
use crate::device::{Device, DeviceEdges, EdgeView, Flags, WeightType};
use crate::model::{AtomicBits, Bits, Goal, Weight, atomic_zeros};

/// Bids are stored inverted, so that fresh, zeroed memory holds none.
const NO_BID: u64 = 0;

pub struct Solver<'a> {
    device: &'a Device,
    edges: EdgeView<'a>,
    options: ForestOptions,
    /// The chosen edges, and those left over.
    found: Option<(Bits, Vec<Edge>)>,
}

impl<'a> Solver<'a> {
    pub fn new(device: &'a Device, edges: EdgeView<'a>, options: ForestOptions) -> Self {
        Self { device, edges, options, found: None }
    }

    pub fn solve(&mut self) -> Result<()> {
        let (edges, budget) = (self.edges, self.device.budget());
        let _list = budget.reserve_items::<Edge>(edges.len())?;
        let _bids_and_links = budget.reserve_items::<[u64; 2]>(edges.vertices as usize)?;
        self.found = Some(match edges.shape.weights {
            Some(WeightType::I64) => self.run::<i64>(bytemuck::cast_slice(edges.wide.on_host())),
            Some(WeightType::F64) => self.run::<f64>(bytemuck::cast_slice(edges.wide.on_host())),
            _ => self.run(edges.narrow.on_host()),
        });
        Ok(())
    }

    fn run<W: Weight>(&self, weights: &[W]) -> (Bits, Vec<Edge>) {
        let (EdgeView { u, v, vertices, .. }, ForestOptions { goal, boundary }) =
            (self.edges, self.options);
        let (bids, chosen) = (atomic_zeros(vertices as usize), AtomicBits::zeros(u.len()));
        Rounds { vertices, u: u.on_host(), v: v.on_host(), weights, goal, boundary, bids, chosen }
            .run()
    }

    fn into_found(mut self) -> Result<(Bits, Vec<Edge>)> {
        if self.found.is_none() {
            self.solve()?;
        }
        Ok(self.found.unwrap_or_default())
    }

    /// A solve with boundary vertices goes through [`contract`] instead.
    pub fn into_answer(self) -> Result<Answer> {
        let device = self.device;
        let chosen = Flags::of_bits(device, self.into_found()?.0)?;
        Ok(Answer { chosen, leftover: Flags::zeros(device, 0)? })
    }
}

/// Solves around boundary vertices, and gives each leftover edge its new ends.
pub fn contract(edges: &mut DeviceEdges, options: ForestOptions) -> Result<Answer> {
    let (chosen, left) = Solver::new(edges.device(), edges.view(), options).into_found()?;
    let mut leftover = Bits::zeros(if options.boundary > 0 { edges.len() } else { 0 });
    let [u, v] = edges.ends_mut();
    for edge in left {
        (u[edge.id as usize], v[edge.id as usize]) = (edge.u, edge.v);
        leftover.set(edge.id as usize);
    }
    let flags = |bits| Flags::of_bits(edges.device(), bits);
    Ok(Answer { chosen: flags(chosen)?, leftover: flags(leftover)? })
}

/// `summary` orders as the weight does, but two 64-bit weights may share one.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Edge {
    u: u32,
    v: u32,
    summary: u32,
    id: u32,
}

impl Edge {
    fn bid(self) -> u64 {
        !(u64::from(self.summary) << 32 | u64::from(self.id))
    }
}

/// The edges still in play: the first `sizes[i]` of the `i`-th range of `CPU_TASK`.
struct List {
    edges: Vec<Edge>,
    sizes: Vec<usize>,
}

impl List {
    fn segments(&self) -> impl ParallelIterator<Item = &[Edge]> {
        self.edges.par_chunks(CPU_TASK).zip(&self.sizes).map(|(edges, &size)| &edges[..size])
    }
}

/// One round's links, for the components that are not on the boundary.
struct Level {
    links: Vec<AtomicU32>,
    boundary: u32,
}

impl Level {
    fn link(&self, component: u32) -> &AtomicU32 {
        &self.links[(component - self.boundary) as usize]
    }

    fn next_number(&self, component: u32) -> u32 {
        if component < self.boundary {
            component
        } else {
            self.link(component).load(Relaxed) & NUMBER
        }
    }

    fn relabel(&self, edge: Edge) -> Edge {
        Edge { u: self.next_number(edge.u), v: self.next_number(edge.v), ..edge }
    }

    /// Points every link at its root's number, compressing each path walked.
    fn find_roots(&self) {
        self.links.par_iter().with_min_len(CPU_TASK).for_each(|start| {
            let mut root = start.load(Relaxed);
            while root & RENUMBERED == 0 {
                root = self.link(root).load(Relaxed);
            }
            let mut link = start;
            while let parent @ ..RENUMBERED = link.load(Relaxed) {
                link.store(root, Relaxed);
                link = self.link(parent);
            }
        });
    }
}

struct Rounds<'a, W> {
    vertices: u32,
    u: &'a [u32],
    v: &'a [u32],
    weights: &'a [W],
    goal: Goal,
    boundary: u32,
    bids: Vec<AtomicU64>,
    chosen: AtomicBits,
}

impl<W: Weight> Rounds<'_, W> {
    const WIDE: bool = size_of::<W>() > 4;

    fn run(self) -> (Bits, Vec<Edge>) {
        let edges = self.u.len();
        let mut list =
            List { edges: bytemuck::zeroed_vec(edges), sizes: vec![0; edges.div_ceil(CPU_TASK)] };
        let (level, live) = match tuning::light_rank(self.vertices, edges) {
            Some(rank) => self.solve_light_edges(&mut list, rank),
            None => self.first_round(),
        };
        self.fill(&mut list, |id| Some(level.relabel(self.input_edge(id))));
        drop(level);
        self.finish(&mut list, live, &AtomicU32::new(self.boundary), drop);

        (
            self.chosen.into_bits(),
            list.segments().flat_map_iter(|edges| edges.iter().copied()).collect(),
        )
    }

    fn free_vertices(&self) -> u32 {
        self.vertices - self.boundary
    }

    /// A round on the input where it lies, which saves listing the edges that it contracts.
    fn first_round(&self) -> (Level, u32) {
        let edges = || {
            let ids = (0..self.u.len()).into_par_iter().with_min_len(CPU_TASK);
            ids.map(|id| self.input_edge(id)).filter(|edge| edge.u != edge.v)
        };
        edges().for_each(|edge| self.propose(edge));
        self.hook(edges(), self.free_vertices(), &AtomicU32::new(self.boundary))
    }

    /// Returns each vertex's component among the light edges, and how many there are.
    fn solve_light_edges(&self, list: &mut List, rank: usize) -> (Level, u32) {
        let order = |id: usize| (self.goal.key(self.weights[id]), id);
        let mut samples: Vec<_> =
            crate::model::spread_sample(self.u.len(), SAMPLES).map(order).collect();
        let threshold = *samples.select_nth_unstable(rank).1;
        self.fill(list, |id| (order(id) <= threshold).then(|| self.input_edge(id)));

        let finished = AtomicU32::new(self.boundary);
        let mut levels = Vec::new();
        self.finish(list, self.free_vertices(), &finished, |level| levels.push(level));
        let vertices = levels.into_iter().rev().reduce(|above, level| {
            level.links.par_iter().with_min_len(CPU_TASK).for_each(|link| {
                let found = link.load(Relaxed);
                if found & FINISHED == 0 {
                    link.store(above.link(found & NUMBER).load(Relaxed), Relaxed);
                }
            });
            level
        });
        let all_boundary = Level { links: Vec::new(), boundary: self.boundary };
        (vertices.unwrap_or(all_boundary), finished.into_inner() - self.boundary)
    }

    /// Runs rounds until no component can pick an edge, handing each round's links to `keep`.
    fn finish(
        &self,
        list: &mut List,
        mut live: u32,
        finished: &AtomicU32,
        mut keep: impl FnMut(Level),
    ) {
        while live > 0 {
            let edges = list.segments().flat_map_iter(|edges| edges.iter().copied());
            let (level, next_live) = self.hook(edges, live, finished);
            list.edges.par_chunks_mut(CPU_TASK).zip(&mut list.sizes).for_each(|(edges, size)| {
                let mut kept = 0;
                for index in 0..*size {
                    let edge = level.relabel(edges[index]);
                    edges[kept] = edge;
                    kept += usize::from(edge.u != edge.v);
                }
                *size = kept;
                edges[..kept].iter().for_each(|&edge| self.propose(edge));
            });
            keep(level);
            live = next_live;
        }
    }

    /// Lists and offers the edges that `edge` gives, unless they lie inside a component.
    fn fill(&self, list: &mut List, edge: impl Fn(usize) -> Option<Edge> + Sync) {
        let segments = list.edges.par_chunks_mut(CPU_TASK).zip(&mut list.sizes).enumerate();
        segments.for_each(|(segment, (edges, size))| {
            let first = segment * CPU_TASK;
            let mut kept = 0;
            for edge in (first..first + edges.len()).filter_map(&edge) {
                edges[kept] = edge;
                kept += usize::from(edge.u != edge.v);
            }
            *size = kept;
            edges[..kept].iter().for_each(|&edge| self.propose(edge));
        });
    }

    #[inline]
    fn input_edge(&self, id: usize) -> Edge {
        let weight = self.weights[id];
        let summary = match Self::WIDE {
            true => (self.goal.key(weight.to_f64()) >> 32) as u32,
            false => self.goal.key(weight) as u32,
        };
        Edge { u: self.u[id], v: self.v[id], summary, id: id as u32 }
    }

    #[inline]
    fn bid_at(&self, component: u32) -> Option<&AtomicU64> {
        component.checked_sub(self.boundary).map(|index| &self.bids[index as usize])
    }

    #[inline]
    fn propose(&self, edge: Edge) {
        let bid = edge.bid();
        let order = |bid: u64| (self.goal.key(self.weights[!bid as u32 as usize]), !bid);
        let beats =
            |standing: u64| match Self::WIDE && standing != NO_BID && standing >> 32 == bid >> 32 {
                true => order(bid) < order(standing),
                false => bid > standing,
            };
        for end in [edge.u, edge.v] {
            if let Some(standing) = self.bid_at(end) {
                let _ = standing.fetch_update(Relaxed, Relaxed, |seen| beats(seen).then_some(bid));
            }
        }
    }

    /// Joins each component to the other end of its lightest edge, numbers the results, and clears
    /// the bids. Returns the links and how many components go on to the next round.
    fn hook(
        &self,
        edges: impl ParallelIterator<Item = Edge>,
        live: u32,
        finished: &AtomicU32,
    ) -> (Level, u32) {
        let mut level = Level { links: atomic_zeros(live as usize), boundary: self.boundary };
        edges.for_each(|edge| {
            let picks = |end| self.bid_at(end).is_some_and(|bid| bid.load(Relaxed) == edge.bid());
            let (by_u, by_v) = (picks(edge.u), picks(edge.v));
            if by_u | by_v {
                self.chosen.set(edge.id as usize);
                let (child, parent) = if by_u { (edge.u, edge.v) } else { (edge.v, edge.u) };
                let marks = if parent < self.boundary { RENUMBERED | FINISHED } else { 0 };
                level.link(child).store(marks | parent, Relaxed);
                if by_u & by_v {
                    level.link(parent).store(RENUMBERED, Relaxed);
                }
            }
        });

        let roots = AtomicU32::new(self.boundary);
        let tasks = level.links.par_chunks_mut(CPU_TASK).zip(self.bids.par_chunks(CPU_TASK));
        tasks.for_each(|(links, bids)| {
            let (mut root_count, mut finished_count) = (0, 0);
            for (link, bid) in links.iter_mut().zip(bids) {
                root_count += u32::from(*link.get_mut() == RENUMBERED);
                finished_count += u32::from(bid.load(Relaxed) == NO_BID);
            }
            let mut next_root = roots.fetch_add(root_count, Relaxed);
            let mut next_finished = finished.fetch_add(finished_count, Relaxed);
            for (link, bid) in links.iter_mut().map(AtomicU32::get_mut).zip(bids) {
                let is_root = *link == RENUMBERED;
                *link |= if is_root { next_root } else { 0 };
                next_root += u32::from(is_root);
                if bid.load(Relaxed) == NO_BID {
                    *link = RENUMBERED | FINISHED | next_finished;
                    next_finished += 1;
                }
                bid.store(NO_BID, Relaxed);
            }
        });
        level.find_roots();
        (level, roots.into_inner() - self.boundary)
    }
}
