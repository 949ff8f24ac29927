//! The forest of a partitioned graph.
//!
//! A part's boundary vertices, the ends of its cut edges, pick no edge. Whatever the part can contract
//! around them is in the forest. Each part sends on the spanning forest of its undecided edges, which
//! is smaller than its boundary. Those edges and the cut edges are the same problem again.

use std::ops::Range;

use super::reducer::Reducer;
use super::steps::Sieve;
use super::{Footprint, ForestOptions, Solver, tuning};
use crate::Result;
use crate::device::{Blocks, Device, DeviceEdges, EdgeView, Flags, for_each_chunk};
use crate::engine::{Member, PartEdges, Parts, Survey, Team};
use crate::model::{Bits, Goal};
use crate::progress::{Amount, Progress};

/// Consecutive parts that are solved as one.
struct Turn {
    parts: Range<u32>,
    edges: PartEdges,
    /// Otherwise all its edges stay undecided.
    fits: bool,
}

impl Turn {
    fn most_edges(&self) -> u64 {
        self.edges.inner + self.edges.cut
    }

    fn most_undecided(&self) -> u64 {
        if self.fits {
            self.edges.cut + self.edges.inner.min(self.edges.cut)
        } else {
            self.most_edges()
        }
    }
}

pub struct Schedule<'a> {
    edges: EdgeView<'a>,
    parts: &'a Parts,
    turns: Vec<Turn>,
    block_shift: u32,
    chunk: usize,
    /// Whether the workers have room for what is kept between turns. Otherwise the host keeps it.
    is_on_workers: bool,
}

/// Complete only in the process that leads.
pub struct Settled {
    pub chosen: Bits,
    /// The edges that no part could settle alone.
    pub merged_edges: usize,
}

impl<'a> Schedule<'a> {
    /// None if the parts could settle next to nothing.
    pub fn new(
        edges: EdgeView<'a>,
        parts: &'a Parts,
        survey: &Survey,
        memory: u64,
    ) -> Option<Self> {
        let (footprint, vertices, count) =
            (Footprint(edges.shape), u64::from(edges.vertices), edges.len() as u64);
        let schedule = |room, chunk_bytes: u64, is_on_workers| Self {
            edges,
            parts,
            turns: turns(&survey.parts, |it| {
                footprint.piece(it.vertices, it.inner + it.cut) <= room
            }),
            block_shift: survey.block_shift,
            chunk: (chunk_bytes / (2 * (edges.shape.bytes_each() + 8) + 1)) as usize,
            is_on_workers,
        };
        let undecided =
            |schedule: &Self| schedule.turns.iter().map(Turn::most_undecided).sum::<u64>();
        let chunk_bytes = tuning::chunk_bytes(memory).max(64 << survey.block_shift);
        let state = 4 * parts.runs.part.len() as u64
            + 2 * Flags::bytes(vertices)
            + 2 * Flags::bytes(count)
            + chunk_bytes;
        let for_undecided = memory / 8;
        let on_workers = schedule(memory.saturating_sub(state + for_undecided), chunk_bytes, true);
        let most = undecided(&on_workers);
        if on_workers.turns.iter().all(|turn| turn.fits)
            && most * edges.shape.with_ids().bytes_each() <= for_undecided
            && footprint.piece(vertices.min(2 * most), most).saturating_add(state + for_undecided)
                <= memory
        {
            return Some(on_workers);
        }
        Some(schedule(memory, 256 << 20, false))
            .filter(|it| it.turns.iter().any(|turn| turn.fits) && undecided(it) < 1 << 31)
    }

    pub fn solve(&self, team: &Team, goal: Goal, progress: &dyn Progress) -> Result<Settled> {
        progress.begin("Solving parts", Amount::Items(self.turns.len() as u64));
        let mut all = team.each(|member| {
            let own = &self.turns[team.share_of(member.rank(), self.turns.len())];
            let (chosen, merged_edges) = self.solve_share(member, own, goal)?;
            if team.is_one_process() {
                return Ok(Settled { chosen, merged_edges });
            }
            let mut all = Bits::zeros(self.edges.len());
            for words in
                member.all_gather_among_ranks(bytemuck::pod_collect_to_vec(chosen.words()))?
            {
                all.include(&bytemuck::pod_collect_to_vec(&words));
            }
            Ok(Settled { chosen: all, merged_edges })
        })?;
        let mut settled = all.swap_remove(0);
        all.iter().for_each(|other| settled.chosen.include(other.chosen.words()));
        Ok(settled)
    }

