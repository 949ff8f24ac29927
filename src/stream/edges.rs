//! An open graph file, as stretches of records.

use std::ops::Range;
use std::sync::Arc;

use super::HostBudget;
use crate::engine::Link;
use crate::io::graph::{Arcs, Reader, Stretch, Tally};
use crate::io::source::Source;
use crate::io::{self, Format, ReadOptions};
use crate::model::{Edges, Records};
use crate::{Error, Goal, Graph, Labels, Progress, Result, memory};

pub struct EdgeStream {
    pub source: Source,
    format: Format,
    options: ReadOptions,
    /// That of the forest. Without one, the weights are not read.
    goal: Option<Goal>,
    progress: Arc<dyn Progress>,
    /// The stretches that the file is divided into.
    pub count: usize,
    /// Those that this process reads.
    pub own: Range<usize>,
    /// The [`Tally::marks`] of the stretches before those.
    marks_before: u64,
}

impl EdgeStream {
    /// The whole file as one stretch.
    pub fn new(
        source: Source,
        options: &ReadOptions,
        goal: Option<Goal>,
        progress: Arc<dyn Progress>,
    ) -> Result<Self> {
        let format = source.guarded(&*progress, |source| io::format_of(source, options))?;
        let options = options.clone();
        Ok(Self { source, format, options, goal, progress, count: 1, own: 0..1, marks_before: 0 })
    }

    /// What `work` makes of the file, unless the file changed meanwhile.
    pub(super) fn with_reader<T>(&self, work: impl FnOnce(&Reader) -> Result<T>) -> Result<T> {
        let Self { format, ref options, goal, ref progress, .. } = *self;
        let progress = &**progress;
        self.source
            .guarded(progress, |source| work(&Reader { source, format, options, goal, progress }))
    }

    /// Into as many stretches as it takes for each to fit the budget.
    pub fn divide(&mut self, budget: HostBudget) -> Result<()> {
        self.count = self.with_reader(|reader| budget.stretches(reader, 1))?;
        self.own = 0..self.count;
        Ok(())
    }

    /// The same among ranks that can all read any stretch. If the format has none, rank 0 reads it all.
    pub fn divide_among(&mut self, link: &Link, budget: HostBudget) -> Result<()> {
        let (rank, ranks) = (link.rank(), link.size());
        if link.all_gather_values(&self.with_reader(|it| it.is_divisible())?)?.contains(&false) {
            self.own = 0..usize::from(rank == 0);
            return Ok(());
        }
        let needed = match self.goal {
            Some(_) => self.with_reader(|reader| budget.stretches(reader, ranks))?,
            // Only a forest can be reduced between stretches.
            None => budget.require_for_content(self.source.size() / ranks).map(|()| 1)?,
        };
        let each = link.all_gather_values(&needed)?.into_iter().max().unwrap_or(1);
        (self.count, self.own) = (each * ranks, each * rank..each * (rank + 1));
        let marks: u64 = self.with_reader(|reader| {
            let marks_of = |index| reader.count_marks(Stretch::new(index, self.count));
            self.own.clone().map(|it| marks_of(it).inspect(|_| reader.source.release())).sum()
        })?;
        self.marks_before = link.all_gather_values(&marks)?[..rank].iter().sum();
        Ok(())
    }

    /// Makes every stretch this process's own.
    pub(super) fn take_all(&mut self) {
        (self.own, self.marks_before) = (0..self.count, 0);
    }

    /// Gives `visit` the arcs of each own stretch, and the number of records that this process read
    /// before them. Returns what they add up to, and how they were read.
    pub(super) fn for_each(
        &self,
        mut visit: impl FnMut(Arcs, u64) -> Result<()>,
    ) -> Result<(Tally, String)> {
        self.with_reader(|reader| {
            let (mut total, mut read_as) = (Tally::default(), String::new());
            for index in self.own.clone() {
                let marks_before = self.marks_before + total.marks;
                let (arcs, tally, how) =
                    reader.read(Stretch { index, count: self.count, marks_before })?;
                reader.source.release();
                visit(arcs, total.records)?;
                memory::trim();
                (total, read_as) = (total.merge(tally), how);
            }
            Ok((total, read_as))
        })
    }

    /// As [`Reader::finish`], with the `total` of all stretches.
    pub(super) fn finish(&self, total: &Tally, arcs: &mut Arcs) -> Result<Option<String>> {
        let settled = self.with_reader(|reader| reader.finish(self.count, total, arcs));
        self.source.release();
        settled
    }

    pub(super) fn refuse(&self, cause: String) -> Error {
        Error::input(self.source.path(), cause)
    }
}

/// Without records of their own, edges count from 0.
pub(super) fn graph_of(arcs: Arcs, records: Vec<u64>, labels: Labels) -> Result<Graph<'static>> {
    let Arcs { vertex_count, u, v, weights, .. } = arcs;
    let edges = Edges::new(vertex_count, u, v, weights).map_err(Error::refused)?;
    let records = if records.is_empty() { Records::All } else { Records::Listed(records) };
    Ok(Graph::of(edges, labels, records))
}

/// The names of vertices whose own are kept elsewhere.
pub(super) const NUMBERED: Labels = Labels::Consecutive { first_id: 0 };
