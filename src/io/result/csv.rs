//! A result as one table, in the input's own vertex names.

use std::borrow::Cow;

use super::Results;
use crate::io::fields::{distinct, push_csv_label, push_decimal, push_integer, push_weight};
use crate::io::output::Destination;
use crate::io::pieces::write_pieces;
use crate::model::{Neighbours, PointArray};
use crate::progress::Progress;
use crate::{Error, Result, with_coordinates};

/// The table is what was asked for: clusters come with their forest, and a split job with its parts.
pub fn write(results: &Results, destination: &Destination, progress: &dyn Progress) -> Result<()> {
    let table = |header: &str, rows, row: &(dyn Fn(usize, &mut Vec<u8>) + Sync)| {
        write_pieces(destination, header.as_bytes(), rows, progress, |rows, out| {
            for index in rows {
                row(index, out);
                out.push(b'\n');
            }
        })
    };
    let has_edges =
        results.clusters.is_none() && (results.neighbours.is_some() || results.forest.is_some());
    let labels = if has_edges { distinct(&results.labels) } else { Cow::Borrowed(&results.labels) };
    let push_vertex = |vertex: u32, out: &mut Vec<u8>| {
        push_csv_label(out, labels.of(vertex));
        out.push(b',');
    };
    let of_vertices = |column: &str, count, value: &(dyn Fn(usize) -> i64 + Sync)| {
        table(&format!("vertex,{column}\n"), count, &|vertex, out| {
            push_vertex(vertex as u32, out);
            push_integer(out, value(vertex));
        })
    };
    if let Some(labels) = &results.clusters {
        of_vertices("cluster", labels.len(), &|vertex| labels[vertex])
    } else if let Some(Neighbours { k, index, distance }) = &results.neighbours {
        let sources = results.query_labels.as_ref().map_or(Cow::Borrowed(&*labels), distinct);
        table("source,target,distance,rank\n", index.len(), &|row, out| {
            push_csv_label(out, sources.of((row / k) as u32));
            out.push(b',');
            push_vertex(index[row], out);
            push_decimal(out, distance[row]);
            out.push(b',');
            push_integer(out, row % k + 1);
        })
    } else if let Some(forest) = &results.forest {
        table("source,target,weight,edge\n", forest.u.len(), &|row, out| {
            push_vertex(forest.u[row], out);
            push_vertex(forest.v[row], out);
            push_weight(out, &forest.weights, row);
            out.push(b',');
            push_integer(out, forest.records[row]);
        })
    } else if let Some(colors) = &results.colors {
        of_vertices("color", colors.len(), &|vertex| colors[vertex].into())
    } else if let Some(partition) = &results.partition {
        of_vertices("part", partition.part.len(), &|vertex| partition.part[vertex].into())
    } else {
        Err(Error::usage("there is no table to write"))
    }
}

pub fn write_points(
    points: &PointArray,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<()> {
    let (width, values) = (points.dimensions(), points.count() as usize * points.dimensions());
    let header = (0..width).map(|axis| format!("x{axis}")).collect::<Vec<_>>().join(",") + "\n";
    write_pieces(destination, header.as_bytes(), values, progress, |indices, out| {
        for index in indices {
            with_coordinates!(points.coordinates(), all => push_decimal(out, all[index] as _));
            out.push(if (index + 1) % width == 0 { b'\n' } else { b',' });
        }
    })
}
