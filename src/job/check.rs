//! Running the independent checks, on fresh results or saved ones.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::Value;

use super::input::{Origin, saved_settings};
use super::stretches::Room;
use super::{Summary, check_stretches};
use crate::config::{InputSettings, given};
use crate::io::graph::Reader;
use crate::io::result::{Integrity, Provenance};
use crate::io::source::{Fingerprint, Source};
use crate::io::{self, Data, Wanted, result};
use crate::message::Advise;
use crate::points::Space;
use crate::points::verify::Verifier;
use crate::{
    Amount, Clustering, ColorProblem, Error, Graph, Partition, Points, Progress, Result, Results,
    cluster, color, mst,
};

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

/// `stated` is the results' summary.
pub fn results(
    data: &Data,
    queries: Option<&Points>,
    results: &Results,
    clustering: Option<Clustering>,
    stated: &Value,
    progress: &dyn Progress,
) -> Result<Checked> {
    progress.begin("Verifying", Amount::Unknown);
    if results.labels != *data.labels()
        || results.query_labels.as_ref() != queries.map(Points::labels)
    {
        return Err(Error::Verification("the vertex names are not the input's".into()));
    }
    let mut checked = Vec::new();
    let outcome = match data {
        Data::Graph(graph) => of_graph(graph, results, stated, &mut checked),
        Data::Points(points) => of_points(points, queries, results, stated, &mut checked, progress),
    };
    progress.check().and(outcome)?;
    clusters(results, clustering, &mut checked)?;
    if let (Data::Points(points), Some(Clustering::MstKnn), Some(tree)) =
        (data, clustering, &results.forest)
    {
        let space = Space::unpacked(points)?;
        let outcome = check_one(&mut checked, "clusters", &results.clusters, |labels| {
            cluster::verify::check_mst_knn(&space, tree, labels, progress)
        });
        progress.check().and(outcome)?;
    }
    Ok(checked)
}

fn of_graph(graph: &Graph, results: &Results, stated: &Value, checked: &mut Checked) -> Result<()> {
    check_one(checked, "forest", &results.forest, |it| mst::verify::check(graph, it, it.goal))?;
    check_one(checked, "coloring", &results.colors, |it| {
        color::verify::check(graph, problem_of(stated), it)
    })?;
    check_one(checked, "partition", &results.partition, |it| check_partition(graph, it, stated))
}

/// A summary that names none is of plain colouring.
fn problem_of(stated: &Value) -> ColorProblem {
    serde_json::from_value(stated["problem"].clone()).unwrap_or_default()
}

fn check_partition(graph: &Graph, partition: &Partition, stated: &Value) -> Result<(), String> {
    let (vertices, parts) = (graph.vertex_count(), &stated["parts"]);
    if !partition.fits(vertices) || Some(partition.count.into()) > parts.as_u64() {
        return Err(format!("the partition is not one of {vertices} vertices into {parts} parts"));
    }
    let ends = graph.u().par_iter().zip(graph.v());
    match ends.filter(|&(&u, &v)| partition.of(u) != partition.of(v)).count() {
        cut if stated["cut_edges"] == cut => Ok(()),
        cut => Err(format!("the partition cuts {cut} edges, not {}", stated["cut_edges"])),
    }
}

fn of_points(
    points: &Points,
    queries: Option<&Points>,
    results: &Results,
    stated: &Value,
    checked: &mut Checked,
    progress: &dyn Progress,
) -> Result<()> {
    let verifier_of =
        |all: &Points| Verifier::new(&all.array, points.count(), &points.measure, progress);
    let verifier = verifier_of(points).map_err(Error::Verification)?;
    let (min_samples, is_exact) =
        (stated["min_samples"].as_u64().unwrap_or(1), stated["approximate"] != true);
    check_one(checked, "neighbours", &results.neighbours, |it| match queries {
        Some(queries) => verifier_of(&points.followed_by(queries).map_err(|cause| cause.text)?)?
            .check_neighbours(it),
        None => verifier.check_neighbours(it),
    })?;
    check_one(checked, "core distances", &results.cores, |it| {
        verifier.check_cores(it, min_samples as usize)
    })?;
    let name = if is_exact { "forest" } else { "the approximate forest's distances" };
    check_one(checked, name, &results.forest, |it| {
        verifier.check_tree(it, results.cores.as_deref(), is_exact)
    })
}

