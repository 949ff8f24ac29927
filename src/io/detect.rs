//! Telling a file's format.

use std::path::Path;

use super::arrow;
use super::format::Format;
use super::options::ReadOptions;
use super::source::{Source, has_egr_layout};
use super::text::{self, Comments, Cursor};
use crate::message::Advise;
use crate::{Error, Progress, Result};

/// By signature, then by extension, then by how the text opens. What is left is a table.
pub fn format_of(source: &Source, options: &ReadOptions) -> Result<Format> {
    let source = source.files().iter().find(|it| !it.bytes().is_empty()).unwrap_or(source);
    let (path, bytes) = (source.path(), source.bytes());
    if bytes.is_empty() {
        return Err(Error::input(path, "the file is empty"));
    }
    let head = text::decode(&bytes[..bytes.len().min(1 << 20)]);
    let format = options
        .format
        .or_else(|| of_signature(&head))
        .or_else(|| {
            (bytes.starts_with(b"PAR1") && bytes.ends_with(b"PAR1")).then_some(Format::Parquet)
        })
        .or_else(|| Format::of_name(path))
        .or_else(|| has_egr_layout(bytes).then_some(Format::Egr))
        .or_else(|| arrow::is_stream(bytes).then_some(Format::Arrow))
        .or_else(|| of_opening(&head));
    // A stray NUL is reported with its line. A binary file has them from its start.
    let is_binary = options.encoding.is_none()
        && head.iter().take(256).filter(|&&it| it == 0).count() > 3
        && head.iter().take_while(|&&it| it != 0).last() != Some(&b'\n');
    match format {
        None if is_binary => Err(Error::input(
            path,
            "this is no text, nor any binary format that is read"
                .give("format", ())
                .when("if it is one"),
        )),
        _ => Ok(format.unwrap_or(Format::Table)),
    }
}

pub fn format_at(path: &Path, options: &ReadOptions, progress: &dyn Progress) -> Result<Format> {
    Source::open_within(path, None, progress)?.finish(progress, |it| format_of(it, options))
}

fn of_signature(head: &[u8]) -> Option<Format> {
    let banner = Cursor::new(head.trim_ascii_start(), 0).field();
    match head {
        [0x89, b'H', b'D', b'F', b'\r', b'\n', 0x1a, b'\n', ..] => Some(Format::Hdf5),
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Some(Format::Npy),
        _ if head.starts_with(b"ARROW1\0\0") => Some(Format::Arrow),
        _ => banner.to_ascii_lowercase().ends_with(b"%matrixmarket").then_some(Format::Mtx),
    }
}

fn of_opening(head: &[u8]) -> Option<Format> {
    let first_record = |comments: &[u8; 2]| {
        let mut cursor = Cursor::new(head, 0);
        cursor.seek_record(Comments(*comments));
        cursor
    };
    let has = |part: &[u8]| memchr::memmem::find(head, part).is_some();
    let mut problem = first_record(b"cc");
    let problem_line = [(); 4].map(|()| problem.field());
    if head.starts_with(b"PK\x03\x04") {
        Some(if has(b"xl/") { Format::Xlsx } else { Format::Npz })
    } else if matches!(head, [_, _, _, _, 0, 0, 0, 0, b'{', b'"', ..]) {
        Some(Format::Safetensors)
    } else if head.trim_ascii_start().starts_with(b"<") && has(b"<graphml") {
        Some(Format::Graphml)
    } else if matches!(problem_line, [b"p", [b'a'..=b'z', ..], _, [b'0'..=b'9', ..]]) {
        Some(Format::Dimacs)
    } else if head.starts_with(b"#FPS1") {
        Some(Format::Fps)
    } else if is_fasta(head) {
        Some(Format::Fasta)
    } else if first_record(b"%%").field().eq_ignore_ascii_case(b"@relation") {
        Some(Format::Arff)
    } else {
        has(b"NODE_COORD_SECTION").then_some(Format::Tsplib)
    }
}

/// A table's first heading may start with `>` too, and then its rows have delimiters.
fn is_fasta(head: &[u8]) -> bool {
    let head = head.trim_ascii_start();
    let second_line = &head[text::next_line(head, 0)..];
    let sequence = Cursor::new(second_line, 0).field();
    let is_of_sequence = |byte: &u8| byte.is_ascii_alphabetic() || b"-.?*~".contains(byte);
    let is_alone = second_line[..text::next_line(second_line, 0)].trim_ascii_end() == sequence;
    head.starts_with(b">") && is_alone && sequence.iter().all(is_of_sequence)
}
