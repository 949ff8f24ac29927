//! The settings of the tasks on point sets.

use clap::Args;
use serde::{Deserialize, Serialize};

use crate::cluster::Cut;
use crate::model::Metric;
use crate::{Error, Result};

const MIN_CLUSTER_SIZE: u64 = 5;

#[derive(Clone, Debug, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Points")]
pub struct PointSettings {
    /// The distance between two points [default: euclidean]
    #[arg(long, value_name = "M")]
    pub metric: Option<Metric>,

    /// Neighbours of each point; for an exact tree, only where the work starts
    #[arg(short, long, value_name = "K")]
    pub k: Option<usize>,

    /// Stop at the forest of the neighbour graph, which may not be the minimum spanning tree
    #[arg(long)]
    pub approximate: bool,
}

impl PointSettings {
    pub(super) fn overridden_by(self, flags: Self) -> Self {
        Self {
            metric: flags.metric.or(self.metric),
            k: flags.k.or(self.k),
            approximate: flags.approximate || self.approximate,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Clusters")]
pub struct ClusterSettings {
    /// [default: single with --clusters or --height, else hdbscan]
    #[arg(long)]
    pub method: Option<Method>,

    /// Cut the single linkage into K clusters
    #[arg(long, value_name = "K")]
    pub clusters: Option<u64>,

    /// Cut the single linkage just above this height
    #[arg(long, value_name = "H", allow_negative_numbers = true)]
    pub height: Option<f64>,

    /// The smallest cluster that HDBSCAN reports [default: 5]
    #[arg(long, value_name = "N")]
    pub min_cluster_size: Option<u64>,

    /// Points, itself included, within a point's core distance [default: the minimum cluster size]
    #[arg(long, value_name = "N")]
    pub min_samples: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Single linkage, cut by count or height
    Single,
    /// Tree edges between near neighbours; needs no settings
    MstKnn,
    /// Dense regions, and noise
    Hdbscan,
}

/// Cluster settings that agree with each other.
#[derive(Clone, Copy, Debug)]
pub enum Clustering {
    Single(Cut),
    MstKnn,
    Hdbscan { min_cluster_size: u64, min_samples: u64 },
}

impl ClusterSettings {
    pub(super) fn overridden_by(self, flags: Self) -> Self {
        let names_cut = flags.clusters.is_some() || flags.height.is_some();
        // Another method leaves behind the details of the config's.
        let is_other = (flags.method.is_some() || names_cut) && flags.method() != self.method();
        let base = if is_other { Self::default() } else { self };
        Self {
            method: flags.method.or(base.method),
            clusters: if names_cut { flags.clusters } else { base.clusters },
            height: if names_cut { flags.height } else { base.height },
            min_cluster_size: flags.min_cluster_size.or(base.min_cluster_size),
            min_samples: flags.min_samples.or(base.min_samples),
        }
    }

    fn method(&self) -> Method {
        self.method.unwrap_or(if self.clusters.is_some() || self.height.is_some() {
            Method::Single
        } else {
            Method::Hdbscan
        })
    }

    pub(super) fn resolve(&self) -> Result<Clustering> {
        let names_density = self.min_cluster_size.is_some() || self.min_samples.is_some();
        let min_cluster_size = self.min_cluster_size.unwrap_or(MIN_CLUSTER_SIZE);
        let min_samples = self.min_samples.unwrap_or(min_cluster_size);
        let mistake = match (self.method(), self.clusters, self.height) {
            (Method::Single | Method::MstKnn, ..) if names_density => {
                "--min-cluster-size and --min-samples go with --method hdbscan"
            }
            (Method::Single, Some(count), None) => {
                return Ok(Clustering::Single(Cut::Clusters(count)));
            }
            (Method::Single, None, Some(height)) if height.is_finite() => {
                return Ok(Clustering::Single(Cut::Height(height)));
            }
            (Method::Single, ..) => {
                "--method single takes either --clusters K or a finite --height H"
            }
            (Method::MstKnn, None, None) => return Ok(Clustering::MstKnn),
            (Method::Hdbscan, None, None) if min_cluster_size < 2 || min_samples < 1 => {
                "--min-cluster-size is at least 2, and --min-samples at least 1"
            }
            (Method::Hdbscan, None, None) => {
                return Ok(Clustering::Hdbscan { min_cluster_size, min_samples });
            }
            _ => "--clusters and --height go with --method single",
        };
        Err(Error::Usage(mistake.into()))
    }
}
