//! The clustering methods, and their settings.

use crate::message::{Advise, Message};
use crate::points::Grouping;
use crate::{Error, Result};

/// A way to cluster.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Clustering {
    /// The components that are left when the tree's heaviest edges are removed.
    SingleLinkage(Cut),
    /// The same among the vertices that have an edge. The others, such as rows that were set aside, are noise.
    SingleLinkageOfLinked(Cut),
    /// Single linkage at a height, whose small groups are noise.
    FriendsOfFriends {
        /// The linking length.
        height: f64,
        /// The smallest group that is reported.
        min_cluster_size: u64,
    },
    /// Keeps the tree's edges between near neighbours. It needs the points, and no settings.
    MstKnn,
    /// Dense regions, and noise.
    Hdbscan(Hdbscan),
    /// The regions that are dense at one radius, and noise. It needs the points.
    Dbscan(Dbscan),
}

/// Where single linkage stops merging.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cut {
    /// When this many clusters are left.
    Clusters(u64),
    /// After the merges at this height.
    Height(f64),
}

/// Which clusters of its hierarchy HDBSCAN reports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Selection {
    /// The most stable, by excess of mass
    #[default]
    Eom,
    /// The smallest
    Leaf,
}

/// The settings of HDBSCAN, as in scikit-learn.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hdbscan {
    /// The smallest cluster that is reported, from 2.
    pub min_cluster_size: u64,
    /// The points within a point's core distance, itself included.
    pub min_samples: u64,
    /// Which clusters are reported.
    pub selection: Selection,
    /// Clusters that part at a smaller distance are reported as one.
    pub epsilon: f64,
    /// Whether the whole set may be the one cluster.
    pub allow_single_cluster: bool,
    /// The largest cluster that excess of mass selects.
    pub max_cluster_size: Option<u64>,
}

impl Hdbscan {
    /// With `min_samples` equal to the size, and selection by excess of mass.
    pub fn new(min_cluster_size: u64) -> Self {
        Self {
            min_cluster_size,
            min_samples: min_cluster_size,
            selection: Selection::Eom,
            epsilon: 0.0,
            allow_single_cluster: false,
            max_cluster_size: None,
        }
    }

    /// With another `min_samples`.
    pub fn min_samples(self, min_samples: u64) -> Self {
        Self { min_samples, ..self }
    }

    /// With another `selection`.
    pub fn selection(self, selection: Selection) -> Self {
        Self { selection, ..self }
    }

    /// With another `epsilon`.
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { epsilon, ..self }
    }

    /// With another `allow_single_cluster`.
    pub fn allow_single_cluster(self, allow_single_cluster: bool) -> Self {
        Self { allow_single_cluster, ..self }
    }

    /// With another `max_cluster_size`.
    pub fn max_cluster_size(self, size: impl Into<Option<u64>>) -> Self {
        Self { max_cluster_size: size.into(), ..self }
    }
}

/// The settings of DBSCAN, as in scikit-learn. A border point goes to its nearest core point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dbscan {
    /// Points at this distance or less are neighbours.
    pub epsilon: f64,
    /// The neighbours that make a core point, itself included.
    pub min_samples: u64,
    /// Whether a point without any link, such as a row that was set aside, is always noise.
    pub(crate) drops_lone: bool,
}

impl Dbscan {
    /// With a radius, and the points within it that make a core point.
    pub fn new(epsilon: f64, min_samples: u64) -> Self {
        Self { epsilon, min_samples, drops_lone: false }
    }

    /// Why a graph or a forest will not do.
    pub(crate) fn needs_points() -> Message {
        "DBSCAN counts the neighbours of each point, so it takes the points or a matrix of their \
         distances, not a graph, a forest or a result"
            .into()
    }
}

impl Clustering {
    /// Single linkage's cut, and its smallest cluster.
    pub(crate) fn as_cut(self) -> Option<(Cut, u64)> {
        match self {
            Self::SingleLinkage(cut) | Self::SingleLinkageOfLinked(cut) => Some((cut, 1)),
            Self::FriendsOfFriends { height, min_cluster_size } => {
                Some((Cut::Height(height), min_cluster_size))
            }
            Self::MstKnn | Self::Hdbscan(_) | Self::Dbscan(_) => None,
        }
    }

    /// The search at one radius that gives its labels without a tree, if there is one.
    pub(crate) fn grouping(self) -> Option<Grouping> {
        let drops_lone = matches!(self, Self::SingleLinkageOfLinked(_));
        match (self, self.as_cut()) {
            (Self::Dbscan(Dbscan { epsilon, min_samples, drops_lone }), _) => {
                Some(Grouping { radius: epsilon, min_samples, min_size: 1, drops_lone })
            }
            (_, Some((Cut::Height(radius @ 0.0..), min_size))) => {
                Some(Grouping { radius, min_samples: 1, min_size, drops_lone })
            }
            _ => None,
        }
    }

    /// Above 1, the points' tree is one of mutual reachability.
    pub(crate) fn min_samples(self) -> u64 {
        match self {
            Self::Hdbscan(it) => it.min_samples,
            Self::Dbscan(it) => it.min_samples,
            _ => 1,
        }
    }

    /// For points of which some may have been set aside.
    pub(crate) fn of_linked_if(self, sets_aside: bool) -> Self {
        match self.as_cut() {
            Some((cut, ..=1)) if sets_aside => Self::SingleLinkageOfLinked(cut),
            None if let Self::Dbscan(it) = self => {
                Self::Dbscan(Dbscan { drops_lone: sets_aside, ..it })
            }
            _ => self,
        }
    }

    pub(crate) fn check(self) -> Result<()> {
        Err(Error::Usage(match self {
            _ if matches!(self.as_cut(), Some((Cut::Height(height), _)) if !height.is_finite()) => {
                "the height must be finite".advise("change", "height")
            }
            Self::Hdbscan(it) if it.min_cluster_size < 2 => {
                "a cluster has at least 2 points".advise("raise", "min_cluster_size")
            }
            _ if self.min_samples() < 1 => {
                "a point counts as its own sample".advise("raise", "min_samples")
            }
            Self::Hdbscan(Hdbscan { epsilon, .. }) | Self::Dbscan(Dbscan { epsilon, .. })
                if !(0.0..f64::INFINITY).contains(&epsilon) =>
            {
                "epsilon is a distance, from 0".advise("change", "epsilon")
            }
            Self::Hdbscan(it) if it.max_cluster_size == Some(0) => {
                "a cluster has at least 2 points".advise("raise", "max_cluster_size")
            }
            _ => return Ok(()),
        }))
    }
}
