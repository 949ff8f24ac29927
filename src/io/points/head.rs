//! Which of a table's first rows are a title or a header, and which are points.

use std::ops::RangeInclusive;

use crate::io::table::cells::{id, is_name, is_number, is_text};
use crate::io::table::{Row, Table};
use crate::io::text::{Fault, Number};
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
const YEARS: RangeInclusive<f64> = 1800.0..=2100.0;

pub fn is_name_heading(cell: &[u8]) -> bool {
    NAME_HEADINGS.iter().any(|heading| cell.eq_ignore_ascii_case(heading.as_bytes()))
}

pub fn names_longitude_first(headings: &[String]) -> bool {
    let means = |heading: &str, whole: &str, short: &[&str]| {
        let heading = heading.to_ascii_lowercase();
        let mut words = heading.split(|letter: char| !letter.is_alphabetic());
        heading.contains(whole) || words.any(|word| short.contains(&word))
    };
    let [first, second] = headings else { return false };
    means(first, "longitude", &["lon", "lng", "long"]) && means(second, "latitude", &["lat"])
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
    // Below a header, such a row is a point.
    let has_header_above = |row: &Row| {
        let mut above = table.sample.iter().take_while(|above| above.offset < row.offset);
        above.any(|above| (width.max(3) - 1..=width).contains(&above.filled().count()))
    };
    let heads_years =
        |row: &Row| has_names && Scale::of(row, &numeric, &table.sample) == Some(Scale::Years);
    let is_data = |row: &Row| {
        let is_header = match row.cell(0) {
            [] => has_names || row.counts_from_zero(1),
            first => (is_name_heading(first) || heads_years(row)) && !has_header_above(row),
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
            && (table.options.ignore_columns.iter().any(|it| row.names().contains(&it.0))
                || names_longitude_first(&row.names()))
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

/// Numbers that name columns.
#[derive(Clone, Copy, PartialEq)]
enum Scale {
    Years,
    /// Even steps that stay above 100, as wavelengths do and small examples do not.
    Large,
    Small,
}

impl Scale {
    /// Only if few of the `rows` are one too.
    fn of(row: &Row, columns: &[usize], rows: &[Row]) -> Option<Self> {
        let scale = Self::of_values(row, columns)?;
        let others = rows.iter().filter(|other| other.offset > row.offset);
        let alike = others.clone().filter_map(|other| Self::of_values(other, columns)).count();
        (4 * alike < others.count()).then_some(scale)
    }

    fn of_values(row: &Row, columns: &[usize]) -> Option<Self> {
        let value = |&column: &usize| Number::parse(row.cell(column)).ok()?.exact_f64();
        let values: Vec<f64> = columns.iter().map(value).collect::<Option<_>>()?;
        let steps: Vec<f64> = values.array_windows().map(|[a, b]| b - a).collect();
        let first = *steps.first().filter(|&&step| step != 0.0)?;
        let is_year = |value: &f64| YEARS.contains(value) && value.fract() == 0.0;
        let is_short = |step: &f64| (1.0..=10.0).contains(&(step * first.signum()));
        if values.iter().all(is_year) && steps.iter().all(is_short) {
            return Some(Self::Years);
        }
        let is_even = steps.len() > 1 && steps.iter().all(|step| (step / first - 1.0).abs() < 1e-6);
        is_even.then(|| if values.iter().all(|&it| it > 100.0) { Self::Large } else { Self::Small })
    }
}

/// A first row that is unlike the rest may be column numbers, times or wavelengths.
fn check_first_point(
    table: &Table,
    numeric: &[usize],
    has_names: bool,
    progress: &dyn Progress,
) -> Result<(), Fault> {
    let (None, [first, below @ ..]) = (&table.header, &table.sample[..]) else { return Ok(()) };
    let integers = |row: &Row| -> Option<Vec<i64>> {
        numeric.iter().map(|&column| id(row.cell(column))).collect()
    };
    let alone_has_integers = integers(first)
        .is_some_and(|all| !all.is_empty() && all.is_sorted_by(|a, b| a < b))
        && !below.is_empty()
        && below.iter().all(|row| integers(row).is_none());
    let may_be_numbering = alone_has_integers && (has_names || first.counts_from_zero(0));
    let is_likely = match Scale::of(first, numeric, below) {
        Some(Scale::Years | Scale::Large) if has_names || alone_has_integers => true,
        None if !may_be_numbering => return Ok(()),
        _ => may_be_numbering && numeric.len() > 1 && below.len() > 2,
    };
    if is_likely {
        let cause = "these numbers may be a header or a point; give --header yes or --header no";
        return Err(Fault::new(first.offset, cause));
    }
    let message = "taken as a point; give --header yes if it names the columns";
    table.text.notice(first.offset, message, progress);
    Ok(())
}
