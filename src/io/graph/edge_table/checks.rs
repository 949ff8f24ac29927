//! Tables that parse as edges, and that only all their rows show to be something else.

use std::ops::Range;

use crate::io::graph::arcs::Arcs;
use crate::io::graph::stretch::Tally;
use crate::io::table::{EdgeRoles, Row, Table, cells};
use crate::io::text::Fault;
use crate::message::Advise;
use crate::model::{Label, Labels};

/// A first line of counts, or a header of unknown words, reads as an edge too.
fn doubted_row<'a>(table: &'a Table) -> Option<&'a Row<'a>> {
    let (None, None, [first, _, ..]) = (&table.header, table.options.header, &table.sample[..])
    else {
        return None;
    };
    Some(first)
}

/// Whether these arcs, after the first `skipped`, have an id above the first row's supposed count of
/// vertices, or one of its names.
pub fn confirm_first_row(table: &Table, roles: &EdgeRoles, arcs: &Arcs, skipped: usize) -> bool {
    let Some(first) = doubted_row(table) else { return true };
    let confirms = |&end: &u32| match (arcs.labels.of(end), cells::id(first.cell(0))) {
        (Label::Integer(id), count) => count.is_some_and(|count| id > count),
        (Label::Name(name), count) => {
            count.is_some() || roles.ends.iter().any(|&end| first.cell(end) == name.as_bytes())
        }
    };
    [&arcs.u, &arcs.v].iter().any(|ends| ends.iter().skip(skipped).any(confirms))
}

pub fn check_first_row(table: &Table, tally: &Tally) -> Result<(), Fault> {
    let Some(first) = doubted_row(table).filter(|_| !tally.confirms_first_row) else {
        return Ok(());
    };
    let later_rows = tally.records as i64 - 1;
    let may_count = match Vec::from_iter(first.filled().map(cells::id))[..] {
        [Some(_), Some(edges)] => {
            edges == later_rows || edges.saturating_mul(2) == later_rows && later_rows > 20
        }
        [Some(rows), Some(columns), Some(entries)] => rows == columns && entries == later_rows,
        _ => false,
    };
    let cause = if may_count {
        "this line may count the vertices and the edges"
            .give("skip_lines", table.text.line_of(first.offset))
            .when("if it does")
    } else if first.filled().all(cells::is_name) {
        "no later row has these two vertices, so this may be a header"
            .give("header", true)
            .when("if it is")
    } else {
        return Ok(());
    };
    Err(Fault::new(first.offset, cause.give("header", false).when("if it is an edge")))
}

/// Anything can be a name, so an edge may pass for a comment.
pub fn check_comments(
    table: &Table,
    rows: Range<usize>,
    roles: &EdgeRoles,
    arcs: &Arcs,
) -> Result<(), Fault> {
    if table.sample.is_empty() && table.header.is_none() {
        // Without rows, the delimiter is not known.
        let has_delimiter = |cell: &[u8]| cell.contains(&b',') || cell.contains(&b';');
        return table.check_comments(rows, &|row| {
            row.cell(0).len() > 1 && row.used_width() > 1 || has_delimiter(row.cell(0))
        });
    }
    if !table.sample.is_empty() && !matches!(arcs.labels, Labels::Names(_)) {
        return Ok(());
    }
    table.check_comments(rows, &|row| {
        row.fits(roles.width) && roles.weight.is_none_or(|column| !cells::is_text(row.cell(column)))
    })
}
