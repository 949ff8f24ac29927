//! Runs a job for `mst_cluster`, whose Python half checks the arguments and shapes the results.

mod arrays;
mod outputs;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process;
use std::sync::{Mutex, OnceLock, PoisonError};

use mst_cluster::io::result;
use mst_cluster::job::{self, Settings};
use mst_cluster::memory::HugePageAllocator;
use mst_cluster::progress::Progress;
use mst_cluster::{Error, device};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::ThreadPoolBuilder;

#[global_allocator]
static ALLOCATOR: HugePageAllocator = HugePageAllocator;

#[derive(Default)]
struct Notices(Mutex<Vec<String>>);

impl Progress for Notices {
    fn notice(&self, message: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(message.to_owned());
    }
}

fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Usage(_) | Error::Input { .. } | Error::Refused(_) => PyValueError::new_err(message),
        Error::Io { source, .. } => std::io::Error::new(source.kind(), message).into(),
        Error::Device(_) | Error::Verification(_) => PyRuntimeError::new_err(message),
    }
}

static IMPORTING_PROCESS: OnceLock<u32> = OnceLock::new();

/// A forked child, as `multiprocessing` makes, has its parent's global pool without the threads.
fn pool_after_fork() -> Option<ThreadPoolBuilder> {
    (IMPORTING_PROCESS.get() != Some(&process::id())).then(ThreadPoolBuilder::new)
}

/// `settings` is a config as JSON. Returns the datasets, the summary as JSON, and the notices.
#[pyfunction]
fn solve<'py>(
    py: Python<'py>,
    settings: &str,
    input: Option<arrays::Input>,
) -> PyResult<(Bound<'py, PyDict>, String, Vec<String>)> {
    let settings: Settings = serde_json::from_str(settings).map_err(|error| {
        let place = format!(" at line {} column {}", error.line(), error.column());
        PyValueError::new_err(error.to_string().replace(&place, ""))
    })?;
    let notices = Notices::default();
    let solve = || {
        let given = input.map(arrays::Input::into_given).transpose().map_err(Error::Refused)?;
        let outcome = job::solve(&settings, given, &notices);
        device::release_idle_memory();
        outcome
    };
    let outcome = py.detach(|| match settings.devices.thread_pool().or_else(pool_after_fork) {
        Some(pool) => {
            pool.build().map_err(|error| Error::Refused(error.to_string()))?.install(solve)
        }
        None => solve(),
    });
    let (summary, results) = outcome.map_err(exception)?;
    let notices = notices.0.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok((outputs::datasets(py, results)?, summary.to_json().to_string(), notices))
}

#[pyfunction]
fn load(py: Python<'_>, path: PathBuf) -> PyResult<(Bound<'_, PyDict>, String)> {
    let (results, provenance) = py.detach(|| result::read(&path)).map_err(exception)?;
    Ok((outputs::datasets(py, results)?, provenance.summary.to_string()))
}

/// The command line. It takes over the process's signals.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| mst_cluster::cli::main(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{load, main, solve};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn note_process(_module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        super::IMPORTING_PROCESS.get_or_init(std::process::id);
        Ok(())
    }
}
