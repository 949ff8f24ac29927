//! Edge lists and edge tables: SNAP, KONECT, CSV and TSV, with ids or names.

mod comments;
mod layout;
mod parse;
mod write;

use super::arcs::Arcs;
use super::numbering::{self, Names};
use crate::Result;
use crate::io::InputSettings;
use crate::io::table::{Row, Table, cells};
use crate::io::text::{Fault, Number, Text, quoted};
use crate::model::{Labels, Weights};
use crate::progress::{Amount, Progress};
use comments::Declared;
use layout::Layout;
use parse::{Findings, Parsed, Parser};
pub use write::write;

pub fn read(text: &Text, options: &InputSettings, progress: &dyn Progress) -> Result<Arcs> {
    read_table(Table::open(text, options), progress).map_err(|fault| text.error(fault))
}

fn read_table(mut table: Table, progress: &dyn Progress) -> Result<Arcs, Fault> {
    let layout = Layout::of(&mut table, progress)?;
    let declared = match table.options.skip_lines {
        Some(1..) => Declared::default(),
        _ => Declared::of(&table.text.bytes),
    };
    let chunks = table.chunks(progress);
    let most_rows = chunks.iter().map(|chunk| chunk.most_rows as u64).sum();
    Arcs::check_sizes(0, most_rows).map_err(|cause| Fault::new(0, cause))?;
    let parser = Parser { table: &table, layout: &layout, chunks: &chunks, names: None };
    let (arcs, findings) = parse_and_number(parser, declared.is_bipartite, progress)?;
    table.check_decimals(findings.decimals)?;
    declared.check(&arcs)?;
    if arcs.u.is_empty() || matches!(arcs.labels, Labels::Names(_)) {
        check_names(&table, &layout, &arcs, progress)?;
    }
    check_count_line(&table, &layout, &arcs, progress)?;
    if let Some(offset) = findings.without_weight {
        table.text.notice(offset, "this row has no weight; all such rows weigh 1", progress);
    }
    Ok(arcs)
}

/// Some lists open with a bare `VERTICES EDGES`, which reads as an edge.
fn check_count_line(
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

/// Tries the cheapest kind of vertex first: one that needs another nearly always comes early.
fn parse_and_number(
    parser: Parser,
    is_bipartite: bool,
    progress: &dyn Progress,
) -> Result<(Arcs, Findings), Fault> {
    let begin_numbering = || progress.begin("Numbering vertices", Amount::Unknown);
    let too_large = |cause| Fault::new(0, cause);
    let misfit = match parser.parse::<u32>(progress)? {
        Parsed::Misfit(row) => row,
        Parsed::Arcs(mut u, mut v, weights, findings) => {
            begin_numbering();
            if is_bipartite {
                return Ok((two_sided(u, v, weights).map_err(too_large)?, findings));
            }
            let ids = numbering::rank_small_ids(&mut [&mut u, &mut v]).map_err(too_large)?;
            return Ok((Arcs::between_ids(ids, u, v, weights), findings));
        }
    };
    if is_bipartite {
        return Err(Fault::new(misfit, "the ids of a KONECT graph must be 32-bit integers"));
    }
    let misfit = match parser.parse::<i64>(progress)? {
        Parsed::Misfit(row) => row,
        Parsed::Arcs(u, v, weights, findings) => {
            begin_numbering();
            return Ok((Arcs::between_wide_ids(&u, &v, weights).map_err(too_large)?, findings));
        }
    };
    let names = Names::new();
    let parser = Parser { names: Some(&names), ..parser };
    let Parsed::Arcs(mut u, mut v, weights, findings) = parser.parse::<u32>(progress)? else {
        unreachable!("the numbers of names fit in u32");
    };
    if parser.table.sample.first().is_some_and(|first| first.offset < misfit) {
        let message = "a vertex here is not a plain integer, so all vertices are taken as names";
        parser.table.text.notice(misfit, message, progress);
    }
    begin_numbering();
    let names = names.rank(&mut [&mut u, &mut v]);
    let vertex_count = names.len() as u32;
    Ok((Arcs { vertex_count, labels: Labels::Names(names), u, v, weights }, findings))
}

fn two_sided(mut u: Vec<u32>, mut v: Vec<u32>, weights: Weights) -> Result<Arcs, String> {
    let left = numbering::rank_small_ids(&mut [&mut u])?;
    let right = numbering::rank_small_ids(&mut [&mut v])?;
    Arcs::check_sizes((left.len() + right.len()) as u64, 0)?;
    v.iter_mut().for_each(|end| *end += left.len() as u32);
    let names: Vec<_> = (left.iter().map(|id| format!("left:{id}")))
        .chain(right.iter().map(|id| format!("right:{id}")))
        .collect();
    Ok(Arcs { vertex_count: names.len() as u32, labels: Labels::Names(names), u, v, weights })
}

/// Anything can be a name, so a comment, a header or a point may pass for an edge, or the reverse.
fn check_names(
    table: &Table,
    layout: &Layout,
    arcs: &Arcs,
    progress: &dyn Progress,
) -> Result<(), Fault> {
    let Some(first) = table.sample.first() else {
        // Without rows, the delimiter is not known.
        let has_delimiter = |cell: &[u8]| cell.contains(&b',') || cell.contains(&b';');
        return table.check_comments(&|row| row.used_width() > 1 || has_delimiter(row.cell(0)));
    };
    table.check_comments(&|row| {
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
