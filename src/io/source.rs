//! Input bytes.
