//! Checking a saved result against its input.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Summary;
use super::check::{Checked, as_first_found, clusters, problem_of, relabelled, results};
use super::origin::{Origin, saved_settings};
use super::summary::{Census, to_json};
use crate::config::{InputSettings, given};
use crate::io::result::{Integrity, Provenance};
use crate::io::source::{Fingerprint, Source};
use crate::io::{self, Data, Wanted, result};
use crate::message::Advise;
use crate::stream::{EdgeStream, HostBudget};
use crate::{Error, Points, Progress, Result, Results, color};

/// Checks a saved result against `input`, and returns the names of what was checked.
pub fn verify_saved(
    path: &Path,
    input: InputSettings,
    queries: Option<PathBuf>,
    host_memory: Option<u64>,
    shared: Arc<dyn Progress>,
) -> Result<Checked> {
    let progress = &*shared;
    let (saved, provenance) = result::read(path)?;
    let (settings, stated) = (saved_settings(&provenance), &provenance.summary);
    let clustering = settings.clustering().ok().flatten();
    let relabelling = settings.relabelling().unwrap_or_default();
    let found = as_first_found(&saved, &relabelling)?;
    // The input is read as it was then, unless told otherwise.
    let input =
        InputSettings { options: settings.merged(given(&input.options)?)?.input.options, ..input };
    let goal = saved.forest.as_ref().map(|forest| forest.goal);
    let of_graph =
        if problem_of(stated).is_of_matrix() { Wanted::Matrix } else { Wanted::Graph(goal) };
    let wanted = provenance.metric().map_or(of_graph, |it| Wanted::Points(Some(it)));
    let origin = Origin::locate(&input, progress)?;
    let is_the_input = |fingerprint: &Fingerprint| {
        let (name, original) = (&fingerprint.name, &provenance.input.name);
        let is_the_input = fingerprint.checksum == provenance.input.checksum;
        if !is_the_input {
            progress
                .say(format!("{name} is not byte for byte the input of this result ({original})"));
        }
        is_the_input
    };
    let only_forest = saved.forest.as_ref().filter(|_| {
        provenance.metric().is_none() && saved.colors.is_none() && saved.partition.is_none()
    });
    let read = match origin.path().zip(only_forest) {
        None => Some(origin.read(wanted, progress)?),
        Some((path, forest)) => {
            let source = Source::open_within(path, host_memory, progress)?;
            let mut stream = EdgeStream::new(source, &input.options, goal, shared.clone())?;
            let held = std::mem::size_of_val(&forest.records[..]) as u64 * 3;
            stream.divide(HostBudget::new(host_memory.map(|cap| cap.saturating_add(held))))?;
            if stream.count == 1 {
                let read =
                    |source: &Source| io::read_source(source, &input.options, wanted, progress);
                Some(stream.source.finish(progress, read)?)
            } else {
                is_the_input(&stream.source.streamed_fingerprint());
                stream.verify_forest(forest, &saved.labels).map(|()| None)?
            }
        }
    };
    let Some(read) = read else {
        let (mut checked, mut actual) = (vec!["forest"], Summary::default());
        actual.vertices = only_forest.map_or(0, |forest| forest.components.len() as u32);
        clusters(&found, clustering, &mut checked)?;
        relabelled(&saved, &relabelling, &mut checked)?;
        return check_description(path, &provenance, &saved, actual).map(|()| checked);
    };
    let is_the_input = is_the_input(&read.fingerprint);
    let queries = match (queries.or_else(|| provenance.queries_path()), &saved.query_labels) {
        (Some(path), Some(_)) => {
            io::read(&path, &input.options, wanted, progress)?.data.into_points()
        }
        (None, Some(_)) => {
            return Err(Error::Usage(
                "these are the neighbours of other points".give("queries", ()),
            ));
        }
        (_, None) => None,
    };
    let data = read.data.measured(&provenance.measure().unwrap_or_default());
    let mut checked = results(&data, queries.as_ref(), &found, clustering, stated, progress)?;
    relabelled(&saved, &relabelling, &mut checked)?;
    if checked.is_empty() {
        return Err(Error::Verification("the file holds no result".into()));
    }
    let mut actual = Summary::default();
    match &data {
        Data::Points(points) => {
            actual.vertices = points.count();
            actual.dimensions = Some(points.dimensions());
            actual.queries = queries.as_ref().map(Points::count);
        }
        Data::Graph(graph) => {
            // Another file, or another reading of it, may give the same results from other edges.
            let is_counted =
                is_the_input && stated["read_as"] == read.read_as && !stated["edges"].is_null();
            let problem = problem_of(stated);
            actual.lower_bound =
                saved.colors.as_ref().and_then(|_| color::verify::lower_bound(graph, problem));
            (actual.vertices, actual.edges) = (
                problem.colored_of(problem.shape_of(graph)?),
                is_counted.then_some(graph.edge_count() as u64),
            );
        }
    }
    check_description(path, &provenance, &saved, actual).map(|()| checked)
}

