//! A forest as a symmetric Matrix Market matrix, whose rows are vertex indices plus one.

use super::Results;
use crate::io::fields::{push_integer, push_weight};
use crate::io::output::Destination;
use crate::io::pieces::write_pieces;
use crate::model::Weights;
use crate::progress::Progress;
use crate::{Error, Result};

pub fn write(results: &Results, destination: &Destination, progress: &dyn Progress) -> Result<()> {
    let Some(forest) = &results.forest else {
        return Err(Error::Usage("only a forest can be written as .mtx".into()));
    };
    let field = if matches!(forest.weights, Weights::F64(_)) { "real" } else { "integer" };
    let (vertices, edges) = (forest.components.len(), forest.u.len());
    let header = format!(
        "%%MatrixMarket matrix coordinate {field} symmetric\n{vertices} {vertices} {edges}\n"
    );
    write_pieces(destination, header.as_bytes(), edges, progress, |rows, out| {
        for row in rows {
            let (u, v) = (forest.u[row] + 1, forest.v[row] + 1);
            for index in [u.max(v), u.min(v)] {
                push_integer(out, index);
                out.push(b' ');
            }
            push_weight(out, &forest.weights, row);
            out.push(b'\n');
        }
    })
}
