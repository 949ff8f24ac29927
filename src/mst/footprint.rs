//! The memory that a forest takes to find.

use mst_cluster_partition::Cost;

use crate::engine::Demand;
use crate::model::{Edges, Weights};

/// The largest graph that one solve takes: component numbers carry two marks, and positions are
/// 32 bits with room for a grid's stride.
pub const MOST_VERTICES: u64 = (1 << 30) - 1;
pub const MOST_EDGES: u64 = (1 << 32) - (1 << 26);

/// The device memory that one solve takes, on either back end.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    pub per_vertex: u64,
    pub per_edge: u64,
}

impl Footprint {
    /// Counters, and the rounding of the arrays.
    pub const FIXED: u64 = 1024;

    pub fn of(weights: &Weights) -> Self {
        // A bid and two levels of links; the input, the list, and a byte for flag and segment size.
        Self { per_vertex: 8 + 2 * 4, per_edge: 8 + weights.bytes_each() as u64 + 16 + 1 }
    }

    pub fn bytes(self, vertices: u64, edges: u64) -> u64 {
        Self::FIXED + vertices * self.per_vertex + edges * self.per_edge
    }

    pub fn fits(self, vertices: u64, edges: u64, memory: u64) -> bool {
        vertices <= MOST_VERTICES && edges <= MOST_EDGES && self.bytes(vertices, edges) <= memory
    }

    pub fn demand(graph: &Edges) -> Demand {
        let (vertices, edges) = (graph.vertex_count().into(), graph.edge_count() as u64);
        let footprint @ Self { per_vertex, per_edge } = Self::of(graph.weights());
        let bytes = footprint.bytes(vertices, edges);
        let excess = (vertices as f64 / MOST_VERTICES as f64).max(edges as f64 / MOST_EDGES as f64);
        let largest_part = if excess <= 1.0 { u64::MAX } else { (bytes as f64 / excess) as u64 };
        Demand {
            cost: Cost { per_vertex, per_edge },
            bytes,
            largest_part,
            least: footprint.bytes(2, 1),
        }
    }

    /// How many edges on these vertices fit, once the vertices that they miss are left out.
    pub fn batch_capacity(self, vertices: u32, memory: u64) -> usize {
        let room = memory - Self::FIXED;
        let all_vertices =
            room.saturating_sub(u64::from(vertices) * self.per_vertex) / self.per_edge;
        let two_an_edge = room / (self.per_edge + 2 * self.per_vertex);
        all_vertices.max(two_an_edge).min(MOST_VERTICES / 2) as usize
    }
}
