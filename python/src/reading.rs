//! Reading what a caller has in memory, by the rules for files.

use mst_cluster::ReadOptions;

use pyo3::prelude::*;

use crate::frames::Columns;
use crate::job::{Job, Parsed};
use crate::table::Table;
use crate::{background, outputs};

#[pyfunction]
pub fn read_frame(
    py: Python,
    columns: Columns,
    is_bare: bool,
    job: &Job,
    options: Parsed<ReadOptions>,
) -> PyResult<Table> {
    let (frame, settings) = (columns.into_frame()?, job.0.clone());
    let read = background::run(py, settings.threads(), move |progress| {
        frame.read(&options.0, settings.wanted(), is_bare, &*progress)
    });
    read.map(Table)
}

/// Also how they were read. `name_edge` gives the words for the edge in a row.
#[pyfunction]
pub fn weights_among(
    py: Python,
    attributes: Columns,
    name_edge: Py<PyAny>,
    job: &Job,
    options: Parsed<ReadOptions>,
) -> PyResult<(outputs::Memory, String)> {
    let (frame, settings) = (attributes.into_frame()?, job.0.clone());
    let name_edge = move |row: usize| {
        Python::try_attach(|py| name_edge.call1(py, (row,))?.extract::<String>(py))
    };
    let (weights, read_as) = background::run(py, settings.threads(), move |progress| {
        frame.weights(
            &options.0,
            &|row| name_edge(row).and_then(Result::ok).unwrap_or_default(),
            &*progress,
        )
    })?;
    Ok((outputs::weights(weights), read_as))
}
