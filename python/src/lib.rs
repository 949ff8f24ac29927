//! Runs a job for `mst_cluster`, whose Python half checks the arguments and shapes the results.

mod arrays;
mod background;
mod hierarchy;
mod outputs;
mod wording;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use mst_cluster::HugePageAllocator;
use mst_cluster::job::{self, Given, Saved, Settings};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::NamedInput;

#[global_allocator]
static ALLOCATOR: HugePageAllocator = HugePageAllocator { on_failure: background::out_of_memory };

fn settings_of(tasks: &[String], keywords: &Bound<PyDict>) -> PyResult<Settings> {
    let keywords =
        pythonize::depythonize(keywords).map_err(|it| PyValueError::new_err(it.to_string()))?;
    Settings::of_tasks(tasks).and_then(|it| it.merged(keywords)).map_err(wording::exception)
}

/// The datasets, and the provenance as JSON.
fn exported(py: Python<'_>, saved: Saved) -> PyResult<(Bound<'_, PyDict>, String)> {
    let provenance = serde_json::to_string(&saved.provenance);
    let provenance = provenance.map_err(|it| PyValueError::new_err(it.to_string()))?;
    Ok((outputs::datasets(py, saved.results)?, provenance))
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

#[pyfunction]
fn roles_in_frame<'py>(
    py: Python<'py>,
    csv: &str,
    tasks: Vec<String>,
    keywords: Bound<PyDict>,
) -> PyResult<Bound<'py, PyAny>> {
    let roles = job::roles_in_frame(csv, &settings_of(&tasks, &keywords)?);
    Ok(pythonize::pythonize(py, &roles.map_err(wording::exception)?)?)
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
    use super::{condense, load, main, roles_in_frame, solve};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn note_process(_module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        super::background::IMPORTING_PROCESS.get_or_init(std::process::id);
        Ok(())
    }
}
