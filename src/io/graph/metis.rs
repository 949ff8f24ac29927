//! METIS: `VERTICES EDGES [FMT [NCON]]`, then a line of neighbours for each vertex.

use std::num::Wrapping;
use std::ops::Range;

use rayon::prelude::*;

use super::adjacency::{cannot_write, sorted_arcs};
use super::arcs::Arcs;
use super::fill::{self, Slots, Stop};
use super::mirrors::first_one_way;
use super::stretch::{Stretch, Tally};
use crate::io::fields::push_integer;
use crate::io::limits;
use crate::io::output::Destination;
use crate::io::pieces::write_pieces;
use crate::io::text::{self, Comments, Cursor, Fault, Number, Text, next_line};
use crate::message::Advise;
use crate::model::{Edges, Labels, Weight, mix};
use crate::progress::{Amount, Progress};
use crate::{Result, with_weights};

const COMMENTS: Comments = Comments(*b"%%");

struct Header {
    line: Range<usize>,
    vertices: usize,
    edges: u64,
    /// A vertex's size and weights, which no job uses.
    leading_fields: usize,
    has_edge_weights: bool,
}

struct Chunk {
    bytes: Range<usize>,
    first_vertex: usize,
    lines: usize,
    arcs: usize,
}

pub fn read(text: &Text, stretch: Stretch, progress: &dyn Progress) -> Result<(Arcs, Tally)> {
    read_text(&text.bytes, stretch, progress).map_err(|fault| text.error(fault))
}

pub fn count_lines(text: &Text, stretch: Stretch) -> Result<u64> {
    let header = Header::parse(&text.bytes, stretch.count).map_err(|fault| text.error(fault))?;
    let bytes = stretch.of_lines(&text.bytes, header.line.end);
    let chunks = text::split_at_lines(&text.bytes[..bytes.end], bytes.start).into_par_iter();
    Ok(chunks.map(|bytes| vertex_lines(&text.bytes, bytes).count() as u64).sum())
}

pub fn check(text: &Text, tally: &Tally) -> Result<()> {
    let check = |header: Header| {
        header.check_lines(&text.bytes, tally.marks as usize).and(header.check_arcs(tally))?;
        let cause = "an edge is not listed from both its ends with the same weight";
        if tally.balance == 0 { Ok(()) } else { Err(Fault::new(header.line.start, cause)) }
    };
    Header::parse(&text.bytes, usize::MAX).and_then(check).map_err(|fault| text.error(fault))
}

fn read_text(
    text: &[u8],
    stretch: Stretch,
    progress: &dyn Progress,
) -> Result<(Arcs, Tally), Fault> {
    let header = Header::parse(text, stretch.count)?;
    progress.begin("Scanning", Amount::Unknown);
    let bytes = stretch.of_lines(text, header.line.end);
    let ranges = text::split_at_lines(&text[..bytes.end], bytes.start).into_par_iter();
    let mut chunks: Vec<Chunk> = ranges.map(|bytes| header.scan(text, bytes)).collect();
    let mut lines = 0;
    for chunk in &mut chunks {
        chunk.first_vertex = stretch.marks_before as usize + lines;
        lines += chunk.lines;
    }
    if stretch.is_whole() {
        header.check_lines(text, lines)?;
    }

    let counts: Vec<_> = chunks.iter().map(|chunk| chunk.arcs).collect();
    limits::check_sizes(header.vertices as u64, counts.iter().sum::<usize>() as u64)
        .map_err(|cause| Fault::new(0, cause))?;
    let parse =
        |chunk: usize, slots: &mut Slots<u32>| header.parse_chunk(text, &chunks[chunk], slots);
    let (u, v, weights) = fill::columns(&counts, &parse, progress)?;
    let arcs = Arcs {
        vertex_count: header.vertices as u32,
        labels: Labels::Consecutive { first_id: 1 },
        u,
        v,
        weights,
    };
    let (tally, Arcs { u, v, weights, .. }) =
        (Tally { marks: lines as u64, ..arcs.tally_directions(bytes.len()) }, &arcs);
    if !stretch.is_whole() {
        let balance = with_weights!(weights, weights => balance(u, v, weights));
        return Ok((arcs, Tally { balance, ..tally }));
    }
    header.check_arcs(&tally)?;
    if let Some(arc) = with_weights!(weights, weights => first_one_way(u, v, weights)) {
        let line = vertex_lines(text, bytes).nth(u[arc] as usize).map_or(0, |line| line.offset());
        let (u, v) = (u[arc] + 1, v[arc] + 1);
        let cause = format!("vertex {u} lists {v}, but {v} does not list {u} with the same weight");
        return Err(Fault::new(line, cause));
    }
    Ok((arcs, tally))
}

