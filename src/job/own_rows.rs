//! Making one input of the rows that each rank's caller has.

use super::dealing::Layout;
use super::input::{Content, Input};
use super::opening::Opening;
use super::state::Job;
use crate::api::{PointShard, PointSource};
use crate::config::Task;
use crate::engine::Link;
use crate::io::Wanted;
use crate::message::Advise;
use crate::model::starts;
use crate::{Error, Graph, Labels, Metric, Points, Result, stream};

impl Job<'_> {
    /// `own` was made of so many `rows`, and a rank without any has none.
    pub(super) fn unite<'g>(
        &mut self,
        link: &Link,
        own: Option<Input<'g>>,
        rows: usize,
        opening: &Opening,
    ) -> Result<Input<'g>> {
        let (content, read_as) = own.map(|it| (it.content, it.source.read_as)).unzip();
        let (graph, points) = match content {
            None => (None, None),
            Some(Content::Graph(graph)) => (Some(graph), None),
            Some(Content::DeviceEdges(edges)) => (Some(edges.on_host()?), None),
            Some(Content::Points(PointSource::OnHost(points))) => (None, Some(points)),
            Some(Content::Points(PointSource::Arrays(points))) => (None, Some(points.on_host()?)),
            Some(_) => return Err(Error::usage("ranks each take their own edges or points")),
        };
        let all = link.all_gather_values(&(rows, points.is_some(), read_as))?;
        let (are_points, read_as) = common_reading(&all)?;
        let starts = starts(all.iter().map(|it| it.0).collect());
        let (content, names) = match are_points
            .unwrap_or(matches!(self.spec.wanted, Wanted::Points(_) | Wanted::Either))
        {
            true => {
                self.layout = Some(Layout::Points(starts));
                let needs_names = self.settings.run.output.is_some()
                    || self.spec.relabelling.needs_host()
                    || self.spec.clustering().is_none();
                let are_named = needs_names
                    && points.iter().any(|it| *it.labels() != Labels::Consecutive { first_id: 0 });
                let names = stream::names_of_all(link, points.as_ref(), are_named)?;
                (self.unite_points(points, opening)?, names)
            }
            false => {
                self.layout = Some(Layout::Records(starts));
                (self.unite_edges(link, graph, rows)?, None)
            }
        };
        Ok(Input::in_memory(content, read_as).named(names))
    }

    fn unite_points<'g>(
        &self,
        points: Option<Points<'g>>,
        opening: &Opening,
    ) -> Result<Content<'g>> {
        let (measure, reading) = (self.spec.measure.clone(), &self.settings.input.options);
        if measure.metric == Metric::Precomputed {
            return Err(Error::usage(
                "ranks take distances as a frame of pairs, not as rows of a matrix",
            ));
        } else if points.as_ref().is_some_and(|it| it.array.sparse().is_some()) {
            return Err(Error::refused("ranks take dense rows; give sparse ones to one process"));
        } else if reading.min_present.is_some() {
            return Err(Error::Usage(
                "ranks keep all their rows".advise("leave out", "min_present"),
            ));
        } else if points.as_ref().is_some_and(|it| !it.texts.is_empty()) {
            return Err(Error::refused(
                "each rank would number its categories in its own way; give them as integers",
            ));
        }
        let shard = PointShard { points, measure, keeps_own_rows: self.keeps_own_rows() };
        Ok(match self.spec.takes_point_shards && !self.settings.run.verify {
            true => Content::PointShard(shard),
            false => Content::Points(PointSource::OnHost(shard.gathered(opening.engine()?)?)),
        })
    }

    fn unite_edges(
        &self,
        link: &Link,
        graph: Option<Graph>,
        rows: usize,
    ) -> Result<Content<'static>> {
        let is_cut = matches!(self.spec.tasks[..], [Task::Clusters(_)])
            && matches!(self.spec.wanted, Wanted::Either)
            && !self.spec.is_dbscan();
        let takes_shards = self.spec.takes_shards || is_cut && !self.settings.devices.name_parts();
        let shard = stream::shard_among(link, graph, rows as u64, &*self.progress)?;
        Ok(match takes_shards && !self.settings.run.verify {
            true => Content::Shard(shard, None),
            false => Content::Graph(stream::gathered(link, shard)?),
        })
    }
}

/// Whether the ranks that have rows read them as points, and how. Each settled that from its own rows.
fn common_reading(all: &[(usize, bool, Option<String>)]) -> Result<(Option<bool>, String)> {
    // A frame whose index counts from 0 has none, and names show only in the rows that have one.
    let roles = |text: &str| {
        let is_of_values = |role: &&str| {
            !["name ", "unused ", "the vertices are names"].iter().any(|it| role.starts_with(it))
        };
        Vec::from_iter(text.split([':', ';']).map(str::trim).filter(is_of_values).map(String::from))
    };
    let mut readings =
        all.iter().enumerate().filter_map(|(rank, it)| Some((rank, it.1, it.2.as_deref()?)));
    let Some((first, are_points, read_as)) = readings.next() else {
        return Ok((None, "arrays".into()));
    };
    let is_of_frame = |text: &str| text.starts_with("data frame");
    let differs = |&(_, own_are_points, own): &(usize, bool, &str)| {
        own_are_points != are_points
            || (is_of_frame(own) || is_of_frame(read_as)) && roles(own) != roles(read_as)
    };
    match readings.find(differs) {
        None => Ok((Some(are_points), read_as.into())),
        Some((rank, _, other)) => Err(Error::refused(format!(
            "rank {first} reads its rows as \"{read_as}\", and rank {rank} as \"{other}\"; give all the same columns, and name their roles",
        ))),
    }
}
