//! A table's text, its dialect and its first rows.

use std::ops::Range;

use rayon::prelude::*;

use super::cells::{self, Decimals};
use super::rows::{Dialect, Row, Rows};
use super::sample;
use crate::io::limits;
use crate::io::options::{CommentMarks, Delimiter, ReadOptions};
use crate::io::text::{self, Comments, Cursor, Fault, Text, is_blank, is_line_end, next_line};
use crate::message::{Advise, Message, quoted};
use crate::progress::{Amount, Progress};

pub struct Table<'a> {
    pub text: &'a Text<'a>,
    pub options: &'a ReadOptions,
    pub dialect: Dialect,
    /// Where the rows start, once a title and a header are taken off.
    start: usize,
    /// The first rows from `start` on.
    pub sample: Vec<Row<'a>>,
    pub header: Option<Row<'a>>,
    titles: usize,
}

/// Whole rows, for one task.
pub struct Chunk {
    pub bytes: Range<usize>,
    /// No fewer than it holds.
    pub most_rows: usize,
}

impl<'a> Table<'a> {
    pub fn open(text: &'a Text, options: &'a ReadOptions) -> Self {
        let bytes = &*text.bytes;
        let mut start = (0..options.skip_lines.unwrap_or(0).min(bytes.len()))
            .fold(0, |start, _| next_line(bytes, start));
        let mut delimiter = options.delimiter.or(text.sheet.map(|_| Delimiter::Comma));
        // Excel's way to state the delimiter.
        if let [b's', b'e', b'p', b'=', stated, b'\r' | b'\n' | b' ', ..] = bytes[start..] {
            (delimiter, start) =
                (delimiter.or(Delimiter::of_byte(stated)), next_line(bytes, start));
        }
        let comments = match options.comments.unwrap_or(CommentMarks::Both) {
            CommentMarks::Hash => Comments(*b"##"),
            CommentMarks::Percent => Comments(*b"%%"),
            CommentMarks::Both => Comments(*b"#%"),
            CommentMarks::None => Comments::NONE,
        };
        let mut dialect = Dialect { delimiter: Delimiter::Space, quote: b'"', comments };
        // PHYLIP pads its names with blanks, and may have tabs between the distances.
        let spaced = Self::at(text, options, start, dialect);
        let has_only_blanks =
            |row: &Row| !row.filled().any(|it| it.contains(&b',') || it.contains(&b';'));
        if delimiter.is_none()
            && spaced.phylip_count().is_some()
            && spaced.sample.iter().all(has_only_blanks)
        {
            return spaced;
        }
        dialect.delimiter = delimiter.unwrap_or_else(|| sample::delimiter(bytes, start, dialect));
        Self::at(text, options, start, dialect)
    }

    /// The same for a further file of the `model`'s table, which may be too short to show its dialect.
    pub fn open_like(text: &'a Text, model: &Self) -> Self {
        let own = Self::open(text, model.options);
        match own.dialect.delimiter == model.dialect.delimiter {
            true => own,
            false => Self::at(text, model.options, own.start, model.dialect),
        }
    }

    /// The rows that were taken off above the header.
    pub fn titles(&self) -> usize {
        self.titles
    }

    pub fn at(text: &'a Text, options: &'a ReadOptions, start: usize, dialect: Dialect) -> Self {
        let sample = sample::first_rows(&text.bytes, start, dialect);
        Self { text, options, dialect, start, sample, header: None, titles: 0 }
    }

    /// Whether this cell of one of the table's rows stood in quotes. A sheet's quotes are our own.
    pub fn is_quoted(&self, cell: &[u8]) -> bool {
        let bytes = &*self.text.bytes;
        // A cell lies outside the text only if quotes inside it had to be undoubled.
        let offset = cell.as_ptr().addr().wrapping_sub(bytes.as_ptr().addr());
        self.text.sheet.is_none()
            && (offset > bytes.len() || bytes[..offset].last() == Some(&self.dialect.quote))
    }

    /// Whether a blank line follows this row of the sample, and none follows the next.
    pub fn stands_apart(&self, index: usize) -> bool {
        let bytes = &*self.text.bytes;
        let is_followed_by_blank = |row: &Row| {
            let next = next_line(bytes, row.offset);
            bytes[next..next_line(bytes, next)].trim_ascii().is_empty()
        };
        matches!(&self.sample[index..], [row, next, _, ..] if is_followed_by_blank(row) && !is_followed_by_blank(next))
    }