/// A sum in which an arc and its mirror cancel, whichever type their stretches hold weights in.
fn balance<W: Weight>(u: &[u32], v: &[u32], weights: &[W]) -> u64 {
    let signed = |(&u, &v, weight): (&u32, &u32, &W)| {
        let hash =
            mix(mix(u64::from(u.min(v)) << 32 | u64::from(u.max(v))) ^ weight.to_f64().order_key());
        Wrapping(hash.wrapping_mul(u.cmp(&v) as u64))
    };
    (u, v, weights).into_par_iter().map(signed).sum::<Wrapping<u64>>().0
}

/// A cursor at the first field of each line that is not a comment. A blank line is a vertex.
fn vertex_lines(text: &[u8], bytes: Range<usize>) -> impl Iterator<Item = Cursor<'_>> {
    let starts = std::iter::successors(Some(bytes.start), |&line| Some(next_line(text, line)));
    starts.take_while(move |&line| line < bytes.end).filter_map(|line| {
        let mut cursor = Cursor::new(text, line);
        cursor.skip_blanks();
        (text.get(cursor.offset()) != Some(&b'%')).then_some(cursor)
    })
}

impl Header {
    fn parse(text: &[u8], stretches: usize) -> Result<Self, Fault> {
        let mut cursor = Cursor::new(text, 0);
        cursor.seek_record(COMMENTS);
        let line = cursor.offset()..next_line(text, cursor.offset());
        let mut optional = |default| if cursor.at_line_end() { default } else { cursor.count() };
        let fields = [None, None, Some(0), Some(0)].map(&mut optional);
        let [vertices, edges, code, constraints] = fields;
        let code = code.filter(|code| matches!(code, 0 | 1 | 10 | 11 | 100 | 101 | 110 | 111));
        let constraints = constraints.filter(|&count| count <= limits::COLUMNS as u64);
        let (Some(vertices), Some(edges), Some(code), Some(constraints), true) =
            (vertices, edges, code, constraints, cursor.at_line_end())
        else {
            let cause = "expected the METIS header `VERTICES EDGES [FMT [NCON]]`, where FMT is up \
                         to three digits of 0 or 1";
            return Err(Fault::new(
                line.start,
                cause.give("format", "table").when("if this is an edge list"),
            ));
        };
        limits::check_sizes(vertices, edges / stretches as u64)
            .map_err(|cause| Fault::new(line.start, cause))?;
        let leading_fields = (code / 100 + code / 10 % 10 * constraints.max(1)) as usize;
        let has_edge_weights = code % 10 == 1;
        Ok(Self { line, vertices: vertices as usize, edges, leading_fields, has_edge_weights })
    }

    fn disagrees(&self, cause: String) -> Result<(), Fault> {
        Err(Fault::new(self.line.start, format!("the header declares {cause}")))
    }

    fn check_lines(&self, text: &[u8], lines: usize) -> Result<(), Fault> {
        // A last vertex without neighbours or a final newline leaves no trace.
        let has_empty_last_line =
            self.leading_fields == 0 && text.last().is_some_and(|&it| text::is_line_end(it));
        if lines + usize::from(has_empty_last_line) >= self.vertices {
            return Ok(());
        }
        self.disagrees(format!(
            "{} vertices, but the file has lines for {lines}; it is probably cut off",
            self.vertices
        ))
    }

    fn check_arcs(&self, &Tally { records, self_loops, .. }: &Tally) -> Result<(), Fault> {
        let (edges, arcs) = (self.edges, self.edges.saturating_mul(2));
        if records == arcs || records + self_loops == arcs {
            return Ok(());
        }
        self.disagrees(format!(
            "{edges} edges, which take {arcs} neighbours, but the file lists {records}"
        ))
    }

