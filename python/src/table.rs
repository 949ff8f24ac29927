//! What has been read from a frame or an array.

use mst_cluster::internal::{Data, FrameInput};
use pyo3::prelude::*;

/// A graph or points that have been read, for a job to take.
#[pyclass(frozen)]
pub struct Table(pub FrameInput);

#[pymethods]
impl Table {
    #[getter]
    fn read_as(&self) -> &str {
        &self.0.read_as
    }

    #[getter]
    fn are_points(&self) -> bool {
        matches!(self.0.data, Data::Points(_))
    }

    #[getter]
    fn naming_columns(&self) -> Vec<usize> {
        self.0.naming_columns.clone()
    }
}
