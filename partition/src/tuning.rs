//! Every tuning constant. Changing one may change a partition, never its validity.

/// The fewest cheap items that are worth a task of their own.
pub const TASK_ITEMS: usize = 1 << 14;
/// The same for boundary vertices, each of which costs several cache misses.
pub const TASK_VERTICES: usize = 512;

/// Ranges start from the loads of at most this many blocks of vertices.
pub const RANGE_BLOCKS: usize = 1 << 18;
/// A range may end inside a block only if the block outweighs 1/this of a part.
pub const BLOCKS_PER_PART: u64 = 128;
/// Degrees pass through this many private counters, so that threads do not fight over hubs.
pub const PRIVATE_COUNTERS: usize = 1 << 10;

/// METIS repeats each bisection, up to `MOST_TRIES` times, while the arcs of the coarsest graph
/// times the depth of the recursion times the tries stay under this.
pub const BISECTION_ARCS: usize = 1 << 21;
pub const MOST_TRIES: usize = 8;
/// What all the bisections together may add to a part, in thousandths of its share.
pub const BISECTION_SLACK_PERMILLE: u64 = 20;

/// Rebalancing and refinement fill a part to at most this much over its share, in thousandths.
pub const SLACK_PERMILLE: u64 = 30;
/// Above this, vertices leave a part even for parts that they do not touch.
pub const MOST_SLACK_PERMILLE: u64 = 39;
/// Vertex counts are kept even too, unless some vertex outweighs this many average ones, or a part has
/// fewer vertices than this. Among so few, two constraints cost much time and many cut edges.
pub const EVEN_LOAD_RATIO: u64 = 8;
pub const LEAST_EVEN_SIZE: u64 = 512;
/// How far over its share of the vertices a part may then grow, in thousandths.
pub const SIZE_SLACK_PERMILLE: u64 = 40;
/// A part's load and size count as alike if, each over its limit, they differ by this fraction.
pub const ALIKE_SHARES: f64 = 0.02;
/// The most rounds of each kind of rebalancing.
pub const REBALANCE_ROUNDS: usize = 12;

/// Vertices with more neighbours stay put during rebalancing: one would hold up a whole round.
pub const MOST_MOVABLE_DEGREE: usize = 1 << 12;
