//! Matrix Market's coordinate format: a square matrix, each of whose entries is an arc, or the
//! entries of any matrix.

use super::arc_lines::{self, Syntax, WeightField};
use super::arcs::{Arcs, Entries};
use super::columns::exact_doubles;
use super::stretch::{Stretch, Tally};
use crate::io::fields::{push_integer, push_weight};
use crate::io::limits;
use crate::io::output::Destination;
use crate::io::pieces::write_pieces;
use crate::io::text::{Comments, Cursor, Fault, Text};
use crate::message::{Advise, quoted};
use crate::model::{Goal, Weights};
use crate::progress::Progress;
use crate::{Error, Result};

const COMMENTS: Comments = Comments(*b"%%");

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Graph,
    /// Where any matrix has its entries.
    Places,
    /// Those, and their values.
    Values,
}

struct Header {
    syntax: Syntax,
    shape: [u32; 2],
    /// Whether each entry also stands for its mirror image.
    is_triangle: bool,
    is_skew: bool,
    entries: usize,
    end: usize,
}

pub fn check(text: &Text, tally: &Tally) -> Result<()> {
    let header =
        Header::parse(&text.bytes, usize::MAX, Use::Graph).map_err(|fault| text.error(fault))?;
    arc_lines::check(text, header.entries, tally)
}

pub fn read(
    text: &Text,
    goal: Goal,
    stretch: Stretch,
    progress: &dyn Progress,
) -> Result<(Arcs, Tally, String)> {
    let Header { syntax, is_skew, entries, end, .. } =
        Header::parse(&text.bytes, stretch.count, Use::Graph).map_err(|fault| text.error(fault))?;
    let (mut arcs, tally) =
        arc_lines::read(text, (end, stretch), syntax, entries, &|_| false, progress)?;
    if is_skew {
        arcs.weights = preferred_of_opposites(arcs.weights, goal)
            .map_err(|why| Error::input(text.path, why))?;
    }
    let weight = match (syntax.weight, is_skew, goal) {
        (WeightField::Absent, ..) => "every weight is 1",
        (_, false, _) => "its value is the weight",
        (_, true, Goal::Minimum) => "its value w also stands for -w, so it weighs -|w|",
        (_, true, Goal::Maximum) => "its value w also stands for -w, so it weighs |w|",
    };
    Ok((arcs, tally, format!("mtx: an edge for each entry; {weight}")))
}

pub fn read_entries(text: &Text, progress: &dyn Progress) -> Result<Entries> {
    let Header { syntax, shape, is_triangle, entries, end, .. } =
        Header::parse(&text.bytes, 1, Use::Places).map_err(|fault| text.error(fault))?;
    let (Arcs { u, v, .. }, _) =
        arc_lines::read(text, (end, Stretch::WHOLE), syntax, entries, &|_| false, progress)?;
    Ok(if is_triangle { (shape, [&u[..], &v].concat(), [v, u].concat()) } else { (shape, u, v) })
}

/// The entries with their values. Those of a pattern are 1.
pub fn read_values(text: &Text, progress: &dyn Progress) -> Result<(Entries, Vec<f64>)> {
    let Header { syntax, shape, is_triangle, is_skew, entries, end } =
        Header::parse(&text.bytes, 1, Use::Values).map_err(|fault| text.error(fault))?;
    let (Arcs { mut u, mut v, weights, .. }, _) =
        arc_lines::read(text, (end, Stretch::WHOLE), syntax, entries, &|_| false, progress)?;
    let mut values = exact_doubles(&weights).map_err(|why| Error::input(text.path, why))?;
    if let Some(entry) = (0..u.len()).find(|&it| u[it] >= shape[0] || v[it] >= shape[1]) {
        let ([row, column], [rows, columns]) = ([u[entry] + 1, v[entry] + 1], shape);
        let cause = format!(
            "there is an entry at ({row}, {column}), in a matrix of {rows} rows and {columns} columns"
        );
        return Err(Error::input(text.path, cause));
    }
    for entry in 0..if is_triangle { u.len() } else { 0 } {
        let (row, column, value) = (u[entry], v[entry], values[entry]);
        if row != column {
            u.push(column);
            v.push(row);
            values.push(if is_skew { -value } else { value });
        }
    }
    Ok(((shape, u, v), values))
}