    /// The count on the first line of a PHYLIP file of distances, below which the rows have names.
    pub fn phylip_count(&self) -> Option<usize> {
        let [first, next, ..] = &self.sample[..] else { return None };
        let count = cells::id(first.cell(0)).filter(|&it| it > 1 && first.used_width() == 1)?;
        let has_zero = next.filled().skip(1).take(3).any(|cell| cells::value(cell) == Some(0.0));
        let grows = self.sample.get(2).is_some_and(|it| it.used_width() > next.used_width());
        (cells::is_name(next.cell(0)) && (has_zero || grows)).then_some(count as usize)
    }

    /// For a job that takes no matrix of distances.
    pub fn check_is_no_phylip(&self) -> Result<(), Fault> {
        match self.phylip_count() {
            Some(_) => Err(self.fault(
                "this looks like a matrix of distances in PHYLIP's format"
                    .give("metric", "precomputed")
                    .when("if it is one")
                    .give("skip_lines", self.text.line_of(self.sample[0].offset))
                    .when("if this line is only a count"),
            )),
            None => Ok(()),
        }
    }

    /// Whether the table starts as those that we write do, whose names may be guarded.
    pub fn may_be_ours(&self) -> bool {
        self.text.sheet.is_none()
            && self.header.as_ref().is_some_and(|row| matches!(row.cell(0), b"source" | b"vertex"))
    }

    /// Takes off the first `titles` rows of the sample and, if `has_header`, the next.
    pub fn take_rows(&mut self, titles: usize, has_header: bool) -> Result<(), Fault> {
        let count = (titles + usize::from(has_header)).min(self.sample.len());
        let mut rows = Rows::new(&self.text.bytes, self.start, self.dialect);
        for mut row in self.sample.drain(..count) {
            rows.read(&mut row)?;
            self.header = has_header.then_some(row);
        }
        // Empty rows below a title belong to it.
        let below_title = self.sample.first().filter(|_| titles > 0 && !has_header);
        (self.start, self.titles) = (below_title.map_or(rows.offset, |row| row.offset), titles);
        Ok(())
    }

    /// Where an error about the columns points.
    pub fn fault(&self, cause: Message) -> Fault {
        Fault::new(self.header.as_ref().or(self.sample.first()).map_or(0, |row| row.offset), cause)
    }

    pub fn describe(&self, roles: &str) -> String {
        let header = if self.header.is_some() { "a header" } else { "no header" };
        let titles = if self.titles > 0 { ", a title" } else { "" };
        match self.text.sheet {
            Some(sheet) => format!("xlsx (sheet {}, {header}{titles}): {roles}", quoted(sheet)),
            None => {
                format!("table ({}-separated, {header}{titles}): {roles}", self.dialect.delimiter)
            }
        }
    }

