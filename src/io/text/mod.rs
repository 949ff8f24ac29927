//! What the text formats share: encodings, lines, fields and numbers.

mod cursor;
mod lines;
mod number;

use std::borrow::Cow;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use crate::Error;
pub use cursor::Cursor;
pub use lines::{Comments, count_records, split_at_lines};
pub use number::Number;

/// The text without its byte-order mark, as UTF-8 if the mark says that it is UTF-16.
pub fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        None => bytes.into(),
        Some((encoding, mark)) if encoding == UTF_8 => bytes[mark..].into(),
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
    }
}

/// What is wrong at a byte of a text. Lines are counted only when there is an error to report.
#[derive(Debug)]
pub struct Fault {
    pub offset: usize,
    pub cause: String,
}

impl Fault {
    pub fn into_error(self, path: &Path, text: &[u8]) -> Error {
        Error::input_line(path, lines::line_number(text, self.offset), self.cause)
    }
}

/// A field as a message shows it: short, and safe to print.
pub fn quoted(field: &[u8]) -> String {
    const LONGEST: usize = 40;
    let shown = String::from_utf8_lossy(&field[..field.len().min(LONGEST)]);
    format!("`{}{}`", shown.escape_debug(), if field.len() > LONGEST { "..." } else { "" })
}
