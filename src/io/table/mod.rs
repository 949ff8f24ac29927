//! Delimited text as people save it, for edges and for points.

pub mod cells;
mod networkx;
mod rows;
mod sample;

use std::ops::Range;

use rayon::prelude::*;

use super::InputSettings;
use super::options::{CommentMarks, Delimiter};
use super::text::{self, Comments, Cursor, Fault, Text, is_blank, is_line_end, next_line, quoted};
use crate::progress::{Amount, Progress};
use cells::Decimals;
pub use rows::{Dialect, Row, Rows};
use sample::usual_width;

pub struct Table<'a> {
    pub text: &'a Text<'a>,
    pub options: &'a InputSettings,
    pub dialect: Dialect,
    /// Where the rows start, once a title and a header are taken off.
    start: usize,
    /// The first rows from `start` on.
    pub sample: Vec<Row<'a>>,
    pub header: Option<Row<'a>>,
}

/// Whole rows, for one task.
pub struct Chunk {
    pub bytes: Range<usize>,
    /// No fewer than it holds.
    pub most_rows: usize,
}

impl<'a> Table<'a> {
    pub fn open(text: &'a Text, options: &'a InputSettings) -> Self {
        let bytes = &*text.bytes;
        let mut start = (0..options.skip_lines.unwrap_or(0).min(bytes.len()))
            .fold(0, |start, _| next_line(bytes, start));
        let mut delimiter = options.delimiter;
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
        dialect.delimiter = delimiter.unwrap_or_else(|| sample::delimiter(bytes, start, dialect));
        Self::at(text, options, start, dialect)
    }

    pub fn at(text: &'a Text, options: &'a InputSettings, start: usize, dialect: Dialect) -> Self {
        let sample = sample::first_rows(&text.bytes, start, dialect);
        Self { text, options, dialect, start, sample, header: None }
    }

    /// The number of cells that most of the first rows have.
    pub fn usual_width(&self) -> usize {
        usual_width(&self.sample)
    }

    /// The later rows of the sample, which are least likely to be a title or a header.
    pub fn typical_rows(&self) -> &[Row<'a>] {
        &self.sample[self.sample.len() / 2..]
    }

