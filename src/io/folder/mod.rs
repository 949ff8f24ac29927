//! A folder or a glob as one data set, whose rows are those of its files in turn.

mod frames;
pub mod listing;
mod text;

pub use frames::Chain;
pub use text::with_text;

use super::source::Source;

/// The end of a summary's `read_as`.
pub fn describe(source: &Source) -> String {
    match source.files().len() {
        0 | 1 => String::new(),
        count => format!("; {count} files"),
    }
}
