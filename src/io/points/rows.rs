//! The rows of a table as numbers.

use rayon::prelude::*;

use super::layout::Layout;
use super::matrix::Matrix;
use crate::io::table::cells::{self, Decimals};
use crate::io::table::{Chunk, Row, Table};
use crate::io::text::{Fault, quoted};
use crate::memory;
use crate::model::{Coordinates, close_gaps, split_by_counts};
use crate::progress::{Amount, Progress};

/// What one chunk holds besides its values.
#[derive(Default)]
struct Part {
    rows: usize,
    names: Vec<String>,
    decimals: Decimals,
    /// The first row without values that has a point below it.
    first_empty: Option<usize>,
    /// It ends the chunk. A cell's column comes with it.
    fault: Option<(Fault, Option<usize>)>,
}

pub fn read(table: &Table, layout: Layout, progress: &dyn Progress) -> Result<Matrix, Fault> {
    let columns = layout.coordinates.len();
    if columns == 0 && layout.width > 0 {
        return Err(Fault::new(0, "no column of numbers is left; see --ignore-columns"));
    }
    let chunks = table.chunks(progress);
    // A value takes a byte, so a wide first row above many short ones reserves little.
    let room_for =
        |chunk: &Chunk| columns * chunk.most_rows.min(chunk.bytes.len() / columns.max(1) + 1);
    let room: Vec<usize> = chunks.iter().map(room_for).collect();
    let total: usize = room.iter().sum();
    memory::ensure_fits("the table", total as u128 * 8).map_err(|cause| Fault::new(0, cause))?;
    let mut values = vec![0.0; total];

    progress.begin("Reading", Amount::Items(total as u64));
    let read_chunk = |(chunk, values): (&Chunk, &mut [f64])| {
        let mut part = Part::default();
        part.fault = part.read(table, &layout, chunk, values).err();
        progress.advance(values.len() as u64);
        part
    };
    let parts: Vec<Part> =
        chunks.par_iter().zip(split_by_counts(&mut values, &room)).map(read_chunk).collect();

    let (mut all, mut filled) = (Part::default(), Vec::new());
    for part in parts {
        all.rows += part.rows;
        if let Some((Fault { offset, cause }, column)) = part.fault {
            return Err(Fault::new(
                offset,
                format!("{} {cause}", place(&layout, all.rows, column)),
            ));
        }
        all.names.extend(part.names);
        all.decimals = all.decimals.merge(part.decimals);
        all.first_empty = all.first_empty.or(part.first_empty);
        filled.push(part.rows * columns);
    }
    table.check_decimals(all.decimals)?;
    if let Some(offset) = all.first_empty.filter(|_| !layout.has_names) {
        let message =
            "this row has no values; such rows are skipped, and the points after them move up";
        table.text.notice(offset, message, progress);
    }
    if let Some(name) = all.names.last()
        && ["total", "totals", "grand total", "sum"].iter().any(|it| name.eq_ignore_ascii_case(it))
    {
        let path = table.text.path.display();
        progress
            .notice(&format!("{path}: the last row, `{name}`, is a point; remove it if it is not"));
    }
    close_gaps(&mut values, &room, &filled);
    let column_names = layout.coordinates.iter().filter_map(|&it| layout.headings.get(it).cloned());
    let (values, column_names) = (Coordinates::F64(values.into()), column_names.collect());
    Ok(Matrix { columns, values, row_names: all.names, column_names })
}

fn place(layout: &Layout, row: usize, column: Option<usize>) -> String {
    let Some(column) = column else { return format!("row {row} (from 0):") };
    match layout.headings.get(column).filter(|heading| !heading.is_empty()) {
        Some(heading) => {
            format!("row {row}, column {column} (from 0; {}):", quoted(heading.as_bytes()))
        }
        None => format!("row {row}, column {column} (from 0):"),
    }
}

impl Part {
    fn read(
        &mut self,
        table: &Table,
        layout: &Layout,
        chunk: &Chunk,
        values: &mut [f64],
    ) -> Result<(), (Fault, Option<usize>)> {
        let (mut rows, mut row) = (table.rows(chunk), Row::default());
        let mut slots = values.iter_mut();
        while rows.read(&mut row).map_err(|fault| (fault, None))? {
            let fault = |cause, column| (Fault::new(row.offset, cause), column);
            if !layout.fits(&row) {
                return Err(fault(table.ragged(&row, layout.width), None));
            }
            for (&column, slot) in layout.coordinates.iter().zip(&mut slots) {
                *slot = self.value(row.cell(column), row.offset).map_err(|why| {
                    let may_be_header = table.header.is_none()
                        && table.sample.first().is_some_and(|first| first.offset == row.offset)
                        && cells::is_text(row.cell(column));
                    let hint = if may_be_header { ", or --header yes if this is one" } else { "" };
                    fault(format!("{why}, or give --ignore-columns {column}{hint}"), Some(column))
                })?;
            }
            if layout.has_names {
                let name = cells::name(row.cell(0)).map_err(|why| fault(why, Some(0)))?;
                self.names.push(name.to_owned());
            }
            self.rows += 1;
            self.first_empty = rows.first_empty;
        }
        Ok(())
    }

    #[inline]
    fn value(&mut self, cell: &[u8], line: usize) -> Result<f64, String> {
        let why = match self.decimals.read(cell, line).map(|number| number.exact_f64()) {
            Ok(Some(value)) if value.is_finite() => return Ok(value),
            Ok(Some(_)) => format!("{} is not finite; mend it, remove the row", quoted(cell)),
            Ok(None) => format!("{} has no exact 64-bit float; add .0 to round it", quoted(cell)),
            Err(_) if cell.is_empty() => "the value is missing; fill it in, remove the row".into(),
            Err(_) if cells::is_missing(cell) => {
                format!("the value is missing ({}); fill it in, remove the row", quoted(cell))
            }
            Err(why) => format!("{why}; mend it, remove the row"),
        };
        Err(why)
    }
}