/// A skew-symmetric entry stands for itself and for its negative, and the two compete.
fn preferred_of_opposites(
    weights: Weights<'static>,
    goal: Goal,
) -> Result<Weights<'static>, String> {
    let sign = if goal == Goal::Maximum { 1 } else { -1 };
    let signed = |weight: i64| {
        i64::try_from(sign * i128::from(weight).abs())
            .map_err(|_| format!("the opposite of {weight} is beyond the range of 64-bit integers"))
    };
    Ok(match weights {
        Weights::U32(all) => {
            Weights::I64(all.iter().map(|&it| signed(it.into())).collect::<Result<_, _>>()?)
        }
        Weights::I64(all) => {
            Weights::I64(all.iter().map(|&it| signed(it)).collect::<Result<_, _>>()?)
        }
        // Adding 0 keeps -0 out of the results.
        Weights::F64(all) => {
            Weights::F64(all.iter().map(|it| it.copysign(sign as f64) + 0.0).collect())
        }
    })
}

impl Header {
    fn parse(text: &[u8], stretches: usize, used: Use) -> Result<Self, Fault> {
        let (is_graph, skips_values) = (used == Use::Graph, used == Use::Places);
        let mut cursor = Cursor::new(text, 0);
        cursor.seek_record(Comments::NONE);
        let offset = cursor.offset();
        let fault = |cause: &str| Fault::new(offset, cause);
        let [banner, object, layout, field, symmetry] =
            [(); 5].map(|()| cursor.field().to_ascii_lowercase());
        if !banner.ends_with(b"%matrixmarket") || object != b"matrix" {
            let cause = "expected a line like `%%MatrixMarket matrix coordinate real general`";
            return Err(Fault::new(
                offset,
                cause.give("format", "table").when("if this is a plain edge list"),
            ));
        }
        let unsupported = |word: &[u8], supported: &str| {
            let what =
                if is_graph { "a graph must be a matrix that is" } else { "the matrix must be" };
            fault(&format!("{what} {supported}, not {}", quoted(word)))
        };
        if layout != b"coordinate" {
            return Err(unsupported(&layout, "sparse (`coordinate`)"));
        }
        let (weight, form) = match &field[..] {
            b"pattern" => (WeightField::Absent, "ROW COLUMN"),
            b"complex" if skips_values => (WeightField::Skipped(2), "ROW COLUMN REAL IMAGINARY"),
            b"integer" | b"unsigned-integer" | b"real" | b"double" if skips_values => {
                (WeightField::Skipped(1), "ROW COLUMN VALUE")
            }
            b"integer" | b"unsigned-integer" | b"real" | b"double" => {
                (WeightField::Required, "ROW COLUMN VALUE")
            }
            other => return Err(unsupported(other, "pattern, integer or real")),
        };
        let is_skew = match &symmetry[..] {
            b"general" | b"symmetric" | b"hermitian" => false,
            b"skew-symmetric" => weight == WeightField::Required,
            other => return Err(unsupported(other, "general, symmetric or skew-symmetric")),
        };

        cursor.skip_line();
        cursor.seek_record(COMMENTS);
        let offset = cursor.offset();
        let fault = |cause: String| Fault::new(offset, cause);
        let ([Some(rows), Some(columns), Some(entries)], true) =
            ([(); 3].map(|()| cursor.count()), cursor.at_line_end())
        else {
            return Err(fault("expected three counts: rows, columns and entries".into()));
        };
        let is_triangle = symmetry != b"general";
        if is_graph {
            Arcs::check_square(rows, columns).map_err(fault)?;
        } else if is_triangle && rows != columns {
            return Err(fault(format!(
                "a matrix of {rows} rows and {columns} columns cannot be symmetric"
            )));
        }
        // The columns of sparse points take no memory, and either side may turn out to be those.
        let held = if used == Use::Values { rows.min(columns) } else { rows.max(columns) };
        limits::check_sizes(held, entries / stretches as u64).map_err(fault)?;
        limits::check_count(rows.max(columns)).map_err(fault)?;
        let (shape, vertex_count) = ([rows as u32, columns as u32], rows.max(columns) as u32);
        let syntax =
            Syntax { comments: COMMENTS, tag: None, weight, first_id: 1, vertex_count, form };
        Ok(Self {
            syntax,
            shape,
            is_triangle,
            is_skew,
            entries: entries as usize,
            end: cursor.offset(),
        })
    }
}

/// Writes a lower triangle, whose rows are vertex indices plus one.
pub fn write(
    vertices: usize,
    [u, v]: [&[u32]; 2],
    weights: &Weights,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<()> {
    let field = if matches!(weights, Weights::F64(_)) { "real" } else { "integer" };
    let edges = u.len();
    let header = format!(
        "%%MatrixMarket matrix coordinate {field} symmetric\n{vertices} {vertices} {edges}\n"
    );
    write_pieces(destination, header.as_bytes(), edges, progress, |edges, out| {
        for edge in edges {
            for end in [u[edge].max(v[edge]), u[edge].min(v[edge])] {
                push_integer(out, end + 1);
                out.push(b' ');
            }
            push_weight(out, weights, edge);
            out.push(b'\n');
        }
    })
}
