//! Bringing what the workers have found to the ranks that are to hold it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use bytemuck::Pod;

use super::split::Split;
use crate::Result;
use crate::device::{Device, Spill, View, ViewMut};
use crate::engine::Member;

impl Split<'_> {
    /// Whether this process gets results that belong to no row, such as the tree.
    pub fn gets_all(&self) -> bool {
        self.shards.is_none_or(|it| it.rank == 0)
    }

    /// Whether it takes part in labelling rows, though it may have none.
    pub fn gets_rows(&self) -> bool {
        self.shards.is_none_or(|it| it.rank == 0 || it.keeps_own_rows)
    }

    /// The ids whose results this process gets.
    pub fn held(&self) -> Range<usize> {
        match self.shards {
            Some(shards) if shards.keeps_own_rows => shards.own(),
            _ => 0..if self.gets_all() { self.count } else { 0 },
        }
    }

    /// The values of every process, one after another, on those that get [all results](Self::gets_all).
    /// All processes call this together.
    pub fn collect<'v, T: Pod + Send + Sync>(
        &self,
        own: impl Into<Cow<'v, [T]>>,
    ) -> Result<Cow<'v, [T]>> {
        self.gather(own.into(), self.shards.is_none())
    }

    /// The same on every process that gets any row's result.
    pub fn collect_for_rows<'v, T: Pod + Send + Sync>(&self, own: &'v [T]) -> Result<Cow<'v, [T]>> {
        self.gather(own.into(), self.shards.is_none_or(|it| it.keeps_own_rows))
    }

    fn gather<'v, T: Pod + Send + Sync>(
        &self,
        own: Cow<'v, [T]>,
        is_for_all: bool,
    ) -> Result<Cow<'v, [T]>> {
        if self.team.is_one_process() {
            return Ok(own);
        }
        let (host, mut counts) = (Device::host(), vec![0; self.team.size()]);
        counts[0] = own.len();
        let all = self.team.each(|member| match is_for_all {
            true => host.release(member.all_gather(host, View::of(&own), ())?.0),
            false => host.release(member.all_to_all(host, View::of(&own), &counts)?.0),
        });
        Ok(all?.swap_remove(0).into())
    }
}

/// A row of values for each id, on the host. A later row for an id replaces an earlier one.
pub struct Column<T> {
    width: usize,
    rows: Mutex<Rows<T>>,
}

enum Rows<T> {
    /// One process puts each in its place at once.
    Placed(Vec<T>),
    /// A rank keeps what its worker found, with the ids, until the column is complete.
    Kept(Vec<(Vec<u32>, Vec<T>)>),
}

impl<T: Pod + Send + Sync> Column<T> {
    pub fn new(split: &Split, rows: usize, width: usize) -> Self {
        let rows = match split.team.is_one_process() {
            true => Rows::Placed(bytemuck::zeroed_vec(rows * width)),
            false => Rows::Kept(Vec::new()),
        };
        Self { width, rows: rows.into() }
    }

    pub fn write(&self, ids: &[u32], values: &[T]) -> Result<()> {
        match &mut *self.rows.lock().unwrap_or_else(PoisonError::into_inner) {
            Rows::Placed(all) => place(values, self.width, all, ids),
            Rows::Kept(kept) => {
                kept.push((ids.to_vec(), values.to_vec()));
                Ok(())
            }
        }
    }

    /// The same for values on a worker's device, which pass through its `staging`.
    pub fn download(&self, ids: &[u32], values: View<T>, staging: &mut Spill<T>) -> Result<()> {
        if !values.is_on_gpu() {
            return self.write(ids, values.on_host());
        }
        staging.resize(0).and_then(|()| staging.push(values))?;
        self.write(ids, staging.on_host()?)
    }

    /// Those of the column's `rows` that this process is to [hold](Split::held). All processes call this
    /// together.
    pub fn complete(self, split: &Split, rows: usize) -> Result<Vec<T>> {
        let kept = match self.rows.into_inner().unwrap_or_else(PoisonError::into_inner) {
            Rows::Placed(all) => return Ok(all),
            Rows::Kept(kept) => Mutex::new(kept),
        };
        let size = split.team.size();
        let starts = match split.shards {
            Some(shards) if shards.keeps_own_rows => shards.starts.clone(),
            Some(_) => (0..=size).map(|rank| rank.min(1) * rows).collect(),
            None => (0..=size).map(|rank| split.even_share(rank, rows).start).collect(),
        };
        let held = split.team.each(|member| {
            let kept = std::mem::take(&mut *kept.lock().unwrap_or_else(PoisonError::into_inner));
            deliver(member, kept, self.width, &starts)
        });
        let held = held?.swap_remove(0);
        if split.shards.is_some() { Ok(held) } else { split.collect(held).map(Cow::into_owned) }
    }
}

fn place<T: Pod>(values: &[T], width: usize, to: &mut [T], rows: &[u32]) -> Result<()> {
    let (from, to) = ((View::of(values), View::default()), (ViewMut::of_mut(to), View::of(rows)));
    Device::host().move_rows(from, width, to)
}

/// Sends each row to the rank whose range of `starts` has its id, and returns this rank's range.
fn deliver<T: Pod + Send + Sync>(
    member: &Member,
    kept: Vec<(Vec<u32>, Vec<T>)>,
    width: usize,
    starts: &[usize],
) -> Result<Vec<T>> {
    let (host, own) = (Device::host(), &starts[member.rank()..]);
    let mut held = bytemuck::zeroed_vec((own[1] - own[0]) * width);
    let rounds = member.share(kept.len())?.into_iter().max().unwrap_or(0);
    let mut kept = kept.into_iter();
    for _ in 0..rounds {
        let (mut ids, mut values) = kept.next().unwrap_or_default();
        if !ids.is_sorted() {
            let mut keys = host.adopt(ids.iter().map(|&id| id.into()).collect())?;
            let order = host.sort(&mut keys, 32)?;
            ids = host.release(host.gather(View::of(&ids), order.view())?)?;
            values = host.release(host.gather_rows(View::of(&values), width, order.view())?)?;
        }
        let before = |start: usize| ids.partition_point(|&id| (id as usize) < start);
        let counts = Vec::from_iter(starts.windows(2).map(|it| before(it[1]) - before(it[0])));
        let mut rows = host.release(member.all_to_all(host, View::of(&ids), &counts)?.0)?;
        let counts = Vec::from_iter(counts.iter().map(|count| count * width));
        let received = member.all_to_all(host, View::of(&values), &counts)?.0;
        if own[0] > 0 {
            rows.iter_mut().for_each(|id| *id -= own[0] as u32);
        }
        place(received.view().on_host(), width, &mut held, &rows)?;
    }
    Ok(held)
}
