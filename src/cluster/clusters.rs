//! Clustering points, or a forest alone.

use rayon::prelude::*;

use super::hdbscan::hdbscan;
use super::labels::without_small_clusters;
use super::mst_knn::mst_knn;
use super::{Clustering, Cut, Dendrogram};
use crate::device::Device;
use crate::engine::{Run, timed};
use crate::message::Advise;
use crate::model::{Forest, Goal, Weight, with_weights};
use crate::points::{self, Space};
use crate::progress::Amount;
use crate::{Error, Result};

/// A label for each point, and the hierarchy that it came from.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clusters {
    /// Each point's cluster, from 0, or [`NOISE`](crate::NOISE).
    pub labels: Vec<i64>,
    /// HDBSCAN's strength of each point's membership of its cluster, from 0 to 1.
    pub probabilities: Option<Vec<f64>>,
    /// HDBSCAN's GLOSH score of each point, from 0 to 1. Outliers score high.
    pub outlier_scores: Option<Vec<f64>>,
    /// The single linkage of `forest`, as SciPy's `linkage` returns it.
    pub linkage: Vec<[f64; 4]>,
    /// The forest that was cut. HDBSCAN's has mutual reachabilities as its weights.
    pub forest: Forest,
    /// HDBSCAN's core distances, if `min_samples` is above 1.
    pub core_distances: Option<Vec<f64>>,
}

impl Clusters {
    /// MST-kNN's labels are left to the caller.
    fn new(forest: Forest, dendrogram: Dendrogram, clustering: Clustering) -> Result<Self> {
        let (labels, [probabilities, outlier_scores]) = match (clustering, clustering.as_cut()) {
            (_, Some((cut, least))) => {
                let labels = dendrogram.labels_after(merges_made(&forest, cut)?)?;
                (without_small_clusters(labels, least), [None, None])
            }
            (Clustering::Hdbscan(settings), _) => {
                hdbscan(&dendrogram, settings).map(|(labels, scores)| (labels, scores.map(Some)))?
            }
            _ => Default::default(),
        };
        Ok(Self {
            labels,
            probabilities,
            outlier_scores,
            linkage: dendrogram.linkage()?,
            forest,
            core_distances: None,
        })
    }
}

fn merges_made(forest: &Forest, cut: Cut) -> Result<usize> {
    let (most, goal) = (forest.components.len() as u64, forest.goal);
    let least = most - forest.u.len() as u64;
    match cut {
        Cut::Clusters(count) if (least..=most).contains(&count) => Ok((most - count) as usize),
        Cut::Clusters(count) => {
            let cause = format!(
                "{most} points in {least} connected pieces make from {least} to {most} clusters, not {count}"
            );
            Err(Error::Refused(cause.advise("change", "clusters")))
        }
        Cut::Height(height) => Ok(with_weights!(&forest.weights, all => {
            all.par_iter().filter(|weight| goal.key(weight.to_f64()) <= goal.key(height)).count()
        })),
    }
}

impl Forest {
    /// Clusters the vertices by these weights as they are, so HDBSCAN's `min_samples` plays no part.
    pub fn cluster(self, clustering: Clustering) -> Result<Clusters> {
        if !self.is_well_formed() {
            return Err(Error::refused("these columns are not those of a forest"));
        }
        self.cluster_well_formed(clustering, Device::host())
    }

    /// The host stands in for a device that has no room.
    pub(crate) fn cluster_well_formed(
        self,
        clustering: Clustering,
        device: &Device,
    ) -> Result<Clusters> {
        self.check_suits(clustering)?;
        let dendrogram = Dendrogram::of_forest(device, &self)?;
        Clusters::new(self, dendrogram, clustering)
    }

    pub(super) fn check_suits(&self, clustering: Clustering) -> Result<()> {
        clustering.check()?;
        let has_negative =
            || with_weights!(&self.weights, all => all.iter().any(|it| it.to_f64() < 0.0));
        if self.components.is_empty() {
            return Err(Error::refused("there is no vertex to cluster"));
        }
        if matches!(clustering, Clustering::Hdbscan(_))
            && (self.goal == Goal::Maximum || has_negative())
        {
            return Err(Error::Refused(
                "HDBSCAN needs a minimum forest of distances".give("method", "single"),
            ));
        }
        if clustering == Clustering::MstKnn {
            return Err(Error::refused(
                "MST-kNN finds neighbours anew in every piece; give the points instead",
            ));
        }
        Ok(())
    }
}

pub fn of_points(
    space: &Space,
    k: Option<usize>,
    clustering: Clustering,
    run: &mut Run,
) -> Result<Clusters> {
    clustering.check()?;
    let min_samples = if let Clustering::Hdbscan(it) = clustering { it.min_samples } else { 1 };
    if min_samples > space.count().into() {
        let cause = format!(
            "a core distance takes in {min_samples} points, and there are {} points",
            space.count()
        );
        return Err(Error::Refused(
            cause.advise("lower", "min_samples").when("(by default the minimum cluster size)"),
        ));
    }
    let tree = points::exact_tree(space, k, min_samples as usize, run)?;
    run.progress.begin("Clustering", Amount::Unknown);
    let (mut seconds, device) = (0.0, tree.device.clone());
    // A matrix's tree may fall apart, and then the forest's trees merge in an order of their own.
    let is_in_place = !space.is_matrix()
        && Dendrogram::bytes(space.count() as usize) <= device.budget().available();
    let dendrogram =
        timed(&mut seconds, || is_in_place.then(|| Dendrogram::of_tree(&tree)).transpose())?;
    let (forest, core_distances) =
        timed(&mut run.statistics.seconds.download, || tree.into_host(space))?;
    let mut clusters = timed(&mut seconds, || {
        let dendrogram = dendrogram.map_or_else(|| Dendrogram::of_forest(&device, &forest), Ok)?;
        Clusters::new(forest, dendrogram, clustering)
    })?;
    if clustering == Clustering::MstKnn {
        clusters.labels = timed(&mut seconds, || mst_knn(space, &clusters.forest, run))?;
    }
    *run.statistics.seconds.cluster.get_or_insert(0.0) += seconds;
    Ok(Clusters { core_distances, ..clusters })
}
