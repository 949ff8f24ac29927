//! A job's fourth step: running the independent checks of its results.

use std::borrow::Cow;
use std::cell::LazyCell;

use serde_json::Value;

use super::load::Loaded;
use super::state::Job;
use crate::api::PointSource;
use crate::config::Relabelling;
use crate::engine::timed;
use crate::io::Data;
use crate::points::Space;
use crate::points::verify::Verifier;
use crate::points::verify::sparse::raised_to_cores;
use crate::{
    Amount, Clustering, ColorProblem, Dbscan, Error, Graph, Points, Progress, Result, Results,
    cluster, color, mst,
};

impl Job<'_> {
    pub(super) fn check(
        &mut self,
        loaded: Loaded,
        queries: Option<&PointSource>,
        relabelled_results: &Results,
    ) -> Result<()> {
        let found = &*as_first_found(relabelled_results, &self.spec.relabelling)?;
        let (stated, clustering) = (self.summary.to_json(), self.spec.clustering());
        let of_clusters = || clusters(found, clustering, &mut Vec::new());
        let against = |data: Data| {
            let queries = queries.map(PointSource::on_host).transpose()?;
            results(&data, queries.as_ref(), found, clustering, &stated, &*self.progress).map(drop)
        };
        timed(&mut self.summary.statistics.seconds.verify, || match loaded {
            Loaded::Graph(graph) => against(Data::Graph(graph.on_host()?.clone())),
            Loaded::Distances(graph, ..) => against(Data::Graph(graph)),
            Loaded::Points(ref points) | Loaded::KeptPoints(&ref points) => {
                against(Data::Points(points.source.on_host()?))
            }
            Loaded::Shard(shard, stream) => {
                drop(shard);
                let (stream, forest) =
                    stream.zip(found.forest.as_ref()).expect("the leader has both");
                stream.verify_forest(forest, &found.labels).and_then(|()| of_clusters())
            }
            Loaded::Forest(..) => of_clusters(),
        })?;
        relabelled(relabelled_results, &self.spec.relabelling, &mut Vec::new())?;
        self.summary.verified = true;
        Ok(())
    }
}

/// The names of what was checked.
pub type Checked = Vec<&'static str>;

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
    let (mut checked, mut of_clusters) = (Vec::new(), Vec::new());
    // Each has parts that take only one core.
    let outcomes = rayon::join(
        || match data {
            Data::Graph(graph) => {
                of_graph(graph, results, clustering, stated, &mut checked, progress)
            }
            Data::Points(points) => {
                of_points(points, queries, results, clustering, stated, &mut checked, progress)
            }
        },
        || match clustering {
            // Its clusters are no pieces of the tree, and are checked against the points.
            Some(Clustering::Dbscan(_)) => linkage(results, &mut of_clusters),
            _ => clusters(results, clustering, &mut of_clusters),
        },
    );
    progress.check().and(outcomes.0).and(outcomes.1)?;
    checked.append(&mut of_clusters);
    if let (Data::Points(points), Some(Clustering::MstKnn), Some(tree), None) =
        (data, clustering, &results.forest, recall_of(stated))
    {
        let space = Space::unpacked(points)?;
        let outcome = check_one(&mut checked, "clusters", &results.clusters, |labels| {
            cluster::verify::check_mst_knn(&space, tree, labels, progress)
        });
        progress.check().and(outcome)?;
    }
    Ok(checked)
}

fn of_graph(
    graph: &Graph,
    results: &Results,
    clustering: Option<Clustering>,
    stated: &Value,
    checked: &mut Checked,
    progress: &dyn Progress,
) -> Result<()> {
    let verifier = LazyCell::new(|| Verifier::of_graph(graph, progress));
    check_one(checked, "neighbours", &results.neighbours, |it| verifier.check_neighbours(it))?;
    of_searches(&|| &verifier, results, clustering, stated, checked)?;
    let raised = results.cores.as_ref().map(|cores| raised_to_cores(graph, cores)).transpose()?;
    check_one(checked, "forest", &results.forest, |it| {
        mst::verify::check(raised.as_ref().unwrap_or(graph), it, it.goal)
    })?;
    check_one(checked, "coloring", &results.colors, |it| {
        color::verify::check(graph, problem_of(stated), it)
    })?;
    if let Some(partition) = &results.partition {
        let [parts, cut] = ["parts", "cut_edges"].map(|key| stated[key].as_u64().unwrap_or(0));
        graph.verify_partition(partition, parts, cut)?;
        checked.push("partition");
    }
    Ok(())
}

