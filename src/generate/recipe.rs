//! What to generate.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A connected street map: short edges, about 1.3 a vertex
    Road,
    /// A grid with a random diagonal in each cell
    Mesh,
    /// Edges between uniformly random vertices
    Random,
    /// Power-law degrees (R-MAT, quadrant shares 57/19/19/5)
    Rmat,
    /// Random edges around a known minimum spanning tree, of weight n(n-1)/2
    Planted,
    /// Points in bell-shaped clusters of different widths
    Blobs,
    /// Points spread evenly over the unit cube
    Uniform,
}

#[derive(Clone, Debug, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub kind: Kind,

    /// Number of vertices or points
    #[arg(long, value_name = "N", visible_alias = "points")]
    #[serde(alias = "points")]
    pub vertices: NonZeroU32,

    /// Number of edges, for random, rmat and planted [default: 4 a vertex; rmat: 16]
    #[arg(long, value_name = "M")]
    pub edges: Option<u64>,

    /// The same seed gives the same graph on any machine
    #[arg(long, default_value_t)]
    #[serde(default)]
    pub seed: u64,

    /// Add a random fraction to each weight, which makes them f64
    #[arg(long)]
    #[serde(default)]
    pub decimal_weights: bool,

    /// Coordinates of each point [default: 2]
    #[arg(long, value_name = "D")]
    pub dimensions: Option<NonZeroU32>,

    /// Number of blobs [default: 10]
    #[arg(long, value_name = "C")]
    pub clusters: Option<NonZeroU32>,
}
