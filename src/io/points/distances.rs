//! A table of distances: square or a triangle, with or without names, or PHYLIP.

use std::collections::HashMap;

use rayon::prelude::*;

use super::matrix::{Matrix, doubles};
use super::values::Values;
use crate::io::options::{Column, Delimiter};
use crate::io::table::cells::{self, Kind, is_name, is_text};
use crate::io::table::{Chunk, Row, Table};
use crate::io::text::Fault;
use crate::memory;
use crate::message::Message;
use crate::model::{Metric, not_square};
use crate::progress::Progress;

struct Line {
    offset: usize,
    /// The first cell, which may be a name or a distance.
    first: String,
    values: Vec<f64>,
}

pub fn read(mut table: Table, progress: &dyn Progress) -> Result<Matrix, Fault> {
    let declared = take_head(&mut table)?;
    let header = table.header.as_ref().map(|row| row.names()[..row.used_width()].to_vec());
    let widest = table.sample.iter().map(Row::used_width).chain(header.iter().map(Vec::len)).max();
    let ignored = Column::find_all(
        &table.options.ignore_columns,
        header.as_deref().unwrap_or_default(),
        widest.unwrap_or(0),
    )
    .map_err(|cause| table.fault(cause))?;
    let read_chunk = |chunk: &Chunk| read_lines(&table, chunk, &ignored, declared.is_some());
    let chunks = table.chunks(progress);
    let (mut lines, mut found) = (Vec::<Line>::new(), Values::default());
    for chunk in chunks.par_iter().map(read_chunk).collect::<Vec<_>>() {
        let (more, more_found) = chunk?;
        lines.extend(more);
        found.absorb(&more_found, &mut []);
    }
    let has_text = lines.iter().any(|line| is_text(line.first.as_bytes()));
    if declared.is_some_and(|size| size < lines.len()) && has_text {
        lines = unwrapped(lines)?;
    }
    let mut header = header.map(|names| {
        Vec::from_iter(
            (0..)
                .zip(names)
                .filter(|(it, _)| *it == 0 || !ignored.contains(it))
                .map(|(_, name)| name),
        )
    });
    // pandas numbers the columns, and may leave out the rows' numbers.
    if header.is_none()
        && table.options.header.is_none()
        && lines.len() > 2
        && lines.iter().all(|it| it.values.len() + 2 == lines.len())
        && table.sample[0].counts_from_zero(0)
    {
        lines.remove(0);
        header = Some(table.sample[0].names());
    }

    let size = lines.len();
    let starts_with_diagonal =
        lines.first().is_some_and(|it| it.values.first().is_none_or(|&it| it == 0.0));
    let has_names = has_text
        || ignored.contains(&0)
        || header.as_ref().is_some_and(|names| names.len() == size + 1)
        || starts_with_diagonal && lines.iter().any(|line| line.values.len() == size);
    if !has_names {
        for line in &mut lines {
            line.values.insert(0, distance(line.first.as_bytes(), line.offset, &mut found)?);
        }
    }
    table.check_decimals(found.decimals)?;
    let longest = lines.iter().map(|line| line.values.len()).max().unwrap_or(0);
    let columns = declared.or(header
        .as_ref()
        .map(|names| names.len() - usize::from(has_names && names.len() != size)));
    if let Some(columns) = columns
        .filter(|&it| it != size)
        .or((!(longest..=longest + 1).contains(&size)).then_some(longest))
    {
        return Err(table.fault(not_square(size, columns)));
    }
    let (headings, rows) =
        (header.unwrap_or_default(), Vec::from_iter(lines.iter().map(|it| &it.values[..])));
    let names = Vec::from_iter(lines.iter().filter(|_| has_names).map(|line| line.first.clone()));
    let headings = headings[headings.len().saturating_sub(size)..].to_vec();
    let matrix = square(&rows, names, headings)
        .map_err(|(row, cause)| Fault::new(lines[row].offset, cause))?;
    let names = if has_names { "; name column 0" } else { "" };
    Ok(Matrix { read_as: table.describe(&format!("{}{names}", matrix.read_as)), ..matrix })
}