    /// The row's text, up to its first line end.
    pub fn line_of(&self, row: &Row) -> &'a [u8] {
        &self.text.bytes[row.offset..next_line(&self.text.bytes, row.offset)]
    }

    pub fn is_quoted(&self, row: &Row) -> bool {
        self.text.bytes[row.offset] == self.dialect.quote
    }

    /// Takes off the first `title_rows` rows of the sample and, if `has_header`, the next.
    pub fn take_head(
        &mut self,
        title_rows: usize,
        has_header: bool,
        progress: &dyn Progress,
    ) -> Result<(), Fault> {
        let head = (title_rows + usize::from(has_header)).min(self.sample.len());
        let mut rows = Rows::new(&self.text.bytes, self.start, self.dialect);
        for (index, mut row) in self.sample.drain(..head).enumerate() {
            rows.read(&mut row)?;
            if index == title_rows {
                self.header = Some(row);
            } else {
                let first = quoted(row.filled().next().unwrap_or_default());
                let message = format!("skipped as a title, starting with {first}");
                self.text.notice(row.offset, &message, progress);
            }
        }
        self.start = rows.offset;
        Ok(())
    }

    /// Among the rows above the first of the data: how many are a title, and whether a header
    /// follows them. That is the first with a name for every column, or else the last that fits.
    pub fn find_head(&self, is_data: &dyn Fn(&Row) -> bool) -> (usize, bool) {
        let above = &self.sample[..self.sample.iter().position(is_data).unwrap_or(0)];
        let below = &self.sample[above.len()..];
        let width = below.iter().map(Row::used_width).max().unwrap_or(0).min(usual_width(below));
        // Blanks split a title into any number of words.
        let most = if self.dialect.delimiter == Delimiter::Space { width } else { usize::MAX };
        let fits = |row: &Row| {
            (width.saturating_sub(1)..=most).contains(&row.used_width()) && row.filled().count() > 1
        };
        let header = (above.iter().position(|row| row.filled().count() == width))
            .or_else(|| above.iter().rposition(fits));
        (header.unwrap_or(above.len()), header.is_some())
    }

    /// The last comment above the first row, without its mark: some programs write a header so.
    pub fn commented_header(&self) -> Option<Row<'a>> {
        let above = self.text.bytes[self.start..self.sample.first()?.offset].trim_ascii_end();
        let line = memchr::memrchr2(b'\n', b'\r', above).map_or(0, |end| end + 1);
        let is_marked = above.get(line).is_some_and(|&mark| self.dialect.comments.start_with(mark));
        self.row_on_line(is_marked.then_some(self.start + line + 1)?)
    }

    /// Takes `row`, which [`Self::commented_header`] gave, as the header.
    pub fn adopt_header(&mut self, row: Row<'a>) {
        self.start = next_line(&self.text.bytes, row.offset);
        self.header = Some(row);
    }

    fn row_on_line(&self, offset: usize) -> Option<Row<'a>> {
        let bytes = &*self.text.bytes;
        let dialect = Dialect { comments: Comments::NONE, ..self.dialect };
        let mut row = Row::default();
        let mut rows = Rows::new(&bytes[..next_line(bytes, offset)], offset, dialect);
        rows.read(&mut row).ok()?.then_some(row)
    }

    /// For tables with names: refuses a comment that may be a row whose name starts with # or %.
    /// With a blank after its mark it is far more likely a comment, and gets only a notice.
    pub fn check_comments(
        &self,
        progress: &dyn Progress,
        is_data: &dyn Fn(&Row) -> bool,
    ) -> Result<(), Fault> {
        if self.options.comments.is_some() {
            return Ok(());
        }
        let body = &self.text.bytes[self.start..];
        let starts_line = |&at: &usize| {
            body[..at].iter().rfind(|&&byte| !is_blank(byte)).is_none_or(|&byte| is_line_end(byte))
        };
        let mut likely_comment = None;
        for at in memchr::memchr2_iter(b'#', b'%', body).filter(starts_line) {
            let Some(row) = self.row_on_line(self.start + at).filter(is_data) else { continue };
            if Cursor::new(body, at).field().iter().any(|&byte| byte != body[at]) {
                let cause = format!(
                    "{} may start a comment or be a name; give --comments none to read such \
                     lines, or --comments both to skip them",
                    quoted(row.cell(0))
                );
                return Err(Fault::new(row.offset, cause));
            }
            likely_comment =
                likely_comment.or(row.filled().any(cells::is_number).then_some(row.offset));
        }
        if let Some(offset) = likely_comment {
            let message = "skipped as a comment; give --comments none if it is a row";
            self.text.notice(offset, message, progress);
        }
        Ok(())
    }

    pub fn check_decimals(&self, decimals: Decimals) -> Result<(), Fault> {
        decimals.check(self.options.decimal_comma || self.dialect.delimiter == Delimiter::Semicolon)
    }

    pub fn chunks(&self, progress: &dyn Progress) -> Vec<Chunk> {
        let (text, Dialect { quote, comments, .. }) = (&*self.text.bytes, self.dialect);
        progress.begin("Scanning", Amount::Bytes((text.len() - self.start) as u64));
        let scan = |bytes: Range<usize>| {
            let lines = &text[bytes.clone()];
            progress.advance(lines.len() as u64);
            let chunk = Chunk { bytes, most_rows: text::count_records(lines, comments) };
            (chunk, memchr::memchr_iter(quote, lines).count() % 2 == 1)
        };
        let scanned: Vec<_> =
            text::split_at_lines(text, self.start).into_par_iter().map(scan).collect();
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

    #[cold]
    pub fn ragged(&self, row: &Row, width: usize) -> String {
        let delimiter = format!("{:?}", self.dialect.delimiter).to_lowercase();
        format!(
            "the table has {width} columns, but this row, starting with {}, has {} when split at \
             each {delimiter}; mend it, or give --delimiter, --skip-lines or --format",
            quoted(row.cell(0)),
            row.cells.len(),
        )
    }
}
