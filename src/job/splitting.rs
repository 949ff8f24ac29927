//! Planning a graph job's parts, and making them.

use mst_cluster_partition::{self as partitioner, Cost, EdgeList};

use super::summary::timed;
use super::{DeviceSettings, Partitioner, Summary};
use crate::engine::{Plan, Team};
use crate::model::{Graph, InputGraph, Partition};
use crate::progress::{Amount, Progress};
use crate::{Error, Result, io, memory};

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
}

impl Demand {
    /// For tasks that take turns on one partition.
    pub fn most(self, other: Self) -> Self {
        let larger = if self.bytes >= other.bytes { self } else { other };
        Self { largest_part: self.largest_part.min(other.largest_part), ..larger }
    }

    pub fn fits(&self, team: &Team) -> bool {
        self.bytes <= team.memory().min(self.largest_part)
    }
}

/// The partition to work on; none if the job runs whole on one worker.
pub fn plan(
    input: &InputGraph,
    demand: Demand,
    team: &Team,
    settings: &DeviceSettings,
    summary: &mut Summary,
    progress: &dyn Progress,
) -> Result<Option<Partition>> {
    let given = given_partition(input, settings, progress)?;
    let plan = match (&given, settings.parts) {
        (Some(partition), _) => Plan::of(partition.count, "from the partition file"),
        (None, Some(parts)) => Plan::of(parts, "as asked"),
        (None, None) => {
            Plan::choose(demand.bytes, team.memory().min(demand.largest_part), team.size())
        }
    };
    let is_whole = plan.parts == 1 && team.size() == 1 && demand.fits(team);
    if !is_whole && team.leads() {
        progress.notice(&format!("splitting into {}", plan.reason));
    }
    summary.plan = Some(plan.reason);
    if is_whole {
        return Ok(None);
    }
    let partition =
        make(&input.graph, given, plan.parts, demand.cost, settings, summary, progress)?;
    team.agree("partitions", || {
        let checksum = twox_hash::XxHash3_64::oneshot(bytemuck::cast_slice(&partition.part));
        serde_json::json!({ "checksum": format!("{checksum:016x}") })
    })?;
    Ok(Some(partition))
}

/// The partition that is itself the job.
pub fn as_asked(
    input: &InputGraph,
    cost: Cost,
    settings: &DeviceSettings,
    summary: &mut Summary,
    progress: &dyn Progress,
) -> Result<Partition> {
    let given = given_partition(input, settings, progress)?;
    make(&input.graph, given, settings.parts.unwrap_or(1), cost, settings, summary, progress)
}

fn given_partition(
    input: &InputGraph,
    settings: &DeviceSettings,
    progress: &dyn Progress,
) -> Result<Option<Partition>> {
    let Some(path) = &settings.partition_file else { return Ok(None) };
    let mut partition =
        io::partition::read(path, &input.labels, input.graph.vertex_count(), progress)?;
    match settings.parts {
        Some(parts) if parts < partition.count => {
            return Err(Error::input(
                path,
                format!("it has {} parts, and --parts is {parts}", partition.count),
            ));
        }
        parts => partition.count = parts.unwrap_or(partition.count),
    }
    Ok(Some(partition))
}

fn make(
    graph: &Graph,
    given: Option<Partition>,
    count: u32,
    cost: Cost,
    settings: &DeviceSettings,
    summary: &mut Summary,
    progress: &dyn Progress,
) -> Result<Partition> {
    progress.begin("Partitioning", Amount::Unknown);
    let edges = EdgeList { vertex_count: graph.vertex_count(), u: graph.u(), v: graph.v() };
    let (partition, quality) = timed(&mut summary.seconds.partition, || -> Result<_> {
        let compute = || {
            let part = match settings.partitioner.unwrap_or_else(|| affordable(graph, progress)) {
                Partitioner::Metis => partitioner::metis(edges, count, cost),
                Partitioner::Range => partitioner::ranges(edges, count, cost),
            };
            part.map(|part| Partition { count, part })
                .map_err(|error| Error::Refused(error.to_string()))
        };
        let partition = given.map_or_else(compute, Ok)?;
        let quality = partitioner::quality(edges, &partition.part, partition.count, cost);
        Ok((partition, quality))
    })?;
    summary.parts = partition.count;
    summary.cut_edges = quality.cut_edges;
    summary.imbalance = Some((quality.imbalance * 1e4).round() / 1e4);
    Ok(partition)
}

fn affordable(graph: &Graph, progress: &dyn Progress) -> Partitioner {
    let edges = graph.edge_count() as u64;
    let is_sparse = edges <= SPARSE_EDGES_PER_VERTEX * u64::from(graph.vertex_count());
    if is_sparse && edges * METIS_BYTES_PER_EDGE > memory::host_limit() {
        progress.notice("splitting into ranges: METIS would not fit in this machine's memory");
        return Partitioner::Range;
    }
    Partitioner::Metis
}
