//! Running the independent checks, on fresh results or saved ones.

use std::path::Path;

use rayon::prelude::*;
use serde_json::Value;

use super::input::Origin;
use super::point_settings::Clustering;
use super::{ClusterSettings, InputSettings, Summary};
use crate::cluster::Cut;
use crate::io::result::{self, Results};
use crate::model::{Goal, Graph, InputGraph, InputPoints, Labels, Partition, Total};
use crate::points::verify::Verifier;
use crate::progress::{Amount, Progress};
use crate::{Error, Result, cluster, color, mst};

/// The names of what was checked.
type Checked = Vec<&'static str>;

/// What results claim to be.
pub(super) struct Claims {
    goal: Goal,
    /// If the clusters are those of single linkage.
    cut: Option<Cut>,
    summary: Value,
}

impl Claims {
    pub fn new(goal: Goal, cluster: Option<&ClusterSettings>, summary: Value) -> Self {
        let cut = match cluster.map(ClusterSettings::resolve) {
            Some(Ok(Clustering::Single(cut))) => Some(cut),
            _ => None,
        };
        Self { goal, cut, summary }
    }
}

/// Runs `check` on a result that is there, and notes its name.
fn check_one<T>(
    checked: &mut Checked,
    name: &'static str,
    result: &Option<T>,
    check: impl FnOnce(&T) -> Result<(), String>,
) -> Result<()> {
    if let Some(result) = result {
        check(result).map_err(Error::Verification)?;
        checked.push(name);
    }
    Ok(())
}

fn begin(labels: &Labels, results: &Results, progress: &dyn Progress) -> Result<Checked> {
    progress.begin("Verifying", Amount::Unknown);
    match results.labels == *labels {
        true => Ok(Vec::new()),
        false => Err(Error::Verification("the vertex names are not the input's".into())),
    }
}

pub(super) fn graph_results(
    input: &InputGraph,
    results: &Results,
    claims: &Claims,
    progress: &dyn Progress,
) -> Result<Checked> {
    let mut checked = begin(&input.labels, results, progress)?;
    check_one(&mut checked, "forest", &results.forest, |forest| {
        mst::verify::check(input, forest, claims.goal)
    })?;
    check_one(&mut checked, "coloring", &results.colors, |colors| {
        color::verify::check(input, colors)
    })?;
    check_one(&mut checked, "partition", &results.partition, |partition| {
        check_partition(&input.graph, partition, &claims.summary)
    })?;
    clusters(results, claims, &mut checked).map(|()| checked)
}

fn check_partition(graph: &Graph, partition: &Partition, stated: &Value) -> Result<(), String> {
    if partition.part.len() != graph.vertex_count() as usize
        || partition.part.iter().any(|&part| Some(part.into()) >= stated["parts"].as_u64())
    {
        return Err(format!(
            "the partition is not one of {} vertices into {} parts",
            graph.vertex_count(),
            stated["parts"]
        ));
    }
    let cut = graph
        .u()
        .par_iter()
        .zip(graph.v())
        .filter(|&(&u, &v)| partition.of(u) != partition.of(v))
        .count();
    if stated["cut_edges"] == cut {
        Ok(())
    } else {
        Err(format!("the partition cuts {cut} edges, not {}", stated["cut_edges"]))
    }
}

pub(super) fn point_results(
    input: &InputPoints,
    results: &Results,
    claims: &Claims,
    progress: &dyn Progress,
) -> Result<Checked> {
    let mut checked = begin(&input.labels, results, progress)?;
    let stated = &claims.summary;
    let metric = serde_json::from_value(stated["metric"].clone()).unwrap_or_default();
    let verifier = Verifier::new(&input.points, metric).map_err(Error::Verification)?;
    let (min_samples, is_exact) =
        (stated["min_samples"].as_u64().unwrap_or(1), stated["approximate"] != true);
    check_one(&mut checked, "neighbours", &results.neighbours, |neighbours| {
        verifier.check_neighbours(neighbours)
    })?;
    check_one(&mut checked, "core distances", &results.cores, |cores| {
        verifier.check_cores(cores, min_samples as usize)
    })?;
    let name = if is_exact { "forest" } else { "the approximate forest's distances" };
    check_one(&mut checked, name, &results.forest, |forest| {
        verifier.check_tree(forest, results.cores.as_deref(), is_exact)
    })?;
    clusters(results, claims, &mut checked).map(|()| checked)
}

