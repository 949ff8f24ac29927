//! The device memory that each way of finding a forest takes, on either back end.

use mst_cluster_partition::Cost;

use crate::device::{EdgeView, Flags, Shape};
use crate::engine::Demand;

/// The largest graph that one solve takes: component numbers carry two marks, and positions are
/// 32 bits with room for a grid's stride.
pub const MOST_VERTICES: u64 = (1 << 30) - 1;
pub const MOST_EDGES: u64 = (1 << 32) - (1 << 26);

/// A bid and two levels of links.
const PER_VERTEX: u64 = 8 + 2 * 4;
/// The list, and a byte for flags and segment sizes. The forest's columns later take their place.
const SCRATCH_PER_EDGE: u64 = 16 + 1;

/// The memory formulas for edges of this shape.
#[derive(Clone, Copy)]
pub struct Footprint(pub Shape);

impl Footprint {
    /// Counters, and the rounding of the arrays.
    pub const FIXED: u64 = 1024;
    /// What one edge of any shape takes.
    pub const LEAST: u64 = Self::FIXED + 2 * PER_VERTEX + 24 + SCRATCH_PER_EDGE;

    pub fn cost(self) -> Cost {
        Cost { per_vertex: PER_VERTEX, per_edge: self.0.bytes_each() + SCRATCH_PER_EDGE }
    }

    /// One solve. Past its limits, this is more than any device has.
    pub fn whole(self, vertices: u64, edges: u64) -> u64 {
        let is_too_large = vertices > MOST_VERTICES || edges > MOST_EDGES;
        if is_too_large {
            u64::MAX
        } else {
            Self::FIXED + vertices * PER_VERTEX + edges * self.cost().per_edge
        }
    }

    /// One solve of edges with ids, beside a second list as long: its leftovers, or a copy as it grows.
    pub fn subgraph(self, vertices: u64, edges: u64) -> u64 {
        let (with_ids, originals) = (Self(self.0.with_ids()), 4 * vertices);
        let second_list = edges * (with_ids.0.bytes_each() + 1 - SCRATCH_PER_EDGE);
        with_ids.whole(vertices, edges).saturating_add(second_list + originals)
    }

    /// A window of all workers' edges, beside a `part` of it that is being sent or solved.
    pub fn window(self, vertices: u64, edges: u64, part: u64) -> u64 {
        let plain = Self(Shape { has_ids: false, ..self.0 });
        let solving = plain.whole(vertices.min(2 * part), part);
        // Before and after, the ends of some edges are copied out to join sets.
        let most = solving.max(8 * edges);
        let flags = 3 * Flags::bytes(edges) + 2 * Flags::bytes(vertices);
        most.saturating_add(edges * plain.0.bytes_each() + flags + Self::FIXED)
    }

    /// Solving a copy of a worker's edges around the vertices that others have too.
    pub fn contraction(self, vertices: u64, edges: u64) -> u64 {
        let besides = edges * (self.0.bytes_each() + 1) + 3 * Flags::bytes(vertices);
        self.subgraph(vertices.min(2 * edges), edges).saturating_add(besides + Self::FIXED)
    }

    /// What a worker needs for sharing to pay: room for two forests.
    pub fn sharing(self, vertices: u64, edges: u64) -> u64 {
        self.subgraph(vertices, edges.min(2 * vertices))
    }

    /// How many edges a subgraph may have, once the vertices that they miss are left out.
    pub fn subgraph_capacity(self, vertices: u64, memory: u64) -> usize {
        let free_bytes = |vertices| memory.saturating_sub(self.subgraph(vertices, 0));
        let each = |vertices| self.subgraph(vertices, 1) - Self::FIXED;
        (free_bytes(vertices) / each(0)).max(free_bytes(0) / each(2)).min(MOST_VERTICES / 2)
            as usize
    }

    /// The most edges of a chunk that fit beside the forest so far and the next chunk, if that is
    /// enough for streaming to pay.
    pub fn chunk(self, vertices: u64, edges: u64, memory: u64) -> Option<u64> {
        let (forest, each) =
            (vertices.min(edges), self.subgraph(0, 1) - Self::FIXED + 2 * self.0.bytes_each());
        let chunk =
            (memory.checked_sub(self.subgraph(vertices, forest))? / each).min(MOST_EDGES - forest);
        (chunk > forest / 4).then_some(chunk)
    }

    pub fn demand(edges: EdgeView) -> Demand {
        let (vertices, count, cost) =
            (u64::from(edges.vertices), edges.len() as u64, Self(edges.shape).cost());
        let bytes = Self::FIXED + vertices * cost.per_vertex + count * cost.per_edge;
        let excess = (vertices as f64 / MOST_VERTICES as f64).max(count as f64 / MOST_EDGES as f64);
        let largest_part = if excess <= 1.0 { u64::MAX } else { (bytes as f64 / excess) as u64 };
        Demand { cost, bytes, largest_part, least: Self::LEAST }
    }
}
