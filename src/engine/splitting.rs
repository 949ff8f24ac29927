//! Planning a graph's parts, and making them.

use std::cell::RefCell;
use std::sync::Arc;

use mst_cluster_partition::{self as partitioner, Cost};
use serde::{Deserialize, Serialize};

use super::multilevel::{self, Request, edge_list};
use super::{Parts, PartsFrom, Plan, Statistics, Survey, Team, timed};
use crate::model::Partition;
use crate::progress::{Amount, Progress};
use crate::{Error, Result, memory};

/// How a graph is split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Partitioner {
    /// Few cut edges, by parallel coarsening and METIS
    Metis,
    /// Consecutive vertex numbers; nearly free
    Range,
}

/// The device memory that a job takes.
#[derive(Clone, Copy)]
pub struct Demand {
    pub cost: Cost,
    /// In one part.
    pub bytes: u64,
    /// The most that one part may take, whatever the device has.
    pub largest_part: u64,
    /// What the smallest piece of the work takes.
    pub least: u64,
}

impl Demand {
    pub fn fits(&self, team: &Team) -> bool {
        self.bytes <= team.memory().min(self.largest_part)
    }
}

/// What the caller has said about a graph's parts, and the parts that were last used.
#[derive(Default)]
pub struct Splitting {
    pub count: Option<u32>,
    pub partitioner: Option<Partitioner>,
    pub is_given: bool,
    pub latest: RefCell<Option<Arc<Parts>>>,
}

impl Splitting {
    pub fn given(partition: Partition) -> Self {
        let (count, parts) =
            (Some(partition.count), Parts::of_vertices(partition, PartsFrom::File));
        Self { count, partitioner: None, is_given: true, latest: Some(parts.into()).into() }
    }

    /// Whether the caller wants the vertices partitioned, if the job is split at all.
    pub fn is_demanded(&self) -> bool {
        self.count.is_some() || self.partitioner.is_some()
    }

    /// The number of parts that the caller asked for, or else that `demand` takes.
    pub fn plan(&self, demand: Demand, team: &Team) -> Plan {
        match self.count {
            Some(count) => Plan::of(count, if self.is_given { "as given" } else { "as asked" }),
            None => Plan::choose(demand.bytes, team.memory().min(demand.largest_part), team.size()),
        }
    }

    /// The latest parts serve again if they are as many. A graph that [`multilevel::needs_a_device`]
    /// needs a team, unless it is split into ranges. There is a survey if it `lists_blocks`.
    pub fn make(
        &self,
        request: Request,
        lists_blocks: bool,
        team: Option<&Team>,
        statistics: &mut Statistics,
        progress: &dyn Progress,
    ) -> Result<(Arc<Parts>, Option<Survey>)> {
        let Request { graph, count, cost, .. } = request;
        progress.begin("Partitioning", Amount::Unknown);
        memory::ensure_fits("partitioning", 4 * u128::from(graph.vertex_count()))
            .map_err(Error::out_of_memory)?;
        let ranges = || {
            let part =
                partitioner::ranges(edge_list(graph), count, cost).map_err(multilevel::refused)?;
            Ok(Parts::of_vertices(Partition { count, part }, PartsFrom::Range))
        };
        let compute = || match (
            self.latest.take().filter(|parts| self.is_given || parts.count() == count),
            self.partitioner,
        ) {
            (Some(parts), _) => Ok(parts),
            (None, Some(Partitioner::Range)) => ranges().map(Arc::new),
            (None, _) => multilevel::partition(request, team, progress)?
                .map_or_else(ranges, Ok::<_, Error>)
                .map(Arc::new),
        };
        let seconds = &mut statistics.seconds.partition;
        let parts = timed(seconds, compute)?;
        self.latest.replace(Some(parts.clone()));
        let survey = lists_blocks.then(|| timed(seconds, || parts.survey(graph, true)));
        let quality = survey.as_ref().map(|it| it.quality(cost)).or(parts.quality);
        let quality =
            quality.unwrap_or_else(|| timed(seconds, || parts.survey(graph, false).quality(cost)));
        if let Some(team) = team.filter(|_| self.is_given) {
            team.agree("partitions", || {
                let checksum =
                    twox_hash::XxHash3_64::oneshot(bytemuck::cast_slice(&parts.runs.part));
                serde_json::json!({ "checksum": format!("{checksum:016x}") })
            })?;
        }
        (statistics.parts, statistics.partitioner) = (parts.count(), parts.origin);
        statistics.cut_edges = quality.cut_edges;
        statistics.imbalance = Some((quality.imbalance * 1e4).round() / 1e4);
        progress.check().map(|()| (parts, survey))
    }
}
