//! Keeping a job on points within the cap on host memory, or refusing it before its first search.

use crate::api::PointSet;
use crate::config::{Settings, Spec, Task};
use crate::points::{HostBytes, ListLengths};
use crate::stream::HostBudget;
use crate::{Clustering, Engine, Result};

/// Workers on the CPU get one part in this many of the cap, and split the points if that is too little.
const FOR_CPU_WORKERS_ONE_IN: u64 = 4;

/// What the workers may take together, if they are on the CPU.
pub fn for_cpu_workers(settings: &Settings) -> Option<u64> {
    settings.devices.host_memory.map(|cap| cap.0 / FOR_CPU_WORKERS_ONE_IN)
}

/// The host's bytes for each point of a task's result, while that is made and written, and the lists that
/// its searches need.
fn of_task(task: &Task) -> (u64, ListLengths) {
    let of = |kept, longest| ListLengths { kept, longest, are_linked: false };
    match *task {
        Task::Neighbours { k } => ((k as u64).saturating_mul(20), of(k, k)),
        Task::ApproximateForest { k } => ((k as u64).saturating_mul(96), of(k, k)),
        Task::Clusters(Clustering::Hdbscan(it)) => {
            (200, ListLengths::of_tree(it.min_samples as usize))
        }
        Task::Clusters(Clustering::Dbscan(it)) => (200, of(16, it.min_samples as usize)),
        Task::Clusters(_) => (200, ListLengths::of_tree(1)),
        Task::Forest(_) => (96, ListLengths::of_tree(1)),
        Task::Pairs { .. } | Task::Colors(_) | Task::Partition => (16, of(1, 1)),
    }
}

/// Refuses a job that would exceed the cap. Otherwise it tells the points how much is left for
/// a result whose size only its search can tell.
pub fn require(
    settings: &Settings,
    spec: &Spec,
    engine: &Engine,
    points: &PointSet,
    queries: usize,
) -> Result<()> {
    let Some(cap) = settings.devices.host_memory else { return Ok(()) };
    let [count, dimensions] = points.shape();
    // Of ranks that have shards, only the first holds the result.
    let ranks = points.shards().filter(|it| it.rank > 0).map_or(1, |it| it.starts.len() - 1);
    let rows = (count / ranks + queries) as u64;
    // The verifier has its own copy of the points in double precision, and its own tree.
    let mut bytes = if settings.run.verify { rows * (16 * dimensions as u64 + 128) } else { 0 };
    let mut most = HostBytes::default();
    for (bytes_each, lengths) in spec.tasks.iter().map(of_task) {
        bytes = bytes.saturating_add(rows.saturating_mul(bytes_each));
        let HostBytes { fixed, of_travellers } = points.host_bytes(engine, lengths, queries)?;
        most = HostBytes {
            fixed: most.fixed.max(fixed),
            of_travellers: most.of_travellers.max(of_travellers),
        };
    }
    let (budget, bytes) = (HostBudget::new(Some(cap.0)), bytes.saturating_add(most.fixed));
    budget
        .require(bytes.saturating_add(most.of_travellers), &format!("searching {count} points"))?;
    points.limit_host_room(budget.left_after(bytes));
    Ok(())
}
