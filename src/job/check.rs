//! Running the independent checks, on fresh results or saved ones.

use std::path::Path;

use rayon::prelude::*;
use serde_json::Value;

use super::input::Origin;
use super::{InputSettings, Summary};
use crate::io::result::{self, Results};
use crate::model::{Goal, Graph, InputGraph, InputPoints, Labels, Partition, Total};
use crate::points::verify::Verifier;
use crate::progress::{Amount, Progress};
use crate::{Error, Result, cluster, color, mst};

/// The names of what was checked.
type Checked = Vec<&'static str>;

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

/// `stated` is the results' summary, which says what they claim to be.
pub(super) fn graph_results(
    input: &InputGraph,
    results: &Results,
    goal: Goal,
    stated: &Value,
    progress: &dyn Progress,
) -> Result<Checked> {
    let mut checked = begin(&input.labels, results, progress)?;
    check_one(&mut checked, "forest", &results.forest, |forest| {
        mst::verify::check(input, forest, goal)
    })?;
    check_one(&mut checked, "coloring", &results.colors, |colors| {
        color::verify::check(input, colors)
    })?;
    check_one(&mut checked, "partition", &results.partition, |partition| {
        check_partition(&input.graph, partition, stated)
    })?;
    clusters(results, goal, &mut checked).map(|()| checked)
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
    stated: &Value,
    progress: &dyn Progress,
) -> Result<Checked> {
    let mut checked = begin(&input.labels, results, progress)?;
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
    clusters(results, Goal::Minimum, &mut checked).map(|()| checked)
}

pub(super) fn clusters(results: &Results, goal: Goal, checked: &mut Checked) -> Result<()> {
    let Some(forest) = &results.forest else { return Ok(()) };
    check_one(checked, "linkage", &results.linkage, |linkage| {
        cluster::verify::check_linkage(forest, linkage, goal)
    })?;
    check_one(checked, "clusters", &results.clusters, |labels| {
        cluster::verify::check_labels(forest, labels)
    })
}

/// Checks a saved result against `input`, and returns the names of what was checked.
pub fn verify_saved(path: &Path, input: InputSettings, progress: &dyn Progress) -> Result<Checked> {
    let (saved, provenance) = result::read(path)?;
    let stated = &provenance.summary;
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
    let checked = if stated["metric"].is_string() {
        let (points, fingerprint) = origin.read_points(&input, progress)?;
        note_if_other(fingerprint);
        point_results(&points, &saved, stated, progress)?
    } else {
        let (graph, fingerprint) = origin.read_graph(&input, provenance.goal(), progress)?;
        note_if_other(fingerprint);
        graph_results(&graph, &saved, provenance.goal(), stated, progress)?
    };
    if checked.is_empty() {
        return Err(Error::Verification("the file holds no result".into()));
    }

    let actual = Summary {
        total_weight: saved.forest.as_ref().map(|forest| Total::of(&forest.weights)),
        colors: saved.colors.as_ref().map(|colors| color::class_sizes(colors).len() as u64),
        clusters: saved
            .clusters
            .as_ref()
            .filter(|_| saved.forest.is_some())
            .map(|labels| cluster::sizes(labels).len() as u64),
        ..Default::default()
    };
    let actual = actual.to_json();
    match ["total_weight", "colors", "clusters"].into_iter().find(|&key| stated[key] != actual[key])
    {
        Some(key) => Err(Error::Verification(format!(
            "the summary gives {key} as {}, and the datasets as {}",
            stated[key], actual[key]
        ))),
        None => Ok(checked),
    }
}