/// A summary that names none is of plain colouring.
pub fn problem_of(stated: &Value) -> ColorProblem {
    serde_json::from_value(stated["problem"].clone()).unwrap_or_default()
}

fn of_points(
    points: &Points,
    queries: Option<&Points>,
    results: &Results,
    clustering: Option<Clustering>,
    stated: &Value,
    checked: &mut Checked,
    progress: &dyn Progress,
) -> Result<()> {
    let verifier_of =
        |all: &Points| Verifier::new(&all.array, points.count(), &points.measure, progress);
    let verifier = verifier_of(points).map_err(Error::Verification)?;
    let is_exact = stated["approximate"] != true;
    check_one(checked, "neighbours", &results.neighbours, |it| {
        let with_queries =
            |queries| verifier_of(&points.followed_by(queries).map_err(|cause| cause.text)?);
        let with_queries = queries.map(with_queries).transpose()?;
        match (with_queries.as_ref().unwrap_or(&verifier), recall_of(stated)) {
            (verifier, Some(recall)) => verifier.check_approximate_neighbours(it, recall),
            (verifier, None) => verifier.check_neighbours(it),
        }
    })?;
    let name = if is_exact { "forest" } else { "the approximate forest's distances" };
    let mut of_forest = Vec::new();
    let outcomes = rayon::join(
        || of_searches(&|| &verifier, results, clustering, stated, checked),
        || {
            check_one(&mut of_forest, name, &results.forest, |it| {
                let cores = results.cores.as_deref();
                verifier.check_tree(it, cores, is_exact)?;
                // The forest of the neighbours, for which the summary gives `k`, need not span the points.
                let recall = recall_of(stated)
                    .filter(|_| stated["k"].is_null() || results.neighbours.is_some());
                recall.map_or(Ok(()), |recall| verifier.check_approximate_tree(it, cores, recall))
            })
        },
    );
    checked.append(&mut of_forest);
    outcomes.0.and(outcomes.1)
}

/// That of a summary whose search may have missed pairs.
fn recall_of(stated: &Value) -> Option<f64> {
    stated["recall"].as_f64().filter(|_| stated["approximate"] == true)
}

/// The pairs, DBSCAN's clusters and the core distances. Most graphs have none, and need no `verifier`.
fn of_searches<'a>(
    verifier: &dyn Fn() -> &'a Verifier<'a>,
    results: &Results,
    clustering: Option<Clustering>,
    stated: &Value,
    checked: &mut Checked,
) -> Result<()> {
    let min_samples = stated["min_samples"].as_u64().unwrap_or(1);
    check_one(checked, "pairs", &results.pairs, |it| {
        let radius = stated["radius"].as_f64().ok_or("the summary gives no radius")?;
        match recall_of(stated) {
            Some(recall) => verifier().check_approximate_pairs(it, radius, recall),
            None => verifier().check_pairs(it, radius),
        }
    })?;
    if let Some(Clustering::Dbscan(Dbscan { epsilon, min_samples, drops_lone })) = clustering {
        check_one(checked, "clusters", &results.clusters, |labels| {
            let is_core = results.is_core.as_ref().ok_or("the result lacks /clusters/is_core")?;
            match recall_of(stated) {
                Some(recall) => verifier().check_approximate_dbscan(
                    (labels, is_core),
                    epsilon,
                    min_samples,
                    recall,
                ),
                None => {
                    verifier().check_dbscan((labels, is_core), epsilon, min_samples, drops_lone)
                }
            }
        })?;
    }
    check_one(checked, "core distances", &results.cores, |it| match recall_of(stated) {
        Some(recall) => verifier().check_approximate_cores(it, min_samples as usize, recall),
        None => verifier().check_cores(it, min_samples as usize),
    })
}

/// Clusters that come with a forest have one.
fn linkage(results: &Results, checked: &mut Checked) -> Result<()> {
    let Some(forest) = &results.forest else { return Ok(()) };
    if results.clusters.is_some() && results.linkage.is_none() {
        return Err(Error::Verification("the result lacks /linkage".into()));
    }
    check_one(checked, "linkage", &results.linkage, |it| cluster::verify::check_linkage(forest, it))
}

