//! The rounds of kernels/points/spanning.cu, which serve every searcher.
//!
//! While enough components are proven by their members' lists, they are joined. Otherwise the members
//! that cast doubt search again, among other components only. The largest component is skipped, since the
//! others will reach it. A component whose search takes too long waits, as the same edge is often easy
//! to find from its other end.

use super::Lists;
use super::kernels::{self, SpanArgs};
use super::searcher::{Filter, Request, Searcher};
use super::tuning::{self, SearchTuning};
use crate::Result;
use crate::device::{Buffer, Device, Flags, View, ViewMut};
use crate::progress::Progress;

/// What the rounds take for each point, besides its list and its core.
pub const BYTES_PER_POINT: u64 = 48 + 13 + 12 * SearchTuning::TILES_K as u64;

/// Each place but one has an edge of the tree, and that one has all ones as its pair.
pub struct TreeEdges {
    pub keys: Buffer<f64>,
    /// The lower id above the higher.
    pub pairs: Buffer<u64>,
}

/// Which searches wait for a later round.
pub struct Patience {
    pub most_branches: u32,
    pub skips_largest: bool,
}

impl Patience {
    pub fn new(tuning: SearchTuning) -> Self {
        Self { most_branches: tuning.most_branches, skips_largest: true }
    }

    /// After a search in which `stuck` of all `components` gave up.
    pub fn note(&mut self, stuck: usize, components: usize) {
        let are_most_stuck = 2 * stuck > components - usize::from(self.skips_largest);
        if are_most_stuck && !self.skips_largest {
            self.most_branches = self.most_branches.saturating_mul(4);
        }
        self.skips_largest = !are_most_stuck;
    }
}

/// The minimum spanning tree of the complete graph, from each position's nearest others. With `cores`,
/// it is the tree of mutual reachability. With `borders`, each edge gets the least of those in the
/// component that chose it.
pub fn span(
    searcher: &mut dyn Searcher,
    lists: Lists,
    cores: View<f64>,
    borders: ViewMut<f64>,
    progress: &dyn Progress,
) -> Result<TreeEdges> {
    let (device, count, tuning) = (&lists.device, searcher.ids().len(), searcher.tuning());
    assert!(lists.keys.len() == count * lists.k && [0, count].contains(&cores.len()));
    let mut state = State {
        found: TreeEdges { keys: device.allocate(count)?, pairs: device.allocate(count)? },
        components: device.counting(count)?,
        nearest: device.allocate(count)?,
        keys: device.allocate(count)?,
        floors: device.allocate(count)?,
        hooks: device.allocate(count)?,
        sizes: device.allocate(count)?,
        waiting: Flags::zeros(device, count)?,
        largest: device.zeros(1)?,
        cores,
        borders,
        lists,
    };
    let device = &searcher.device().clone();
    device.run(kernels::start_spanning, count, state.arguments(searcher))?;
    let mut rounds = Rounds {
        device,
        searcher,
        state,
        count,
        components: count,
        patience: Patience::new(tuning),
    };
    while rounds.components > 1 {
        progress.check()?;
        rounds.prove()?;
        rounds.join()?;
    }
    Ok(rounds.state.found)
}

/// The arrays of [`SpanArgs`] that last through all rounds.
struct State<'a> {
    found: TreeEdges,
    lists: Lists,
    cores: View<'a, f64>,
    borders: ViewMut<'a, f64>,
    components: Buffer<u32>,
    nearest: Buffer<u32>,
    keys: Buffer<f64>,
    floors: Buffer<f64>,
    hooks: Buffer<u32>,
    sizes: Buffer<u32>,
    waiting: Flags,
    largest: Buffer<u64>,
}

impl State<'_> {
    fn arguments<'a>(&'a mut self, searcher: &'a dyn Searcher) -> SpanArgs<'a> {
        SpanArgs {
            ids: searcher.ids().view(),
            cores: self.cores,
            list_keys: self.lists.keys.view_mut(),
            list_others: self.lists.others.view_mut(),
            components: self.components.view_mut(),
            borders: self.borders.cast(),
            nearest: self.nearest.view_mut(),
            keys: self.keys.view_mut(),
            floors: self.floors.view_mut(),
            least_keys: self.found.keys.view_mut().cast(),
            least_pairs: self.found.pairs.view_mut(),
            hooks: self.hooks.view_mut(),
            sizes: self.sizes.view_mut(),
            waiting: self.waiting.view_mut(),
            largest: self.largest.view_mut(),
            found_k: searcher.tuning().k.min(self.lists.k) as u64,
            k: self.lists.k as u64,
            reach: searcher.tuning().reach,
            ..Default::default()
        }
    }

    fn filter(&self) -> Filter<'_> {
        Filter { groups: self.components.view(), cores: self.cores }
    }
}

struct Rounds<'a> {
    device: &'a Device,
    searcher: &'a mut dyn Searcher,
    state: State<'a>,
    count: usize,
    components: usize,
    patience: Patience,
}

impl Rounds<'_> {
    /// Finds the best edge of each component that is not left waiting.
    fn prove(&mut self) -> Result<()> {
        let (device, arguments) = (self.device, self.state.arguments(self.searcher));
        device.run(kernels::propose_listed, self.count, arguments)?;
        device.run(kernels::break_ties, self.count, arguments)?;
        device.clear(arguments.waiting)?;
        device.run(kernels::mark_doubts, self.count, arguments)?;
        let proven = self.components - self.state.waiting.count(device)?;
        if proven * tuning::PROVEN_ONE_IN >= self.components {
            return Ok(());
        }
        let (skipped, arguments) =
            (usize::from(self.patience.skips_largest), self.state.arguments(self.searcher));
        device.clear(arguments.waiting)?;
        device.run(kernels::skip_largest, skipped, arguments)?;
        self.searcher.prepare(self.state.filter())?;
        for &sampled_one_in in self.searcher.tuning().passes {
            self.search(sampled_one_in)?;
        }
        self.patience.note(self.state.waiting.count(device)? - skipped, self.components);
        Ok(())
    }

    fn search(&mut self, sampled_one_in: u64) -> Result<()> {
        let (device, arguments) = (self.device, self.state.arguments(self.searcher));
        let flags = device.flag(
            kernels::flag_queries,
            self.count,
            SpanArgs { sampled_one_in, ..arguments },
        )?;
        let queries = device.flagged(&flags.ranks(device)?, self.count)?;
        if queries.len() == 0 {
            return Ok(());
        }
        let (queries, mut bounds) = (queries.view(), device.allocate(queries.len())?);
        let bounding = SpanArgs { queries, bounds: bounds.view_mut(), ..arguments };
        device.run(kernels::bound_searches, queries.len(), bounding)?;
        let found = self.searcher.search(Request {
            positions: queries,
            k: arguments.found_k as usize,
            bounds: bounds.view(),
            filter: self.state.filter(),
            most_branches: self.patience.most_branches,
        })?;
        let (found_keys, found_others) = (found.keys.view(), found.others.view());
        let keeping =
            SpanArgs { queries, found_keys, found_others, ..self.state.arguments(self.searcher) };
        device.run(kernels::keep_found, queries.len(), keeping)?;
        device.run(kernels::break_ties, self.count, keeping)
    }

    fn join(&mut self) -> Result<()> {
        let (device, arguments) = (self.device, self.state.arguments(self.searcher));
        device.run(kernels::hook_components, self.count, arguments)?;
        self.components -=
            device.flag(kernels::follow_hooks, self.count, arguments)?.count(device)?;
        device.climb(arguments.components)?;
        device.run(kernels::close_round, self.count, arguments)
    }
}
