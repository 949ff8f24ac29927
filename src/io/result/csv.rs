//! A result as one table, in the input's own vertex names.

use super::Results;
use crate::io::fields::{push_csv_label, push_integer, push_weight};
use crate::io::output::Destination;
use crate::io::pieces::write_pieces;
use crate::progress::Progress;
use crate::{Error, Result};

/// A partition is written only if it is all there is.
pub fn write(results: &Results, destination: &Destination, progress: &dyn Progress) -> Result<()> {
    let table = |header: &str, rows, row: &(dyn Fn(usize, &mut Vec<u8>) + Sync)| {
        write_pieces(destination, header.as_bytes(), rows, progress, |rows, out| {
            for index in rows {
                row(index, out);
                out.push(b'\n');
            }
        })
    };
    let push_vertex = |vertex: u32, out: &mut Vec<u8>| {
        push_csv_label(out, results.labels.of(vertex));
        out.push(b',');
    };
    let of_vertices = |column: &str, values: &[u32]| {
        table(&format!("vertex,{column}\n"), values.len(), &|vertex, out| {
            push_vertex(vertex as u32, out);
            push_integer(out, values[vertex]);
        })
    };
    if let Some(forest) = &results.forest {
        table("source,target,weight,edge\n", forest.u.len(), &|row, out| {
            push_vertex(forest.u[row], out);
            push_vertex(forest.v[row], out);
            push_weight(out, &forest.weights, row);
            out.push(b',');
            push_integer(out, forest.records[row]);
        })
    } else if let Some(colors) = &results.colors {
        of_vertices("color", colors)
    } else if let Some(partition) = &results.partition {
        of_vertices("part", &partition.part)
    } else {
        Err(Error::Usage("there is no table to write".into()))
    }
}