pub fn clusters(
    results: &Results,
    clustering: Option<Clustering>,
    checked: &mut Checked,
) -> Result<()> {
    linkage(results, checked)?;
    let (Some(forest), Some(labels)) = (&results.forest, &results.clusters) else { return Ok(()) };
    let are_pieces = || cluster::verify::check_labels(forest, labels);
    let outcome = match (clustering, &results.linkage) {
        (None, _) => Err("the result does not say how its clusters were found".into()),
        (Some(Clustering::Dbscan(_)), _) => Err("DBSCAN has no check without the points".into()),
        _ if let Some(cut) = clustering.and_then(Clustering::as_cut) => {
            let drops_lone = matches!(clustering, Some(Clustering::SingleLinkageOfLinked(_)));
            are_pieces().and_then(|()| cluster::verify::check_cut(forest, labels, cut, drops_lone))
        }
        // Within an epsilon, the whole set's one cluster may be several pieces of the tree.
        (Some(Clustering::Hdbscan(settings)), Some(linkage)) => {
            match (results.probabilities.as_deref(), results.outlier_scores.as_deref()) {
                (Some(_), None) => Err("the result lacks /clusters/outlier_score".into()),
                (None, Some(_)) => Err("the result lacks /clusters/probability".into()),
                (probabilities, scores) => {
                    let scores = probabilities.zip(scores);
                    // Only the first release stored no scores.
                    cluster::verify::check_hdbscan(
                        linkage,
                        settings,
                        labels,
                        scores,
                        scores.is_some(),
                    )
                }
            }
        }
        // The rest of MST-kNN's check takes the points.
        _ => are_pieces(),
    };
    checked.extend((clustering != Some(Clustering::MstKnn)).then_some("clusters"));
    outcome.map_err(Error::Verification)
}

/// The results with the first cut's labels as its method gave them. Seeds have no method.
pub fn as_first_found<'a>(results: &'a Results, plan: &Relabelling) -> Result<Cow<'a, Results>> {
    if !plan.is_wanted() {
        return Ok(Cow::Borrowed(results));
    } else if !results.labels_fit(results.vertex_count()) {
        return Err(Error::Verification("the clusters' labels are out of range".into()));
    }
    let first =
        results.all_cuts().first().filter(|_| !plan.is_seeded).map(|it| it.members().into_owned());
    let clusters = first.map(|it| cluster::in_own_order(&it, results.is_core.as_deref()));
    Ok(Cow::Owned(Results { clusters, ..results.clone() }))
}

/// The further cuts, and the spreading. The first cut and the forest have passed their checks.
pub fn relabelled(results: &Results, plan: &Relabelling, checked: &mut Checked) -> Result<()> {
    let Some(forest) = results.forest.as_ref().filter(|_| plan.is_wanted()) else { return Ok(()) };
    let cuts = results.all_cuts();
    if results.cuts.len() != plan.cuts.len()
        || cuts.first().map(|it| &it.labels) != results.clusters.as_ref()
    {
        return Err(Error::Verification("the cuts are not those that the settings name".into()));
    }
    for (cut, &(_, clustering)) in cuts.iter().zip(&plan.cuts).skip(1) {
        let labels = cluster::in_own_order(&cut.members(), None);
        let outcome = match (clustering, clustering.as_cut(), &results.linkage) {
            (Clustering::Hdbscan(settings), _, Some(linkage)) => {
                cluster::verify::check_hdbscan(linkage, settings, &labels, None, true)
            }
            (_, Some(cut), _) => {
                let drops_lone = matches!(clustering, Clustering::SingleLinkageOfLinked(_));
                cluster::verify::check_labels(forest, &labels)
                    .and_then(|()| cluster::verify::check_cut(forest, &labels, cut, drops_lone))
            }
            _ => Err("the result lacks /linkage".into()),
        };
        outcome.map_err(|why| Error::Verification(format!("in the cut {}, {why}", cut.name)))?;
    }
    checked.extend((cuts.len() > 1).then_some("further cuts"));
    for cut in cuts.iter().filter(|_| plan.spreads()) {
        cluster::verify::check_spreading(forest, &cut.members(), &cut.labels)
            .map_err(Error::Verification)?;
    }
    checked.extend(plan.spreads().then_some("spreading"));
    Ok(())
}