/// From a source whose rows are all as long, with NaN for a blank.
pub fn of_columns(mut table: Matrix) -> Result<Matrix, Message> {
    let rows = Vec::from_iter(doubles(&mut table.values).chunks(table.columns));
    if rows.len() != table.columns {
        return Err(not_square(rows.len(), table.columns));
    }
    let matrix = square(&rows, table.row_names, table.column_names).map_err(|(_, cause)| cause)?;
    Ok(Matrix { read_as: format!("{}; {}", matrix.read_as, table.read_as), ..matrix })
}

/// Returns the count on PHYLIP's first line.
fn take_head(table: &mut Table) -> Result<Option<usize>, Fault> {
    let has_headings = |row: &Row| (1..row.used_width()).any(|column| is_name(row.cell(column)));
    let is_title = |[row, next]: &[Row; 2]| {
        // The first row of a triangle without its diagonal is a name alone.
        let has_diagonal = cells::value(next.cell(1)) == Some(0.0);
        let starts_triangle =
            row.used_width() == 1 && next.used_width() == 2 && !has_headings(next) && !has_diagonal;
        // Words beside the first distance only describe its row.
        let is_data = next.filled().any(|cell| cells::value(cell) == Some(0.0));
        is_name(row.cell(0))
            && (row.used_width() == 1 && !starts_triangle
                || has_headings(row) && has_headings(next) && !is_data)
    };
    let is_apart =
        |row: usize| row == 0 && is_name(table.sample[0].cell(0)) && table.stands_apart(0);
    let rows = table.sample.array_windows().enumerate();
    let titles = rows
        .take_while(|&(index, rows)| is_title(rows) || is_apart(index) && has_headings(&rows[0]))
        .count();
    let [first, next, ..] = &table.sample[titles..] else { return Ok(None) };
    let declared = cells::id(first.cell(0)).filter(|&count| count > 0 && first.used_width() == 1);
    let has_corner = first.cell(0).is_empty() && !next.cell(0).is_empty()
        || is_text(first.cell(0)) && cells::is_number(next.cell(0));
    let has_header =
        table.options.header.unwrap_or(declared.is_none() && (has_corner || has_headings(first)));
    let comment = table.last_comment().filter(|row| {
        !has_header
            && row.used_width() == next.used_width()
            && row.used_width() > 2
            && row.filled().all(is_text)
    });
    table.take_rows(titles + usize::from(declared.is_some()), has_header)?;
    table.header = table
        .header
        .take()
        .or(comment.filter(|row| !table.text.bytes[row.offset].is_ascii_whitespace()));
    Ok(declared.map(|count| count as usize))
}

fn distance(cell: &[u8], line: usize, found: &mut Values) -> Result<f64, Fault> {
    let distance = found.value(Some(Metric::Precomputed), cell, line);
    distance.map_err(|why| Fault::new(line, format!("the distance {why}")))
}

fn read_lines(
    table: &Table,
    chunk: &Chunk,
    ignored: &[usize],
    is_phylip: bool,
) -> Result<(Vec<Line>, Values), Fault> {
    let (mut rows, mut row) = (table.rows(chunk), Row::default());
    let (mut lines, mut found) = (Vec::new(), Values::default());
    while rows.read(&mut row)? {
        // PHYLIP's names may have blanks.
        let has_blanks = is_phylip && table.dialect.delimiter == Delimiter::Space;
        let words = row.cells.iter().take_while(|cell| has_blanks && is_text(cell)).count().max(1);
        let first = row.cells[..words].join(&b' ');
        let first = cells::name(&first).map_err(|cause| Fault::new(row.offset, cause))?.to_owned();
        let columns = (words..row.used_width()).filter(|column| !ignored.contains(column));
        let values = columns.map(|column| {
            distance(row.cell(column), row.offset, &mut found).map_err(|fault| {
                match Kind::of(&table.sample, column) {
                    Kind::Text => Fault::new(
                        fault.offset,
                        table.options.without(column.to_string(), fault.cause),
                    ),
                    _ => fault,
                }
            })
        });
        lines.push(Line { offset: row.offset, first, values: values.collect::<Result<_, _>>()? });
    }
    Ok((lines, found))
}

