//! Cutting a forest into clusters, whether it is fresh or saved.

use std::path::Path;

use super::check::{self, Claims};
use super::point_settings::Clustering;
use super::summary::{timed, to_json};
use super::{ClusterSettings, Settings, Summary};
use crate::cluster::{self, Dendrogram};
use crate::io::result::{self, Provenance, Results};
use crate::model::{Forest, Goal, Total, Weight};
use crate::progress::{Amount, Progress};
use crate::{Error, Result, io, with_weights};

/// `by_neighbours` is MST-kNN, the one method that needs the points.
pub fn cut(
    forest: &Forest,
    goal: Goal,
    clustering: Clustering,
    by_neighbours: &mut dyn FnMut() -> Result<Vec<i64>>,
    results: &mut Results,
    summary: &mut Summary,
    progress: &dyn Progress,
) -> Result<()> {
    progress.begin("Clustering", Amount::Unknown);
    let (labels, linkage) = timed(summary.seconds.cluster.insert(0.0), || -> Result<_> {
        let dendrogram = Dendrogram::of(forest, goal);
        let linkage = dendrogram.matrix();
        let labels = match clustering {
            Clustering::Single(cut) => dendrogram.cut(cut)?,
            Clustering::Hdbscan { min_cluster_size, .. } => {
                cluster::hdbscan(&linkage, min_cluster_size)
            }
            Clustering::MstKnn => by_neighbours()?,
        };
        Ok((labels, linkage))
    })?;
    summary.note_clusters(&labels);
    (results.clusters, results.linkage) = (Some(labels), Some(linkage));
    Ok(())
}

/// Cuts the results' forest as it is: a graph's, or one whose points are no longer at hand.
pub fn cut_without_points(
    results: &mut Results,
    goal: Goal,
    task: &ClusterSettings,
    summary: &mut Summary,
    progress: &dyn Progress,
) -> Result<()> {
    let forest = results.forest.take().expect("there is a forest to cut");
    let (clustering, made_with) = (task.resolve()?, summary.min_samples.unwrap_or(1) as u64);
    let has_negative =
        || with_weights!(&forest.weights, all => all.iter().any(|weight| weight.to_f64() < 0.0));
    let refuse = |cause: &str| Error::Refused(cause.into());
    match clustering {
        _ if forest.components.is_empty() => return Err(refuse("there is no vertex to cluster")),
        Clustering::Hdbscan { .. } if goal == Goal::Maximum || has_negative() => {
            return Err(refuse("HDBSCAN needs a minimum forest of distances; use --method single"));
        }
        Clustering::Hdbscan { .. } if task.min_samples.is_some_and(|asked| asked != made_with) => {
            return Err(refuse(&format!(
                "this forest is that of --min-samples {made_with}; for another, give the points instead"
            )));
        }
        Clustering::Hdbscan { min_samples, .. } if min_samples != made_with => {
            progress.notice(&format!(
                "keeping --min-samples {made_with}, which the forest was made with"
            ));
        }
        Clustering::Single(_) if made_with > 1 => {
            progress.notice(&format!(
                "cutting a tree of mutual reachability (--min-samples {made_with}), not of plain \
                 distances"
            ));
        }
        _ => {}
    }
    let mut by_neighbours =
        || Err(refuse("MST-kNN finds neighbours anew in every piece; give the points instead"));
    cut(&forest, goal, clustering, &mut by_neighbours, results, summary, progress)?;
    results.forest = Some(forest);
    Ok(())
}

/// Cuts the forest of a saved result. The new result is still one of the original input.
pub fn cut_saved(
    path: &Path,
    settings: &Settings,
    summary: &mut Summary,
    progress: &dyn Progress,
) -> Result<(Results, Provenance)> {
    settings.input.check_apply_to(io::Format::Hdf5, false)?;
    let (saved, mut provenance) =
        timed(&mut summary.seconds.read, || result::read_consistent(path))?;
    let refuse = |cause: &str| Error::input(path, cause);
    let forest = saved.forest.ok_or_else(|| {
        refuse("this result holds no forest to cut; make one with `mst-cluster mst`")
    })?;
    let (task, stated) = (settings.cluster.clone().unwrap_or_default(), &provenance.summary);
    let saved_samples = stated["min_samples"].as_u64().unwrap_or(1);
    summary.metric = provenance.metric();
    let asked_metric = settings.points.as_ref().and_then(|points| points.metric);
    if asked_metric.is_some() && asked_metric != summary.metric {
        return Err(refuse("its tree was made under another metric; give the points instead"));
    }
    summary.vertices = forest.components.len() as u32;
    summary.approximate = stated["approximate"].as_bool();
    summary.min_samples = (saved_samples > 1).then_some(saved_samples as usize);
    summary.note_forest(forest.u.len(), Total::of(&forest.weights));
    let mut results =
        Results { forest: Some(forest), cores: saved.cores, ..Results::new(saved.labels) };
    cut_without_points(&mut results, provenance.goal(), &task, summary, progress)?;
    if settings.run.verify {
        let claims = Claims::new(provenance.goal(), Some(&task), summary.to_json());
        timed(&mut summary.seconds.verify, || check::clusters(&results, &claims, &mut Vec::new()))?;
        summary.verified = true;
    }
    if let Some(configuration) = provenance.configuration.as_object_mut() {
        configuration.insert("cluster".into(), to_json(&task));
        configuration.insert("run".into(), to_json(&settings.run));
    }
    Ok((results, provenance))
}