    fn scan(&self, text: &[u8], bytes: Range<usize>) -> Chunk {
        let (mut lines, mut arcs) = (0, 0);
        for mut cursor in vertex_lines(text, bytes.clone()) {
            let fields = std::iter::repeat_with(|| cursor.field()).take_while(|it| !it.is_empty());
            let fields = fields.count().saturating_sub(self.leading_fields);
            arcs += fields >> u8::from(self.has_edge_weights);
            lines += 1;
        }
        Chunk { bytes, first_vertex: 0, lines, arcs }
    }

    fn parse_chunk(&self, text: &[u8], chunk: &Chunk, slots: &mut Slots<u32>) -> Result<(), Stop> {
        let vertices = self.vertices;
        for (vertex, mut cursor) in
            (chunk.first_vertex..).zip(vertex_lines(text, chunk.bytes.clone()))
        {
            let line = cursor.offset();
            let fault = |cause: String| Stop::Fault(Fault::new(line, cause));
            if vertex >= vertices {
                if cursor.at_line_end() {
                    continue;
                }
                let cause = format!(
                    "the header declares {vertices} vertices, but this is the line of vertex {}, \
                     since a blank line counts as a vertex",
                    vertex + 1
                );
                return Err(Fault::new(
                    line,
                    cause.give("format", "table").when("if this is an edge list"),
                )
                .into());
            }
            for _ in 0..self.leading_fields {
                let mut field = cursor;
                cursor.number().map_err(|_| {
                    fault(format!(
                        "expected the vertex's size or weight, but found {}",
                        field.found()
                    ))
                })?;
            }
            while !cursor.at_line_end() {
                let mut field = cursor;
                let neighbour =
                    cursor.take_digits().filter(|id| (1..=vertices as u64).contains(id));
                let Some(neighbour) = neighbour else {
                    let found = field.found();
                    return Err(fault(format!(
                        "expected a neighbour from 1 to {vertices}, but found {found}"
                    )));
                };
                let weight = match (self.has_edge_weights, cursor.at_line_end()) {
                    (false, _) => Number::Integer(1),
                    (true, true) => {
                        return Err(fault(format!("neighbour {neighbour} has no weight")));
                    }
                    (true, false) => {
                        cursor.number().map_err(|why| fault(format!("the weight {why}")))?
                    }
                };
                slots.push(vertex as u32, neighbour as u32 - 1, weight, line)?;
            }
        }
        Ok(())
    }
}

/// METIS takes neither parallel edges nor weights below 1. Equal copies of an edge become one.
pub fn write(graph: &Edges, destination: &Destination, progress: &dyn Progress) -> Result<()> {
    let arcs = sorted_arcs(graph, "METIS", false, destination, progress)?;
    let lists = || (0..graph.vertex_count()).map(|vertex| arcs.of(vertex));
    let refuse = |why: String| Err(cannot_write(destination, &why));
    if let Some(arc) = lists().flatten().find(|arc| arc.weight < 1) {
        return refuse(format!("METIS weights are positive, and cannot hold {}", arc.weight));
    }
    let parallel =
        lists().flat_map(|list| list.array_windows()).find(|[a, b]| a.target == b.target);
    if let Some([first, second]) = parallel {
        return refuse(format!(
            "METIS has one edge a pair of vertices, and cannot hold the parallel weights {} and {}",
            first.weight, second.weight
        ));
    }
    let is_weighted = lists().flatten().any(|arc| arc.weight != 1);
    let (vertices, code) = (graph.vertex_count() as usize, if is_weighted { " 001" } else { "" });
    let header = format!("{vertices} {}{code}\n", arcs.arc_count() / 2);
    write_pieces(destination, header.as_bytes(), vertices, progress, |vertices, out| {
        for vertex in vertices {
            let line = out.len();
            for arc in arcs.of(vertex as u32) {
                if out.len() > line {
                    out.push(b' ');
                }
                push_integer(out, arc.target + 1);
                if is_weighted {
                    out.push(b' ');
                    push_integer(out, arc.weight);
                }
            }
            out.push(b'\n');
        }
    })
}
