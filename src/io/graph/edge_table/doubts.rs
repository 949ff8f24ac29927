//! Tables that parse as edges, and may be something else.

use super::layout::Layout;
use crate::io::graph::arcs::Arcs;
use crate::io::graph::numbering;
use crate::io::options::Delimiter;
use crate::io::table::{Row, Table, cells};
use crate::io::text::{Fault, Number, quoted};
use crate::model::Labels;
use crate::progress::Progress;

/// A matrix of distances, and pandas' column numbers, read as edges too.
pub fn check_numbers(table: &Table, arcs: &Arcs, progress: &dyn Progress) -> Result<(), Fault> {
    let (None, None, rows @ [first, below @ ..]) =
        (&table.header, table.options.header, &table.sample[..])
    else {
        return Ok(());
    };
    let width = first.cells.len();
    let rows = if first.counts_from_zero(0) && arcs.u.len() > width { below } else { rows };
    let is_square = width > 2 && arcs.u.len() + rows.len() == width + table.sample.len();
    let is_symmetric = |(index, row): (usize, &Row)| {
        Number::parse(row.cell(index)).is_ok_and(|it| it.exact_f64() == Some(0.0))
            && (0..index).all(|other| row.cell(other) == rows[other].cell(index))
    };
    if is_square && rows.iter().enumerate().all(is_symmetric) {
        let cause = "this is a square, symmetric matrix; give --points --metric precomputed if it \
                     holds distances, save an adjacency matrix as .mtx or .npz, or give --header no \
                     if its rows are edges";
        return Err(Fault::new(first.offset, cause));
    }
    let has_decimal_weight =
        |row: &Row| matches!(Number::parse(row.cell(2)), Ok(Number::Decimal(_)));
    if table.dialect.delimiter != Delimiter::Space
        && first.counts_from_zero(0)
        && width > 2
        && !below.is_empty()
        && below.iter().all(has_decimal_weight)
    {
        let message = "taken as an edge; give --header yes if it numbers the columns";
        table.text.notice(first.offset, message, progress);
    }
    Ok(())
}

/// Some lists open with a bare `VERTICES EDGES`, which reads as an edge.
pub fn check_count_line(
    table: &Table,
    layout: &Layout,
    arcs: &Arcs,
    progress: &dyn Progress,
) -> Result<(), Fault> {
    /// Up to this many rows, an edge may well look like their count.
    const FEW_ROWS: usize = 20;
    let is_undecided = table.header.is_none() && table.options.header.is_none();
    let Some(first) = table.sample.first().filter(|row| is_undecided && row.cells.len() == 2)
    else {
        return Ok(());
    };
    let counts_rows = |cell: &[u8]| cells::id(cell) == Some(arcs.u.len() as i64 - 1);
    let is_above_all = || arcs.u[1..].iter().chain(&arcs.v[1..]).all(|&end| end <= arcs.u[0]);
    let cause = "this line may count vertices and edges; give --skip-lines 1 or --format metis if \
                 it does, and --header no if it is an edge";
    if layout.width > 2 && first.filled().any(counts_rows) {
        return Err(Fault::new(first.offset, cause));
    }
    if arcs.u.len() > 1 && counts_rows(first.cell(1)) && is_above_all() {
        if arcs.u.len() > FEW_ROWS {
            return Err(Fault::new(first.offset, cause));
        }
        table.text.notice(first.offset, cause, progress);
    }
    Ok(())
}

/// Anything can be a name, so a comment, a header or a point may pass for an edge, or the reverse.
pub fn check_names(
    table: &Table,
    layout: &Layout,
    arcs: &Arcs,
    progress: &dyn Progress,
) -> Result<(), Fault> {
    let Some(first) = table.sample.first() else {
        // Without rows, the delimiter is not known.
        let has_delimiter = |cell: &[u8]| cell.contains(&b',') || cell.contains(&b';');
        return table
            .check_comments(progress, &|row| row.used_width() > 1 || has_delimiter(row.cell(0)));
    };
    table.check_comments(progress, &|row| {
        layout.fits(row) && layout.weight.is_none_or(|column| !cells::is_text(row.cell(column)))
    })?;

    if let Labels::Names(names) = &arcs.labels
        && let Some([one, other]) = numbering::look_alike(names)
    {
        let [one, other] = [one, other].map(|name| quoted(name.as_bytes()));
        let path = table.text.path.display();
        progress.notice(&format!("{path}: {one} and {other} are different vertices"));
    }

    let has_fraction = |row: &Row| {
        layout.ends.iter().all(|&column| {
            matches!(Number::parse(row.cell(column)), Ok(Number::Decimal(it)) if it.fract() != 0.0)
        })
    };
    let is_mentioned_again = || {
        let mut later = arcs.u[1..].iter().chain(&arcs.v[1..]);
        arcs.u.len() == 1 || later.any(|&end| end == arcs.u[0] || end == arcs.v[0])
    };
    let may_be_header = table.header.is_none()
        && table.options.header.is_none()
        && !first.filled().any(cells::is_number);
    let message = if table.sample.iter().any(has_fraction) {
        "decimal numbers are taken as the names of vertices; give --points if they are coordinates"
    } else if may_be_header && !is_mentioned_again() {
        "taken as an edge; give --header yes if it names the columns"
    } else {
        return Ok(());
    };
    table.text.notice(first.offset, message, progress);
    Ok(())
}
