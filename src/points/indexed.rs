//! Points with the index that one worker keeps of them from one search to the next.

use std::sync::Arc;

use super::copies::{Classes, Merged};
use super::footprint::Footprint;
use super::index::{IdleIndex, Index};
use super::rows::HeldRows;
use super::sketches::Sketched;
use super::{Shards, Space};
use crate::Result;
use crate::device::Device;
use crate::engine::{Run, Team, timed, timed_repeatedly};

pub struct Indexed<'a> {
    pub space: Space<'a>,
    /// With these, the space has only this rank's rows.
    pub shards: Option<Shards>,
    /// Whether another search may follow the next.
    pub is_kept: bool,
    /// The most host memory for what only a search can tell the size of: pairs, and points near borders.
    pub host_room: u64,
    /// The share of the neighbours that a search has to find, if it need not find all.
    pub recall: Option<f64>,
    /// Points that suit sketches have those in place of an index.
    pub(super) sketched: Sketched<'a>,
    /// With the bytes that it takes of its device.
    index: Option<(IdleIndex<'a>, u64)>,
    /// None until copies have been looked for.
    classes: Option<Option<Arc<Classes>>>,
    /// The rows that the last search kept, if it merged any, with their own index.
    merged: Option<Box<(Merged, Indexed<'a>)>>,
}

impl<'a> Indexed<'a> {
    pub fn new(space: Space<'a>) -> Self {
        Self {
            space,
            shards: None,
            is_kept: true,
            host_room: u64::MAX,
            recall: None,
            sketched: Sketched::default(),
            index: None,
            classes: None,
            merged: None,
        }
    }

    pub fn with_recall(self, recall: Option<f64>) -> Self {
        Self { recall, ..self }
    }

    /// The points of all ranks.
    pub fn count(&self) -> u32 {
        self.shards.as_ref().map_or(self.space.count(), Shards::count)
    }

    /// The rows that are left of `each` copies at the most, unless merging does not pay.
    pub(super) fn merged(
        &mut self,
        each: usize,
        run: &mut Run,
    ) -> Result<Option<(&Merged, &mut Indexed<'a>)>> {
        let has_gpus = run.team.has_gpus();
        timed(&mut run.statistics.seconds.solve, || self.merge(each, has_gpus))?;
        Ok(self.merged.as_deref_mut().map(|(merged, rows)| {
            (rows.is_kept, rows.host_room, rows.recall) =
                (self.is_kept, self.host_room, self.recall);
            (&*merged, rows)
        }))
    }

    fn merge(&mut self, each: usize, has_gpus: bool) -> Result<()> {
        if self.classes.is_none() && self.shards.is_none() {
            self.classes = Some(Classes::find(&self.space, has_gpus)?.map(Arc::new));
        }
        let Some(classes) = self.classes.clone().flatten() else { return Ok(()) };
        if self.merged.as_ref().is_some_and(|it| it.0.each == each) {
            return Ok(());
        }
        self.merged = None;
        if let Some(kept) = classes.lowest(each, &self.space) {
            self.index = None;
            self.sketched.unload();
            let bytes = (kept.len() * self.space.row_bytes()) as u64;
            let has_room = bytes <= self.space.array.device.budget().available() / 2;
            let all = if has_room { self.space.clone() } else { self.space.on_host()? };
            let rows = Self { classes: Some(None), ..Self::new(all.subset(&kept)?) };
            self.merged = Some((Merged { classes, each, kept }, rows).into());
        }
        Ok(())
    }

    /// Whether a search may be approximate.
    pub fn may_miss_pairs(&mut self, run: &mut Run) -> Result<bool> {
        if self.recall.is_none_or(|it| it == 1.0) {
            return Ok(false);
        }
        match self.merged(1, run)? {
            Some((_, rows)) => rows.may_miss_pairs(run),
            None => self.sketched.suits(&self.space, run),
        }
    }

    pub fn uses_a_gpu(&self) -> bool {
        self.space.array.device.is_gpu()
            || self.index.iter().any(|it| it.0.points.device.is_gpu())
            || self.sketched.device().is_some_and(Device::is_gpu)
            || self.merged.iter().any(|it| it.1.uses_a_gpu())
    }

    /// An engine replaces workers that have failed. What the earlier ones held is of no use to this one.
    pub fn move_to(&mut self, worker: &Device) -> Result<()> {
        self.index.take_if(|(index, _)| !index.points.device.is(worker));
        if self.sketched.device().is_some_and(|it| !it.is(worker)) {
            self.sketched.unload();
        }
        if !self.space.array.device.is(worker) {
            self.space = self.space.on_host()?;
        }
        self.merged.iter_mut().try_for_each(|it| it.1.move_to(worker))
    }

    /// The queries in the form that these points have, unless only the two together can be given one.
    /// Points in single precision are widened for queries in double precision.
    pub fn align<'b>(&mut self, queries: Space<'b>) -> Result<Option<Space<'b>>> {
        if self.space.scaling() != queries.scaling() {
            return Ok(None);
        }
        if let Some(points) = self.space.widened_for(&queries)? {
            (self.space, self.index, self.merged) = (points, None, None);
        }
        self.space.in_own_encoding(queries)
    }

    /// Whether one worker does a search that takes `bytes_each` for each point. If not, the index goes.
    pub(super) fn is_for_one_worker(&mut self, team: &Team, bytes_each: u64) -> bool {
        let (space, held) = (&self.space, self.index.as_ref().map_or(0, |(_, bytes)| *bytes));
        // One GPU walks a tree in less time than sharing that out would take.
        let is_for_one = self.shards.is_none()
            && (team.size() == 1 || team.is_all_gpus() && space.has_few_axes())
            && Footprint::of(space, team.device().is_gpu()).whole(space, bytes_each)
                <= team.memory().saturating_add(held);
        self.index.take_if(|_| !is_for_one);
        is_for_one
    }

    /// Times `work` on the first worker, with the making of the index if that is not there yet.
    pub(super) fn with_index<T>(
        &mut self,
        run: &mut Run,
        work: impl Fn(&mut Index) -> Result<T>,
    ) -> Result<T> {
        let (Run { team, statistics, repeat, .. }, space) = (run, &self.space);
        let budget = team.device().budget();
        team.first(|member| {
            let (device, progress) = (member.device(), member.progress());
            let (mut idle, held) = self.index.take().unzip();
            let free = budget.available() + held.unwrap_or(0);
            let rows = match &idle {
                Some(index) => index.points.clone(),
                None => timed(&mut statistics.seconds.upload, || {
                    HeldRows::new(device, space.clone())
                        .and_then(|it| device.synchronize().map(|()| it))
                })?,
            };
            let mut bytes = held.unwrap_or(0);
            let found = timed_repeatedly(&mut statistics.seconds.solve, *repeat, || {
                // Each repeat is timed with the making of its index.
                let mut index = match idle.take().filter(|_| *repeat == 0) {
                    Some(index) => index.resume(progress),
                    None => {
                        statistics.indexed_points += u64::from(space.count());
                        let index = Index::new(rows.clone(), progress)?;
                        bytes = free.saturating_sub(budget.available());
                        index
                    }
                };
                let found = work(&mut index)?;
                idle = Some(index.into_idle());
                device.synchronize().map(|()| found)
            })?;
            // Other inputs need room beside it.
            self.index = idle.filter(|_| self.is_kept && bytes <= free / 2).map(|it| (it, bytes));
            Ok(found)
        })
    }
}
