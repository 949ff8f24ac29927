//! What the text formats share: encodings, lines, fields and numbers.

mod cursor;
mod lines;
mod number;

use std::borrow::Cow;
use std::path::Path;

use bytesize::ByteSize;
use encoding_rs::{Encoding, UTF_8};

use super::limits;
use super::source::Source;
use crate::message::Message;
use crate::{Error, Result};
pub use cursor::Cursor;
pub use lines::{Comments, is_blank, is_line_end, next_line, split_at_lines};
pub use number::{Number, leading_integer};

/// The number of lines that are neither blank nor comments.
pub fn count_records(text: &[u8], comments: Comments) -> usize {
    lines::count_unindented_records(text, comments)
        .unwrap_or_else(|| Cursor::new(text, 0).record_offsets(comments).count())
}

/// The text without its byte-order mark, as UTF-8 if the mark says that it is UTF-16.
pub fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        None => bytes.into(),
        Some((encoding, mark)) if encoding == UTF_8 => bytes[mark..].into(),
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
    }
}

/// The decoded text with each bare CR as LF, for a parser that knows only LF and CRLF.
pub fn decode_lines(bytes: &[u8]) -> Vec<u8> {
    let text = decode(bytes);
    let is_bare = |at: usize| text[at] == b'\r' && text.get(at + 1) != Some(&b'\n');
    (0..text.len()).map(|at| if is_bare(at) { b'\n' } else { text[at] }).collect()
}

/// A decoded input, none of whose lines is past the limit.
pub struct Text<'a> {
    pub path: &'a Path,
    pub bytes: Cow<'a, [u8]>,
    /// The sheet of a workbook that it was made from, as CSV.
    pub sheet: Option<&'a str>,
}

impl<'a> Text<'a> {
    pub fn of(source: &'a Source, encoding: Option<&str>) -> Result<Self> {
        let bytes = match encoding.map(|label| Encoding::for_label(label.as_bytes()).ok_or(label)) {
            None => decode(source.bytes()),
            Some(Ok(encoding)) => {
                encoding.decode(source.bytes()).0.into_owned().into_bytes().into()
            }
            Some(Err(label)) => {
                let cause = format!("`{label}` is not an encoding, such as windows-1252");
                return Err(Error::usage(cause));
            }
        };
        let text = Self { path: source.path(), bytes, sheet: None };
        match lines::first_longer_than(&text.bytes, limits::LINE_BYTES) {
            None => Ok(text),
            Some(offset) => {
                let limit = ByteSize(limits::LINE_BYTES as u64);
                Err(text
                    .error(Fault::new(offset, format!("the line is over the limit of {limit}"))))
            }
        }
    }

    pub fn error(&self, fault: Fault) -> Error {
        fault.into_error(self.path, &self.bytes)
    }

    pub fn line_of(&self, offset: usize) -> u64 {
        lines::line_number(&self.bytes, offset)
    }
}

/// What is wrong at a byte of a text. Lines are counted only when there is an error to report.
#[derive(Debug)]
pub struct Fault {
    pub offset: usize,
    pub cause: Message,
}

impl Fault {
    pub fn new(offset: usize, cause: impl Into<Message>) -> Self {
        Self { offset, cause: cause.into() }
    }

    pub fn into_error(self, path: &Path, text: &[u8]) -> Error {
        let line = Some(lines::line_number(text, self.offset));
        Error::Input { path: path.to_owned(), line, cause: self.cause }
    }
}
