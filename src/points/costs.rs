//! What a search takes of a device.

/// The device memory of a search.
#[derive(Clone, Copy)]
pub struct Costs {
    pub fixed: usize,
    pub per_point: usize,
    /// Without its list.
    pub per_query: usize,
    /// For each query, eighths of a byte for each point of the block, up to `paired_points`.
    pub bits_per_pair: usize,
    pub paired_points: usize,
    pub most_queries: usize,
}

impl Costs {
    pub fn of_query(self, k: usize, block: usize) -> usize {
        self.per_query + 12 * k + (self.bits_per_pair * block.min(self.paired_points)).div_ceil(8)
    }
}
