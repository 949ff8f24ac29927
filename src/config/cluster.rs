//! The settings of clustering.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args};
use serde::{Deserialize, Serialize};

use super::lists;
use crate::message::{Advise, Message};
use crate::{Clustering, Cut, Dbscan, Error, Hdbscan, Result, Selection};

const MIN_CLUSTER_SIZE: u64 = 5;
const DBSCAN_MIN_SAMPLES: u64 = 5;

#[derive(Clone, Debug, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Clusters")]
pub struct ClusterSettings {
    /// How to cluster [default: single with --clusters or --height, else hdbscan]
    #[arg(long)]
    pub method: Option<Method>,

    /// Cut the single linkage into K clusters; a list gives a column for each
    #[arg(long, value_name = "K[,K]", value_delimiter = ',', action = ArgAction::Set)]
    #[serde(with = "lists")]
    pub clusters: Vec<u64>,

    /// Make all merges of the single linkage up to and including this height; a list gives a column for each
    #[arg(long, value_name = "H[,H]", value_delimiter = ',', action = ArgAction::Set)]
    #[arg(allow_negative_numbers = true)]
    #[serde(with = "lists")]
    pub height: Vec<f64>,

    /// Smaller clusters are noise; a list gives a column for each [default: 5 for HDBSCAN, 1 with --height]
    #[arg(long, value_name = "N[,N]", value_delimiter = ',', action = ArgAction::Set)]
    #[serde(with = "lists")]
    pub min_cluster_size: Vec<u64>,

    /// Points, itself included, within a point's core distance, or within DBSCAN's epsilon [default: the smallest minimum cluster size, or 5 for DBSCAN]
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

    /// Give each noise point the cluster that the tree joins it to first
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", value_parser = BoolishValueParser::new())]
    pub assign_noise: Option<bool>,

    /// Spread your own labels along the tree, from a table of names and labels
    #[arg(long, value_name = "FILE")]
    pub seeds: Option<PathBuf>,

    /// Clusters keep the numbers that they had in this earlier result
    #[arg(long, value_name = "OLD.h5")]
    pub keep_names: Option<PathBuf>,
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
    /// Your own labels from --seeds, spread along the tree
    Seeds,
}

/// What is done with the labels of a job's first cut.
#[derive(Clone, Default)]
pub struct Relabelling {
    /// All cuts with their names, if there are several.
    pub cuts: Vec<(String, Clustering)>,
    /// For each cut, what tells it from those of another job.
    pub values: Vec<CutValues>,
    pub assigns_noise: bool,
    pub is_seeded: bool,
    pub seeds: Option<PathBuf>,
    pub keep_names: Option<PathBuf>,
}

impl Relabelling {
    pub fn spreads(&self) -> bool {
        self.assigns_noise || self.is_seeded
    }

    /// Whether there is more to do than to assign the noise, which can be done where the tree lies.
    pub fn needs_host(&self) -> bool {
        !self.cuts.is_empty() || self.is_seeded || self.keep_names.is_some()
    }

    pub fn is_wanted(&self) -> bool {
        self.assigns_noise || self.needs_host()
    }
}

/// One value of each setting that may be a list.
#[derive(Clone, Copy, PartialEq)]
pub struct CutValues {
    clusters: Option<u64>,
    height: Option<f64>,
    min_cluster_size: Option<u64>,
}

impl ClusterSettings {
    pub fn named_method(&self) -> Option<Method> {
        let is_cut = !self.clusters.is_empty() || !self.height.is_empty();
        self.method
            .or(self.seeds.as_ref().map(|_| Method::Seeds))
            .or(is_cut.then_some(Method::Single))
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
            ("min_cluster_size", !self.min_cluster_size.is_empty() && self.height.is_empty()),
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

    /// One for each cut.
    pub fn cut_values(&self) -> Vec<CutValues> {
        fn at<T: Copy>(values: &[T], index: usize) -> Option<T> {
            values.get(index).or(values.first()).copied()
        }
        let count = self.clusters.len().max(self.height.len()).max(self.min_cluster_size.len());
        let values = |index| CutValues {
            clusters: at(&self.clusters, index),
            height: at(&self.height, index),
            min_cluster_size: at(&self.min_cluster_size, index),
        };
        (0..count.max(1)).map(values).collect()
    }

    /// The values of the one setting that has several, as a table's headings give them.
    fn cut_names(&self) -> Result<Vec<String>> {
        fn names(values: &[impl ToString]) -> Vec<String> {
            values.iter().map(ToString::to_string).collect()
        }
        let all = [
            ("clusters", names(&self.clusters)),
            ("height", names(&self.height)),
            ("min_cluster_size", names(&self.min_cluster_size)),
        ];
        let mut lists = all.into_iter().filter(|(_, names)| names.len() > 1);
        let repeats =
            |names: &[String]| (1..names.len()).any(|it| names[..it].contains(&names[it]));
        Err(Error::Usage(match (lists.next(), lists.next()) {
            (Some(_), Some((key, _))) => "only one setting can be a list".advise("change", key),
            (Some((key, names)), _) if repeats(&names) => {
                "a cut is listed twice".advise("change", key)
            }
            (only, _) => return Ok(only.map(|it| it.1).unwrap_or_default()),
        }))
    }

    /// `sets_aside` tells whether some rows may have been set aside.
    pub fn relabelling(&self, sets_aside: bool) -> Result<Relabelling> {
        let values = self.cut_values();
        let cut = |(name, &values)| Ok((name, self.resolve_cut(values)?.of_linked_if(sets_aside)));
        Ok(Relabelling {
            cuts: self.cut_names()?.into_iter().zip(&values).map(cut).collect::<Result<_>>()?,
            values,
            assigns_noise: self.assign_noise == Some(true),
            is_seeded: self.method() == Method::Seeds,
            seeds: self.seeds.clone(),
            keep_names: self.keep_names.clone(),
        })
    }

    /// The first cut.
    pub fn resolve(&self) -> Result<Clustering> {
        self.resolve_cut(self.cut_values()[0])
    }

    fn resolve_cut(&self, values: CutValues) -> Result<Clustering> {
        let size = values.min_cluster_size.unwrap_or(MIN_CLUSTER_SIZE);
        // All cuts share one tree.
        let least_size = self.min_cluster_size.iter().copied().min().unwrap_or(size);
        let clustering = match (self.method(), values.clusters, values.height) {
            (method, ..) if method != Method::Seeds && self.seeds.is_some() => {
                Err("seeds take the place of a method".advise("leave out", "method"))
            }
            (Method::Seeds, ..) if self.keep_names.is_some() => {
                Err("seeds have their own names".advise("leave out", "keep_names"))
            }
            // They take only the tree and its linkage from this cut.
            (Method::Seeds, None, None) => {
                self.check_need_no_density().map(|()| Clustering::SingleLinkage(Cut::Height(0.0)))
            }
            (Method::Hdbscan | Method::Dbscan | Method::MstKnn | Method::Seeds, Some(_), _) => {
                Err("only single linkage is cut into a number of clusters"
                    .advise("leave out", "clusters"))
            }
            (Method::Hdbscan | Method::Dbscan | Method::MstKnn | Method::Seeds, _, Some(_)) => {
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
            (Method::Single, None, Some(height)) => Ok(match values.min_cluster_size {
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
                    .min_samples(self.min_samples.unwrap_or(least_size))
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
