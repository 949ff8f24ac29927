//! Planning a graph's parts, and making them.

use mst_cluster_partition::{self as partitioner, Cost, EdgeList};
use serde::{Deserialize, Serialize};

use super::{Plan, Run, Statistics, Team, timed};
use crate::model::{Edges, Partition};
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

/// What the METIS path takes of host memory for each edge of a sparse graph, the graph included.
const METIS_BYTES_PER_EDGE: u64 = 70;
/// Denser graphs are sampled, and take little.
const SPARSE_EDGES_PER_VERTEX: u64 = 4;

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
    /// For tasks that take turns on one partition.
    pub fn most(self, other: Self) -> Self {
        let larger = if self.bytes >= other.bytes { self } else { other };
        Self {
            largest_part: self.largest_part.min(other.largest_part),
            least: self.least.max(other.least),
            ..larger
        }
    }

    pub fn covers(&self, other: Self) -> bool {
        self.bytes >= other.bytes && self.largest_part <= other.largest_part
    }

    pub fn fits(&self, team: &Team) -> bool {
        self.bytes <= team.memory().min(self.largest_part)
    }
}

/// What the caller has said about the parts.
#[derive(Clone, Default)]
pub struct Splitting {
    pub parts: Option<u32>,
    pub partitioner: Option<Partitioner>,
    pub given: Option<Partition>,
}

impl Splitting {
    /// The partition to work on; none if the job runs whole on one worker.
    pub fn plan(&self, graph: &Edges, demand: Demand, run: &mut Run) -> Result<Option<Partition>> {
        let Run { team, statistics, progress, .. } = run;
        let plan = match (&self.given, self.parts) {
            (Some(partition), _) => Plan::of(partition.count, "as given"),
            (None, Some(parts)) => Plan::of(parts, "as asked"),
            (None, None) => {
                Plan::choose(demand.bytes, team.memory().min(demand.largest_part), team.size())
            }
        };
        let is_whole = plan.parts == 1 && team.size() == 1 && demand.fits(team);
        if !is_whole && team.leads() {
            progress.say(format!("splitting into {}", plan.reason));
        }
        statistics.plan = Some(plan.reason);
        if is_whole {
            return Ok(None);
        }
        let partition = self.make(graph, plan.parts, demand.cost, statistics, *progress)?;
        team.agree("partitions", || {
            let checksum = twox_hash::XxHash3_64::oneshot(bytemuck::cast_slice(&partition.part));
            serde_json::json!({ "checksum": format!("{checksum:016x}") })
        })?;
        Ok(Some(partition))
    }

    pub fn make(
        &self,
        graph: &Edges,
        count: u32,
        cost: Cost,
        statistics: &mut Statistics,
        progress: &dyn Progress,
    ) -> Result<Partition> {
        progress.begin("Partitioning", Amount::Unknown);
        memory::ensure_fits("partitioning", 4 * u128::from(graph.vertex_count()))
            .map_err(Error::out_of_memory)?;
        let edges = EdgeList { vertex_count: graph.vertex_count(), u: graph.u(), v: graph.v() };
        let compute = || {
            let part = match self.partitioner.unwrap_or_else(|| affordable(graph, progress)) {
                Partitioner::Metis => partitioner::metis(edges, count, cost),
                Partitioner::Range => partitioner::ranges(edges, count, cost),
            };
            part.map(|part| Partition { count, part })
                .map_err(|error| Error::refused(error.to_string()))
        };
        let seconds = &mut statistics.seconds.partition;
        let partition = timed(seconds, || self.given.clone().map_or_else(compute, Ok))?;
        let quality =
            timed(seconds, || partitioner::quality(edges, &partition.part, partition.count, cost));
        statistics.parts = partition.count;
        statistics.cut_edges = quality.cut_edges;
        statistics.imbalance = Some((quality.imbalance * 1e4).round() / 1e4);
        progress.check().map(|()| partition)
    }
}

fn affordable(graph: &Edges, progress: &dyn Progress) -> Partitioner {
    let edges = graph.edge_count() as u64;
    let is_sparse = edges <= SPARSE_EDGES_PER_VERTEX * u64::from(graph.vertex_count());
    if is_sparse && edges * METIS_BYTES_PER_EDGE > memory::host_limit() {
        progress.say("splitting into ranges: METIS would not fit in this machine's memory");
        return Partitioner::Range;
    }
    Partitioner::Metis
}
