//! The rows of an edge table as arcs, whose ends are still ids or provisional numbers.

use std::sync::{Mutex, PoisonError};

use bytemuck::Pod;

use crate::io::graph::fill::{self, Slots, Stop};
use crate::io::graph::numbering::{NameBatch, Names};
use crate::io::options::Delimiter;
use crate::io::table::cells::{self, Decimals};
use crate::io::table::{Chunk, EdgeRoles, Row, Table};
use crate::io::text::{Fault, Number, is_blank, is_line_end, next_line};
use crate::message::{Advise, Message};
use crate::model::Weights;
use crate::progress::Progress;

/// What only the whole table can judge. Offsets are those of the first such row.
#[derive(Clone, Copy, Default)]
pub struct Findings {
    pub decimals: Decimals,
    /// A vertex that the type of the ends cannot hold, which stops the parse.
    pub misfit: Option<usize>,
}

pub struct Parser<'a> {
    pub table: &'a Table<'a>,
    pub roles: &'a EdgeRoles,
    pub chunks: &'a [Chunk],
    /// Without it, vertices are integers.
    pub names: Option<&'a Names>,
}

pub enum Parsed<End> {
    Arcs(Vec<End>, Vec<End>, Weights<'static>, Findings),
    /// The offset of a row with a vertex that `End` cannot hold.
    Misfit(usize),
}

impl Parser<'_> {
    pub fn parse<End>(&self, progress: &dyn Progress) -> Result<Parsed<End>, Fault>
    where
        End: Pod + Send + TryFrom<i64>,
    {
        let all = Mutex::new(Findings::default());
        let parse = |chunk: usize, slots: &mut Slots<End>| {
            let mut found = Findings::default();
            let outcome = match self.names {
                None => self.parse_ids(&self.chunks[chunk], slots, &mut found),
                Some(names) => self.parse_names(&self.chunks[chunk], names, slots, &mut found),
            };
            let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
            let first = |a: Option<usize>, b| a.into_iter().chain(b).min();
            *all = Findings {
                decimals: all.decimals.merge(found.decimals),
                misfit: first(all.misfit, found.misfit),
            };
            outcome
        };
        let counts: Vec<_> = self.chunks.iter().map(|chunk| chunk.most_rows).collect();
        let columns = fill::columns(&counts, &parse, progress);
        let findings = all.into_inner().unwrap_or_else(PoisonError::into_inner);
        if let Some(row) = findings.misfit {
            return Ok(Parsed::Misfit(row));
        }
        columns.map(|(u, v, weights)| Parsed::Arcs(u, v, weights, findings))
    }

    fn parse_ids<End: TryFrom<i64>>(
        &self,
        chunk: &Chunk,
        slots: &mut Slots<End>,
        found: &mut Findings,
    ) -> Result<(), Stop> {
        let text = &self.table.text.bytes[..chunk.bytes.end];
        let (mut rows, mut row) = (self.table.rows(chunk), Row::default());
        let plain = PlainRows::of(self.table, self.roles);
        let mut offset = chunk.bytes.start;
        loop {
            while let Some((ends, weight, length)) = plain.leading(&text[offset..], found)
                && let [Ok(u), Ok(v)] = ends.map(End::try_from)
            {
                slots.push(u, v, weight, offset)?;
                offset += length;
            }
            rows.offset = offset;
            if !rows.read(&mut row)? {
                return Ok(());
            }
            offset = next_line(text, rows.offset);
            let (ends, weight) =
                self.edge(&row, found).map_err(|why| Fault::new(row.offset, why))?;
            let [Some(u), Some(v)] = ends.map(|end| End::try_from(cells::id(end)?).ok()) else {
                found.misfit = Some(row.offset);
                return Err(Fault::new(row.offset, "a vertex does not fit").into());
            };
            slots.push(u, v, weight, row.offset)?;
        }
    }

    fn parse_names<End: TryFrom<i64>>(
        &self,
        chunk: &Chunk,
        names: &Names,
        slots: &mut Slots<End>,
        found: &mut Findings,
    ) -> Result<(), Stop> {
        let (mut rows, mut row) = (self.table.rows(chunk), Row::default());
        loop {
            let (mut batch, mut edges) = (NameBatch::default(), Vec::new());
            while 2 * edges.len() < NameBatch::FULL && rows.read(&mut row)? {
                let fault = |why| Fault::new(row.offset, why);
                let (ends, weight) = self.edge(&row, found).map_err(fault)?;
                for end in ends {
                    batch.push(cells::name(end).map_err(fault)?);
                }
                edges.push((weight, row.offset));
            }
            let Some(&(_, first)) = edges.first() else { return Ok(()) };
            let mut numbers = vec![0; 2 * edges.len()];
            names.number(&batch, &mut numbers).map_err(|cause| Fault::new(first, cause))?;
            for (ends, (weight, line)) in numbers.as_chunks::<2>().0.iter().zip(edges) {
                let [u, v] =
                    ends.map(|end| End::try_from(end.into()).ok().expect("an end holds any u32"));
                slots.push(u, v, weight, line)?;
            }
        }
    }

