//! The figures that a job reports; `--json` prints them under these names.

use std::time::Instant;

use serde::Serialize;
use serde_json::Value;

use crate::color::DegreeFeatures;
use crate::engine::Transport;
use crate::model::{Metric, Total};
use crate::{cluster, color};

/// A key that does not apply to the job is left out.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub vertices: u32,
    pub edges: Option<u64>,
    pub dimensions: Option<usize>,
    pub metric: Option<Metric>,
    pub k: Option<usize>,
    pub min_samples: Option<usize>,
    pub approximate: Option<bool>,
    pub components: Option<u64>,
    pub forest_edges: Option<u64>,
    #[serde(serialize_with = "exact_total")]
    pub total_weight: Option<Total>,
    pub colors: Option<u64>,
    pub class_sizes: Option<Vec<u64>>,
    pub theta: Option<u32>,
    pub highest_theta: Option<u32>,
    pub rounds: Option<u32>,
    pub degree_features: Option<DegreeFeatures>,
    pub clusters: Option<u64>,
    pub noise: Option<u64>,
    pub parts: u32,
    pub cut_edges: u64,
    /// The heaviest part's memory over the mean, less one.
    pub imbalance: Option<f64>,
    pub merged_edges: Option<u64>,
    pub plan: Option<String>,
    pub devices: Vec<String>,
    pub transport: Transport,
    pub peak_device_bytes: u64,
    pub verified: bool,
    pub seconds: Seconds,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Seconds {
    pub read: f64,
    pub partition: f64,
    pub build: Option<f64>,
    pub upload: f64,
    pub solve: f64,
    /// The part of `solve` that ranks the vertices for colouring.
    pub priority: Option<f64>,
    pub download: f64,
    /// From the tree to its linkage and labels.
    pub cluster: Option<f64>,
    pub verify: f64,
    pub write: f64,
    pub total: f64,
}

impl Summary {
    pub(super) fn note_forest(&mut self, edges: usize, total: Total) {
        self.forest_edges = Some(edges as u64);
        self.components = Some(u64::from(self.vertices) - edges as u64);
        self.total_weight = Some(total);
    }

    pub(super) fn note_colors(&mut self, colors: &[u32]) {
        self.colors = Some(self.class_sizes.insert(color::class_sizes(colors)).len() as u64);
    }

    pub(super) fn note_clusters(&mut self, labels: &[i64]) {
        let sizes = cluster::sizes(labels);
        self.clusters = Some(sizes.len() as u64);
        self.noise = Some(labels.len() as u64 - sizes.iter().sum::<u64>());
    }

    pub fn to_json(&self) -> Value {
        to_json(self)
    }
}

/// Without the keys that have no value.
pub(super) fn to_json(value: &impl Serialize) -> Value {
    fn prune(value: &mut Value) {
        if let Value::Object(entries) = value {
            entries.retain(|_, entry| !entry.is_null());
            entries.values_mut().for_each(prune);
        }
    }
    let mut json = serde_json::to_value(value).unwrap_or_default();
    prune(&mut json);
    json
}

/// JSON has no infinity, so such a total is text.
fn exact_total<S: serde::Serializer>(
    total: &Option<Total>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match *total {
        None => serializer.serialize_none(),
        Some(Total::Integer(sum)) => serializer.serialize_i128(sum),
        Some(Total::Decimal(sum)) if sum.is_finite() => serializer.serialize_f64(sum),
        Some(Total::Decimal(sum)) if sum.is_nan() => serializer.serialize_str("undefined"),
        Some(Total::Decimal(sum)) => serializer.collect_str(&sum),
    }
}

/// Adds the time that `step` takes to `seconds`.
pub(super) fn timed<T>(seconds: &mut f64, step: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let value = step();
    *seconds += start.elapsed().as_secs_f64();
    value
}

/// Runs `step` once, or `1 + repeat` times, and adds the median time of the repeats to `seconds`.
pub(super) fn timed_repeatedly<T>(
    seconds: &mut f64,
    repeat: Option<u32>,
    mut step: impl FnMut() -> crate::Result<T>,
) -> crate::Result<T> {
    let mut times = Vec::new();
    let mut value = timed(times.push_mut(0.0), &mut step)?;
    for _ in 0..repeat.unwrap_or(0) {
        drop(value);
        value = timed(times.push_mut(0.0), &mut step)?;
    }
    *seconds += median(times);
    Ok(value)
}

/// Of the repeats, which follow the first time; or that time, if there are none.
pub(super) fn median(mut times: Vec<f64>) -> f64 {
    if times.len() > 1 {
        times.remove(0);
    }
    times.sort_by(f64::total_cmp);
    f64::midpoint(times[(times.len() - 1) / 2], times[times.len() / 2])
}
