//! The rounds of kernels/points/spanning.cu, which serve every searcher.
//!
//! While enough components are proven by their members' lists, they are joined. Otherwise the members
//! that cast doubt search again, among other components only. The largest component rests, since the
//! others will reach it. A component whose search takes too long waits, as the same edge is often easy
//! to find from its other end.

use bytemuck::{Pod, Zeroable};

use super::lists::SPANNING;
use super::searcher::{FilterView, Request, Searcher};
use super::{Lists, tuning};
use crate::Result;
use crate::device::{Buffer, Device, Flags, Pointer, Step, View, step};
use crate::progress::Progress;

/// What the rounds take for each point, besides its list and its core.
pub const BYTES_PER_POINT: u64 = 48 + 13 + 12 * tuning::Habits::TILES_K as u64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Spanning {
    ids: Pointer<u32>,
    cores: Pointer<f64>,
    list_keys: Pointer<f64>,
    list_others: Pointer<u32>,
    components: Pointer<u32>,
    nearest: Pointer<u32>,
    keys: Pointer<f64>,
    floors: Pointer<f64>,
    least_keys: Pointer<f64>,
    least_pairs: Pointer<u64>,
    hooks: Pointer<u32>,
    sizes: Pointer<u32>,
    waiting: Pointer<u64>,
    largest: Pointer<u64>,
    flags: Pointer<u64>,
    searchers: Pointer<u32>,
    bounds: Pointer<f64>,
    found_keys: Pointer<f64>,
    found_others: Pointer<u32>,
    found_k: u64,
    k: u64,
    scout_one_in: u64,
    reach: f64,
}

/// Each position but the one that is its own component has an edge of the tree.
pub struct Spanned {
    pub components: Buffer<u32>,
    pub keys: Buffer<f64>,
    /// The lower id above the higher.
    pub pairs: Buffer<u64>,
}

/// The minimum spanning tree of the complete graph, from each position's nearest others. With `cores`,
/// it is the tree of mutual reachability.
pub fn span(
    searcher: &mut dyn Searcher,
    lists: Lists,
    cores: View<f64>,
    progress: &dyn Progress,
) -> Result<Spanned> {
    let (device, count, habits) = (&lists.device, searcher.ids().len(), searcher.habits());
    assert!(lists.keys.len() == count * lists.k && [0, count].contains(&cores.len()));
    let found = Spanned {
        components: device.counting(count)?,
        keys: device.allocate(count)?,
        pairs: device.allocate(count)?,
    };
    let (nearest, hooks, sizes) =
        (device.allocate(count)?, device.allocate(count)?, device.allocate(count)?);
    let (keys, floors, largest) =
        (device.allocate(count)?, device.allocate(count)?, device.zeros(1)?);
    let (waiting, flags) = (Flags::unset(device, count)?, Flags::unset(device, count)?);
    let arguments = Spanning {
        ids: searcher.ids().pointer(),
        cores: cores.pointer(),
        list_keys: lists.keys.pointer(),
        list_others: lists.others.pointer(),
        components: found.components.pointer(),
        nearest: nearest.pointer(),
        keys: keys.pointer(),
        floors: floors.pointer(),
        least_keys: found.keys.pointer(),
        least_pairs: found.pairs.pointer(),
        hooks: hooks.pointer(),
        sizes: sizes.pointer(),
        waiting: waiting.pointer(),
        largest: largest.pointer(),
        flags: flags.pointer(),
        found_k: habits.k.min(lists.k) as u64,
        k: lists.k as u64,
        reach: habits.reach,
        ..Zeroable::zeroed()
    };
    let filter = FilterView { groups: found.components.view(), cores };
    let mut rounds = Rounds {
        device,
        searcher,
        filter,
        arguments,
        waiting,
        flags,
        count,
        components: count,
        patience: habits.patience,
        largest_rests: true,
    };
    rounds.on_all(step!(SPANNING, start_spanning))?;
    while rounds.components > 1 {
        progress.check()?;
        rounds.prove()?;
        rounds.join(&found.components)?;
    }
    Ok(found)
}

struct Rounds<'a> {
    device: &'a Device,
    searcher: &'a mut dyn Searcher,
    filter: FilterView<'a>,
    arguments: Spanning,
    waiting: Flags,
    flags: Flags,
    count: usize,
    components: usize,
    patience: u32,
    largest_rests: bool,
}

impl Rounds<'_> {
    fn on_all(&self, step: Step) -> Result<()> {
        // SAFETY: each array has a place for each position, and the lists have positions.
        unsafe { self.device.run(step, self.count, self.arguments) }
    }

    /// Finds the best edge of each component that is not left waiting.
    fn prove(&mut self) -> Result<()> {
        let device = self.device;
        self.on_all(step!(SPANNING, propose_listed))?;
        self.waiting.clear(device)?;
        self.on_all(step!(SPANNING, mark_doubts))?;
        if (self.components - self.waiting.count(device)?) * tuning::PROVEN_ONE_IN
            >= self.components
        {
            return Ok(());
        }
        self.waiting.clear(device)?;
        let resting = usize::from(self.largest_rests);
        // SAFETY: there is one largest.
        unsafe { device.run(step!(SPANNING, rest_largest), resting, self.arguments) }?;
        self.searcher.prepare(self.filter)?;
        for &scout_one_in in self.searcher.habits().passes {
            self.arguments.scout_one_in = scout_one_in;
            self.search()?;
        }
        let are_most_stuck =
            2 * (self.waiting.count(device)? - resting) > self.components - resting;
        if are_most_stuck && !self.largest_rests {
            self.patience = self.patience.saturating_mul(4);
        }
        self.largest_rests = !are_most_stuck;
        Ok(())
    }

    fn search(&self) -> Result<()> {
        let device = self.device;
        self.on_all(step!(SPANNING, flag_searchers))?;
        let searchers = device.flagged(&self.flags.ranks(device)?, self.count)?;
        if searchers.len() == 0 {
            return Ok(());
        }
        let bounds = device.allocate(searchers.len())?;
        let arguments =
            Spanning { searchers: searchers.pointer(), bounds: bounds.pointer(), ..self.arguments };
        let request = Request {
            positions: searchers.view(),
            k: arguments.found_k as usize,
            bounds: bounds.view(),
            filter: self.filter,
            patience: self.patience,
        };
        // SAFETY: each searcher is a position, and has a bound and then a list.
        unsafe {
            device.run(step!(SPANNING, bound_searches), searchers.len(), arguments)?;
            let found = self.searcher.search(request)?;
            let arguments = Spanning {
                found_keys: found.keys.pointer(),
                found_others: found.others.pointer(),
                ..arguments
            };
            device.run(step!(SPANNING, keep_found), searchers.len(), arguments)
        }
    }

    fn join(&mut self, components: &Buffer<u32>) -> Result<()> {
        self.on_all(step!(SPANNING, break_ties))?;
        self.on_all(step!(SPANNING, hook_components))?;
        self.on_all(step!(SPANNING, follow_hooks))?;
        self.components -= self.flags.count(self.device)?;
        // SAFETY: no two edges tie, so the hooks close no cycle.
        unsafe { self.device.climb(components) }?;
        self.on_all(step!(SPANNING, close_round))
    }
}
