//! DIMACS text: shortest paths (`p sp`), colouring (`p edge`, `p col`) and PACE (`p tw`).

use super::arc_lines::{self, Syntax, WeightField};
use super::arcs::Arcs;
use super::stretch::{Stretch, Tally};
use crate::Result;
use crate::io::fields::{push_integer, push_weight};
use crate::io::limits;
use crate::io::output::Destination;
use crate::io::pieces::write_pieces;
use crate::io::text::{Comments, Cursor, Fault, Text};
use crate::message::quoted;
use crate::model::Edges;
use crate::progress::Progress;

const COMMENTS: Comments = Comments(*b"cc");
/// `n` lines give vertices a weight, which no job uses.
const COMMENTS_AND_VERTEX_LINES: Comments = Comments(*b"cn");

struct Header {
    syntax: Syntax,
    records: usize,
    end: usize,
}

pub fn read(
    text: &Text,
    needs_weight: bool,
    stretch: Stretch,
    progress: &dyn Progress,
) -> Result<(Arcs, Tally)> {
    let header = Header::parse(&text.bytes, needs_weight, stretch.count)
        .map_err(|fault| text.error(fault))?;
    let may_be_fewer = |arcs: &Arcs| header.counts_each_edge_twice(&text.bytes, arcs);
    arc_lines::read(
        text,
        (header.end, stretch),
        header.syntax,
        header.records,
        &may_be_fewer,
        progress,
    )
}

/// Only all of Johnson's records show whether his count is twice theirs.
pub fn is_divisible(text: &Text) -> bool {
    Header::parse(&text.bytes, false, usize::MAX)
        .is_ok_and(|header| !header.may_be_johnsons(&text.bytes))
}

pub fn check(text: &Text, tally: &Tally) -> Result<()> {
    let header =
        Header::parse(&text.bytes, false, usize::MAX).map_err(|fault| text.error(fault))?;
    arc_lines::check(text, header.records, tally)
}

impl Header {
    fn parse(text: &[u8], needs_weight: bool, stretches: usize) -> Result<Self, Fault> {
        let mut cursor = Cursor::new(text, 0);
        let has_record = cursor.seek_record(COMMENTS);
        let offset = cursor.offset();
        let fault = |cause: String| Fault::new(offset, cause);
        if !cursor.take_tag(b'p') {
            let found = if has_record { quoted(cursor.field()) } else { "no more lines".into() };
            let cause = format!("expected a header like `p sp VERTICES ARCS`, but found {found}");
            return Err(fault(cause));
        }
        let (comments, tag, form) = match cursor.field() {
            b"sp" => (COMMENTS, Some(b'a'), "a SOURCE TARGET WEIGHT"),
            b"edge" | b"edges" | b"col" => {
                (COMMENTS_AND_VERTEX_LINES, Some(b'e'), "e VERTEX VERTEX WEIGHT")
            }
            b"tw" => (COMMENTS, None, "VERTEX VERTEX"),
            other => {
                let problem = quoted(other);
                return Err(fault(format!("the problem {problem} is not sp, edge, col or tw")));
            }
        };
        let (Some(vertices), Some(records), true) =
            (cursor.count(), cursor.count(), cursor.at_line_end())
        else {
            return Err(fault("the header must end in two counts: vertices and records".into()));
        };
        limits::check_sizes(vertices, records / stretches as u64).map_err(fault)?;
        // If the first record has a weight all have, and if not, none has.
        let mut first = cursor;
        first.seek_record(comments);
        let has_weight = !std::array::from_fn::<_, 4, _>(|_| first.field())[3].is_empty();
        let (weight, form) = match (tag, has_weight) {
            (None, _) => (WeightField::Absent, form),
            _ if !needs_weight => (WeightField::Optional, form),
            (_, true) => (WeightField::Required, form),
            (_, false) => (WeightField::Absent, form.trim_end_matches(" WEIGHT")),
        };
        let syntax =
            Syntax { comments, tag, weight, first_id: 1, vertex_count: vertices as u32, form };
        Ok(Self { syntax, records: records as usize, end: cursor.offset() })
    }

    fn may_be_johnsons(&self, text: &[u8]) -> bool {
        self.syntax.tag == Some(b'e') && memchr::memmem::find(&text[..self.end], b"DSJ").is_some()
    }

    /// Johnson's DSJC and DSJR graphs, expanded from their binary form, list a lower triangle row
    /// by row under a header that counts both triangles. A cut-off copy lacks the last row.
    fn counts_each_edge_twice(&self, text: &[u8], arcs: &Arcs) -> bool {
        let pairs = || arcs.u.iter().zip(&arcs.v);
        self.may_be_johnsons(text)
            && self.records == 2 * arcs.u.len()
            && arcs.u.last().is_some_and(|&row| row + 1 == arcs.vertex_count)
            && pairs().all(|(row, column)| row > column)
            && pairs().is_sorted()
    }
}

/// Lists each edge both ways, as the road files do.
pub fn write(graph: &Edges, destination: &Destination, progress: &dyn Progress) -> Result<()> {
    let header = format!("p sp {} {}\n", graph.vertex_count(), 2 * graph.edge_count());
    write_pieces(destination, header.as_bytes(), graph.edge_count(), progress, |edges, out| {
        for edge in edges {
            out.extend_from_slice(b"a ");
            let u = out.len();
            push_integer(out, graph.u()[edge] + 1);
            out.push(b' ');
            let v = out.len();
            push_integer(out, graph.v()[edge] + 1);
            out.push(b' ');
            let weight = out.len();
            push_weight(out, graph.weights(), edge);
            out.push(b'\n');
            for field in [u - 2..u, v..weight, u..v, weight..out.len()] {
                out.extend_from_within(field);
            }
        }
    })
}
