//! Sending each point to the worker that owns its domain.

use std::sync::Arc;

use super::boxes::Domains;
use crate::Result;
use crate::device::{Buffer, Device, NONE, Spill, View, ViewMut};
use crate::engine::Member;
use crate::model::{starts, tasks};
use crate::points::kernels::{self, DealArgs};
use crate::points::{Space, tuning};

/// A worker's points, domain after domain, and in the order of their ids in each. A point's place
/// among them is its slot.
pub struct Dealt {
    pub ids: Spill<u32>,
    pub rows: Arc<Spill<u32>>,
    /// The first slot of each of its domains, and then the number of slots.
    pub starts: Vec<usize>,
    /// The size and the lowest id of every worker's domains.
    pub sizes: Vec<usize>,
    pub lowest_ids: Vec<u32>,
}

/// Rows on the host, each with its domain.
pub struct Located<'a> {
    arguments: DealArgs<'a>,
    pub homes: Buffer<u32>,
    /// For each task, its rows in each domain.
    counts: Vec<u32>,
}

impl<'a> Located<'a> {
    pub fn new(domains: &'a Domains, (rows, first_id): (&'a Space, usize)) -> Result<Self> {
        // No two tasks count in one line of the cache.
        let (count, stride) = (rows.count() as usize, domains.len() + 32);
        let (host, tasks) = (Device::host(), tasks(count));
        let arguments = DealArgs {
            rows: rows.array.rows(rows.norm()),
            cuts: View::of(&domains.cuts),
            axes: domains.axes as u64,
            domains: domains.len() as u64,
            task: tasks.first().map_or(0, |it| it.len()) as u64,
            stride: stride as u64,
            first_id: first_id as u64,
            ..Default::default()
        };
        let (mut homes, mut counts) = (host.allocate(count)?, vec![0; tasks.len() * stride]);
        let locating = DealArgs {
            homes: homes.view_mut(),
            counters: ViewMut::of_mut(&mut counts),
            ..arguments
        };
        host.run_in_tasks(kernels::locate_points, tasks.len(), 1, locating)?;
        Ok(Self { arguments, homes, counts })
    }

    fn sizes(&self) -> Vec<usize> {
        let tasks = || self.counts.chunks(self.arguments.stride as usize);
        let size = |domain: usize| tasks().map(|counts| counts[domain] as usize).sum();
        (0..self.arguments.domains as usize).map(size).collect()
    }

    /// Writes the ids and the rows of the domains in this order.
    fn sort(
        mut self,
        order: impl Iterator<Item = usize>,
        dealt_ids: ViewMut<u32>,
        dealt_rows: ViewMut<u32>,
    ) -> Result<()> {
        let (stride, mut place) = (self.arguments.stride as usize, 0);
        for domain in order {
            for count in self.counts.iter_mut().skip(domain).step_by(stride) {
                place += std::mem::replace(count, place);
            }
        }
        let (tasks, homes) = (self.counts.len() / stride, self.homes.view_mut());
        let counters = ViewMut::of_mut(&mut self.counts);
        let arguments = DealArgs { homes, counters, dealt_ids, dealt_rows, ..self.arguments };
        Device::host().run_in_tasks(kernels::deal_rows, tasks, 1, arguments)
    }
}

/// Cuts `count` points into as many domains for each worker, none of which has more than `capacity`
/// points, and deals them out. All workers call this together, each with its own rows.
pub fn deal(
    member: &Member,
    rows: (&Space, usize),
    count: usize,
    capacity: usize,
) -> Result<(Domains, Dealt)> {
    let aim = capacity - capacity / tuning::DOMAIN_HEADROOM_ONE_IN;
    let mut turns = count.div_ceil(aim * member.size());
    loop {
        let domains = Domains::new(member, rows, count, turns * member.size())?;
        let located = Located::new(&domains, rows)?;
        let counts = member.share(located.sizes())?;
        let size = |domain: usize| counts.iter().map(|it| it[domain]).sum::<usize>();
        let sizes = Vec::from_iter((0..domains.len()).map(size));
        if sizes.iter().all(|&size| size <= capacity) {
            let dealt = exchange(member, located, &counts[member.rank()], sizes)?;
            return Ok((domains, dealt));
        }
        turns += turns.div_ceil(4);
    }
}

/// This worker has `counts` rows for each domain, which in all has `sizes`.
fn exchange(
    member: &Member,
    located: Located,
    counts: &[usize],
    sizes: Vec<usize>,
) -> Result<Dealt> {
    let (host, workers) = (Device::host(), member.size());
    let (turns, words) = (sizes.len() / workers, located.arguments.rows.row_bytes as usize / 4);
    let starts = starts(sizes[member.rank() * turns..][..turns].to_vec());
    let new = |width: usize| Spill::zeros(member.device(), starts[turns] * width);
    let (mut ids, mut rows);
    if workers == 1 {
        (ids, rows) = (new(1)?, new(words)?);
        located.sort(0..turns, ids.view_mut(host)?, rows.view_mut(host)?)?;
    } else {
        let of_turn = |turn: usize| (0..workers).map(move |rank| rank * turns + turn);
        let count = located.homes.len();
        let (mut own_ids, mut own_rows) = (host.allocate(count)?, host.allocate(count * words)?);
        located.sort((0..turns).flat_map(of_turn), own_ids.view_mut(), own_rows.view_mut())?;
        let send = |own: Buffer<u32>, width: usize| -> Result<_> {
            let (mut all, mut end) = (new(width)?, 0);
            for (turn, start) in starts[..turns].iter().enumerate() {
                let counts = Vec::from_iter(of_turn(turn).map(|domain| counts[domain] * width));
                let sent = end..end + counts.iter().sum::<usize>();
                end = sent.end;
                let received = member.all_to_all(host, own.view().slice(sent), &counts)?.0;
                all.store(start * width, received.view())?;
            }
            Ok(all)
        };
        (ids, rows) = member.while_dealing(|| Ok((send(own_ids, 1)?, send(own_rows, words)?)))?;
    }
    let own = ids.on_host()?;
    let lowest = |slots: &[usize]| own[slots[0]..slots[1]].first().copied().unwrap_or(NONE);
    let lowest_ids = member.share(Vec::from_iter(starts.windows(2).map(lowest)))?.concat();
    Ok(Dealt { ids, rows: rows.into(), starts, sizes, lowest_ids })
}
