//! Sizes far above real use, past which an input is refused.

use bytesize::ByteSize;

use crate::memory;
use crate::model::MAX_VERTICES;

pub const LINE_BYTES: usize = 256 << 20;
pub const COLUMNS: usize = 1 << 22;
pub const CELL_BYTES: usize = 1 << 20;

/// The most that `stored` compressed bytes may expand to.
pub fn expansion(stored: usize) -> u64 {
    const ALWAYS_ALLOWED: u64 = 256 << 20;
    const RATIO: u64 = 200;
    (stored as u64 * RATIO).max(ALWAYS_ALLOWED)
}

/// Refuses a file of `stored` bytes that declares that it expands to so many.
pub fn check_expansion(expanded: u64, stored: usize) -> Result<(), String> {
    let most = expansion(stored);
    if expanded > most {
        let cause = format!("it expands past the limit of {}", ByteSize(most));
        return Err(format!("{cause}; if that is meant, store it uncompressed"));
    }
    Ok(())
}

/// What solving takes for a vertex, and the least that reading takes for an arc.
const VERTEX_BYTES: u128 = 24;
const ARC_BYTES: u128 = 12;

/// Refuses sizes that cannot be held. Readers call it before they allocate.
pub fn check_sizes(vertices: u64, arcs: u64) -> Result<(), String> {
    memory::ensure_fits(
        &format!("{vertices} vertices and {arcs} arcs"),
        u128::from(vertices) * VERTEX_BYTES + u128::from(arcs) * ARC_BYTES,
    )?;
    check_count(vertices)
}

pub fn check_count(vertices: u64) -> Result<(), String> {
    if vertices > MAX_VERTICES.into() {
        return Err(format!("{vertices} vertices are more than the limit of {MAX_VERTICES}"));
    }
    Ok(())
}

/// What another crate's reader gives. Some of those panic on a damaged file.
pub fn unless_damaged<T, E: ToString>(read: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(read)) {
        Ok(outcome) => {
            outcome.map_err(|error| error.to_string().escape_debug().take(200).collect())
        }
        Err(_) => Err("its parts do not fit together".into()),
    }
}
