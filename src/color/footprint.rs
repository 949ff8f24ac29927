//! The device memory that one solve takes, on either back end.

use mst_cluster_partition::Cost;

use crate::engine::Demand;
use crate::model::Edges;

/// The largest graph that one solve takes: states carry a mark, and arcs have 32-bit positions.
pub const MOST_VERTICES: u64 = (1 << 30) - 1;
pub const MOST_ARCS: u64 = (1 << 32) - (1 << 20);

/// Offset, rank, state, place in the order, and a queue entry.
pub const PER_VERTEX: u64 = 4 * 4 + 16;
/// Its end, a place among those awaited, and a byte for bitmaps and large vertices' entries.
pub const PER_ARC: u64 = 4 + 4 + 1;
/// Counters, and the rounding of the arrays.
pub const FIXED: u64 = 640;
/// Bins of degrees, for a solve that ranks the vertices itself.
pub const BINS: u64 = 2048;

/// A batch of one vertex.
pub const LEAST: u64 = FIXED + PER_VERTEX + 4;

pub fn bytes(vertices: u64, arcs: u64) -> u64 {
    FIXED + BINS + vertices * PER_VERTEX + arcs * PER_ARC
}

/// The most bytes that the limits of one solve allow, whatever the graph's shape.
pub fn largest(vertices: u64, arcs: u64) -> u64 {
    let is_within = vertices <= MOST_VERTICES && arcs <= MOST_ARCS;
    if is_within { u64::MAX } else { MOST_VERTICES * PER_VERTEX }
}

pub fn demand(graph: &Edges) -> Demand {
    let (vertices, arcs) = (graph.vertex_count().into(), 2 * graph.edge_count() as u64);
    let cost = Cost { per_vertex: PER_VERTEX, per_edge: 2 * PER_ARC };
    Demand {
        cost,
        bytes: bytes(vertices, arcs),
        largest_part: largest(vertices, arcs),
        least: LEAST,
    }
}
