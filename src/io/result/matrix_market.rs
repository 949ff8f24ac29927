//! A forest as a symmetric Matrix Market matrix, whose rows are vertex indices plus one.

use super::Results;
use crate::io::Format;
use crate::io::graph::{matrix_market, note_lost_names};
use crate::io::output::Destination;
use crate::progress::Progress;
use crate::{Error, Result};

pub fn write(results: &Results, destination: &Destination, progress: &dyn Progress) -> Result<()> {
    let Some(forest) = &results.forest else {
        return Err(Error::usage("only a forest can be written as .mtx"));
    };
    note_lost_names(&results.labels, Format::Mtx, progress);
    let (vertices, ends) = (forest.components.len(), [&forest.u[..], &forest.v[..]]);
    matrix_market::write(vertices, ends, &forest.weights, destination, progress)
}