/// `actual` has the input's sizes, and the results have passed their own checks.
fn check_description(
    path: &Path,
    provenance: &Provenance,
    results: &Results,
    actual: Summary,
) -> Result<()> {
    check_summary(provenance, results, actual).map_err(Error::Verification)?;
    if result::integrity(path)? == Integrity::Changed {
        let cause =
            "since it was written, its summary or settings were changed, or a dataset was removed";
        return Err(Error::Verification(cause.into()));
    }
    Ok(())
}

fn check_summary(
    provenance: &Provenance,
    results: &Results,
    mut actual: Summary,
) -> Result<(), String> {
    let (stated, settings) = (&provenance.summary, saved_settings(provenance));
    if let Some(forest) = &results.forest {
        actual.note_forest(forest.u.len(), forest.total_weight());
        results
            .clusters
            .iter()
            .for_each(|labels| actual.note_clusters(labels, results.is_assigned.as_deref()));
    }
    if let Some(colors) = &results.colors {
        let sizes = color::class_sizes(colors).into_iter();
        actual.note_classes(sizes.skip(problem_of(stated).first_color() as usize).collect());
    }
    actual.k = results.neighbours.as_ref().map(|near| near.k);
    actual.pairs = results.pairs.as_ref().map(|pairs| pairs.u.len() as u64);
    actual.note_core_points(results.is_core.as_deref());
    actual.method = settings.cluster.map(|cluster| cluster.method());
    if stated["min_samples"].as_u64() > Some(1) && results.cores.is_none() {
        return Err("the result lacks /core_distance".into());
    }
    let mut keys = vec![
        "vertices",
        "components",
        "forest_edges",
        "total_weight",
        "colors",
        "class_sizes",
        "lower_bound",
        "clusters",
        "noise",
        "assigned",
        "core_points",
        "queries",
        "pairs",
    ];
    keys.extend(actual.edges.map(|_| "edges"));
    // An approximate forest does not keep the neighbours that it was made of.
    keys.extend((stated["approximate"] != true || actual.k.is_some()).then_some("k"));
    // A result that was cut again has no dimensions, and those of earlier releases lack the others.
    keys.extend(
        ["dimensions", "method", "largest_clusters"]
            .into_iter()
            .filter(|&key| !stated[key].is_null()),
    );
    let actual = actual.to_json();
    for (cut, stated) in results.cuts.iter().zip(stated["cuts"].as_array().into_iter().flatten()) {
        let actual = to_json(&Census::of(&cut.labels, cut.is_assigned.as_deref()));
        if actual.as_object().into_iter().flatten().any(|(key, value)| stated[key] != *value) {
            return Err(format!("the summary's figures of the cut {} are not its own", cut.name));
        }
    }
    match keys.into_iter().find(|&key| stated[key] != actual[key]) {
        Some(key) => Err(format!(
            "the summary gives {key} as {}, and the datasets as {}",
            stated[key], actual[key]
        )),
        None => Ok(()),
    }
}
