//! The engine as a caller sees it.

mod answer;
mod arrays;
mod engine;
mod forest;
mod graph;
mod point_set;
mod point_shard;
mod points;
mod sent_points;

pub use answer::{Answer, Datasets};
pub use arrays::{
    EdgeArrays, PointArrays, common_gpu, coordinates_on_host, copy_to, matrix_on_host,
    sparse_points_on_host, weights_on_host,
};
pub use engine::{Engine, EngineBuilder, Load, gib, mib};
pub use forest::SpanningForest;
pub use graph::{GraphShard, LoadedGraph};
pub use point_set::{PointSet, PointSource, among_queries};
pub use point_shard::PointShard;
pub use points::LoadedPoints;
pub use sent_points::{SentPoints, Shipment};
