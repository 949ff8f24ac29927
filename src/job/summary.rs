//! The figures that a job reports; `--json` prints them under these names.

use std::cmp::Reverse;

use serde::Serialize;
use serde_json::Value;

use crate::config::Method;
use crate::engine::Link;
use crate::io::result::Provenance;
use crate::model::Measure;
use crate::{ColorProblem, Metric, Ranking, Statistics, Total, Unit, cluster};

/// What a job found, and how. docs/results.md explains the keys.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub(crate) read_as: String,
    pub(crate) vertices: u32,
    pub(crate) edges: Option<u64>,
    pub(crate) dimensions: Option<usize>,
    pub(crate) metric: Option<Metric>,
    unit: Option<Unit>,
    #[serde(rename = "box")]
    sides: Option<Vec<f64>>,
    pub(crate) queries: Option<u32>,
    pub(crate) k: Option<usize>,
    pub(crate) radius: Option<f64>,
    pub(crate) pairs: Option<u64>,
    pub(crate) method: Option<Method>,
    pub(crate) min_samples: Option<u64>,
    pub(crate) approximate: Option<bool>,
    pub(crate) recall: Option<f64>,
    components: Option<u64>,
    forest_edges: Option<u64>,
    total_weight: Option<Total>,
    pub(crate) problem: Option<ColorProblem>,
    /// How many of the vertices are columns, if columns and rows both have colours.
    pub(crate) columns: Option<u32>,
    colors: Option<u64>,
    pub(crate) lower_bound: Option<u32>,
    class_sizes: Option<Vec<u64>>,
    #[serde(flatten)]
    pub(crate) ranking: Option<Ranking>,
    #[serde(flatten)]
    pub(crate) census: Option<Census>,
    pub(crate) next_cluster: Option<i64>,
    pub(crate) cuts: Option<Vec<CutSummary>>,
    core_points: Option<u64>,
    pub(crate) verified: bool,
    #[serde(flatten)]
    pub(crate) statistics: Statistics,
}

/// The figures of one of several cuts.
#[derive(Clone, Debug, Default, Serialize)]
pub struct CutSummary {
    pub cut: String,
    #[serde(flatten)]
    pub census: Census,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validity: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cluster: Option<i64>,
}

/// How the points fall into clusters.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Census {
    clusters: u64,
    /// The sizes of the largest few.
    largest_clusters: Vec<u64>,
    noise: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    assigned: Option<u64>,
}

impl Census {
    pub fn of(labels: &[i64], is_assigned: Option<&[bool]>) -> Self {
        Self::of_sizes(cluster::sizes(labels), labels.len() as u64, is_assigned.map(count))
    }

    fn of_sizes(mut sizes: Vec<u64>, vertices: u64, assigned: Option<u64>) -> Self {
        const LARGEST: usize = 10;
        sizes.retain(|&size| size > 0);
        let (clusters, noise) = (sizes.len() as u64, vertices - sizes.iter().sum::<u64>());
        if sizes.len() > LARGEST {
            sizes.select_nth_unstable_by_key(LARGEST, |&size| Reverse(size));
        }
        sizes.truncate(LARGEST);
        sizes.sort_unstable_by_key(|&size| Reverse(size));
        Self { clusters, largest_clusters: sizes, noise, assigned }
    }
}

fn count(flags: &[bool]) -> u64 {
    flags.iter().filter(|&&it| it).count() as u64
}

impl Summary {
    pub(super) fn note_measure(&mut self, measure: &Measure) {
        (self.metric, self.unit) = (Some(measure.metric), measure.unit);
        self.sides = Some(measure.sides.clone()).filter(|sides| !sides.is_empty());
    }

    /// How the tree of an earlier result was made.
    pub(super) fn note_tree_of(&mut self, earlier: &Provenance) {
        earlier.measure().iter().for_each(|measure| self.note_measure(measure));
        self.approximate = earlier.summary["approximate"].as_bool();
        self.recall = earlier.summary["recall"].as_f64();
        self.min_samples = earlier.summary["min_samples"].as_u64().filter(|&samples| samples > 1);
    }

    pub(super) fn note_forest(&mut self, edges: usize, total: Total) {
        self.note_forest_size(edges);
        self.total_weight = Some(total);
    }

    pub(super) fn note_forest_size(&mut self, edges: usize) {
        self.forest_edges = Some(edges as u64);
        self.components = Some(u64::from(self.vertices) - edges as u64);
    }

    pub(super) fn note_classes(&mut self, sizes: Vec<u64>) {
        self.colors = Some(self.class_sizes.insert(sizes).len() as u64);
    }

    pub(super) fn note_clusters(&mut self, labels: &[i64], is_assigned: Option<&[bool]>) {
        self.census = Some(Census::of(labels, is_assigned));
    }

    /// From each rank's own `labels`, which were not spread.
    pub(super) fn add_up_clusters(
        &mut self,
        link: &Link,
        labels: &[i64],
        is_core: Option<&[bool]>,
    ) -> crate::Result<()> {
        let own = (0u64..).zip(cluster::sizes(labels)).filter(|it| it.1 > 0);
        let mut sizes = Vec::new();
        for [label, size] in link.all_gather_rows(&Vec::from_iter(own.map(<[u64; 2]>::from)))? {
            sizes.resize(sizes.len().max(label as usize + 1), 0);
            sizes[label as usize] += size;
        }
        self.census = Some(Census::of_sizes(sizes, self.vertices.into(), None));
        self.core_points = link.all_gather_values(&is_core.map(count))?.into_iter().sum();
        Ok(())
    }

    pub(super) fn note_core_points(&mut self, is_core: Option<&[bool]>) {
        self.core_points = is_core.map(count);
    }

    /// The keys that apply to the job.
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
