//! The device memory that a colouring takes, on either back end.

use mst_cluster_partition::Cost;

use super::ColorProblem;
use crate::engine::Demand;

/// The largest graph that a GPU takes whole: states carry a mark, and the slots of lists have 32-bit positions.
const MOST_VERTICES: u64 = (1 << 30) - 1;
pub const MOST_ARCS: u64 = 5 << 29;
/// With nets, a degree can be as high as their members are many.
pub const MOST_MEMBERS: u64 = (1 << 31) - 2;

/// Its list's start, its rank, its state, the best colour so far, and its places in queues.
const PER_VERTEX: u64 = 40;
/// Its list's start, and either its states in the waves or its losses and its place in a queue.
const PER_NET: u64 = 40;
/// Its ends are kept for the check.
const PER_EDGE: u64 = 8;
/// Its end, and a slot and a half while its list is made or checked.
const PER_ARC: u64 = 11;
/// Counters, bins and the rounding of the arrays.
const FIXED: u64 = 6144;
const LEAST_MESSAGES: u64 = 16;

/// A smaller cap is taken for a mistake.
pub const LEAST: u64 = 640;

/// What one worker holds, at most.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub vertices: u64,
    nets: u64,
    edges: u64,
    pub arcs: u64,
    /// A matrix's entries are listed by column and by row.
    second_arcs: u64,
    spare: u64,
}

impl Footprint {
    pub fn whole(shape: [u32; 2], edges: usize, problem: ColorProblem) -> Self {
        let (vertices, edges) = (u64::from(problem.colored_of(shape)), edges as u64);
        let (nets, arcs, second_arcs) = match problem {
            ColorProblem::Vertices => (0, 2 * edges, 0),
            ColorProblem::Distance2 => (vertices, 2 * edges + vertices, 0),
            ColorProblem::Columns => (shape[0].into(), edges, edges),
            ColorProblem::Rows => (shape[1].into(), edges, edges),
            // A vertex's masks and its places in orders take as much as two nets.
            ColorProblem::Hessian => (2 * vertices, 2 * edges, 0),
            // Each side is also coloured alone, from lists of its own.
            ColorProblem::Both => (2 * vertices, 2 * edges, 2 * edges),
        };
        Self { vertices, nets, edges, arcs, second_arcs, spare: spare(vertices, false) }
    }

    /// Of a worker's `edges`, `cut` have a ghost as an end.
    pub fn share(total: u32, own: usize, [edges, cut]: [usize; 2]) -> Self {
        let vertices = (own + cut).min(total as usize) as u32;
        let whole = Self::whole([vertices; 2], edges, ColorProblem::Vertices);
        // The ids, and the flags of the whole graph's vertices.
        let numbering = 4 * u64::from(vertices) + u64::from(total);
        Self { spare: spare(total.into(), true) + numbering, ..whole }
    }

    pub fn bytes(self) -> u64 {
        let of_arcs = self.edges * PER_EDGE + self.arcs * PER_ARC + self.second_arcs * 4;
        self.spare + self.vertices * PER_VERTEX + self.nets * PER_NET + of_arcs
    }

    pub fn suits_a_gpu(self) -> bool {
        self.vertices <= MOST_VERTICES && self.arcs <= MOST_ARCS
    }

    /// If the lists and the queues are on the host: a start, two states, and the bitmaps of high colours.
    pub fn streamed_bytes(self) -> u64 {
        let start = if self.arcs > u32::MAX.into() { 8 } else { 4 };
        self.spare + self.vertices * (start + 8) + self.arcs / 4
    }

    pub fn demand(self) -> Demand {
        Demand {
            cost: Cost { per_vertex: PER_VERTEX, per_edge: PER_EDGE + 2 * PER_ARC },
            bytes: self.bytes(),
            largest_part: if self.suits_a_gpu() { u64::MAX } else { MOST_VERTICES * PER_VERTEX },
            least: LEAST,
        }
    }
}

/// What a step may allocate for a moment: flags, and among several workers their messages.
pub fn spare(total_vertices: u64, is_shared: bool) -> u64 {
    FIXED + total_vertices / 4 + if is_shared { total_vertices } else { 0 }
}

/// From each worker, so that all of them and a copy of one's own take at most a byte a vertex.
pub fn messages_at_once(total_vertices: u64, workers: usize) -> u32 {
    let copies = workers as u64 + 1;
    ((total_vertices / 8 + LEAST_MESSAGES * 16) / copies).max(1) as u32
}
