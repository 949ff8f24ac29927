//! What a job used, and how long each step took.

use std::time::Instant;

use serde::Serialize;

use super::{PartsFrom, Team, Transport, WorkerStatistics};
use crate::progress::Progress;

/// How an engine did its work.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Statistics {
    /// If a search was approximate, the share of a sample's true neighbours that it found. Of several, the least.
    #[serde(skip)]
    pub recall: Option<f64>,
    /// The pieces that the input was split into.
    pub parts: u32,
    /// What made the parts.
    pub partitioner: PartsFrom,
    /// The edges between two parts.
    pub cut_edges: u64,
    /// The heaviest part's memory over the mean, less one.
    pub imbalance: Option<f64>,
    /// The edges that no part could settle alone.
    pub merged_edges: Option<u64>,
    /// Why there are that many parts.
    pub plan: Option<String>,
    /// Each worker's device.
    pub devices: Vec<String>,
    /// How the workers exchanged results.
    pub transport: Transport,
    /// The most memory that any worker has held.
    pub peak_device_bytes: u64,
    /// The points that were indexed. A search that uses an earlier one's index adds none.
    #[serde(skip)]
    pub indexed_points: u64,
    /// What each worker did.
    pub workers: Vec<WorkerStatistics>,
    /// Where the time went.
    pub seconds: Seconds,
}

/// The time of each step. Only a job has `read`, `verify`, `write` and `total`.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Seconds {
    /// From the file to the input in memory.
    pub read: f64,
    /// Splitting the graph.
    pub partition: f64,
    /// Making the neighbour lists for colouring.
    pub build: Option<f64>,
    /// Copying to the device, where that is a step of its own.
    pub upload: f64,
    /// The algorithm itself.
    pub solve: f64,
    /// The part of `solve` that ranks the vertices for colouring.
    pub priority: Option<f64>,
    /// Copying from the device.
    pub download: f64,
    /// From the solver's answer to the result's columns.
    pub extract: f64,
    /// From the tree to its linkage and labels.
    pub cluster: Option<f64>,
    /// Checking the result.
    pub verify: f64,
    /// Writing it.
    pub write: f64,
    /// The whole job.
    pub total: f64,
}

/// What an algorithm runs with.
pub struct Run<'a> {
    pub team: &'a Team,
    pub statistics: &'a mut Statistics,
    pub repeat: u32,
    pub progress: &'a dyn Progress,
}

impl Run<'_> {
    /// Notes how the work is split and why, and tells the user unless it runs whole.
    pub fn announce(&mut self, plan: String, is_whole: bool) {
        if !is_whole && self.team.leads() {
            self.progress.say(format!("splitting into {plan}"));
        }
        if !is_whole || self.statistics.plan.is_none() {
            self.statistics.plan = Some(plan);
        }
    }
}

/// Adds the time that `step` takes to `seconds`.
pub fn timed<T>(seconds: &mut f64, step: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let value = step();
    *seconds += start.elapsed().as_secs_f64();
    value
}

/// Runs `step` once, or `1 + repeat` times, and adds the median time of the repeats to `seconds`.
pub fn timed_repeatedly<T>(
    seconds: &mut f64,
    repeat: u32,
    mut step: impl FnMut() -> crate::Result<T>,
) -> crate::Result<T> {
    let mut times = Vec::new();
    let mut value = timed(times.push_mut(0.0), &mut step)?;
    for _ in 0..repeat {
        drop(value);
        value = timed(times.push_mut(0.0), &mut step)?;
    }
    *seconds += median(times);
    Ok(value)
}

/// Of the repeats, which follow the first time; or that time, if there are none.
pub fn median(mut times: Vec<f64>) -> f64 {
    if times.len() > 1 {
        times.remove(0);
    }
    times.sort_by(f64::total_cmp);
    f64::midpoint(times[(times.len() - 1) / 2], times[times.len() / 2])
}
