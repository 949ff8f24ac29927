//! Points that stay loaded between calls.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use mst_cluster::internal;
use pyo3::prelude::*;

use crate::background;
use crate::inputs::NamedInput;
use crate::job::Job;
use crate::outputs::{self, Exported};

#[pyclass(frozen)]
pub struct Index {
    loaded: Arc<Mutex<Loaded>>,
    path: Option<PathBuf>,
}

struct Loaded {
    /// It borrows the input, so it comes first and is dropped first.
    index: internal::Index<'static>,
    _input: Arc<NamedInput>,
}

#[pymethods]
impl Index {
    #[new]
    fn new(py: Python, job: &Job, input: NamedInput) -> PyResult<Self> {
        let (settings, path) = (job.reading(Some(&input), None), input.path());
        let loaded = background::run(py, settings.threads(), move |progress| {
            let input = Arc::new(input);
            // SAFETY: the input stays where it is for longer than the index, which lends none of it out.
            let lasting: &'static NamedInput = unsafe { &*Arc::as_ptr(&input) };
            let index = internal::Index::new(&settings, lasting.lend(&settings)?, progress)?;
            Ok(Loaded { index, _input: input })
        })?;
        Ok(Self { loaded: Arc::new(loaded.into()), path })
    }

    /// Also the number of points that this search had to index.
    fn solve<'py>(
        &self,
        py: Python<'py>,
        job: &Job,
        queries: Option<NamedInput>,
    ) -> PyResult<(Exported<'py>, u64)> {
        let (mut settings, loaded) = (job.reading(None, queries.as_ref()), self.loaded.clone());
        settings.input.path = self.path.clone();
        let outcome = background::run(py, settings.threads(), move |progress| {
            let queries = queries.as_ref().map(|it| it.lend(&settings)).transpose()?;
            let mut loaded = loaded.lock().unwrap_or_else(PoisonError::into_inner);
            loaded.index.solve(&settings, queries, progress)
        })?;
        let indexed_points = outcome.indexed_points;
        Ok((outputs::exported(py, outcome)?, indexed_points))
    }
}
