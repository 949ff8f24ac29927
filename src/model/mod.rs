//! The data that every other module speaks of.

mod bit_rows;
mod compact_points;
mod coordinates;
mod distances;
mod edges;
mod flag_value;
mod forest;
mod graph;
mod labels;
mod metric;
mod missing;
mod partition;
mod point_array;
mod points;
mod sparse_rows;
mod texts;
mod total;
mod weights;

pub use bit_rows::BitRows;
pub use coordinates::Coordinates;
pub(crate) use coordinates::{double, with_coordinates};
pub use distances::{
    NO_LINK, ROUNDING, check_zeros_are_copies, looks_like_distances, may_be_distances, not_square,
    not_zero_on_diagonal,
};
pub use edges::{Edges, MAX_VERTICES, check_lengths};
pub use flag_value::as_flag_value;
pub use forest::{Forest, Goal};
pub use graph::{Graph, Records};
pub use labels::{Label, Labels};
pub use metric::{Measure, Metric, Unit};
pub use mst_cluster_arrays::*;
pub use partition::Partition;
pub use point_array::{Compact, PointArray};
pub use points::{Neighbours, Pairs, Points};
pub use sparse_rows::{Entry, SparseRows};
pub use texts::Texts;
pub use total::Total;
pub(crate) use weights::with_weights;
pub use weights::{Weight, Weights};
