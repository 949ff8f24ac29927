//! Which rows of a table are points, and which columns hold their names and coordinates.

use crate::io::options::Column;
use crate::io::table::cells::{id, is_number, is_text};
use crate::io::table::{Row, Table};
use crate::io::text::{Fault, quoted};
use crate::progress::Progress;

/// Over the first column, these mark it as names even if it holds numbers.
const NAME_HEADINGS: [&str; 10] =
    ["id", "name", "index", "unnamed: 0", "gene", "gene_id", "geneid", "id_ref", "probe", "sample"];
/// Columns that are read as coordinates, but seldom meant as such.
const ANSWER_HEADINGS: [&str; 4] = ["class", "label", "target", "cluster"];

pub struct Layout {
    pub width: usize,
    /// Whether column 0 holds the rows' names.
    pub has_names: bool,
    /// One for each column, or none.
    pub headings: Vec<String>,
    pub coordinates: Vec<usize>,
}

impl Layout {
    pub fn new(
        width: usize,
        has_names: bool,
        headings: Vec<String>,
        ignored: &[Column],
    ) -> Result<Self, String> {
        let mut coordinates = Column::all_but(ignored, &headings, width)?;
        coordinates.retain(|&column| column > 0 || !has_names);
        Ok(Self { width, has_names, headings, coordinates })
    }

    /// Also takes the title and the header off the table.
    pub fn of_table(table: &mut Table, progress: &dyn Progress) -> Result<Self, Fault> {
        take_head(table, progress)?;
        let (table, rows) = (&*table, &table.sample);
        let offset = table.header.as_ref().or(rows.first()).map_or(0, |row| row.offset);
        let notice = |message: String| table.text.notice(offset, &message, progress);
        let widest = rows.iter().map(Row::used_width).max().unwrap_or(0);
        let mut width = widest.min(table.usual_width());
        let mut has_names = width > 1 && is_mostly(rows, 0, is_text);
        let mut headings = Vec::new();
        if let Some(header) = &table.header {
            headings = header.names();
            headings.truncate(header.used_width());
            // R leaves out the heading of its row names, and quotes them.
            let is_quoted = |row: &Row| table.text.bytes[row.offset] == b'"';
            let are_numbered =
                rows.iter().zip(1..).all(|(row, number)| id(row.cell(0)) == Some(number));
            if headings.len() + 1 == width
                && (has_names || rows.iter().all(is_quoted) || are_numbered && rows.len() > 2)
            {
                headings.insert(0, String::new());
            }
            width = headings.len();
            if width > 1 && !has_names && is_name_heading(headings[0].as_bytes()) {
                notice(format!("the column {} is taken as names", quoted(headings[0].as_bytes())));
                has_names = true;
            }
            let is_guessed = table.options.header.is_none() && !headings[0].is_empty();
            if is_guessed && header.filled().any(is_number) {
                notice("taken as a header; give --header no if it is a point".into());
            }
            has_names |= headings[0].is_empty();
        }
        let layout = Self::new(width, has_names, headings, &table.options.ignore_columns)
            .map_err(|cause| Fault { offset, cause })?;

        for &column in &layout.coordinates {
            if let Some(heading) = layout.headings.get(column)
                && ANSWER_HEADINGS.iter().any(|it| heading.eq_ignore_ascii_case(it))
                && is_mostly(rows, column, is_number)
            {
                notice(format!("`{heading}` is a coordinate; --ignore-columns {heading} drops it"));
            }
        }
        if has_names {
            table.check_comments(&|row| {
                layout.fits(row) && layout.coordinates.iter().all(|&it| !is_text(row.cell(it)))
            })?;
        }
        Ok(layout)
    }

    pub fn fits(&self, row: &Row) -> bool {
        row.used_width() <= self.width && row.cells.len() >= self.width
    }
}

fn is_name_heading(cell: &[u8]) -> bool {
    NAME_HEADINGS.iter().any(|heading| cell.eq_ignore_ascii_case(heading.as_bytes()))
}

fn is_mostly(rows: &[Row], column: usize, is_such: fn(&[u8]) -> bool) -> bool {
    2 * rows.iter().filter(|row| is_such(row.cell(column))).count() > rows.len()
}

/// Whether the cells from `first` on are 0, 1, 2..., as pandas names columns.
fn counts_from_zero(row: &Row, first: usize) -> bool {
    (first..row.used_width()).zip(0..).all(|(column, count)| id(row.cell(column)) == Some(count))
}

fn take_head(table: &mut Table, progress: &dyn Progress) -> Result<(), Fault> {
    if let Some(has_header) = table.options.header {
        return table.take_head(0, has_header, progress);
    }
    let (width, typical) = (table.usual_width(), table.typical_rows());
    let has_names = is_mostly(typical, 0, is_text);
    let is_numeric = |&column: &usize| typical.iter().any(|row| is_number(row.cell(column)));
    let numeric: Vec<usize> = (usize::from(has_names)..width).filter(is_numeric).collect();
    let is_data = |row: &Row| {
        let is_header = match row.cell(0) {
            [] => has_names || counts_from_zero(row, 1),
            first => is_name_heading(first),
        };
        let is_title = !has_names && row.cells.len() != width && is_text(row.cell(0));
        let is_value = |&column: &usize| !row.cell(column).is_empty() && !is_text(row.cell(column));
        !is_header && !is_title && numeric.iter().any(is_value)
    };
    let (title_rows, has_header) = table.find_head(&is_data);
    let is_header = |row: &Row| {
        row.cells.len() == width
            && row.filled().all(is_text)
            && table.options.ignore_columns.iter().any(|it| row.names().contains(&it.0))
    };
    match table.commented_header().filter(is_header) {
        Some(header) if title_rows == 0 && !has_header => table.adopt_header(header),
        _ => table.take_head(title_rows, has_header, progress)?,
    }

    // Ascending integers above decimals are more likely column numbers, years or times.
    if let (None, [first, below @ ..]) = (&table.header, &table.sample[..])
        && let Some(values) =
            numeric.iter().map(|&it| id(first.cell(it))).collect::<Option<Vec<_>>>()
        && values.len() > 1
        && values.is_sorted_by(|a, b| a < b)
        && (has_names || counts_from_zero(first, 0))
        && below.len() > 2
        && below.iter().all(|row| numeric.iter().any(|&it| id(row.cell(it)).is_none()))
    {
        let cause = "this row of ascending integers may be a header or a point; give --header yes \
                     or --header no";
        return Err(Fault::new(first.offset, cause));
    }
    Ok(())
}
