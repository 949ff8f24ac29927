//! Edge lists and edge tables: SNAP, KONECT, CSV and TSV, with ids or names.

mod comments;
mod doubts;
mod layout;
mod parse;
mod write;

use super::arcs::Arcs;
use super::numbering::{self, Names};
use crate::Result;
use crate::io::InputSettings;
use crate::io::table::Table;
use crate::io::text::{Fault, Text};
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
    doubts::check_numbers(&table, &arcs, progress)?;
    if arcs.u.is_empty() || matches!(arcs.labels, Labels::Names(_)) {
        doubts::check_names(&table, &layout, &arcs, progress)?;
    }
    doubts::check_count_line(&table, &layout, &arcs, progress)?;
    if let Some(offset) = findings.without_weight {
        table.text.notice(offset, "this row has no weight; all such rows weigh 1", progress);
    }
    Ok(arcs)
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
    let table = parser.table;
    let parser = Parser { names: Some(&names), ..parser };
    let Parsed::Arcs(mut u, mut v, weights, findings) = parser.parse::<u32>(progress)? else {
        unreachable!("the numbers of names fit in u32");
    };
    begin_numbering();
    let names = names.rank(&mut [&mut u, &mut v]);
    let notice = |message| table.text.notice(misfit, message, progress);
    if let Some(ids) = numbering::ids_written_two_ways(&names) {
        notice(
            "a whole number here is written as a decimal, and is the same vertex as the integer",
        );
        let [u, v] =
            [u, v].map(|ends| Vec::from_iter(ends.into_iter().map(|end| ids[end as usize])));
        return Ok((Arcs::between_wide_ids(&u, &v, weights).map_err(too_large)?, findings));
    }
    if table.sample.first().is_some_and(|first| first.offset < misfit) {
        notice("a vertex here is not a plain integer, so all vertices are taken as names");
    }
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
