//! Sizes far above real use, past which an input is refused.

pub const LINE_BYTES: usize = 256 << 20;
pub const COLUMNS: usize = 1 << 22;
pub const CELL_BYTES: usize = 1 << 20;

/// The most that `stored` compressed bytes may expand to.
pub fn expansion(stored: usize) -> u64 {
    const ALWAYS_ALLOWED: u64 = 256 << 20;
    const RATIO: u64 = 200;
    (stored as u64 * RATIO).max(ALWAYS_ALLOWED)
}
