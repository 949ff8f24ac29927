//! Partition files as gpmetis and KaHIP write them: one part number a line.

use std::fmt;

use crate::MAX_PARTS;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct FileError {
    /// Counted from 1. None if no one line is at fault.
    pub line: Option<u64>,
    pub cause: String,
}

impl fmt::Display for FileError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(out, "line {line}: {}", self.cause),
            None => out.write_str(&self.cause),
        }
    }
}

/// The part of each vertex. Blank lines may only follow the last number.
pub fn parse_partition_file(text: &str, vertex_count: u32) -> Result<Vec<u32>, FileError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text).trim_end();
    let mut part = Vec::with_capacity((vertex_count as usize).min(text.len().div_ceil(2)));
    for (line, content) in (1..).zip(text.lines()) {
        let at_line = |cause| FileError { line: Some(line), cause };
        part.push(parse_part(content.trim()).map_err(at_line)?);
        if line > vertex_count.into() {
            return Err(at_line(format!(
                "more part numbers than the graph's {vertex_count} vertices"
            )));
        }
    }
    if part.len() < vertex_count as usize {
        let cause =
            format!("{} part numbers, but the graph has {vertex_count} vertices", part.len());
        return Err(FileError { line: None, cause });
    }
    Ok(part)
}

fn parse_part(field: &str) -> Result<u32, String> {
    const SHOWN_CHARACTERS: usize = 40;
    field.parse().ok().filter(|&part| part < MAX_PARTS).ok_or_else(|| {
        let found = match field {
            "" => "a blank line".to_owned(),
            _ => format!("{:?}", field.chars().take(SHOWN_CHARACTERS).collect::<String>()),
        };
        format!("expected one part number from 0 to {}, found {found}", MAX_PARTS - 1)
    })
}
