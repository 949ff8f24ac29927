//! Runs a job for `mst_cluster`, whose Python half checks the arguments and shapes the results.

mod arrays;
mod background;
mod dlpack;
mod frames;
mod hierarchy;
mod outputs;
mod reading;
mod settings;
mod table;
mod wording;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use mst_cluster::HugePageAllocator;
use mst_cluster::job::{self, Given, Saved};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::NamedInput;
use crate::dlpack::{Capsules, DeviceArray, Tensor};
use crate::settings::settings_of;

#[global_allocator]
static ALLOCATOR: HugePageAllocator = HugePageAllocator { on_failure: background::out_of_memory };

fn as_json(provenance: &job::Provenance) -> PyResult<String> {
    serde_json::to_string(provenance).map_err(|it| PyValueError::new_err(it.to_string()))
}

/// The datasets, and the provenance as JSON.
fn exported(py: Python<'_>, saved: Saved) -> PyResult<(Bound<'_, PyDict>, String)> {
    Ok((outputs::datasets(py, saved.results)?, as_json(&saved.provenance)?))
}

/// Without an `input`, the keywords name a file.
#[pyfunction]
fn solve<'py>(
    py: Python<'py>,
    tasks: Vec<String>,
    keywords: Bound<PyDict>,
    mut input: Option<NamedInput>,
    mut queries: Option<NamedInput>,
) -> PyResult<(Bound<'py, PyDict>, String)> {
    let settings = settings_of(&tasks, &keywords)?;
    let saved = background::run(py, settings.threads(), move |progress| {
        let metric = settings.metric();
        let given = input.as_mut().map_or(Ok(Given::Named), |it| it.lend(metric))?;
        let queries = queries.as_mut().map(|it| it.lend_queries(metric)).transpose()?;
        job::solve(&settings, given, queries, progress)
    })?;
    exported(py, saved)
}

/// None if the job needs its input on the host.
#[pyfunction]
fn solve_in_place(
    py: Python,
    tasks: Vec<String>,
    keywords: Bound<PyDict>,
    input: Capsules,
) -> PyResult<Option<(HashMap<&'static str, DeviceArray>, String)>> {
    let settings = settings_of(&tasks, &keywords)?;
    let solved = background::run(py, settings.threads(), move |progress| {
        input.with(|input| job::solve_in_place(&settings, input, progress))
    })?;
    let Some((datasets, provenance)) = solved else { return Ok(None) };
    let datasets = datasets.into_iter().map(|(name, array)| (name, DeviceArray::new(array)));
    Ok(Some((datasets.collect(), as_json(&provenance)?)))
}

#[pyfunction]
fn copy_to(
    py: Python,
    array: Tensor,
    dimensions: usize,
    gpu: Option<usize>,
) -> PyResult<DeviceArray> {
    let mut copy = background::run(py, None, move |_| job::copy_to(array.lend()?, gpu))?;
    copy.shape.truncate(dimensions);
    Ok(DeviceArray::new(copy))
}

/// As JSON.
#[pyfunction]
fn total_of(weights: arrays::Values) -> PyResult<String> {
    serde_json::to_string(&weights.weights().total())
        .map_err(|it| PyValueError::new_err(it.to_string()))
}

#[pyfunction]
fn condense(
    py: Python,
    columns: arrays::ForestColumns,
    cores: Option<arrays::Lent<f64>>,
    keywords: Bound<PyDict>,
) -> PyResult<hierarchy::Hierarchy> {
    let settings = settings_of(&["cluster".into()], &keywords)?.hdbscan();
    let settings = settings.map_err(wording::exception)?;
    let settings = settings.ok_or(PyValueError::new_err("only HDBSCAN has a condensed tree"))?;
    hierarchy::Hierarchy::new(py, columns, cores, settings)
}

#[pyfunction]
fn load(py: Python<'_>, path: PathBuf) -> PyResult<(Bound<'_, PyDict>, String)> {
    exported(py, background::run(py, None, move |_| Saved::read(&path))?)
}

/// The command line. It takes over the process's signals.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    background::IS_THE_COMMAND.store(true, Relaxed);
    py.detach(|| mst_cluster::cli::main(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{DeviceArray, condense, copy_to, load, main, solve, solve_in_place, total_of};

    #[pymodule_export]
    use super::reading::{read_array, read_frame, weights_among};

    #[pymodule_export]
    use super::table::Table;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn note_process(_module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        super::background::IMPORTING_PROCESS.get_or_init(std::process::id);
        Ok(())
    }
}
