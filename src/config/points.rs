//! The settings of the tasks on point sets.

use std::path::PathBuf;

use clap::Args;
use serde::{Deserialize, Serialize};

use crate::message::Advise;
use crate::model::Measure;
use crate::{Error, Metric, Result, Unit};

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
    #[serde(rename = "box", deserialize_with = "super::lists::deserialize")]
    pub sides: Vec<f64>,

    /// The number of neighbours of each point; for an exact tree, it changes only the speed
    #[arg(short, long, value_name = "K")]
    pub k: Option<usize>,

    /// Stop at the forest of the neighbour graph, which may not be the minimum spanning tree
    #[arg(long)]
    pub approximate: bool,

    /// Let a search of embeddings miss neighbours, as long as it finds this share of them, such as 0.98
    #[arg(long, value_name = "R", allow_negative_numbers = true)]
    pub recall: Option<f64>,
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
