//! Runs a job for `mst_cluster`, whose Python half checks the arguments and shapes the results.

mod arrays;
mod background;
mod clustered;
mod dlpack;
mod frames;
mod hierarchy;
mod index;
mod inputs;
mod job;
mod outputs;
mod ranks;
mod reading;
mod table;
mod wording;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use mst_cluster::HugePageAllocator;
use mst_cluster::internal::{self, Outcome, Saved};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::dlpack::{DeviceArray, Tensor};

#[global_allocator]
static ALLOCATOR: HugePageAllocator = HugePageAllocator { on_failure: background::out_of_memory };

#[pyfunction]
fn copy_to(
    py: Python,
    array: Tensor,
    dimensions: usize,
    gpu: Option<usize>,
) -> PyResult<DeviceArray> {
    let mut copy = background::run(py, None, move |_| internal::copy_to(array.lend()?, gpu))?;
    copy.shape.truncate(dimensions);
    Ok(DeviceArray::new(copy))
}

/// As a summary gives it.
#[pyfunction]
fn total_of(py: Python<'_>, weights: Array) -> PyResult<Bound<'_, PyAny>> {
    let total =
        background::run(
            py,
            None,
            move |_| Ok(internal::weights_on_host(weights.lend()?)?.total()),
        )?;
    let total = serde_json::to_value(total).map_err(|it| PyValueError::new_err(it.to_string()))?;
    outputs::object_of(py, &total)
}

#[pyfunction]
fn load(py: Python<'_>, path: PathBuf) -> PyResult<outputs::Exported<'_>> {
    let Saved { results, provenance } = background::run(py, None, move |_| Saved::read(&path))?;
    let (vertices, provenance) = (provenance.vertices() as u32, outputs::ready(provenance));
    outputs::exported(
        py,
        Outcome { results, vertices, provenance, on_device: Vec::new(), indexed_points: 0 },
    )
}

/// The command line. It takes over the process's signals.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    background::IS_THE_COMMAND.store(true, Relaxed);
    py.detach(|| internal::main(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        DeviceArray, copy_to, index::Index, job::Job, load, main, outputs::Provenance, total_of,
    };

    #[pymodule_export]
    use super::ranks::{launched, withdraw};

    #[pymodule_export]
    use super::reading::{read_frame, weights_among};

    #[pymodule_export]
    use super::clustered::{cluster_summary, predict};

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
