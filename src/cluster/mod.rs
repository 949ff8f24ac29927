//! Clusters from a spanning forest.

mod clusters;
mod condensed;
mod condensed_tree;
mod dendrogram;
mod forest;
mod hdbscan;
mod kernels;
mod labels;
mod methods;
mod mst_knn;
mod selection;
mod tuning;
pub mod verify;

pub use clusters::{Clusters, Found, Labelling, at_radius, cut_tree, of_points};
pub use condensed_tree::{CondensedRow, CondensedTree};
pub use dendrogram::Dendrogram;
pub use forest::DeviceForest;
pub use kernels::HIERARCHY;
pub use labels::{NOISE, sizes};
pub use methods::{Clustering, Cut, Dbscan, Hdbscan, Selection};
