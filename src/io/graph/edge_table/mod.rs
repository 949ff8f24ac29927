//! Edge lists and edge tables: SNAP, KONECT, CSV and TSV, with ids or names.

mod checks;
mod comments;
mod parse;
mod write;

use super::arcs::Arcs;
use super::numbering::{self, Names};
use crate::io::compression::content_extension;
use crate::io::limits;
use crate::io::options::ReadOptions;
use crate::io::table::{Columns, Table, take_head};
use crate::io::text::{Fault, Text};
use crate::model::{Labels, Weights};
use crate::progress::{Amount, Progress};
use comments::Declared;
use parse::{Findings, Parsed, Parser};
pub use write::write;

/// Whether the name, the comments or the headings say that the table is one of edges.
pub fn is_plainly_one(text: &Text, options: &ReadOptions) -> bool {
    let mut table = Table::open(text, options);
    matches!(content_extension(text.path).as_deref(), Some("edges" | "edgelist" | "el" | "sif"))
        || Declared::of(&text.bytes).is_graph
        || take_head(&mut table, false).is_ok() && Columns::of(&table).holds_edges()
}

pub fn read(
    text: &Text,
    options: &ReadOptions,
    needs_weight: bool,
    progress: &dyn Progress,
) -> Result<(Arcs, String), Fault> {
    let mut table = Table::open(text, options);
    take_head(&mut table, false)?;
    let is_sif = content_extension(text.path).is_some_and(|it| it == "sif");
    let roles =
        Columns::of(&table).edge_roles(needs_weight, is_sif).map_err(|cause| table.fault(cause))?;
    let declared = match table.options.skip_lines {
        Some(1..) => Declared::default(),
        _ => Declared::of(&table.text.bytes),
    };
    let chunks = table.chunks(progress);
    let most_rows = chunks.iter().map(|chunk| chunk.most_rows as u64).sum();
    limits::check_sizes(0, most_rows).map_err(|cause| Fault::new(0, cause))?;
    let parser = Parser { table: &table, roles: &roles, chunks: &chunks, names: None };
    let (arcs, findings) = parse_and_number(parser, declared.is_bipartite, progress)?;
    table.check_decimals(findings.decimals)?;
    declared.check(&arcs)?;
    checks::check_comments(&table, &roles, &arcs)?;
    checks::check_first_row(&table, &arcs)?;
    if let Labels::Names(names) = &arcs.labels
        && let Some([one, other]) =
            numbering::look_alikes(names).map(|pair| pair.map(crate::message::quoted))
    {
        progress.say(format!("{one} and {other} look alike, and are two vertices"));
    }
    let vertices =
        if matches!(arcs.labels, Labels::Names(_)) { "; the vertices are names" } else { "" };
    Ok((arcs, table.describe(&roles.read_as) + vertices))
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
    if let Parsed::Arcs(u, v, weights, findings) = parser.parse::<i64>(progress)? {
        begin_numbering();
        return Ok((Arcs::between_wide_ids(&u, &v, weights).map_err(too_large)?, findings));
    }
    let names = Names::new();
    let table = parser.table;
    let parser = Parser { names: Some(&names), ..parser };
    let Parsed::Arcs(mut u, mut v, weights, findings) = parser.parse::<u32>(progress)? else {
        unreachable!("the numbers of names fit in u32");
    };
    begin_numbering();
    let names = names.rank(&mut [&mut u, &mut v], table.may_be_ours());
    if let Some(ids) = numbering::ids_written_two_ways(&names) {
        let [u, v] =
            [u, v].map(|ends| Vec::from_iter(ends.into_iter().map(|end| ids[end as usize])));
        return Ok((Arcs::between_wide_ids(&u, &v, weights).map_err(too_large)?, findings));
    }
    let vertex_count = names.len() as u32;
    Ok((Arcs { vertex_count, labels: Labels::Names(names), u, v, weights }, findings))
}

fn two_sided(mut u: Vec<u32>, mut v: Vec<u32>, weights: Weights<'static>) -> Result<Arcs, String> {
    let left = numbering::rank_small_ids(&mut [&mut u])?;
    let right = numbering::rank_small_ids(&mut [&mut v])?;
    limits::check_sizes((left.len() + right.len()) as u64, 0)?;
    v.iter_mut().for_each(|end| *end += left.len() as u32);
    let names: Vec<_> = (left.iter().map(|id| format!("left:{id}")))
        .chain(right.iter().map(|id| format!("right:{id}")))
        .collect();
    Ok(Arcs { vertex_count: names.len() as u32, labels: Labels::Names(names), u, v, weights })
}
