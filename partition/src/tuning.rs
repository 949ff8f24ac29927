//! Every tuning constant. Changing one may change a partition, never its validity.

/// The fewest cheap items that are worth a task of their own.
pub const TASK_ITEMS: usize = 1 << 14;
/// The same for boundary vertices, each of which costs several cache misses.
pub const TASK_VERTICES: usize = 512;
/// Flat loops take this many vertices or edges at a time, which stay in the first cache. A power
/// of two.
pub const BATCH_INPUTS: usize = 512;

/// Ranges start from the loads of at most this many blocks of vertices.
pub const RANGE_BLOCKS: usize = 1 << 18;
/// A range may end inside a block only if the block outweighs 1/this of a part.
pub const BLOCKS_PER_PART: u64 = 128;
/// Degrees pass through this many private counters, so that threads do not fight over hubs.
pub const PRIVATE_COUNTERS: usize = 1 << 10;

/// Coarsening stops at this many vertices, or at `COARSE_VERTICES_PER_PART` if that is more.
pub const COARSE_VERTICES: usize = 1 << 13;
pub const COARSE_VERTICES_PER_PART: usize = 96;
/// However many parts there are, METIS gets no more vertices than this.
pub const MOST_COARSE_VERTICES: usize = 1 << 19;
/// METIS gets at most this many edges for each vertex it may be given.
pub const COARSE_EDGES_PER_VERTEX: usize = 8;
/// A cluster may weigh this many times the mean at which coarsening stops.
pub const HEAVIEST_CLUSTER: u64 = 8;
/// A level that keeps more than this percentage of vertices plus edges shows that there is no
/// small cut to find. Roads and meshes keep under 50.
pub const STALLED_PERCENT: usize = 80;
/// Ratings vary by up to this fraction, which breaks ties and keeps trees of choices shallow.
pub const RATING_NOISE: f32 = 0.25;
/// Trees of choices become one cluster up to a depth of 2^this.
pub const POINTER_JUMPS: usize = 2;
/// Vertices without neighbours gather in runs of this many numbers.
pub const ISOLATED_RUN: u32 = 16;

/// METIS repeats each bisection, up to `MOST_TRIES` times, while the arcs of the coarsest graph
/// times the depth of the recursion times the tries stay under this.
pub const BISECTION_ARCS: usize = 1 << 21;
pub const MOST_TRIES: usize = 8;
/// What all the bisections together may add to a part, in thousandths of its share.
pub const BISECTION_SLACK_PERMILLE: u64 = 10;

/// Refinement fills a part to at most this much over its share, in thousandths.
pub const SLACK_PERMILLE: u64 = 30;
/// Above this, vertices leave a part even for parts that they do not touch.
pub const MOST_SLACK_PERMILLE: u64 = 39;
/// Vertex counts are kept even too, unless some vertex outweighs this many average ones.
pub const EVEN_LOAD_RATIO: u64 = 8;
/// How far over its share of the vertices a part may then grow, in thousandths.
pub const SIZE_SLACK_PERMILLE: u64 = 40;
/// A part's load and size count as alike if, each over its limit, they differ by this fraction.
pub const ALIKE_SHARES: f64 = 0.02;
/// The most rounds of each kind of rebalancing on one level.
pub const REBALANCE_ROUNDS: usize = 12;

/// Refinement of a level ends after this many rounds without a better cut.
pub const FRUITLESS_ROUNDS: usize = 8;
/// It also ends after this many rounds, or after visiting this many arcs or half of the level's.
pub const REFINE_ROUNDS: usize = 32;
pub const REFINE_ARCS: usize = 1 << 22;
/// A vertex is tried if its move loses at most this percentage of its weight to its own part.
pub const TOLERATED_LOSS_PERCENT: i64 = 75;
/// Vertices with more neighbours stay put during refinement: one would hold up a whole round.
pub const MOST_MOVABLE_DEGREE: usize = 1 << 12;
