//! Clustering points, or a forest alone.

use super::hdbscan::hdbscan;
use super::labels::booleans;
use super::mst_knn::mst_knn;
use super::{Clustering, Cut, Dbscan, Dendrogram, DeviceForest, NOISE};
use crate::device::{Buffer, Device, Flags};
use crate::engine::{Run, timed};
use crate::message::Advise;
use crate::model::{Forest, Goal};
use crate::points::{self, Grouping, Groups, Indexed, Tree};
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
    /// Whether each point is one of DBSCAN's core points.
    pub is_core: Option<Vec<bool>>,
    /// The single linkage of `forest`, as SciPy's `linkage` returns it.
    pub linkage: Vec<[f64; 4]>,
    /// The forest that was cut. Those of HDBSCAN and DBSCAN have mutual reachabilities as weights.
    pub forest: Forest,
    /// The core distances, if `min_samples` is above 1.
    pub core_distances: Option<Vec<f64>>,
}

/// Clusters on a device.
pub struct Found {
    pub device: Device,
    pub labels: Buffer<i64>,
    scores: Option<[Buffer<f64>; 2]>,
    /// DBSCAN's core points.
    cores: Option<Flags>,
    /// The points that were noise until the labels were spread.
    assigned: Option<Flags>,
    pub linkage: Option<Buffer<[f64; 4]>>,
}

/// The same on the host.
pub struct Labelling {
    pub labels: Vec<i64>,
    pub probabilities: Option<Vec<f64>>,
    pub outlier_scores: Option<Vec<f64>>,
    pub is_core: Option<Vec<bool>>,
    pub is_assigned: Option<Vec<bool>>,
    pub linkage: Option<Vec<[f64; 4]>>,
}

impl Found {
    pub fn of_groups(
        Groups { device, labels, cores }: Groups,
        clustering: Clustering,
    ) -> Result<Self> {
        let all = || Flags::of_words(&device, &vec![u64::MAX; labels.len().div_ceil(64)]);
        let is_dbscan = matches!(clustering, Clustering::Dbscan(_));
        let cores = is_dbscan.then(|| cores.map_or_else(all, Ok)).transpose()?;
        device.synchronize()?;
        Ok(Self { device, labels, scores: None, cores, assigned: None, linkage: None })
    }

    pub fn without_scores(self) -> Self {
        Self { scores: None, ..self }
    }

    /// Spreads the clusters along the tree that they were cut from.
    pub fn assign_noise(&mut self, tree: &Tree) -> Result<()> {
        // Only the first rank has the labels.
        if self.labels.len() == 0 {
            return Ok(());
        }
        let forest = DeviceForest::new(&tree.device, tree.edges(), Goal::Minimum);
        self.assigned = Some(forest.spread(&mut self.labels)?);
        Ok(())
    }

    pub fn into_host(self) -> Result<Labelling> {
        let Self { device, labels, scores, cores, assigned, linkage } = self;
        let [is_core, is_assigned] =
            [cores, assigned].map(|flags| flags.map(|it| booleans(it, &device, labels.len())));
        let [probabilities, outlier_scores] = match scores {
            Some(scores) => scores.map(|it| Some(device.release(it))),
            None => [None, None],
        };
        Ok(Labelling {
            is_core: is_core.transpose()?,
            is_assigned: is_assigned.transpose()?,
            labels: device.release(labels)?,
            probabilities: probabilities.transpose()?,
            outlier_scores: outlier_scores.transpose()?,
            linkage: linkage.map(|rows| device.release(rows)).transpose()?,
        })
    }

    fn into_clusters(self, forest: Forest, core_distances: Option<Vec<f64>>) -> Result<Clusters> {
        let Labelling { labels, probabilities, outlier_scores, is_core, linkage, .. } =
            self.into_host()?;
        let linkage = linkage.unwrap_or_default();
        Ok(Clusters {
            labels,
            probabilities,
            outlier_scores,
            is_core,
            linkage,
            forest,
            core_distances,
        })
    }
}

