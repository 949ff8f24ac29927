//! Which of a table's first rows are a title or a header, and which are points.

use std::ops::RangeInclusive;

use crate::io::table::cells::{id, is_name, is_number, is_text};
use crate::io::table::{Row, Table};
use crate::io::text::Fault;
use crate::progress::Progress;

/// Over the first column, these mark it as names even if it holds numbers.
const NAME_HEADINGS: [&str; 12] = [
    "id",
    "name",
    "index",
    "unnamed: 0",
    "vertex",
    "node",
    "gene",
    "gene_id",
    "geneid",
    "id_ref",
    "probe",
    "sample",
];
const YEARS: RangeInclusive<i64> = 1800..=2100;

pub fn is_name_heading(cell: &[u8]) -> bool {
    NAME_HEADINGS.iter().any(|heading| cell.eq_ignore_ascii_case(heading.as_bytes()))
}

pub fn is_mostly(rows: &[Row], column: usize, is_such: fn(&[u8]) -> bool) -> bool {
    2 * rows.iter().filter(|row| is_such(row.cell(column))).count() > rows.len()
}

pub fn take_head(table: &mut Table, progress: &dyn Progress) -> Result<(), Fault> {
    if let Some(has_header) = table.options.header {
        return table.take_head(0, has_header, progress);
    }
    let (width, typical) = (table.usual_width(), table.typical_rows());
    let has_names = is_mostly(typical, 0, is_name);
    let is_numeric = |&column: &usize| typical.iter().any(|row| is_number(row.cell(column)));
    let numeric: Vec<usize> = (usize::from(has_names)..width).filter(is_numeric).collect();
    let is_of_years = |row: &Row| {
        integers(row, &numeric).is_some_and(|all| all.iter().all(|value| YEARS.contains(value)))
    };
    let heads_years = |row: &Row| {
        has_names
            && is_of_years(row)
            && integers(row, &numeric).is_some_and(|all| all.len() > 1 && ascends(&all))
            && table.sample.len() > 1
            && table.sample.iter().filter(|row| is_of_years(row)).count() == 1
    };
    let is_data = |row: &Row| {
        let is_header = match row.cell(0) {
            [] => has_names || row.counts_from_zero(1),
            first => is_name_heading(first) || heads_years(row),
        };
        let is_title = !has_names && row.cells.len() != width && is_text(row.cell(0));
        let is_value = |&column: &usize| !row.cell(column).is_empty() && !is_text(row.cell(column));
        !is_header && !is_title && numeric.iter().any(is_value)
    };
    let (title_rows, has_header) = match table.find_head(&is_data) {
        (above @ 1.., false) if width == 2 && heads_one_column(table, above - 1) => {
            (above - 1, true)
        }
        found => found,
    };
    let is_header = |row: &Row| {
        row.cells.len() == width
            && row.filled().all(is_text)
            && table.options.ignore_columns.iter().any(|it| row.names().contains(&it.0))
    };
    match table.commented_header().filter(is_header) {
        Some(header) if title_rows == 0 && !has_header => table.adopt_header(header),
        _ => table.take_head(title_rows, has_header, progress)?,
    }
    check_first_point(table, &numeric, has_names, progress)
}

/// One word above row names and one column: pandas leaves the corner empty, and R leaves it out
/// and quotes the names.
fn heads_one_column(table: &Table, index: usize) -> bool {
    let (row, below) = (&table.sample[index], &table.sample[index + 1..]);
    let has_row_name = |row: &Row| is_name(row.cell(0)) || id(row.cell(0)).is_some();
    let has_quoted_name = |row: &Row| {
        table.is_quoted(row) && table.line_of(row).trim_ascii_end().last() != Some(&b'"')
    };
    match row.used_width() {
        1 => table.is_quoted(row) && below.iter().all(has_quoted_name),
        2 => row.cell(0).is_empty() && below.iter().all(has_row_name),
        _ => false,
    }
}

fn integers(row: &Row, columns: &[usize]) -> Option<Vec<i64>> {
    columns.iter().map(|&column| id(row.cell(column))).collect()
}

fn ascends(values: &[i64]) -> bool {
    values.is_sorted_by(|a, b| a < b)
}

/// Ascending integers above other values are more likely column numbers, times or wavelengths.
fn check_first_point(
    table: &Table,
    numeric: &[usize],
    has_names: bool,
    progress: &dyn Progress,
) -> Result<(), Fault> {
    let (None, [first, below @ ..]) = (&table.header, &table.sample[..]) else { return Ok(()) };
    let Some(values) = integers(first, numeric).filter(|all| !all.is_empty() && ascends(all))
    else {
        return Ok(());
    };
    if below.is_empty() || !(has_names || first.counts_from_zero(0)) {
        return Ok(());
    }
    let is_scale = |values: &[i64]| {
        let is_even = |&[a, b, c]: &[i64; 3]| a.abs_diff(b) == b.abs_diff(c);
        values.len() > 2 && ascends(values) && values.array_windows().all(is_even)
    };
    let integer_rows: Vec<_> = below.iter().filter_map(|row| integers(row, numeric)).collect();
    let is_the_one_scale = is_scale(&values) && !integer_rows.iter().any(|row| is_scale(row));
    let cause = "this row of ascending integers may be a header or a point; give --header yes or \
                 --header no";
    if (integer_rows.is_empty() && values.len() > 1 && below.len() > 2)
        || (is_the_one_scale && values[0] >= 100)
    {
        return Err(Fault::new(first.offset, cause));
    }
    if integer_rows.is_empty() || is_the_one_scale {
        let message = "taken as a point; give --header yes if it names the columns";
        table.text.notice(first.offset, message, progress);
    }
    Ok(())
}