/// PHYLIP goes on with a long row on lines that have no name.
fn unwrapped(lines: Vec<Line>) -> Result<Vec<Line>, Fault> {
    let mut whole = Vec::<Line>::new();
    for line in lines {
        match whole.last_mut().filter(|_| !is_text(line.first.as_bytes())) {
            Some(last) => {
                last.values.push(distance(
                    line.first.as_bytes(),
                    line.offset,
                    &mut Values::default(),
                )?);
                last.values.extend(line.values);
            }
            None => whole.push(line),
        }
    }
    Ok(whole)
}

/// The column of each row's name, if the headings are the names in another order.
fn columns_by_name(names: &[String], headings: &[String]) -> Option<Vec<usize>> {
    // Headings that only count the columns say nothing of their order.
    let count = headings.iter().zip(0..).all(|(it, place)| cells::id(it.as_bytes()) == Some(place));
    let mut places: HashMap<_, _> = headings.iter().zip(0..).collect();
    let columns: Vec<usize> =
        names.iter().map(|name| places.remove(name)).collect::<Option<_>>()?;
    (!count && !names.is_empty() && names.len() == headings.len() && !columns.is_sorted())
        .then_some(columns)
}

/// No row is longer than there are rows. An error comes with its row.
fn square(
    rows: &[&[f64]],
    names: Vec<String>,
    headings: Vec<String>,
) -> Result<Matrix, (usize, Message)> {
    let size = rows.len();
    let shrinks = size > 1 && rows.array_windows().all(|[a, b]| a.len() == b.len() + 1);
    let order = columns_by_name(&names, &headings);
    let entry = |row: usize, column: usize| {
        let (values, column) = (rows[row], order.as_ref().map_or(column, |it| it[column]));
        let place = if shrinks { column.checked_sub(size - values.len()) } else { Some(column) };
        place.and_then(|place| values.get(place).copied()).filter(|value| !value.is_nan())
    };
    let pairs = || (0..size).flat_map(|row| (0..row).map(move |column| (row, column)));
    let has_lower = pairs().any(|(row, column)| entry(row, column).is_some());
    let has_upper = pairs().any(|(row, column)| entry(column, row).is_some());
    let place = |row: usize, column: usize| match (has_lower, has_upper) {
        (true, true) => (row, column),
        (true, false) => (row.max(column), row.min(column)),
        (false, _) => (row.min(column), row.max(column)),
    };
    let gap = (0..size).into_par_iter().find_map_first(|own| {
        let mut places = (0..size).filter(|&other| other != own).map(|other| place(own, other));
        places.find(|&(row, column)| entry(row, column).is_none())
    });
    if let Some((row, column)) = gap {
        let cause = format!(
            "the distance from point {row} to point {column} (both from 0) is missing; write inf if there is no link"
        );
        return Err((row, cause.into()));
    }
    memory::ensure_fits("the matrix", 8 * (size as u128).pow(2))
        .map_err(|cause| (0, cause.into()))?;
    let mut values = vec![0.0; size * size];
    values.par_chunks_mut(size.max(1)).enumerate().for_each(|(own, values)| {
        for (other, value) in values.iter_mut().enumerate() {
            let (row, column) = place(own, other);
            *value = entry(row, column).unwrap_or(0.0);
        }
    });
    let shape = if has_lower && has_upper { "a matrix" } else { "a triangle" };
    let names = if names.is_empty() { headings } else { names };
    let matrix = Matrix::new(values.into(), size, format!("{shape} of distances"));
    Ok(Matrix { row_names: names.clone(), column_names: names, ..matrix })
}