impl DeviceForest<'_> {
    pub fn cut(self, clustering: Clustering, wants_linkage: bool) -> Result<Found> {
        self.check_suits(clustering)?;
        self.cut_unchecked(clustering, wants_linkage)
    }

    /// MST-kNN and DBSCAN get no labels here.
    fn cut_unchecked(self, clustering: Clustering, wants_linkage: bool) -> Result<Found> {
        if let Clustering::SingleLinkageOfLinked(cut) = clustering {
            return self.cut_linked(cut, wants_linkage);
        }
        let is_by_height = matches!(clustering.as_cut(), Some((Cut::Height(_), _)));
        let dendrogram =
            (wants_linkage || !is_by_height).then(|| Dendrogram::of(self)).transpose()?;
        let (labels, scores) = match (clustering.as_cut(), clustering, &dendrogram) {
            (Some((Cut::Height(height), least)), ..) => (self.labels_at(height, least)?, None),
            (Some((Cut::Clusters(count), _)), _, Some(dendrogram)) => {
                (dendrogram.labels_after(self.merges_for(count)?)?, None)
            }
            (_, Clustering::Hdbscan(settings), Some(dendrogram)) => {
                hdbscan(dendrogram, settings).map(|(labels, scores)| (labels, Some(scores)))?
            }
            _ => (self.device.allocate(0)?, None),
        };
        let linkage = dendrogram.filter(|_| wants_linkage).map(|it| it.linkage()).transpose()?;
        self.device.synchronize()?;
        Ok(Found {
            device: self.device.clone(),
            labels,
            scores,
            cores: None,
            assigned: None,
            linkage,
        })
    }

    fn cut_linked(self, cut: Cut, wants_linkage: bool) -> Result<Found> {
        let is_linked = self.device.release(self.labels_at(
            if self.goal == Goal::Minimum { f64::INFINITY } else { f64::NEG_INFINITY },
            2,
        )?)?;
        let lone = is_linked.iter().filter(|&&label| label == NOISE).count() as u64;
        let cut = match cut {
            // With none, the refusal names the range.
            Cut::Clusters(count @ 1..) => Cut::Clusters(count.saturating_add(lone)),
            other => other,
        };
        let found = self.cut_unchecked(Clustering::SingleLinkage(cut), wants_linkage)?;
        // Clusters are numbered in the order of their lowest vertices, so each loses the lone ones before it.
        let (mut labels, mut numbers) = (self.device.release(found.labels)?, Vec::new());
        let mut next = 0..;
        for (label, linked) in labels.iter_mut().zip(is_linked) {
            if *label as usize == numbers.len() {
                numbers.extend(if linked == NOISE { Some(NOISE) } else { next.next() });
            }
            *label = numbers[*label as usize];
        }
        Ok(Found { labels: self.device.adopt(labels)?, ..found })
    }

    fn merges_for(self, clusters: u64) -> Result<usize> {
        let most = u64::from(self.edges.vertices);
        let least = most - self.edges.len() as u64;
        if (least..=most).contains(&clusters) {
            return Ok((most - clusters) as usize);
        }
        let cause = format!(
            "{most} points in {least} connected pieces make from {least} to {most} clusters, not {clusters}"
        );
        Err(Error::Refused(cause.advise("change", "clusters")))
    }

    pub(super) fn check_suits(self, clustering: Clustering) -> Result<()> {
        clustering.check()?;
        Err(Error::Refused(match clustering {
            _ if self.edges.vertices == 0 => "there is no vertex to cluster".into(),
            Clustering::Hdbscan(_)
                if self.goal == Goal::Maximum || self.has_negative_weight()? =>
            {
                "HDBSCAN needs a minimum forest of distances".give("method", "single")
            }
            Clustering::MstKnn => {
                "MST-kNN finds neighbours anew in every piece; give the points instead".into()
            }
            Clustering::Dbscan(_) => Dbscan::needs_points(),
            _ => return Ok(()),
        }))
    }
}