pub(super) fn clusters(results: &Results, claims: &Claims, checked: &mut Checked) -> Result<()> {
    let Some(forest) = &results.forest else { return Ok(()) };
    check_one(checked, "linkage", &results.linkage, |linkage| {
        cluster::verify::check_linkage(forest, linkage, claims.goal)
    })?;
    let name = if claims.cut.is_some() { "clusters" } else { "each cluster's being connected" };
    check_one(checked, name, &results.clusters, |labels| {
        cluster::verify::check_labels(forest, labels)?;
        claims
            .cut
            .map_or(Ok(()), |cut| cluster::verify::check_cut(forest, labels, claims.goal, cut))
    })
}

/// Checks a saved result against `input`, and returns the names of what was checked.
pub fn verify_saved(path: &Path, input: InputSettings, progress: &dyn Progress) -> Result<Checked> {
    let (saved, provenance) = result::read(path)?;
    let cluster = serde_json::from_value(provenance.configuration["cluster"].clone()).ok();
    let claims = Claims::new(provenance.goal(), cluster.as_ref(), provenance.summary.clone());
    // The input is read as it was then, unless told otherwise.
    let input = provenance.input_settings().overridden_by(input);
    let origin = Origin::locate(&input, progress)?;
    let note_if_other = |read: crate::io::source::Fingerprint| {
        if read.checksum != provenance.input.checksum {
            progress.notice(&format!(
                "{} is not byte for byte the input of this result ({})",
                read.name, provenance.input.name
            ));
        }
    };
    let mut actual = Summary::default();
    let checked = if let Some(metric) = provenance.metric() {
        let (points, fingerprint) = origin.read_points(&input, metric, progress)?;
        note_if_other(fingerprint);
        actual.vertices = points.points.count();
        point_results(&points, &saved, &claims, progress)?
    } else {
        let (graph, fingerprint) = origin.read_graph(&input, claims.goal, progress)?;
        actual.vertices = graph.graph.vertex_count();
        // Another file may give the same results from other edges.
        let is_counted =
            fingerprint.checksum == provenance.input.checksum && !claims.summary["edges"].is_null();
        actual.edges = is_counted.then_some(graph.graph.edge_count() as u64);
        note_if_other(fingerprint);
        graph_results(&graph, &saved, &claims, progress)?
    };
    if checked.is_empty() {
        return Err(Error::Verification("the file holds no result".into()));
    }
    check_summary(&claims.summary, &saved, actual).map_err(Error::Verification)?;
    Ok(checked)
}

/// `actual` has the input's sizes, and the results have passed their own checks.
fn check_summary(stated: &Value, results: &Results, mut actual: Summary) -> Result<(), String> {
    if let Some(forest) = &results.forest {
        actual.note_forest(forest.u.len(), Total::of(&forest.weights));
        results.clusters.iter().for_each(|labels| actual.note_clusters(labels));
    }
    results.colors.iter().for_each(|colors| actual.note_colors(colors));
    let edges = actual.edges.map(|_| "edges");
    let actual = actual.to_json();
    let figures = [
        "vertices",
        "components",
        "forest_edges",
        "total_weight",
        "colors",
        "class_sizes",
        "clusters",
        "noise",
    ];
    match figures.into_iter().chain(edges).find(|&key| stated[key] != actual[key]) {
        Some(key) => Err(format!(
            "the summary gives {key} as {}, and the datasets as {}",
            stated[key], actual[key]
        )),
        None => Ok(()),
    }
}
