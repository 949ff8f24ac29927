//! Constants that set the speed. None of them changes a label.

/// How many merges ahead the cache is told of; the merges themselves are one long chain of misses.
pub const LOOK_AHEAD: usize = 24;

/// Smaller pieces of MST-kNN are searched on the host, many at once.
pub const LEAST_PIECE_FOR_WORKERS: usize = 4096;
