//! Clusters from a spanning forest.

mod clusters;
mod hdbscan;
mod labels;
mod linkage;
mod mst_knn;
mod tuning;
pub mod verify;

pub use clusters::{Clustering, Clusters, Hdbscan, of_points};
pub use labels::NOISE;
use labels::components;
pub use labels::sizes;
pub use linkage::{Cut, Dendrogram};
