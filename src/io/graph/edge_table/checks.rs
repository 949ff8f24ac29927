//! Tables that parse as edges, and that only all their rows show to be something else.

use crate::io::graph::arcs::Arcs;
use crate::io::table::{EdgeRoles, Table, cells};
use crate::io::text::Fault;
use crate::message::Advise;
use crate::model::Labels;

/// A first line of counts, or a header of unknown words, reads as an edge too.
pub fn check_first_row(table: &Table, arcs: &Arcs) -> Result<(), Fault> {
    let (None, None, [first, _, ..]) = (&table.header, table.options.header, &table.sample[..])
    else {
        return Ok(());
    };
    let later_ends = || arcs.u[1..].iter().chain(&arcs.v[1..]).copied();
    let later_rows = arcs.u.len() as i64 - 1;
    let counts: Vec<_> = first.filled().map(cells::id).collect();
    let may_count = match counts[..] {
        [Some(_), Some(edges)] => edges == later_rows || 2 * edges == later_rows && later_rows > 20,
        [Some(rows), Some(columns), Some(entries)] => rows == columns && entries == later_rows,
        _ => false,
    };
    let cause = if may_count && later_ends().all(|end| end <= arcs.u[0]) {
        "this line may count the vertices and the edges"
            .give("skip_lines", table.text.line_of(first.offset))
            .when("if it does")
    } else if first.filled().all(cells::is_name)
        && later_ends().all(|end| end != arcs.u[0] && end != arcs.v[0])
    {
        "no later row has these two vertices, so this may be a header"
            .give("header", true)
            .when("if it is")
    } else {
        return Ok(());
    };
    Err(Fault::new(first.offset, cause.give("header", false).when("if it is an edge")))
}

/// Anything can be a name, so an edge may pass for a comment.
pub fn check_comments(table: &Table, roles: &EdgeRoles, arcs: &Arcs) -> Result<(), Fault> {
    if table.sample.is_empty() && table.header.is_none() {
        // Without rows, the delimiter is not known.
        let has_delimiter = |cell: &[u8]| cell.contains(&b',') || cell.contains(&b';');
        return table.check_comments(&|row| {
            row.cell(0).len() > 1 && row.used_width() > 1 || has_delimiter(row.cell(0))
        });
    }
    if !arcs.u.is_empty() && !matches!(arcs.labels, Labels::Names(_)) {
        return Ok(());
    }
    table.check_comments(&|row| {
        row.fits(roles.width) && roles.weight.is_none_or(|column| !cells::is_text(row.cell(column)))
    })
}
