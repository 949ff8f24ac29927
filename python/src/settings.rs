//! A call's keywords as the settings of a job.

use mst_cluster::job::{self, Settings};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::wording;

/// Beside the settings, `only_labels` says that the caller will look at nothing else.
pub fn settings_of(tasks: &[String], keywords: &Bound<PyDict>) -> PyResult<Settings> {
    let mut keywords: job::Keywords =
        pythonize::depythonize(keywords).map_err(|it| PyValueError::new_err(it.to_string()))?;
    let only_labels = keywords.remove("only_labels").is_some();
    let settings = Settings::of_tasks(tasks).and_then(|it| it.merged(keywords));
    let settings = settings.map_err(wording::exception)?;
    Ok(if only_labels { settings.for_labels_alone() } else { settings })
}
