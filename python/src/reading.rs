//! Reading what a caller has in memory, by the rules for files.

use mst_cluster::job;
use mst_cluster::{Coordinates, Error};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::Values;
use crate::frames::Columns;
use crate::settings::settings_of;
use crate::table::Table;
use crate::{background, outputs};

#[pyfunction]
pub fn read_frame(
    py: Python,
    columns: Columns,
    is_bare: bool,
    tasks: Vec<String>,
    keywords: Bound<PyDict>,
) -> PyResult<Table> {
    let (frame, settings) = (columns.into_frame()?, settings_of(&tasks, &keywords)?);
    let read = background::run(py, settings.threads(), move |progress| {
        frame.read(settings.read_options(), settings.wanted(), is_bare, &*progress)
    });
    read.map(Table)
}

#[pyfunction]
pub fn read_array(
    py: Python,
    values: Values,
    width: usize,
    are_bytes: bool,
    tasks: Vec<String>,
    keywords: Bound<PyDict>,
) -> PyResult<Table> {
    let settings = settings_of(&tasks, &keywords)?;
    let read = background::run(py, settings.threads(), move |progress| {
        let values: Coordinates = match values {
            Values::F32(all) => all.to_vec().into(),
            Values::F64(all) => all.to_vec().into(),
            _ => return Err(Error::Refused("points are a matrix of floats".into())),
        };
        job::read_array(
            (values, width),
            are_bytes,
            settings.read_options(),
            settings.metric(),
            &*progress,
        )
    });
    read.map(Table)
}

/// Also how they were read. `name_edge` gives the words for the edge in a row.
#[pyfunction]
pub fn weights_among(
    py: Python,
    attributes: Columns,
    name_edge: Py<PyAny>,
    tasks: Vec<String>,
    keywords: Bound<PyDict>,
) -> PyResult<(outputs::Memory, String)> {
    let (frame, settings) = (attributes.into_frame()?, settings_of(&tasks, &keywords)?);
    let name_edge = move |row: usize| {
        Python::try_attach(|py| name_edge.call1(py, (row,))?.extract::<String>(py))
    };
    let (weights, read_as) = background::run(py, settings.threads(), move |progress| {
        frame.weights(
            settings.read_options(),
            &|row| name_edge(row).and_then(Result::ok).unwrap_or_default(),
            &*progress,
        )
    })?;
    Ok((outputs::weights(weights), read_as))
}
