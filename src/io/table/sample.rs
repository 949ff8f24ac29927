//! A table's first rows, and the delimiter that they show.

use super::cells::is_number;
use super::networkx;
use super::rows::{Dialect, Row, Rows};
use crate::io::options::Delimiter;
use crate::io::text::{Cursor, next_line};

const MOST_ROWS: usize = 100;
/// Wide rows tell no more than narrow ones: past this many cells, a few rows are enough.
const ENOUGH_CELLS: usize = 1 << 16;
const FEW_ROWS: usize = 6;

/// How many rows of that width are looked at.
pub fn row_count(width: usize) -> usize {
    (ENOUGH_CELLS / width.max(1)).clamp(FEW_ROWS, MOST_ROWS)
}

/// Rows that cannot be split are left out here, and reported when the table is read.
pub fn first_rows(text: &[u8], start: usize, dialect: Dialect) -> Vec<Row<'_>> {
    let mut rows = Rows::new(text, start, dialect);
    let (mut sample, mut cells) = (Vec::new(), 0);
    for attempt in 1..=MOST_ROWS {
        let mut row = Row::default();
        let outcome = rows.read(&mut row);
        cells += row.cells.len();
        match outcome {
            Ok(true) => sample.push(row),
            Ok(false) => break,
            Err(fault) => rows.offset = next_line(text, fault.offset),
        }
        if cells > ENOUGH_CELLS && attempt >= FEW_ROWS {
            break;
        }
    }
    sample
}

/// The most frequent number of cells; of equally frequent ones, the largest.
fn usual_width(rows: &[Row]) -> usize {
    let widths = || rows.iter().map(|row| row.cells.len());
    widths().max_by_key(|&width| (widths().filter(|&it| it == width).count(), width)).unwrap_or(0)
}

/// The usual number of cells, without trailing ones that no row fills.
pub fn used_width(rows: &[Row]) -> usize {
    rows.iter().map(Row::used_width).max().unwrap_or(0).min(usual_width(rows))
}

/// The delimiter that splits most rows alike, and among those gives the most numbers.
pub fn delimiter(text: &[u8], start: usize, dialect: Dialect) -> Delimiter {
    // The commas and blanks inside NetworkX's attributes would outvote the delimiter.
    let first = Cursor::new(text, start).record_offsets(dialect.comments).next();
    let stated = first.and_then(|line| networkx::delimiter(&text[line..next_line(text, line)]));
    if let Some(delimiter) = stated.and_then(Delimiter::of_byte) {
        return delimiter;
    }
    // Of equal fits the last wins: commas may be decimal marks, and tabs are rare inside cells.
    let fits = [Delimiter::Comma, Delimiter::Space, Delimiter::Semicolon, Delimiter::Tab]
        .map(|delimiter| Fit::of(text, start, Dialect { delimiter, ..dialect }));
    let best = |is_candidate: &dyn Fn(&Fit) -> bool| {
        let candidates = fits.iter().filter(|fit| is_candidate(fit));
        candidates.max_by_key(|fit| (fit.alike, fit.numbers)).map(|fit| fit.delimiter)
    };
    best(&|fit| fit.is_convincing)
        .or_else(|| best(&|fit| fit.alike > 0))
        .unwrap_or(Delimiter::Space)
}

struct Fit {
    delimiter: Delimiter,
    /// Rows of the usual width, among those that it splits at all.
    alike: usize,
    numbers: usize,
    is_convincing: bool,
}

impl Fit {
    fn of(text: &[u8], start: usize, dialect: Dialect) -> Self {
        let mut rows = first_rows(text, start, dialect);
        let sampled = rows.len();
        rows.retain(|row| row.cells.len() > 1);
        let (split, width) = (rows.len(), usual_width(&rows));
        rows.retain(|row| row.cells.len() == width);
        let numbers_in = |row: &Row| row.filled().filter(|cell| is_number(cell)).count();
        // Names may hold spaces, so spaces beat another delimiter only between numbers, or after
        // two bare names.
        let is_spaced = |row: &Row| {
            let line = &text[row.offset..next_line(text, row.offset)];
            let is_bare = |cell: &[u8]| !cell.contains(&b',') && !cell.contains(&b';');
            let may_have_names = width > 2 && !line.contains(&b'\t');
            (row.filled().enumerate())
                .all(|(at, cell)| is_number(cell) || may_have_names && at < 2 && is_bare(cell))
        };
        let is_plausible =
            dialect.delimiter != Delimiter::Space || rows[rows.len() / 2..].iter().all(is_spaced);
        Self {
            delimiter: dialect.delimiter,
            alike: rows.len(),
            numbers: rows.iter().map(numbers_in).sum(),
            is_convincing: is_plausible && split > 0 && 2 * split >= sampled,
        }
    }
}
