//! The settings of the tasks on point sets.

use std::path::PathBuf;

use clap::Args;
use clap::builder::BoolishValueParser;
use serde::{Deserialize, Serialize};

use crate::message::{Advise, Message};
use crate::model::Measure;
use crate::{Clustering, Cut, Dbscan, Error, Hdbscan, Metric, Result, Selection, Unit};

const MIN_CLUSTER_SIZE: u64 = 5;
const DBSCAN_MIN_SAMPLES: u64 = 5;

#[derive(Clone, Debug, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Points")]
pub struct PointSettings {
    /// The distance between two points [default: euclidean]
    #[arg(long, value_name = "M")]
    pub metric: Option<Metric>,

    /// The unit of distances and heights, for haversine or hamming [default: radians, or a count]
    #[arg(long, value_name = "U")]
    pub unit: Option<Unit>,

    /// The points are in a periodic box with this side, or with one side for each axis; 0 does not wrap
    #[arg(long = "box", value_name = "L[,L,L]", value_delimiter = ',')]
    #[serde(rename = "box", deserialize_with = "one_or_many")]
    pub sides: Vec<f64>,

    /// The number of neighbours of each point; for an exact tree, it changes only the speed
    #[arg(short, long, value_name = "K")]
    pub k: Option<usize>,

    /// Stop at the forest of the neighbour graph, which may not be the minimum spanning tree
    #[arg(long)]
    pub approximate: bool,
}

fn one_or_many<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<f64>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a box is a number, or a list of numbers")]
    enum Given {
        One(f64),
        Many(Vec<f64>),
    }
    Ok(match Given::deserialize(deserializer)? {
        Given::One(side) => vec![side],
        Given::Many(sides) => sides,
    })
}

impl PointSettings {
    pub fn measure(&self) -> Measure {
        Measure { metric: self.metric.unwrap_or_default(), unit: self.unit, sides: Vec::new() }
            .in_box(&self.sides)
    }