impl Forest {
    /// Clusters the vertices by these weights as they are, so HDBSCAN's `min_samples` plays no part.
    pub fn cluster(self, clustering: Clustering) -> Result<Clusters> {
        if !self.is_well_formed() {
            return Err(Error::refused("these columns are not those of a forest"));
        }
        self.on_device(Device::host(), |forest| forest.cut(clustering, true))?
            .into_clusters(self, None)
    }

    /// Of a well-formed forest with a vertex.
    pub(crate) fn linkage(&self) -> Result<Vec<[f64; 4]>> {
        Device::host().release(self.on_device(Device::host(), Dendrogram::of)?.linkage()?)
    }
}

/// The clusters of a method that has this `grouping`, without the points' tree.
pub fn at_radius(
    points: &mut Indexed,
    clustering: Clustering,
    grouping: Grouping,
    run: &mut Run,
) -> Result<Found> {
    clustering.check()?;
    Found::of_groups(points::groups(points, grouping, run)?, clustering)
}

/// The points' tree, and its clusters unless they are those of MST-kNN or DBSCAN. Of ranks that have
/// shards, only the first gets them.
pub fn cut_tree(
    points: &mut Indexed,
    k: Option<usize>,
    clustering: Clustering,
    wants_linkage: bool,
    run: &mut Run,
) -> Result<(Tree, Found)> {
    clustering.check()?;
    let count = points.count();
    let min_samples = clustering.min_samples();
    if min_samples > count.into() {
        let cause =
            format!("a core distance takes in {min_samples} points, and there are {count} points");
        let advice = cause.advise("lower", "min_samples");
        return Err(Error::Refused(match clustering {
            Clustering::Hdbscan(_) => advice.when("(by default the minimum cluster size)"),
            _ => advice,
        }));
    }
    let tree = points::exact_tree(points, k, min_samples as usize, run)?;
    if points.shards.as_ref().is_some_and(|it| it.rank > 0) {
        let (device, labels) = (Device::host().clone(), Device::host().allocate(0)?);
        return Ok((
            tree,
            Found { device, labels, scores: None, cores: None, assigned: None, linkage: None },
        ));
    }
    run.progress.begin("Clustering", Amount::Unknown);
    let (device, seconds) = (tree.device.clone(), &mut run.statistics.seconds);
    let roomy = device.or_host_for(DeviceForest::bytes_beside_edges(count));
    let tree = timed(&mut seconds.download, || tree.moved_to(roomy))?;
    let forest =
        DeviceForest::new(&tree.device, tree.edges(), Goal::Minimum).beside(run.team.device());
    let found = timed(seconds.cluster.get_or_insert(0.0), || {
        forest.cut_unchecked(clustering, wants_linkage)
    })?;
    Ok((tree, found))
}

pub fn of_points(
    points: &mut Indexed,
    k: Option<usize>,
    clustering: Clustering,
    run: &mut Run,
) -> Result<Clusters> {
    let (tree, found) = cut_tree(points, k, clustering, true, run)?;
    let mut clusters = timed(&mut run.statistics.seconds.download, || {
        tree.into_host().and_then(|(forest, cores)| found.into_clusters(forest, cores))
    })?;
    if clustering == Clustering::MstKnn {
        let mut seconds = 0.0;
        clusters.labels =
            timed(&mut seconds, || mst_knn(&points.space, points.recall, &clusters.forest, run))?;
        *run.statistics.seconds.cluster.get_or_insert(0.0) += seconds;
    } else if let (Clustering::Dbscan(_), Some(grouping)) = (clustering, clustering.grouping()) {
        let found = at_radius(points, clustering, grouping, run)?;
        let Labelling { labels, is_core, .. } =
            timed(&mut run.statistics.seconds.download, || found.into_host())?;
        (clusters.labels, clusters.is_core) = (labels, is_core);
    }
    Ok(clusters)
}
