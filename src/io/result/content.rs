//! What a result file holds.

use std::borrow::Cow;
use std::path::PathBuf;

use mst_cluster_partition::MAX_PARTS;

use crate::io::attributes::Attribute;
use crate::io::source::Fingerprint;
use crate::model::{Forest, Goal, Labels, Measure, Metric, Neighbours, Pairs, Partition};

/// A part of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Table {
    /// The forest's edges
    Forest,
    /// Each vertex's colour
    #[cfg_attr(feature = "cli", value(name = "colors"))]
    Coloring,
    /// Each point's neighbours
    #[cfg_attr(feature = "cli", value(alias = "neighbors"))]
    Neighbours,
    /// The pairs within a radius
    Pairs,
    /// Each point's cluster, or in Newick the dendrogram
    Clusters,
    /// Each vertex's part
    #[cfg_attr(feature = "cli", value(name = "parts"))]
    Partition,
    /// All that the result has for each vertex, HDBSCAN's scores included
    Vertices,
    /// A row for each cluster: its size, exemplar, persistence and centre
    ClusterSummary,
}

impl Table {
    pub fn is_of_edges(self) -> bool {
        matches!(self, Self::Forest | Self::Neighbours | Self::Pairs)
    }

    pub fn noun(self) -> &'static str {
        [
            "forest",
            "colours",
            "neighbours",
            "pairs",
            "clusters",
            "parts",
            "table of vertices",
            "summary of clusters",
        ][self as usize]
    }
}

/// One of several cuts of a tree.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NamedCut {
    /// The value of the setting in which the cuts differ.
    pub name: String,
    /// Each point's cluster; noise is -1.
    pub labels: Vec<i64>,
    /// Whether each point got its cluster by spreading.
    pub is_assigned: Option<Vec<bool>>,
}

impl NamedCut {
    /// The labels as they were before they were spread.
    pub(crate) fn members(&self) -> Cow<'_, [i64]> {
        let Some(is_assigned) = &self.is_assigned else { return self.labels[..].into() };
        self.labels
            .iter()
            .zip(is_assigned)
            .map(|(&label, &is)| if is { -1 } else { label })
            .collect()
    }
}

/// The input's columns that a result carries.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KeptColumns {
    pub of_vertices: Vec<Attribute>,
    /// Of the forest's edges.
    pub of_edges: Vec<Attribute>,
}

/// Seeds and kept names leave gaps among the labels. This bounds the arrays that have a place for each.
pub fn highest_label(vertices: usize) -> i64 {
    2 * vertices as i64 + (1 << 24)
}

/// What a job computed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Results {
    /// What the input called its vertices.
    pub labels: Labels,
    /// The spanning forest, or the tree of the points.
    pub forest: Option<Forest>,
    /// Each vertex's colour.
    pub colors: Option<Vec<u32>>,
    /// The parts, if the graph was split.
    pub partition: Option<Partition>,
    /// Each point's nearest others.
    pub neighbours: Option<Neighbours>,
    /// The pairs of points within a radius.
    pub pairs: Option<Pairs>,
    /// With these core distances, the forest's weights are mutual reachabilities.
    pub cores: Option<Vec<f64>>,
    /// The single linkage, in SciPy's layout.
    pub linkage: Option<Vec<[f64; 4]>>,
    /// Each point's cluster; noise is -1.
    pub clusters: Option<Vec<i64>>,
    /// Whether each point got its cluster by spreading, and is no member of it.
    pub is_assigned: Option<Vec<bool>>,
    /// What the seeds call each cluster, if that is text.
    pub cluster_names: Option<Vec<String>>,
    /// All cuts of the tree, if there are several. The first is the one above.
    pub cuts: Vec<NamedCut>,
    pub(crate) kept: KeptColumns,
    /// Whether each point is one of DBSCAN's core points.
    pub is_core: Option<Vec<bool>>,
    /// HDBSCAN's strength of each point's membership.
    pub probabilities: Option<Vec<f64>>,
    /// HDBSCAN's GLOSH score of each point.
    pub outlier_scores: Option<Vec<f64>>,
    /// What the queries were called, if the neighbours are those of other points.
    pub query_labels: Option<Labels>,
}

impl Results {
    pub(crate) fn has(&self, table: Table) -> bool {
        match table {
            Table::Forest => self.forest.is_some(),
            Table::Coloring => self.colors.is_some(),
            Table::Neighbours => self.neighbours.is_some(),
            Table::Pairs => self.pairs.is_some(),
            Table::Clusters | Table::ClusterSummary => self.clusters.is_some(),
            Table::Partition => self.partition.is_some(),
            Table::Vertices => true,
        }
    }

    /// What its job was asked for. Clusters come with their forest, and a split job with its parts.
    pub(crate) fn tables(&self) -> Vec<Table> {
        let first = if self.has(Table::Clusters) { Table::Clusters } else { Table::Forest };
        let tables = [first, Table::Coloring, Table::Neighbours, Table::Pairs]
            .into_iter()
            .filter(|&it| self.has(it));
        Some(Vec::from_iter(tables)).filter(|it| !it.is_empty()).unwrap_or(vec![Table::Partition])
    }

