//! Constants that set the speed. None of them changes a colour.

/// Vertices or arcs in one task of the CPU back end.
pub const CPU_TASK: usize = 1 << 13;

/// Peeling lists the vertices this far above its threshold, so that it seldom scans them all.
pub fn horizon(threshold: u32) -> u32 {
    threshold.saturating_add(threshold / 8)
}

/// Consecutive ranks of a batch that the GPU works on together, as a power of two.
pub const BATCH_CLASS_SHIFT: u32 = 8;
