//! Constants that set the speed. None of them changes an answer.

/// Above this many edges a vertex, the light edges are solved first and the rest filtered.
const FILTER_ABOVE_EDGES_PER_VERTEX: f64 = 2.0;

/// Enough for most vertices to end in one component, which then swallows most heavy edges.
const LIGHT_EDGES_PER_VERTEX: f64 = 1.15;

/// Weights sampled to find the light edges.
pub const SAMPLES: usize = 1024;

/// A warp's stretch of the edge list is at most this long at first. Short ones keep the part of the
/// graph that is being worked on within the L2 cache.
pub const LONGEST_GPU_SEGMENT: usize = 1024;

/// Edges or components in one task of the CPU back end.
pub const CPU_TASK: usize = 1 << 14;

/// The rank among the samples of the heaviest light edge, if filtering pays.
pub fn light_rank(vertices: u32, edges: usize) -> Option<usize> {
    let vertices_per_edge = f64::from(vertices) / edges as f64;
    (vertices_per_edge * FILTER_ABOVE_EDGES_PER_VERTEX < 1.0)
        .then_some((LIGHT_EDGES_PER_VERTEX * vertices_per_edge * SAMPLES as f64) as usize)
}

/// The share of cut edges above which a split job skips its parts and goes straight to batches.
pub const LARGEST_USEFUL_CUT: f64 = 0.25;

/// Edges sampled to cut the order of all edges into windows.
pub const WINDOW_SAMPLES: usize = 1 << 16;

/// How many undecided edges to take in one pass over the graph, if a batch holds `capacity`.
pub fn window(vertices: u32, edges: usize, capacity: usize) -> usize {
    /// A window that must be sorted into batches is this share of the edges, to bound the passes.
    const PASSES: usize = 32;
    /// Much more than an edge a vertex mostly copies edges that a smaller batch would have ruled out.
    const LEAST_USEFUL: usize = 1 << 20;
    let with_room_for_error = capacity - capacity / 10;
    with_room_for_error.min(LEAST_USEFUL.max(vertices as usize)).max(edges / PASSES)
}