pub fn clusters(
    results: &Results,
    clustering: Option<Clustering>,
    checked: &mut Checked,
) -> Result<()> {
    let Some(forest) = &results.forest else { return Ok(()) };
    check_one(checked, "linkage", &results.linkage, |it| {
        cluster::verify::check_linkage(forest, it)
    })?;
    let Some(labels) = &results.clusters else { return Ok(()) };
    let are_pieces = || cluster::verify::check_labels(forest, labels);
    let outcome = match (clustering, &results.linkage) {
        (None, _) => Err("the result does not say how its clusters were found".into()),
        (_, None) => Err("the result lacks /linkage".into()),
        _ if let Some((cut, least)) = clustering.and_then(Clustering::as_cut) => {
            are_pieces().and_then(|()| cluster::verify::check_cut(forest, labels, cut, least))
        }
        // Within an epsilon, the whole set's one cluster may be several pieces of the tree.
        (Some(Clustering::Hdbscan(settings)), Some(linkage)) => {
            match (results.probabilities.as_deref(), results.outlier_scores.as_deref()) {
                (Some(_), None) => Err("the result lacks /clusters/outlier_score".into()),
                (None, Some(_)) => Err("the result lacks /clusters/probability".into()),
                (probabilities, scores) => {
                    let scores = probabilities.zip(scores);
                    cluster::verify::check_hdbscan(linkage, settings, labels, scores)
                }
            }
        }
        // The rest of MST-kNN's check takes the points.
        _ => are_pieces(),
    };
    checked.extend((clustering != Some(Clustering::MstKnn)).then_some("clusters"));
    outcome.map_err(Error::Verification)
}

/// Checks a saved result against `input`, and returns the names of what was checked.
pub fn verify_saved(
    path: &Path,
    input: InputSettings,
    queries: Option<PathBuf>,
    host_memory: Option<u64>,
    progress: &dyn Progress,
) -> Result<Checked> {
    let (saved, provenance) = result::read(path)?;
    let (settings, stated) = (saved_settings(&provenance), &provenance.summary);
    let clustering = settings.cluster.as_ref().and_then(|cluster| cluster.resolve().ok());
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
        Some((path, forest)) => Source::read_within(path, host_memory, progress, |source| {
            let (options, format) = (&input.options, io::format_of(source, &input.options)?);
            let reader = Reader { source, format, options, goal, progress };
            let held = std::mem::size_of_val(&forest.records[..]) as u64 * 3;
            match Room::new(host_memory.map(|cap| cap.saturating_add(held)))
                .stretches(&reader, 1)?
            {
                1 => io::read_source(source, options, wanted, progress).map(Some),
                stretches => {
                    is_the_input(
                        &source.checksums(std::slice::from_ref(&(0..source.stored_size()))).1,
                    );
                    check_stretches::forest(&reader, stretches, forest, &saved.labels)
                        .map(|()| None)
                }
            }
        })?,
    };
    let Some(read) = read else {
        let (mut checked, mut actual) = (vec!["forest"], Summary::default());
        actual.vertices = only_forest.map_or(0, |forest| forest.components.len() as u32);
        clusters(&saved, clustering, &mut checked)?;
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
    let checked = results(&data, queries.as_ref(), &saved, clustering, stated, progress)?;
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
        results.clusters.iter().for_each(|labels| actual.note_clusters(labels));
    }
    results.colors.iter().for_each(|colors| actual.note_classes(color::class_sizes(colors)));
    actual.k = results.neighbours.as_ref().map(|near| near.k);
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
        "queries",
    ];
    keys.extend(actual.edges.map(|_| "edges"));
    // An approximate forest does not keep the neighbours that it was made of.
    keys.extend((stated["approximate"] != true).then_some("k"));
    // A result that was cut again has no dimensions, and one of 0.1.0 no method.
    keys.extend(["dimensions", "method"].into_iter().filter(|&key| !stated[key].is_null()));
    let actual = actual.to_json();
    match keys.into_iter().find(|&key| stated[key] != actual[key]) {
        Some(key) => Err(format!(
            "the summary gives {key} as {}, and the datasets as {}",
            stated[key], actual[key]
        )),
        None => Ok(()),
    }
}