    /// Flags what this worker has settled. Worker 0 also settles and counts the undecided edges of all.
    fn solve_share(&self, member: &Member, turns: &[Turn], goal: Goal) -> Result<(Bits, usize)> {
        let (edges, reducer) = (self.edges, Reducer::new(member, goal));
        let keeper = if self.is_on_workers { member.device() } else { Device::host() };
        let (sieve, chosen) = (Sieve::new(keeper, self.parts)?, Flags::zeros(keeper, edges.len())?);
        let room = turns.iter().map(Turn::most_undecided).sum::<u64>() as usize;
        let mut undecided = DeviceEdges::new(keeper, edges.vertices, edges.shape.with_ids(), room)?;
        for turn in turns {
            let room = if turn.fits { turn.most_edges() as usize } else { 0 };
            let mut piece = DeviceEdges::new(keeper, edges.vertices, edges.shape.with_ids(), room)?;
            let boundary = Flags::zeros(keeper, edges.vertices as usize)?;
            let blocks = Blocks { numbers: &turn.edges.blocks, shift: self.block_shift };
            for_each_chunk(keeper, edges, Some(blocks), self.chunk, |chunk| {
                member.progress().check()?;
                let [inner, cut] = sieve.sift(chunk, &turn.parts, &boundary)?;
                if turn.fits { &mut piece } else { &mut undecided }
                    .extend(chunk, &inner.ranks(keeper)?)?;
                undecided.extend(chunk, &cut.ranks(keeper)?)
            })?;
            if piece.len() > 0 {
                // SAFETY: the ids are positions among the edges.
                undecided
                    .extend_by_all(unsafe { settle(&reducer, piece, boundary, &chosen) }?.view())?;
            }
            member.progress().advance(1);
        }

        let mut merged_edges = 0;
        if let Some(all) = member.reduce(undecided, Ok)? {
            // SAFETY: an edge belongs to one turn, and the ids are positions among the edges.
            unsafe {
                let mut ordered = all.view().ordered(keeper, edges.len())?;
                merged_edges = { all }.len();
                ordered.renumber(None)?;
                reducer.reduce_in_place(&ordered)?.view().mark_ids(keeper, None, &chosen)?;
            }
        }
        Ok((chosen.into_bits(keeper)?, merged_edges))
    }
}

/// Flags the ids of the piece's edges that are certain, and returns the forest of the undecided ones.
///
/// # Safety
/// `chosen` has a flag for every id, on the piece's device.
unsafe fn settle(
    reducer: &Reducer,
    mut piece: DeviceEdges,
    boundary: Flags,
    chosen: &Flags,
) -> Result<DeviceEdges> {
    let (keeper, worker) = (&piece.device().clone(), reducer.worker);
    let numbering = piece.renumber(Some(boundary))?;
    let mut piece = piece.moved_to(worker)?;
    let answer = Solver::contract(
        &mut piece,
        ForestOptions { goal: reducer.goal, boundary: numbering.first_count },
    )?;
    let mut leftover = match numbering.first_count {
        0 => DeviceEdges::new(worker, 0, piece.view().shape, 0)?,
        _ => piece.view().selected(worker, &answer.leftover, true)?,
    };
    let (piece, certain) = (piece.moved_to(keeper)?, answer.chosen.moved(worker, keeper)?);
    unsafe { piece.view().mark_ids(keeper, Some(&certain), chosen) }?;
    drop((piece, certain, answer.leftover));
    // SAFETY: a leftover edge joins two boundary vertices, which come first.
    unsafe { leftover.set_vertex_count(numbering.first_count) };
    let mut undecided = reducer.reduce_in_place(&leftover)?.moved_to(keeper)?;
    undecided.restore(&numbering).map(|()| undecided)
}

fn turns(parts: &[PartEdges], fits: impl Fn(&PartEdges) -> bool) -> Vec<Turn> {
    let (most_parts, mut turns) = (parts.len().div_ceil(tuning::MOST_TURNS), Vec::<Turn>::new());
    for (number, part) in (0..).zip(parts) {
        let with = |it: &PartEdges| PartEdges {
            vertices: it.vertices + part.vertices,
            inner: it.inner + part.inner,
            cut: it.cut + part.cut,
            blocks: Vec::new(),
        };
        match turns
            .last_mut()
            .filter(|last| last.parts.len() < most_parts && fits(&with(&last.edges)))
        {
            Some(last) => {
                last.parts.end += 1;
                let blocks = std::mem::take(&mut last.edges.blocks);
                last.edges = PartEdges { blocks, ..with(&last.edges) };
                last.edges.blocks.extend(&part.blocks);
            }
            None => turns.push(Turn {
                parts: number..number + 1,
                edges: part.clone(),
                fits: fits(part),
            }),
        }
    }
    for Turn { edges, .. } in &mut turns {
        edges.blocks.sort();
        edges.blocks.dedup();
    }
    turns
}
