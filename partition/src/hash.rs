//! Repeatable stand-in for random numbers.

/// 32 well-mixed bits.
pub fn hash(value: u64) -> u32 {
    const ODD_GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
    let spread = value.wrapping_mul(ODD_GOLDEN_RATIO);
    ((spread ^ (spread >> 32)).wrapping_mul(ODD_GOLDEN_RATIO) >> 32) as u32
}
