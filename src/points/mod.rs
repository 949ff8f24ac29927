//! Exact nearest neighbours and spanning trees of point sets.
//!
//! Everything here works on keys, which order as distances do and are the same on every back end.

mod array;
mod copies;
mod cores;
mod distance;
mod domains;
mod entries;
mod footprint;
mod form;
mod host_footprint;
mod index;
mod indexed;
mod inverted;
mod kd_order;
mod kd_tree;
mod kernels;
mod list;
mod lists;
mod magnitudes;
mod matrix;
mod neighbours;
mod radius;
mod recall;
mod recasting;
mod rows;
mod searcher;
mod searching;
mod shards;
mod sketches;
mod space;
mod spanning;
mod sparse;
mod tiles;
mod tree;
mod tuning;
pub mod verify;

pub use array::{Array, Encoding};
pub use footprint::fits;
pub use host_footprint::{HostBytes, ListLengths, host_bytes};
pub use indexed::Indexed;
pub use kernels::MOST_TREE_DIMENSIONS;
pub use lists::Lists;
pub use neighbours::{
    approximate_forest, lists_by_id, lists_on_host, neighbours, neighbours_of_queries,
};
pub use radius::{
    DevicePairs, Grouping, Groups, check_radius, groups, groups_of_sparse, pairs, pairs_of_sparse,
};
pub use recall::check_recall;
pub use searching::modules;
pub use shards::Shards;
pub use space::Space;
pub use sparse::{SparseDistances, check_sparse_distances};
pub use tree::{Tree, exact_tree};
