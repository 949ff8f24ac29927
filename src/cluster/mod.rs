//! Clusters from a spanning forest.

mod catalogue;
mod centres;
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
mod prediction;
mod renaming;
mod selection;
mod spreading;
mod tuning;
mod validity;
pub mod verify;

pub use catalogue::catalogue;
pub use centres::Centres;
pub use clusters::{Clusters, Found, Labelling, at_radius, cut_tree, of_points};
pub use condensed_tree::{CondensedRow, CondensedTree};
pub use dendrogram::Dendrogram;
pub use forest::DeviceForest;
pub use kernels::HIERARCHY;
pub use labels::{NOISE, sizes};
pub use methods::{Clustering, Cut, Dbscan, Hdbscan, Selection};
pub use prediction::{Fitted, Predicted, Predictor};
pub use renaming::{in_own_order, keep_names};
pub use validity::validity;
