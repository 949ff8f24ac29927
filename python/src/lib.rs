//! Runs a job for `mst_cluster`, whose Python half checks the arguments and shapes the results.

mod arrays;
mod background;
mod outputs;
mod wording;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use mst_cluster::job::{self, Settings};
use mst_cluster::{HugePageAllocator, Metric, Results};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

#[global_allocator]
static ALLOCATOR: HugePageAllocator = HugePageAllocator { on_failure: background::out_of_memory };

fn settings_of(tasks: &[String], keywords: &Bound<PyDict>) -> PyResult<Settings> {
    let keywords =
        pythonize::depythonize(keywords).map_err(|it| PyValueError::new_err(it.to_string()))?;
    Settings::of_tasks(tasks).and_then(|it| it.merged(keywords)).map_err(wording::exception)
}

/// Returns the datasets, the summary as JSON, and the notices.
#[pyfunction]
fn solve<'py>(
    py: Python<'py>,
    tasks: Vec<String>,
    keywords: Bound<PyDict>,
    input: Option<arrays::Input>,
    queries: Option<arrays::Input>,
) -> PyResult<(Bound<'py, PyDict>, String, Vec<String>)> {
    let settings = settings_of(&tasks, &keywords)?;
    let ((summary, results), notices) = background::run(py, settings.threads(), move |progress| {
        let data = input.as_ref().map(|it| it.lend(settings.metric())).transpose()?;
        let queries = queries
            .as_ref()
            .map(|it| it.lend(settings.metric().or(Some(Metric::Euclidean))))
            .transpose()?;
        job::solve(&settings, data, queries.and_then(|it| it.into_points()), progress)
    })?;
    Ok((outputs::datasets(py, results)?, summary.to_json().to_string(), notices))
}

#[pyfunction]
fn coordinates_of_frame(csv: &str, keywords: Bound<PyDict>) -> PyResult<Vec<usize>> {
    job::coordinates_of_frame(csv, &settings_of(&[], &keywords)?).map_err(wording::exception)
}

#[pyfunction]
fn load(py: Python<'_>, path: PathBuf) -> PyResult<(Bound<'_, PyDict>, String)> {
    let (results, summary) = background::run(py, None, |_| Results::read(path))?.0;
    Ok((outputs::datasets(py, results)?, summary.to_string()))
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
    use super::{coordinates_of_frame, load, main, solve};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn note_process(_module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        super::background::IMPORTING_PROCESS.get_or_init(std::process::id);
        Ok(())
    }
}
