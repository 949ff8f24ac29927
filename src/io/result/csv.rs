//! A result as one table, in the input's own vertex names.

use super::Results;
use crate::io::fields::{push_csv_label, push_integer, push_weight};
use crate::io::output::Destination;
use crate::io::pieces::write_pieces;
use crate::progress::Progress;
use crate::{Error, Result};

pub fn write(results: &Results, destination: &Destination, progress: &dyn Progress) -> Result<()> {
    let Some(forest) = &results.forest else {
        return Err(Error::Usage("there is no table to write".into()));
    };
    write_pieces(
        destination,
        b"source,target,weight,edge\n",
        forest.u.len(),
        progress,
        |rows, out| {
            for row in rows {
                for end in [forest.u[row], forest.v[row]] {
                    push_csv_label(out, results.labels.of(end));
                    out.push(b',');
                }
                push_weight(out, &forest.weights, row);
                out.push(b',');
                push_integer(out, forest.records[row]);
                out.push(b'\n');
            }
        },
    )
}