    /// Whether all is in range for so many vertices, and the forest is one.
    pub(crate) fn is_consistent(&self, vertices: usize) -> bool {
        let fits = |values: &[u32], bound: usize| {
            values.len() == vertices && values.iter().all(|&value| (value as usize) < bound)
        };
        let lists_fit = |near: &Neighbours| {
            let rows = match &self.query_labels {
                Some(labels) => labels.count().or(near.index.len().checked_div(near.k)),
                None => Some(vertices),
            };
            near.k > 0
                && [near.index.len(), near.distance.len()].map(Some)
                    == [rows.and_then(|it| it.checked_mul(near.k)); 2]
                && near.index.iter().all(|&other| (other as usize) < vertices)
        };
        let scores = [&self.probabilities, &self.outlier_scores, &self.cores];
        self.labels.count().is_none_or(|count| count == vertices)
            && self.forest.iter().all(|it| fits(&it.components, vertices) && it.is_well_formed())
            && self.colors.iter().all(|colors| fits(colors, vertices))
            && self.partition.iter().all(|parts| fits(&parts.part, MAX_PARTS as usize))
            && scores.into_iter().flatten().all(|it| it.len() == vertices)
            && self.neighbours.iter().all(lists_fit)
            && self.pairs.iter().all(|Pairs { u, v, distance, .. }| {
                [v.len(), distance.len()] == [u.len(); 2]
                    && u.iter().chain(v).all(|&end| (end as usize) < vertices)
            })
            && self.labels_fit(vertices)
            && self.kept.of_vertices.iter().all(|it| it.cells.len() == vertices)
            && self
                .kept
                .of_edges
                .iter()
                .all(|it| Some(it.cells.len()) == self.forest.as_ref().map(|it| it.u.len()))
    }

    /// Whether all that is about the clusters has a value in range for each vertex.
    pub(crate) fn labels_fit(&self, vertices: usize) -> bool {
        let flags =
            self.cuts.iter().map(|it| &it.is_assigned).chain([&self.is_core, &self.is_assigned]);
        let highest =
            self.cluster_names.as_ref().map_or(highest_label(vertices), |it| it.len() as i64 - 1);
        flags.flatten().all(|it| it.len() == vertices)
            && self.cuts.iter().map(|it| &it.labels).chain(&self.clusters).all(|labels| {
                labels.len() == vertices && labels.iter().all(|it| (-1..=highest).contains(it))
            })
    }

    /// Its several cuts, or its only one, which has no name.
    pub(crate) fn all_cuts(&self) -> Cow<'_, [NamedCut]> {
        if !self.cuts.is_empty() {
            return self.cuts[..].into();
        }
        let cut = |labels: &Vec<i64>| NamedCut {
            name: String::new(),
            labels: labels.clone(),
            is_assigned: self.is_assigned.clone(),
        };
        self.clusters.iter().map(cut).collect()
    }

    pub(crate) fn vertex_count(&self) -> usize {
        let lengths = [
            self.forest.as_ref().map(|it| it.components.len()),
            self.colors.as_ref().map(Vec::len),
            self.partition.as_ref().map(|it| it.part.len()),
            self.clusters.as_ref().map(Vec::len),
            self.pairs.as_ref().map(|it| it.points as usize),
            self.neighbours.as_ref().map(|it| it.index.len() / it.k.max(1)),
        ];
        lengths.into_iter().flatten().next().unwrap_or(0)
    }

    pub(crate) fn new(labels: Labels) -> Self {
        Self {
            labels,
            forest: None,
            colors: None,
            partition: None,
            neighbours: None,
            pairs: None,
            is_core: None,
            is_assigned: None,
            cluster_names: None,
            cuts: Vec::new(),
            kept: KeptColumns::default(),
            cores: None,
            linkage: None,
            clusters: None,
            probabilities: None,
            outlier_scores: None,
            query_labels: None,
        }
    }
}

/// Where results came from. It is stored with them.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Provenance {
    pub(crate) version: String,
    /// This and the summary are JSON objects.
    pub(crate) configuration: serde_json::Value,
    pub(crate) summary: serde_json::Value,
    pub(crate) input: Fingerprint,
    /// The other files that were read for it: queries, a partition, a config or an earlier result.
    #[serde(default)]
    pub(crate) other_inputs: Vec<Fingerprint>,
}

impl Provenance {
    /// What the job found, and how.
    pub fn summary(&self) -> &serde_json::Value {
        &self.summary
    }

    /// The settings of its input.
    pub fn reading(&self) -> &serde_json::Value {
        &self.configuration["input"]
    }

    /// Or points.
    pub fn vertices(&self) -> usize {
        self.summary["vertices"].as_u64().unwrap_or(0) as usize
    }

    /// None for a graph.
    pub(crate) fn metric(&self) -> Option<Metric> {
        serde_json::from_value(self.summary["metric"].clone()).ok()
    }

    /// None for a graph.
    pub(crate) fn measure(&self) -> Option<Measure> {
        let unit = serde_json::from_value(self.summary["unit"].clone()).ok();
        let sides = self.summary["box"].as_array().into_iter().flatten();
        let sides = sides.filter_map(serde_json::Value::as_f64).collect();
        Some(Measure { metric: self.metric()?, unit, sides })
    }

    pub(crate) fn goal(&self) -> Goal {
        if self.configuration["mst"]["maximum"] == true { Goal::Maximum } else { Goal::Minimum }
    }

    /// Where the queries were.
    pub(crate) fn queries_path(&self) -> Option<PathBuf> {
        self.configuration["knn"]["queries"].as_str().map(PathBuf::from)
    }

    /// Where the files that its settings name were.
    pub(crate) fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let partition = self.configuration["devices"]["partition_file"].as_str().map(PathBuf::from);
        let [seeds, earlier] = ["seeds", "keep_names"]
            .map(|key| self.configuration["cluster"][key].as_str().map(PathBuf::from));
        [self.input_path(), self.queries_path(), partition, seeds, earlier].into_iter().flatten()
    }

    /// Where the input was.
    pub(crate) fn input_path(&self) -> Option<PathBuf> {
        self.configuration["input"]["path"].as_str().map(PathBuf::from)
    }
}
