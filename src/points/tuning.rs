//! Constants that set the speed. None of them changes an answer.

/// Up to this many dimensions a k-d tree is always used. With more, it is first tried on a sample.
pub const SURE_TREE_DIMENSIONS: usize = 4;

/// A domain that fills a card is so large that its tree prunes well in more dimensions. Knowing that, it
/// keeps no room for tiles, and takes nearly twice the points.
pub fn sure_tree_dimensions(is_domain: bool) -> usize {
    if is_domain { 10 } else { SURE_TREE_DIMENSIONS }
}

/// The tree is used if most of the sample's searches enter at most one in this many of its leaves.
pub const GPU_TREE_ONE_IN: usize = 64;
pub const CPU_TREE_ONE_IN: usize = 3;
/// In a domain, they may enter up to one in this many.
pub const VISITED_TREE_ONE_IN: usize = 8;
/// The sample is this many runs of 32 points.
pub const TRIAL_RUNS: usize = 16;

/// A warp's queries share one walk of the tree, and a few queries lie far apart. So each takes up
/// to a whole warp, until they fill a GPU. This is the logarithm of a query's lanes.
pub fn query_spread(queries: usize) -> u32 {
    const LANES_OF_A_GPU: usize = 1 << 17;
    (LANES_OF_A_GPU / queries.max(1)).clamp(1, 32).ilog2()
}

/// The queries of one launch of a GPU's walk, which take a tenth of a second or so. It is a power of two.
pub fn walked_at_once(axes: usize) -> usize {
    1 << (28 - axes.clamp(4, 7))
}

/// The neighbours that an exact tree starts from.
pub const FEW_DIMENSIONS_K: usize = 7;
pub const MANY_DIMENSIONS_K: usize = 16;
/// Among few points, the CPU spends more on filling long lists than on searching again.
pub fn cpu_tiles_k(points: usize) -> usize {
    (points / 512).clamp(SearchTuning::TILES_K, MANY_DIMENSIONS_K)
}
/// Longer lists than this are not kept for the tree, and give only the core distances.
pub const LONGEST_KEPT_FOR_CORES: usize = 64;
/// Lists that are wanted only for their last key are found this many places at a time.
pub const CORE_BATCH_PLACES: usize = 1 << 26;

/// Equal rows are merged if that drops one row in this many. In a k-d tree, it must drop half.
pub const MERGED_ONE_IN: usize = 16;
/// A sample of this many times the root of the rows' number then has about nine copies or more.
pub const COPY_SAMPLE_FACTOR: u64 = 12;
pub const LEAST_SAMPLED_COPIES: usize = 3;

/// Rounds go on without searching while at least one component in this many is proven.
pub const PROVEN_ONE_IN: usize = 4;

/// Space is cut by a sample of this many points for each domain, which evens them out to within a few percent.
pub const SAMPLES_PER_DOMAIN: usize = 4096;
/// So a domain is planned to leave one in this many of its places empty.
pub const DOMAIN_HEADROOM_ONE_IN: usize = 12;
/// If more than one point in this many would search abroad, one in this many of those goes first.
pub const SCOUTS_ONE_IN: usize = 32;
/// A domain's halo reaches as far as the first of these percentiles of its unsure cores that leaves the
/// two together no larger than so many domains.
pub const HALO_PERCENTILES: [usize; 4] = [100, 98, 90, 60];
pub const MOST_HALO_DOMAINS: usize = 3;
/// Points near a border hold this many places at a time of lists that are wanted only for their last.
pub const TOURING_PLACES: usize = 1 << 23;
/// Components that span domains are sized by this many points of each worker.
pub const SIZING_SAMPLES: usize = 2048;

/// How the rounds of an exact tree search.
#[derive(Clone, Copy)]
pub struct SearchTuning {
    /// The neighbours that a search keeps, for the rounds after its own.
    pub k: usize,
    /// A search reaches this far past its component's best key, so that its result lasts.
    pub reach: f64,
    /// The branches that a search may enter at first.
    pub most_branches: u32,
    /// One in so many points searches in each pass, and gives the later ones a bound. These are powers of two.
    pub passes: &'static [u64],
}

impl SearchTuning {
    pub const TILES_K: usize = 4;

    /// Passes are dear on a GPU, where a small one takes nearly as long as a large one.
    pub fn of_tiles(are_passes_dear: bool) -> Self {
        Self {
            k: Self::TILES_K,
            reach: 1.5,
            most_branches: u32::MAX,
            passes: if are_passes_dear { &[1] } else { &[16, 1] },
        }
    }

    /// Where a bound spares no work, a search reaches as far as it can.
    pub const OF_WHOLE_ROWS: Self =
        Self { k: Self::TILES_K, reach: f64::MAX, most_branches: u32::MAX, passes: &[1] };

    /// A comparison of bits stops at its bound, so the tightest bounds pay on any device.
    pub const OF_BITS: Self =
        Self { k: 1, reach: 1.0, most_branches: u32::MAX, passes: &[256, 16, 1] };

    pub fn of_tree(dimensions: usize, are_passes_dear: bool) -> Self {
        let (reach, most_branches) =
            (2f64.powf(2.0 / dimensions.max(2) as f64), 64 * dimensions.max(2).pow(2) as u32);
        let passes: &[u64] = match are_passes_dear {
            true if dimensions <= SURE_TREE_DIMENSIONS => &[1],
            true => &[32, 1],
            false => &[256, 16, 1],
        };
        Self { k: 1, reach, most_branches, passes }
    }
}

/// At one radius, a walk that joins sets stops after this many leaves and close points in its first
/// round, and after so many times as many in each further one.
pub const FIRST_MEETINGS: u64 = 16;
pub const MEETINGS_GROWTH: u64 = 4;
/// Without a tree, each point is first joined to so many of its nearest.
pub const FIRST_JOINED_K: usize = 8;
/// Lists within a radius are found this many places at a time. Full ones grow by this factor.
pub const RADIUS_BATCH_PLACES: usize = 1 << 25;
pub const LIST_GROWTH: usize = 8;
/// So many points of a sample may be close to all others before it shows that there are too many pairs.
pub const SAMPLED_HUBS: usize = 4;

/// There is a pivot for this many points, if there are enough points to prune any.
pub const POINTS_PER_PIVOT: usize = 32;
pub const LEAST_POINTS_FOR_PIVOTS: usize = 1024;

/// One thread of a GPU that went through more pairs of cells would hold up all the others. It may
/// take longer where a tile does, which is for rows of many layers of bits.
pub fn most_cell_tests(is_gpu: bool, layers: usize, dimensions: usize) -> u64 {
    if is_gpu {
        (layers.saturating_sub(1) * dimensions / 32).clamp(64, 2048) as u64
    } else {
        u64::MAX
    }
}

pub const MOST_TILED_QUERIES: usize = 1 << 18;
/// A GPU keeps a bit for each query and each point of a stage's tiles.
pub const MOST_STAGE_TILES: usize = 256;
/// A stage is this many times as long as all before it.
pub const STAGE_GROWTH: usize = 2;
/// Exact keys take this many waves of blocks: few enough that a warp averages over several queries,
/// and enough to even out the multiprocessors.
pub const REFINE_WAVES: usize = 8;

/// One launch searches for at most so many sparse rows, with so many entries together.
pub const MOST_SPARSE_QUERIES: usize = 1 << 18;
pub const MOST_BATCH_ENTRIES: usize = 1 << 24;

/// Points sampled for the centre and the scale of the tiles.
pub const SAMPLES: usize = 256;
pub const CPU_TASK: usize = 1 << 12;