    /// The cells of the ends, and the weight.
    fn edge<'r>(
        &self,
        row: &'r Row,
        found: &mut Findings,
    ) -> Result<([&'r [u8]; 2], Number), Message> {
        let EdgeRoles { width, ends, weight, .. } = *self.roles;
        let mut weigh =
            |column| EdgeRoles::weight_of(row.cell(column), &mut found.decimals, row.offset);
        // A row that lacks its weight may lack its last delimiter too.
        if let Some(column) =
            weight.filter(|&it| row.cell(it).is_empty() && !row.cell(ends[1]).is_empty())
        {
            weigh(column).map_err(|it| it.after("this row has no weight: ")).map_err(|advice| {
                match row.offset == self.table.sample[0].offset {
                    true => advice
                        .give("skip_lines", self.table.text.line_of(row.offset))
                        .when("if it is no edge"),
                    false => advice,
                }
            })?;
        }
        self.table.check_width(row, width)?;
        if self.table.header.as_ref().is_some_and(|header| header.cells == row.cells) {
            return Err("the header stands here again; remove this line".into());
        }
        Ok(([self.end(row, 0)?, self.end(row, 1)?], weight.map_or(Ok(Number::Integer(1)), weigh)?))
    }

    /// R quotes every name, and leaves its `NA` bare.
    fn end<'r>(&self, row: &'r Row, end: usize) -> Result<&'r [u8], Message> {
        let (column, table) = (self.roles.ends[end], self.table);
        let are_others_quoted = || {
            let mut others = table.sample.iter().map(|it| it.cell(column));
            others.all(|it| cells::is_missing(it) || table.is_quoted(it) || cells::is_number(it))
        };
        let cell = row.cell(column);
        self.roles.end(end, cell, |is_among_numbers| {
            !table.is_quoted(cell) && (is_among_numbers || are_others_quoted())
        })
    }
}

/// A shortcut for rows as programs write them: bare numbers, and nothing that needs judging.
struct PlainRows {
    roles: Vec<Role>,
    delimiter: u8,
    is_spaced: bool,
}

#[derive(Clone, Copy)]
enum Role {
    Source,
    Target,
    Weight,
    Unused,
}

impl PlainRows {
    fn of(table: &Table, layout: &EdgeRoles) -> Self {
        let mut roles = vec![Role::Unused; layout.width];
        (roles[layout.ends[0]], roles[layout.ends[1]]) = (Role::Source, Role::Target);
        layout.weight.into_iter().for_each(|column| roles[column] = Role::Weight);
        let delimiter = table.dialect.delimiter;
        Self { roles, delimiter: delimiter.byte(), is_spaced: delimiter == Delimiter::Space }
    }

    /// The ends and the weight of the row that `text` starts with, and its length with its end.
    #[inline(always)]
    fn leading(&self, text: &[u8], found: &mut Findings) -> Option<([i64; 2], Number, usize)> {
        let (mut ends, mut weight, mut at) = ([0; 2], Number::Integer(1), 0);
        for (column, role) in self.roles.iter().enumerate() {
            if column > 0 {
                let byte = *text.get(at)?;
                if byte != self.delimiter && !(self.is_spaced && byte == b'\t') {
                    return None;
                }
                at += 1;
                while *text.get(at)? == b' ' {
                    at += 1;
                }
            }
            let rest = &text[at..];
            let length;
            match role {
                Role::Source => (ends[0], length) = cells::leading_id(rest)?,
                Role::Target => (ends[1], length) = cells::leading_id(rest)?,
                Role::Weight => {
                    (weight, length) = Number::leading(rest)?;
                    if matches!(weight, Number::Decimal(_)) {
                        found.decimals.note_point(&rest[..length]);
                    }
                }
                Role::Unused => {
                    let is_bare = |&byte: &u8| {
                        byte != self.delimiter && !matches!(byte, 0..=b' ' | b'"' | b'#' | b'%')
                    };
                    length = rest.iter().position(|byte| !is_bare(byte)).filter(|&it| it > 0)?;
                }
            }
            at += length;
        }
        while is_blank(*text.get(at)?) {
            at += 1;
        }
        let is_crlf = text[at] == b'\r' && text.get(at + 1) == Some(&b'\n');
        is_line_end(text[at]).then_some((ends, weight, at + 1 + usize::from(is_crlf)))
    }
}
