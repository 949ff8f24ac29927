//! Edge lists and edge tables: SNAP, KONECT, CSV and TSV, with ids or names.

mod checks;
mod comments;
mod parse;

use std::ops::Range;

use super::arcs::Arcs;
use super::numbering::{self, Names};
use super::stretch::{Stretch, Tally};
use crate::io::compression::content_extension;
use crate::io::fields::unguard;
use crate::io::limits;
use crate::io::options::ReadOptions;
use crate::io::table::{Columns, Content, EdgeRoles, Table, take_head};
use crate::io::text::{Fault, Text};
use crate::model::{Label, Labels, Weights};
use crate::progress::{Amount, Progress};
use comments::Declared;
use parse::{Findings, Parsed, Parser};

/// Whether the name, the comments or the headings say that the table is one of edges.
pub fn is_plainly_one(text: &Text, options: &ReadOptions) -> bool {
    let mut table = Table::open(text, options);
    matches!(content_extension(text.path).as_deref(), Some("edges" | "edgelist" | "el" | "sif"))
        || Declared::of(&text.bytes).is_graph
        || take_head(&mut table, Content::Edges).is_ok() && Columns::of(&table).holds_edges()
}

/// A table whose header and roles are settled.
pub struct EdgeTable<'a> {
    table: Table<'a>,
    roles: EdgeRoles,
    declared: Declared,
}

/// KONECT's two sides are numbered apart, so until they get names the right one's ids are this much more.
const RIGHT_SIDE: i64 = 1 << 32;

impl<'a> EdgeTable<'a> {
    pub fn open(
        text: &'a Text,
        options: &'a ReadOptions,
        needs_weight: bool,
    ) -> Result<Self, Fault> {
        let mut table = Table::open(text, options);
        table.check_is_no_phylip()?;
        take_head(&mut table, Content::Edges)?;
        let is_sif = content_extension(text.path).is_some_and(|it| it == "sif");
        let roles = Columns::of(&table)
            .edge_roles(needs_weight, is_sif)
            .map_err(|cause| table.fault(cause))?;
        let declared = match options.skip_lines {
            Some(1..) => Declared::default(),
            _ => Declared::of(&text.bytes),
        };
        Ok(Self { table, roles, declared })
    }

    fn lines(&self, stretch: Stretch) -> Range<usize> {
        stretch.of_lines(&self.table.text.bytes, self.table.body().start)
    }

    pub fn count_quotes(&self, stretch: Stretch) -> u64 {
        if stretch.is_whole() { 0 } else { self.table.count_quotes(self.lines(stretch)) }
    }

    /// The names are as they were written, until [`Self::settle_names`].
    pub fn read(&self, stretch: Stretch, progress: &dyn Progress) -> Result<(Arcs, Tally), Fault> {
        let (table, lines, marks) = (&self.table, self.lines(stretch), self.count_quotes(stretch));
        let rows = table.row_from(lines.start, stretch.marks_before)
            ..table.row_from(lines.end, stretch.marks_before + marks);
        self.read_rows(rows, progress).map(|(arcs, tally)| (arcs, Tally { marks, ..tally }))
    }

    /// The same for the rows in these bytes, which start and end between rows.
    pub fn read_rows(
        &self,
        bytes: Range<usize>,
        progress: &dyn Progress,
    ) -> Result<(Arcs, Tally), Fault> {
        let Self { table, roles, declared } = self;
        let start = bytes.start.max(table.body().start);
        let rows = start..bytes.end.max(start);
        let chunks = table.chunks_of(rows.clone(), progress);
        let most_rows = chunks.iter().map(|chunk| chunk.most_rows as u64).sum();
        limits::check_sizes(0, most_rows).map_err(|cause| Fault::new(0, cause))?;

        let parser = Parser { table, roles, chunks: &chunks, names: None };
        let (arcs, Findings { decimals, .. }) =
            parse_and_number(parser, declared.is_bipartite, progress)?;
        checks::check_comments(table, rows.clone(), roles, &arcs)?;
        let has_first_row = table.sample.first().is_some_and(|first| rows.contains(&first.offset));
        let confirms_first_row =
            checks::confirm_first_row(table, roles, &arcs, has_first_row.into());
        let tally = if declared.is_graph {
            arcs.tally_directions(rows.len())
        } else {
            arcs.tally(rows.len())
        };
        Ok((arcs, Tally { decimals, confirms_first_row, ..tally }))
    }

    pub fn check(&self, tally: &Tally) -> Result<(), Fault> {
        self.table.check_decimals(tally.decimals)?;
        self.declared.check(tally)?;
        checks::check_first_row(&self.table, tally)
    }

    /// Does what only all the names together allow, and returns how the table was read.
    pub fn settle_names(&self, arcs: &mut Arcs, progress: &dyn Progress) -> String {
        if self.declared.is_bipartite {
            let name = |vertex| match arcs.labels.of(vertex) {
                Label::Integer(id @ RIGHT_SIDE..) => format!("right:{}", id - RIGHT_SIDE),
                id => format!("left:{id}"),
            };
            arcs.labels = Labels::Names((0..arcs.vertex_count).map(name).collect());
        } else if let Labels::Names(names) = &mut arcs.labels
            && self.table.may_be_ours()
            && names.iter().any(|name| name.starts_with('\''))
        {
            unguard(names.iter_mut());
            let names = std::mem::take(names);
            arcs.number_by(names);
        }
        self.table.describe(&self.roles.read_as) + arcs.settle_names(progress)
    }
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
    let parser = Parser { names: Some(&names), ..parser };
    let Parsed::Arcs(mut u, mut v, weights, findings) = parser.parse::<u32>(progress)? else {
        unreachable!("the numbers of names fit in u32");
    };
    begin_numbering();
    let names = names.rank(&mut [&mut u, &mut v]);
    let vertex_count = names.len() as u32;
    Ok((Arcs { vertex_count, labels: Labels::Names(names), u, v, weights }, findings))
}

fn two_sided(mut u: Vec<u32>, mut v: Vec<u32>, weights: Weights<'static>) -> Result<Arcs, String> {
    let left = numbering::rank_small_ids(&mut [&mut u])?;
    let right = numbering::rank_small_ids(&mut [&mut v])?;
    limits::check_sizes((left.len() + right.len()) as u64, 0)?;
    v.iter_mut().for_each(|end| *end += left.len() as u32);
    let ids = left.into_iter().chain(right.into_iter().map(|id| id + RIGHT_SIDE));
    Ok(Arcs::between_ids(ids.collect(), u, v, weights))
}
