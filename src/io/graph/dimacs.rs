//! DIMACS text: shortest paths (`p sp`), colouring (`p edge`, `p col`) and PACE (`p tw`).

use std::io::Write;
use std::ops::Range;

use super::arc_lines::{ArcLines, Syntax};
use super::arcs::Arcs;
use crate::io::output::Destination;
use crate::io::pieces::write_pieces;
use crate::io::source::Source;
use crate::io::text::{self, Comments, Cursor, Fault, quoted};
use crate::model::{Graph, Weights};
use crate::progress::Progress;
use crate::{Error, Result};

const COMMENTS: Comments = Comments(*b"cc");
/// `n` lines give vertices a weight, which no job uses.
const COMMENTS_AND_VERTEX_LINES: Comments = Comments(*b"cn");

struct Header {
    syntax: Syntax,
    records: usize,
    end: usize,
}

pub fn has_problem_line(bytes: &[u8]) -> bool {
    let text = text::decode(bytes);
    let mut cursor = Cursor::new(&text, 0);
    cursor.seek_record(COMMENTS) && cursor.take_tag(b'p')
}

pub fn read(source: &Source, progress: &dyn Progress) -> Result<Arcs> {
    let (path, text) = (source.path(), &*text::decode(source.bytes()));
    let locate = |fault: Fault| fault.into_error(path, text);
    let header = Header::parse(text).map_err(locate)?;
    let mut lines = ArcLines::scan(text, header.end, header.syntax, progress);
    let (declared, found) = (header.records, lines.count());
    let counts = format!("the header declares {declared} records, but the file has {found}");
    let cut_off = || Error::input(path, format!("{counts}; it is probably cut off"));

    let excess = lines.end_at_excess(declared);
    let arcs = lines.parse(progress).map_err(|fault| {
        let in_unfinished_line = memchr::memchr2(b'\n', b'\r', &text[fault.offset..]).is_none();
        if found < declared && in_unfinished_line { cut_off() } else { locate(fault) }
    })?;
    if let Some(offset) = excess {
        return Err(locate(Fault { offset, cause: format!("too many records: {counts}") }));
    }
    if found < declared && !header.counts_each_edge_twice(text, &arcs) {
        return Err(cut_off());
    }
    Ok(arcs)
}

impl Header {
    fn parse(text: &[u8]) -> Result<Self, Fault> {
        let mut cursor = Cursor::new(text, 0);
        let has_record = cursor.seek_record(COMMENTS);
        let offset = cursor.offset();
        let fault = |cause| Fault { offset, cause };
        if !cursor.take_tag(b'p') {
            let found = if has_record { quoted(cursor.field()) } else { "no more lines".into() };
            let cause = format!("expected a header like `p sp VERTICES ARCS`, but found {found}");
            return Err(fault(cause));
        }
        let (comments, tag, form) = match cursor.field() {
            b"sp" => (COMMENTS, Some(b'a'), "a SOURCE TARGET [WEIGHT]"),
            b"edge" | b"edges" | b"col" => {
                (COMMENTS_AND_VERTEX_LINES, Some(b'e'), "e VERTEX VERTEX [WEIGHT]")
            }
            b"tw" => (COMMENTS, None, "VERTEX VERTEX"),
            other => {
                let problem = quoted(other);
                return Err(fault(format!("the problem {problem} is not sp, edge, col or tw")));
            }
        };
        let mut count = || str::from_utf8(cursor.field()).ok()?.parse::<u64>().ok();
        let (Some(vertices), Some(records), true) = (count(), count(), cursor.at_line_end()) else {
            return Err(fault("the header must end in two counts: vertices and records".into()));
        };
        Arcs::check_sizes(vertices, records).map_err(fault)?;
        let (vertex_count, allows_weight) = (vertices as u32, tag.is_some());
        let syntax = Syntax { comments, tag, allows_weight, first_id: 1, vertex_count, form };
        Ok(Self { syntax, records: records as usize, end: cursor.offset() })
    }

    /// Johnson's DSJC and DSJR graphs, expanded from their binary form, list a lower triangle row
    /// by row under a header that counts both triangles. A cut-off copy lacks the last row.
    fn counts_each_edge_twice(&self, text: &[u8], arcs: &Arcs) -> bool {
        let pairs = || arcs.u.iter().zip(&arcs.v);
        self.syntax.tag == Some(b'e')
            && self.records == 2 * arcs.u.len()
            && memchr::memmem::find(&text[..self.end], b"DSJ").is_some()
            && arcs.u.last().is_some_and(|&row| row + 1 == arcs.vertex_count)
            && pairs().all(|(row, column)| row > column)
            && pairs().is_sorted()
    }
}

/// Lists each edge both ways, as the road files do.
pub fn write(graph: &Graph, destination: &Destination, progress: &dyn Progress) -> Result<()> {
    let header = format!("p sp {} {}\n", graph.vertex_count(), 2 * graph.edge_count());
    write_pieces(destination, header.as_bytes(), graph.edge_count(), progress, |edges, out| {
        format_edges(graph, edges, out);
    })
}

fn format_edges(graph: &Graph, edges: Range<usize>, out: &mut Vec<u8>) {
    let [mut u_digits, mut v_digits, mut weight_digits] = [itoa::Buffer::new(); 3];
    let mut decimal = Vec::new();
    for edge in edges {
        let u = u_digits.format(graph.u()[edge] + 1).as_bytes();
        let v = v_digits.format(graph.v()[edge] + 1).as_bytes();
        let weight = match graph.weights() {
            Weights::U32(weights) => weight_digits.format(weights[edge]).as_bytes(),
            Weights::I64(weights) => weight_digits.format(weights[edge]).as_bytes(),
            Weights::F64(weights) => {
                decimal.clear();
                // Debug is the shortest exact form, and never looks like an integer.
                write!(decimal, "{:?}", weights[edge]).expect("writing to memory cannot fail");
                &decimal
            }
        };
        for (source, target) in [(u, v), (v, u)] {
            out.push(b'a');
            for field in [source, target, weight] {
                out.push(b' ');
                out.extend_from_slice(field);
            }
            out.push(b'\n');
        }
    }
}
