//! Constants that set the speed. None of them changes a colour.

/// Vertices or arcs in one task of the CPU back end.
pub const CPU_TASK: usize = 1 << 13;
/// About as many as a GPU runs at once.
pub const GPU_THREADS: usize = 1 << 17;

/// Peeling lists the vertices this far above its threshold, so that it seldom scans them all.
pub fn horizon(threshold: u32) -> u32 {
    threshold.saturating_add(threshold / 8)
}

/// One thread of the CPU takes a wave of up to this many vertices.
pub const WIDEST_LONE_WAVE: u32 = 2048;
/// The CPU colours in sequence, without waves, if those would have at most this many vertices in the mean.
pub const NARROW_WAVE: usize = 64;
/// Between two looks at whether the job is cancelled.
pub const WAVES_A_LAUNCH: u32 = 1 << 13;

/// The waves that take a GPU as long as the host takes for this many vertices and arcs.
pub fn most_waves(size: usize) -> u32 {
    (1024 + size / 4096) as u32
}

/// The same for the waves of a star colouring, which take longer, as the host's sequence does.
pub fn most_star_waves(size: usize) -> u32 {
    (256 + size / 2048) as u32
}

/// A GPU's thread reads a whole list for each arc, so the host makes the stars of a graph with a longer one.
pub const HIGHEST_GPU_STAR_DEGREE: u32 = 128;
/// Between two looks at the queue, and at the number of colours.
pub const STAR_WAVES_A_LOOK: u32 = 16;
pub const STARS_A_CALL: usize = 1 << 12;

/// With fewer vertices and arcs, natural order is left to the host.
pub const SMALLEST_FOR_GPU_WAVES: usize = 1 << 21;
/// Natural order is first tried on this share of the vertices, for at most so many waves.
pub const PROBED_ONE_IN: usize = 64;
pub const PROBING_WAVES: u32 = 128;
/// The host colours a problem that has a larger net.
pub const LARGEST_GPU_NET: u32 = 4096;

/// The edges that a worker deals out at a time.
pub const DEALT_EDGES: usize = 1 << 24;
/// The edges whose ends are joined at a time, in looking for two sides.
pub const JOINED_EDGES: usize = 1 << 18;