    /// The last comment above the first row, without its mark.
    pub fn last_comment(&self) -> Option<Row<'a>> {
        let above = self.text.bytes[self.start..self.sample.first()?.offset].trim_ascii_end();
        let line = memchr::memrchr2(b'\n', b'\r', above).map_or(0, |end| end + 1);
        let is_marked = above.get(line).is_some_and(|&mark| self.dialect.comments.start_with(mark));
        self.row_on_line(is_marked.then_some(self.start + line + 1)?)
    }

    fn row_on_line(&self, offset: usize) -> Option<Row<'a>> {
        let bytes = &*self.text.bytes;
        let dialect = Dialect { comments: Comments::NONE, ..self.dialect };
        let mut row = Row::default();
        let mut rows = Rows::new(&bytes[..next_line(bytes, offset)], offset, dialect);
        rows.read(&mut row).ok()?.then_some(row)
    }

    /// For tables with names: refuses a comment that may be a row whose name starts with # or %.
    pub fn check_comments(
        &self,
        rows: Range<usize>,
        is_data: &dyn Fn(&Row) -> bool,
    ) -> Result<(), Fault> {
        if self.options.comments.is_some() || self.text.sheet.is_some() {
            return Ok(());
        }
        let start = self.header.as_ref().map_or(0, |it| next_line(&self.text.bytes, it.offset));
        let start = start.max(rows.start).min(rows.end);
        let body = &self.text.bytes[start..rows.end];
        let starts_line = |&at: &usize| {
            body[..at].iter().rfind(|&&byte| !is_blank(byte)).is_none_or(|&byte| is_line_end(byte))
        };
        for at in memchr::memchr2_iter(b'#', b'%', body).filter(starts_line) {
            let Some(row) = self.row_on_line(start + at).filter(is_data) else { continue };
            let is_one_word = Cursor::new(body, at).field().iter().any(|&byte| byte != body[at]);
            if is_one_word || row.filled().any(cells::is_number) {
                let cause = format!("{} may start a comment or be a name", quoted(row.cell(0)))
                    .give("comments", "none")
                    .when("to read such lines")
                    .give("comments", "both")
                    .when("to skip them");
                return Err(Fault::new(row.offset, cause));
            }
        }
        Ok(())
    }

    pub fn check_decimals(&self, decimals: Decimals) -> Result<(), Fault> {
        decimals.check(self.options.decimal_comma || self.dialect.delimiter == Delimiter::Semicolon)
    }

    /// Where its rows are.
    pub fn body(&self) -> Range<usize> {
        self.start..self.text.bytes.len()
    }

    pub fn count_quotes(&self, bytes: Range<usize>) -> u64 {
        let chunks = self.text.bytes[bytes].par_chunks(1 << 20);
        chunks.map(|chunk| memchr::memchr_iter(self.dialect.quote, chunk).count() as u64).sum()
    }

    /// The start of the first row from this line on, if that many quotes stand before the line.
    pub fn row_from(&self, line: usize, quotes_before: u64) -> usize {
        let (text, mut quotes, mut next) = (&*self.text.bytes, quotes_before, line);
        while quotes % 2 == 1 {
            // No cell is that long, so the odd quote was only part of a name.
            if next == text.len() || next - line > limits::CELL_BYTES {
                return line;
            }
            let end = next_line(text, next);
            (quotes, next) = (
                quotes + memchr::memchr_iter(self.dialect.quote, &text[next..end]).count() as u64,
                end,
            );
        }
        next
    }

    pub fn chunks(&self, progress: &dyn Progress) -> Vec<Chunk> {
        self.chunks_of(self.body(), progress)
    }

    /// `rows` are whole rows.
    pub fn chunks_of(&self, rows: Range<usize>, progress: &dyn Progress) -> Vec<Chunk> {
        let (text, Dialect { quote, comments, .. }) = (&self.text.bytes[..rows.end], self.dialect);
        progress.begin("Scanning", Amount::Bytes(rows.len() as u64));
        let scan = |bytes: Range<usize>| {
            let lines = &text[bytes.clone()];
            progress.advance(lines.len() as u64);
            let chunk = Chunk { bytes, most_rows: text::count_records(lines, comments) };
            (chunk, memchr::memchr_iter(quote, lines).count() % 2 == 1)
        };
        let scanned: Vec<_> =
            text::split_at_lines(text, rows.start).into_par_iter().map(scan).collect();
        // A quoted cell may hold line ends, and no chunk may end inside one.
        let (mut chunks, mut is_in_quotes) = (Vec::<Chunk>::new(), false);
        for (chunk, has_odd_quotes) in scanned {
            match chunks.last_mut().filter(|_| is_in_quotes) {
                Some(last) => {
                    last.bytes.end = chunk.bytes.end;
                    last.most_rows += chunk.most_rows;
                }
                None => chunks.push(chunk),
            }
            is_in_quotes ^= has_odd_quotes;
        }
        chunks
    }

    pub fn rows(&self, chunk: &Chunk) -> Rows<'a> {
        Rows::new(&self.text.bytes[..chunk.bytes.end], chunk.bytes.start, self.dialect)
    }

    /// Refuses a row that does not have the table's `width`.
    #[inline]
    pub fn check_width(&self, row: &Row, width: usize) -> Result<(), Message> {
        if row.fits(width) {
            return Ok(());
        }
        let cause = format!(
            "the table has {width} columns, but this row, starting with {}, has {} when split at \
             each {}",
            quoted(row.cell(0)),
            row.cells.len(),
            self.dialect.delimiter
        );
        Err(cause.give("delimiter", ()).give("skip_lines", ()).when("if the row is right"))
    }
}