    /// Whether they say how to measure distances, which only points have.
    pub fn name_a_distance(&self) -> bool {
        self.metric.is_some() || self.unit.is_some() || !self.sides.is_empty()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Points")]
pub struct KnnSettings {
    /// Find the neighbours of these other points, which are read as the points are
    #[arg(long, value_name = "FILE")]
    pub queries: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Points")]
pub struct PairsSettings {
    /// List the pairs of points that are at most this far apart
    #[arg(long, value_name = "R", allow_negative_numbers = true)]
    pub radius: Option<f64>,
}

impl PairsSettings {
    pub fn resolve(&self) -> Result<f64> {
        let radius =
            self.radius.ok_or_else(|| Error::Usage("the radius is missing".give("radius", ())))?;
        crate::points::check_radius(radius).map(|()| radius)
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

    /// Make all merges of the single linkage up to and including this height
    #[arg(long, value_name = "H", allow_negative_numbers = true)]
    pub height: Option<f64>,

    /// Smaller clusters are noise [default: 5 for HDBSCAN, 1 with --height]
    #[arg(long, value_name = "N")]
    pub min_cluster_size: Option<u64>,

    /// Points, itself included, within a point's core distance, or within DBSCAN's epsilon [default: the minimum cluster size, or 5 for DBSCAN]
    #[arg(long, value_name = "N")]
    pub min_samples: Option<u64>,

    /// Which clusters of its hierarchy HDBSCAN reports [default: eom]
    #[arg(long)]
    pub selection: Option<Selection>,

    /// DBSCAN's radius; HDBSCAN reports clusters as one if they part at a smaller distance [default for HDBSCAN: 0]
    #[arg(long, value_name = "E")]
    pub epsilon: Option<f64>,

    /// Let HDBSCAN report the whole set as one cluster
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", value_parser = BoolishValueParser::new())]
    pub allow_single_cluster: Option<bool>,

    /// The largest cluster that HDBSCAN selects by excess of mass
    #[arg(long, value_name = "N")]
    pub max_cluster_size: Option<u64>,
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
    /// Regions that are dense within --epsilon, and noise
    Dbscan,
}

impl ClusterSettings {
    pub fn named_method(&self) -> Option<Method> {
        self.method.or((self.clusters.is_some() || self.height.is_some()).then_some(Method::Single))
    }

    pub fn method(&self) -> Method {
        self.named_method().unwrap_or(Method::Hdbscan)
    }

    /// Refuses the settings of HDBSCAN that were given for another method. The message has the
    /// advice to leave them out.
    pub fn check_need_no_density(&self) -> Result<(), Message> {
        let is_dbscan = self.method() == Method::Dbscan;
        let settings = [
            // A cut at a height takes a minimum size too.
            ("min_cluster_size", self.min_cluster_size.is_some() && self.height.is_none()),
            ("min_samples", self.min_samples.is_some() && !is_dbscan),
            ("selection", self.selection.is_some()),
            ("epsilon", self.epsilon.is_some() && !is_dbscan),
            ("allow_single_cluster", self.allow_single_cluster == Some(true)),
            ("max_cluster_size", self.max_cluster_size.is_some()),
        ];
        let mut keys = settings.into_iter().filter_map(|(key, is_given)| is_given.then_some(key));
        let Some(first) = keys.next() else { return Ok(()) };
        let cause = "a setting that was given is for another method".advise("leave out", first);
        Err(keys.fold(cause, |cause, key| cause.and(key, ())))
    }

    pub fn resolve(&self) -> Result<Clustering> {
        let size = self.min_cluster_size.unwrap_or(MIN_CLUSTER_SIZE);
        let clustering = match (self.method(), self.clusters, self.height) {
            (Method::Hdbscan | Method::Dbscan | Method::MstKnn, Some(_), _) => {
                Err("only single linkage is cut into a number of clusters"
                    .advise("leave out", "clusters"))
            }
            (Method::Hdbscan | Method::Dbscan | Method::MstKnn, _, Some(_)) => {
                Err("only single linkage is cut at a height".advise("leave out", "height"))
            }
            (Method::Single, Some(_), Some(_)) => Err("single linkage takes one cut"
                .advise("leave out", "clusters")
                .advise("leave out", "height")),
            (Method::Single | Method::MstKnn, clusters, height)
                if let Err(cause) = self.check_need_no_density() =>
            {
                Err(match (clusters, height) {
                    (None, None) => cause.text.give("method", "hdbscan"),
                    _ => cause,
                })
            }
            (Method::Single, Some(count), None) => {
                Ok(Clustering::SingleLinkage(Cut::Clusters(count)))
            }
            (Method::Single, None, Some(height)) => Ok(match self.min_cluster_size {
                Some(min_cluster_size) => Clustering::FriendsOfFriends { height, min_cluster_size },
                None => Clustering::SingleLinkage(Cut::Height(height)),
            }),
            (Method::Single, None, None) => {
                Err("single linkage takes one cut".give("clusters", ()).give("height", ()))
            }
            (Method::Dbscan, None, None) => self.check_need_no_density().and_then(|()| {
                let epsilon =
                    self.epsilon.ok_or_else(|| "DBSCAN's radius is missing".give("epsilon", ()))?;
                Ok(Clustering::Dbscan(Dbscan::new(
                    epsilon,
                    self.min_samples.unwrap_or(DBSCAN_MIN_SAMPLES),
                )))
            }),
            (Method::MstKnn, None, None) => Ok(Clustering::MstKnn),
            (Method::Hdbscan, None, None) => Ok(Clustering::Hdbscan(
                Hdbscan::new(size)
                    .min_samples(self.min_samples.unwrap_or(size))
                    .selection(self.selection.unwrap_or_default())
                    .epsilon(self.epsilon.unwrap_or(0.0))
                    .allow_single_cluster(self.allow_single_cluster == Some(true))
                    .max_cluster_size(self.max_cluster_size),
            )),
        };
        let clustering = clustering.map_err(Error::Usage)?;
        clustering.check().map(|()| clustering)
    }
}
