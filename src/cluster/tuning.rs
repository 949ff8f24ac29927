//! Constants that set the speed. None of them changes a label.

/// Smaller subtrees of MST-kNN are searched on the host, many at once.
pub const LEAST_SUBTREE_FOR_WORKERS: usize = 4096;
