//! The rows of a table as numbers.

use rayon::prelude::*;

use super::matrix::Matrix;
use super::values::{Values, check_last_name};
use crate::io::fields::unguard;
use crate::io::table::cells;
use crate::io::table::{Chunk, Columns, PointRoles, Row, Table};
use crate::io::text::Fault;
use crate::memory;
use crate::message::Message;
use crate::model::{close_gaps, split_by_counts};
use crate::progress::{Amount, Progress};

/// What one chunk holds besides its values.
#[derive(Default)]
struct Part {
    rows: usize,
    names: Vec<String>,
    found: Values,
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
    let columns = roles.dimensions();
    if roles.name.is_some() {
        table.check_comments(table.body(), &|row| {
            row.fits(roles.width)
                && (roles.are_categories()
                    || roles.coordinates.iter().all(|&(it, _)| !cells::is_name(row.cell(it))))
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
            part.fault = part.read(table, known, roles, chunk, values).err();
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
        all.found.absorb(&part.found, values);
        all.first_empty = all.first_empty.or(part.first_empty);
        filled.push(part.rows * columns);
    }
    table.check_decimals(all.found.decimals)?;
    if let Some(offset) = all.first_empty.filter(|_| roles.name.is_none()) {
        let cause = "this row has no values, and skipping it would renumber the points after it; \
                     fill it in, or remove it";
        return Err(Fault::new(offset, cause));
    }
    if let Some(name) = all.names.last() {
        let end = table.text.bytes.trim_ascii_end().len();
        check_last_name(name, all.rows).map_err(|cause| Fault::new(end, cause))?;
    }
    if table.may_be_ours() {
        unguard(&mut all.names);
    }
    close_gaps(&mut values, &room, &filled);
    Ok(Matrix { row_names: all.names, ..all.found.into_matrix(values.into(), known, roles) })
}

impl Part {
    fn read(
        &mut self,
        table: &Table,
        known: &Columns,
        roles: &PointRoles,
        chunk: &Chunk,
        mut values: &mut [f64],
    ) -> Result<(), (Fault, Option<usize>)> {
        let (mut rows, mut row) = (table.rows(chunk), Row::default());
        while rows.read(&mut row).map_err(|fault| (fault, None))? {
            let fault = |cause: Message, column| (Fault::new(row.offset, cause), column);
            table.check_width(&row, roles.width).map_err(|cause| fault(cause, None))?;
            for &(column, form) in &roles.coordinates {
                // A chunk has a byte for each value, unless its lists are missing.
                let to = values.split_off_mut(..form.width());
                let to =
                    to.ok_or_else(|| fault("too many values are missing".into(), Some(column)))?;
                let read = self.found.read(roles.metric, form, row.cell(column), row.offset, to);
                read.map_err(|why| fault(roles.without(known, column, why.into()), Some(column)))?;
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
}
