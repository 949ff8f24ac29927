//! One binary, because each one links HDF5.
//!
//! Tests in a `gpu` module need a GPU, and those in `real_data` need `MST_CLUSTER_DATA`. Both are
//! ignored unless asked for, and then fail if what they need is missing.

#[macro_use]
mod support;

mod api;
mod clusters;
mod coloring;
mod coloring_nets;
mod coloring_stars;
mod commands;
mod configs;
mod copies;
mod damaged_files;
mod domains;
mod downloads;
mod edge_tables;
mod embeddings;
mod forest;
mod formats;
mod graph_files;
mod graphs;
mod interruptions;
mod nccl;
mod partitions;
mod pictures;
mod point_cases;
mod point_files;
mod points;
mod prediction;
mod radius;
mod ranks;
mod reading;
mod real_data;
mod real_data_colors;
mod real_data_points;
mod relabelling;
mod results;
mod roles;
mod shards;
mod sparse_points;
mod split_forest;
#[path = "../stand_ins/mod.rs"]
mod stand_ins;
mod table_cases;
