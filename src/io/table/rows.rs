//! Splitting a table's text into rows and cells.

use std::borrow::Cow;

use bytesize::ByteSize;
use csv_core::ReadFieldResult;

use super::{networkx, spreadsheet_errors};
use crate::io::limits;
use crate::io::options::Delimiter;
use crate::io::text::{Comments, Cursor, Fault, is_blank, is_line_end, next_line};

#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiter: Delimiter,
    pub quote: u8,
    pub comments: Comments,
}

/// Cells are unquoted, and without the blanks around them.
#[derive(Clone, Default)]
pub struct Row<'a> {
    pub offset: usize,
    pub cells: Vec<Cow<'a, [u8]>>,
}

impl Row<'_> {
    /// Empty past the last cell.
    pub fn cell(&self, column: usize) -> &[u8] {
        self.cells.get(column).map_or(&[], |cell| cell)
    }

    pub fn filled(&self) -> impl Iterator<Item = &[u8]> {
        self.cells.iter().map(|cell| &**cell).filter(|cell| !cell.is_empty())
    }

    /// The number of cells up to the last that is not empty.
    pub fn used_width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    /// Whether the cells from `first` on are 0, 1, 2..., as pandas names columns.
    pub fn counts_from_zero(&self, first: usize) -> bool {
        (first..self.used_width())
            .zip(0u32..)
            .all(|(column, count)| self.cell(column) == count.to_string().as_bytes())
    }

    pub fn fits(&self, width: usize) -> bool {
        self.used_width() <= width && self.cells.len() >= width
    }

    pub fn into_owned(self) -> Row<'static> {
        let cells = self.cells.into_iter().map(|cell| cell.into_owned().into());
        Row { offset: self.offset, cells: cells.collect() }
    }

    pub fn names(&self) -> Vec<String> {
        self.cells.iter().map(|cell| String::from_utf8_lossy(cell).trim().to_owned()).collect()
    }
}

pub struct Rows<'a> {
    text: &'a [u8],
    /// At the start or the end of a line, between rows.
    pub offset: usize,
    /// The first row of bare delimiters that was passed over.
    pub first_empty: Option<usize>,
    dialect: Dialect,
    /// Made at the first quote, with room for a cell.
    unquoter: Option<Box<(csv_core::Reader, Vec<u8>)>>,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a [u8], offset: usize, dialect: Dialect) -> Self {
        Self { text, offset, first_empty: None, dialect, unquoter: None }
    }

    /// Reads the next row that is neither empty nor a comment. False if there is none.
    pub fn read(&mut self, row: &mut Row<'a>) -> Result<bool, Fault> {
        loop {
            let mut cursor = Cursor::new(self.text, self.offset);
            if !cursor.seek_record(Comments::NONE) {
                return Ok(false);
            }
            let line = &self.text[cursor.offset()..];
            if self.dialect.comments.start_with(line[0]) {
                // A spreadsheet's error would otherwise hide its row as a comment.
                let first = line.split(|byte| b",;\t\r\n".contains(byte)).next().unwrap_or(line);
                spreadsheet_errors::refuse(first)
                    .map_err(|cause| Fault::new(cursor.offset(), cause))?;
                self.offset = next_line(self.text, cursor.offset());
                continue;
            }
            // Leading tabs may be empty cells.
            let skipped = self.text[self.offset..cursor.offset()].iter().rev();
            self.offset = cursor.offset() - skipped.take_while(|&&byte| is_blank(byte)).count();
            row.offset = self.offset;
            self.split(&mut row.cells).map_err(|cause| Fault::new(row.offset, cause))?;
            if row.used_width() > 0 {
                return Ok(true);
            }
            self.first_empty.get_or_insert(row.offset);
        }
    }

    fn peek(&self) -> u8 {
        self.text.get(self.offset).copied().unwrap_or(b'\n')
    }

    fn split(&mut self, cells: &mut Vec<Cow<'a, [u8]>>) -> Result<(), String> {
        let delimiter = self.dialect.delimiter.byte();
        let is_spaced = self.dialect.delimiter == Delimiter::Space;
        cells.clear();
        loop {
            while is_blank(self.peek()) && (is_spaced || self.peek() != delimiter) {
                self.offset += 1;
            }
            if is_spaced && (is_line_end(self.peek()) || self.skip_trailing_comment()) {
                return Ok(());
            }
            if cells.len() == limits::COLUMNS {
                return Err(format!("the row is over the limit of {} columns", limits::COLUMNS));
            }
            if cells.len() == 2 && self.take_attributes(cells) {
                return Ok(());
            }
            if self.peek() == self.dialect.quote {
                cells.push(self.quoted_cell()?);
            } else {
                let rest = &self.text[self.offset..];
                let other_delimiter = if is_spaced { b'\t' } else { delimiter };
                let ends = |&byte: &u8| {
                    (byte == delimiter) | (byte == other_delimiter) | is_line_end(byte)
                };
                let length = rest.iter().position(ends).unwrap_or(rest.len());
                if length > limits::CELL_BYTES {
                    return Err(format!("a cell is over the limit of {}", cell_limit()));
                }
                self.offset += length;
                cells.push(rest[..length].trim_ascii_end().into());
            }
            if is_line_end(self.peek()) {
                return Ok(());
            }
            self.offset += 1;
        }
    }

    /// NetworkX ends each edge with a dictionary, of which the weight becomes the last cell.
    fn take_attributes(&mut self, cells: &mut Vec<Cow<'a, [u8]>>) -> bool {
        if self.peek() != b'{' {
            return false;
        }
        let rest = self.text[self.offset..next_line(self.text, self.offset)].trim_ascii_end();
        let Some(weight) = networkx::weight(rest) else { return false };
        cells.push(weight.into());
        self.offset += rest.len();
        true
    }

    fn skip_trailing_comment(&mut self) -> bool {
        let mut cursor = Cursor::new(self.text, self.offset);
        let is_comment =
            self.peek() == b'#' && self.dialect.comments.start_with(b'#') && cursor.take_tag(b'#');
        if is_comment {
            cursor.skip_line();
            self.offset = cursor.offset();
        }
        is_comment
    }

    fn quoted_cell(&mut self) -> Result<Cow<'a, [u8]>, String> {
        let Dialect { delimiter, quote, .. } = self.dialect;
        let (reader, buffer) = &mut **self.unquoter.get_or_insert_with(|| {
            let reader =
                csv_core::ReaderBuilder::new().delimiter(delimiter.byte()).quote(quote).build();
            Box::new((reader, vec![0; limits::CELL_BYTES + 1]))
        });
        reader.reset();
        let rest = &self.text[self.offset..];
        let (outcome, taken, written) = reader.read_field(rest, buffer);
        let length = taken - usize::from(matches!(outcome, ReadFieldResult::Field { .. }));
        let raw = rest[..length].trim_ascii_end();
        let written = written.saturating_sub(length - raw.len());

        // The library forgives a stray quote, which would join rows unnoticed.
        let quotes = memchr::memchr_iter(quote, raw).count();
        if quotes % 2 == 1 || !raw.ends_with(&[quote]) || written + quotes / 2 + 1 != raw.len() {
            return Err(format!(
                "a quote opens a cell but does not close at its end, within the limit of {}; \
                 close it, and double each quote inside",
                cell_limit()
            ));
        }
        self.offset += length;
        Ok(if quotes == 2 { raw[1..=written].into() } else { buffer[..written].to_vec().into() })
    }
}

fn cell_limit() -> ByteSize {
    ByteSize(limits::CELL_BYTES as u64)
}
