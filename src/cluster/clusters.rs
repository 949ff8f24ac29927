//! The clustering methods, on points or on a forest alone.

use super::hdbscan::hdbscan;
use super::mst_knn::mst_knn;
use super::{Cut, Dendrogram};
use crate::engine::{Run, timed};
use crate::message::Advise;
use crate::model::{Forest, Goal, Weight, with_weights};
use crate::points::{self, Space};
use crate::progress::Amount;
use crate::{Error, Result};

/// A way to cluster.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Clustering {
    /// The components that are left when the tree's heaviest edges are removed.
    SingleLinkage(Cut),
    /// Keeps the tree's edges between near neighbours. It needs the points, and no settings.
    MstKnn,
    /// Dense regions, and noise.
    Hdbscan(Hdbscan),
}

/// The settings of HDBSCAN, as in scikit-learn.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hdbscan {
    /// The smallest cluster that is reported, from 2.
    pub min_cluster_size: u64,
    /// The points within a point's core distance, itself included.
    pub min_samples: u64,
}

impl Hdbscan {
    /// With `min_samples` equal to the size.
    pub fn new(min_cluster_size: u64) -> Self {
        Self { min_cluster_size, min_samples: min_cluster_size }
    }

    /// With another `min_samples`.
    pub fn min_samples(self, min_samples: u64) -> Self {
        Self { min_samples, ..self }
    }
}

/// A label for each point, and the hierarchy that it came from.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clusters {
    /// Each point's cluster, from 0, or [`NOISE`](crate::NOISE).
    pub labels: Vec<i64>,
    /// The single linkage of `forest`, as SciPy's `linkage` returns it.
    pub linkage: Vec<[f64; 4]>,
    /// The forest that was cut. HDBSCAN's has mutual reachabilities as its weights.
    pub forest: Forest,
    /// HDBSCAN's core distances, if `min_samples` is above 1.
    pub core_distances: Option<Vec<f64>>,
}

impl Clustering {
    pub(crate) fn check(self) -> Result<()> {
        Err(Error::Usage(match self {
            Self::SingleLinkage(Cut::Height(height)) if !height.is_finite() => {
                "the height must be finite".advise("change", "height")
            }
            Self::Hdbscan(it) if it.min_cluster_size < 2 => {
                "a cluster has at least 2 points".advise("raise", "min_cluster_size")
            }
            Self::Hdbscan(it) if it.min_samples < 1 => {
                "a point counts as its own sample".advise("raise", "min_samples")
            }
            _ => return Ok(()),
        }))
    }

    fn cut(
        self,
        forest: Forest,
        by_neighbours: impl FnOnce(&Forest) -> Result<Vec<i64>>,
    ) -> Result<Clusters> {
        let dendrogram = Dendrogram::of(&forest);
        let linkage = dendrogram.matrix();
        let labels = match self {
            Self::SingleLinkage(cut) => dendrogram.cut(cut)?,
            Self::Hdbscan(settings) => hdbscan(&linkage, settings.min_cluster_size),
            Self::MstKnn => by_neighbours(&forest)?,
        };
        Ok(Clusters { labels, linkage, forest, core_distances: None })
    }
}

impl Forest {
    /// Clusters the vertices by these weights as they are, so HDBSCAN's `min_samples` plays no part.
    pub fn cluster(self, clustering: Clustering) -> Result<Clusters> {
        if !self.is_well_formed() {
            return Err(Error::refused("these columns are not those of a forest"));
        }
        self.cluster_well_formed(clustering)
    }

    pub(crate) fn cluster_well_formed(self, clustering: Clustering) -> Result<Clusters> {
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
        clustering.cut(self, |_| {
            Err(Error::refused(
                "MST-kNN finds neighbours anew in every piece; give the points instead",
            ))
        })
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
    let (forest, core_distances) = points::exact_tree(space, k, min_samples as usize, run)?;
    run.progress.begin("Clustering", Amount::Unknown);
    let cut = || clustering.cut(forest, |tree| mst_knn(run.team, space, tree, run.progress));
    Ok(Clusters {
        core_distances,
        ..timed(run.statistics.seconds.cluster.get_or_insert(0.0), cut)?
    })
}
