//! The rows of a table as numbers.

use rayon::prelude::*;

use super::categories;
use super::matrix::Matrix;
use crate::io::fields::unguard;
use crate::io::table::cells::{self, Decimals};
use crate::io::table::{Chunk, Columns, PointRoles, Row, Table};
use crate::io::text::Fault;
use crate::memory;
use crate::message::{Advise, Message, quoted};
use crate::model::{Coordinates, Texts, close_gaps, split_by_counts};
use crate::progress::{Amount, Progress};

/// What one chunk holds besides its values.
#[derive(Default)]
struct Part {
    rows: usize,
    names: Vec<String>,
    decimals: Decimals,
    texts: Texts,
    /// The first row without values that has a point below it.
    first_empty: Option<usize>,
    /// It ends the chunk. A cell's column comes with it.
    fault: Option<(Fault, Option<usize>)>,
}

pub fn read(
    table: &Table,
    known: &Columns,
    roles: &PointRoles,
    progress: &dyn Progress,
) -> Result<Matrix, Fault> {
    let columns = roles.coordinates.len();
    if roles.name.is_some() {
        table.check_comments(table.body(), &|row| {
            row.fits(roles.width)
                && (roles.are_categories
                    || roles.coordinates.iter().all(|&it| !cells::is_text(row.cell(it))))
        })?;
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
        if !progress.is_cancelled() {
            part.fault = part.read(table, roles, chunk, values).err();
        }
        progress.advance(values.len() as u64);
        part
    };
    let parts: Vec<Part> =
        chunks.par_iter().zip(split_by_counts(&mut values, &room)).map(read_chunk).collect();

    let (mut all, mut filled) = (Part::default(), Vec::new());
    for (part, values) in parts.into_iter().zip(split_by_counts(&mut values, &room)) {
        all.rows += part.rows;
        if let Some((Fault { offset, cause }, column)) = part.fault {
            let column = column.map(|it| format!(", {}", known.shown(it))).unwrap_or_default();
            return Err(Fault::new(
                offset,
                cause.after(format_args!("row {} (from 0){column}: ", all.rows)),
            ));
        }
        all.names.extend(part.names);
        all.texts.absorb(&part.texts, values);
        all.decimals = all.decimals.merge(part.decimals);
        all.first_empty = all.first_empty.or(part.first_empty);
        filled.push(part.rows * columns);
    }
    table.check_decimals(all.decimals)?;
    if let Some(offset) = all.first_empty.filter(|_| roles.name.is_none()) {
        let cause = "this row has no values, and skipping it would renumber the points after it; \
                     fill it in, or remove it";
        return Err(Fault::new(offset, cause));
    }
    if let [_, _, .., name] = &all.names[..]
        && ["total", "totals", "grand total", "sum"].iter().any(|it| name.eq_ignore_ascii_case(it))
    {
        let cause = format!(
            "the last row, {}, may add up the others; remove it, or rename it if it is a point",
            quoted(name)
        );
        return Err(Fault::new(table.text.bytes.trim_ascii_end().len(), cause));
    }
    if table.may_be_ours() {
        unguard(&mut all.names);
    }
    close_gaps(&mut values, &room, &filled);
    let column_names = roles.coordinates.iter().filter_map(|&it| known.names.get(it).cloned());
    let (values, column_names) = (Coordinates::F64(values.into()), column_names.collect());
    Ok(Matrix {
        columns,
        values,
        row_names: all.names,
        column_names,
        read_as: roles.read_as.clone(),
        texts: all.texts,
    })
}

impl Part {
    fn read(
        &mut self,
        table: &Table,
        roles: &PointRoles,
        chunk: &Chunk,
        values: &mut [f64],
    ) -> Result<(), (Fault, Option<usize>)> {
        let (mut rows, mut row) = (table.rows(chunk), Row::default());
        let mut slots = values.iter_mut();
        while rows.read(&mut row).map_err(|fault| (fault, None))? {
            let fault = |cause: Message, column| (Fault::new(row.offset, cause), column);
            table.check_width(&row, roles.width).map_err(|cause| fault(cause, None))?;
            for (&column, slot) in roles.coordinates.iter().zip(&mut slots) {
                if roles.are_categories {
                    *slot = categories::value_of(row.cell(column), &mut self.texts);
                    continue;
                }
                *slot = self.value(row.cell(column), row.offset).map_err(|why| {
                    let cause = why.give("ignore_columns", vec![column.to_string()]);
                    fault(cause.when("to do without its column"), Some(column))
                })?;
            }
            if let Some(column) = roles.name {
                let name = cells::name(row.cell(column)).map_err(|why| fault(why, Some(column)))?;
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
            Ok(Some(_)) => format!("{} is not finite; mend it or remove the row", quoted(cell)),
            Ok(None) => format!("{} has no exact 64-bit float; add .0 to round it", quoted(cell)),
            Err(_) if cell.is_empty() => {
                "the value is missing; fill it in or remove the row".into()
            }
            Err(_) if cells::is_missing(cell) => {
                format!("the value is missing ({}); fill it in or remove the row", quoted(cell))
            }
            Err(why) => format!("{why}; mend it or remove the row"),
        };
        Err(why)
    }
}
