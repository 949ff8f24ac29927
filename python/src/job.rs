//! A job's typed settings, and running it.

use mst_cluster::ColorOptions;
use mst_cluster::ReadOptions;
use mst_cluster::internal::{
    self, ClusterSettings, DeviceSettings, InputSettings, Keywords, KnnSettings, MstSettings,
    NoSettings, PairsSettings, PointSettings, RunSettings, Settings, Wanted,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

use crate::arrays::{ForestColumns, Lent};
use crate::hierarchy::Hierarchy;
use crate::inputs::NamedInput;
use crate::outputs::{self, Exported};
use crate::ranks::Seat;
use crate::{background, wording};

/// Settings from a dict of their keywords, each of which is checked as a config's would be.
pub struct Parsed<T>(pub T);

impl<T: DeserializeOwned> FromPyObject<'_, '_> for Parsed<T> {
    type Error = PyErr;

    fn extract(keywords: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let mistake = |error: &dyn ToString| {
            PyValueError::new_err(error.to_string().trim().replace('\n', " "))
        };
        // Not straight from Python, which would take any object for a bool, "no" included.
        let keywords: Keywords = pythonize::depythonize(&keywords).map_err(|it| mistake(&it))?;
        keywords.try_into().map(Self).map_err(|it| mistake(&it))
    }
}

/// The settings that every job takes.
type Common = (Parsed<ReadOptions>, Parsed<DeviceSettings>, Parsed<RunSettings>);

fn without_tasks((reading, devices, run): Common) -> Settings {
    let input = InputSettings::file(None, reading.0);
    Settings { input, devices: devices.0, run: run.0, ..Settings::default() }
}

/// What is asked of an input.
#[pyclass(frozen)]
pub struct Job(pub Settings);

#[pymethods]
impl Job {
    /// With settings for `points`, the input is a point set.
    #[staticmethod]
    fn forest(maximum: bool, points: Option<Parsed<PointSettings>>, common: Common) -> Self {
        let (mst, points) = (Some(MstSettings { maximum }), points.map(|it| it.0));
        Self(Settings { mst, points, ..without_tasks(common) })
    }

    #[staticmethod]
    fn colors(color: Parsed<ColorOptions>, common: Common) -> Self {
        Self(Settings { color: Some(color.0), ..without_tasks(common) })
    }

    #[staticmethod]
    fn partition(common: Common) -> Self {
        Self(Settings { partition: Some(NoSettings {}), ..without_tasks(common) })
    }

    #[staticmethod]
    fn neighbours(points: Parsed<PointSettings>, common: Common) -> Self {
        let (knn, points) = (Some(KnnSettings::default()), Some(points.0));
        Self(Settings { knn, points, ..without_tasks(common) })
    }

    #[staticmethod]
    fn pairs(pairs: Parsed<PairsSettings>, points: Parsed<PointSettings>, common: Common) -> Self {
        Self(Settings { pairs: Some(pairs.0), points: Some(points.0), ..without_tasks(common) })
    }

    /// With `only_labels`, the caller will look at nothing else.
    #[staticmethod]
    fn clusters(
        cluster: Parsed<ClusterSettings>,
        points: Parsed<PointSettings>,
        only_labels: bool,
        common: Common,
    ) -> Self {
        let points = Some(points.0).filter(|it| it.name_a_distance() || it.recall.is_some());
        let mut settings = Settings { cluster: Some(cluster.0), points, ..without_tasks(common) };
        settings.run.only_labels = only_labels;
        Self(settings)
    }

    /// The same job, with a label for each vertex as its seeds.
    fn seeded(&self, labels: Lent<i64>) -> Self {
        Self(Settings { given_seeds: Some(labels[..].into()), ..self.0.clone() })
    }

    #[getter]
    fn needs_points(&self) -> bool {
        matches!(self.0.wanted(), Wanted::Points(_))
    }

    /// Whether it writes the vertices' names, or looks them up in a file.
    #[getter]
    fn needs_names(&self) -> bool {
        self.0.run.output.is_some()
            || self.0.cluster.iter().any(|it| it.seeds.is_some() || it.keep_names.is_some())
    }

    #[getter]
    fn needs_matrix(&self) -> bool {
        matches!(self.0.wanted(), Wanted::Matrix)
    }

    #[getter]
    fn needs_weights(&self) -> bool {
        !matches!(self.0.wanted(), Wanted::Graph(None))
    }

    #[getter]
    fn is_clustering(&self) -> bool {
        self.0.cluster.is_some()
    }

    #[getter]
    fn metric<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize::pythonize(py, &self.0.metric())?)
    }

    fn solve<'py>(
        &self,
        py: Python<'py>,
        input: NamedInput,
        queries: Option<NamedInput>,
    ) -> PyResult<Exported<'py>> {
        let settings = self.reading(Some(&input), queries.as_ref());
        let is_quick = internal::is_quick(&settings) && input.is_small(queries.as_ref());
        let threads = settings.threads();
        let outcome = background::run_unless(is_quick, py, threads, move |progress| {
            let queries = queries.as_ref().map(|it| it.lend(&settings)).transpose()?;
            internal::solve(&settings, input.lend(&settings)?, queries, progress)
        })?;
        outputs::exported(py, outcome)
    }

    /// As one of several ranks, with so many `rows` of its own. A rank without any may give no input.
    /// It takes the `gpu` that its rows are on, unless devices are named.
    fn solve_own<'py>(
        &self,
        py: Python<'py>,
        input: Option<NamedInput>,
        rows: usize,
        gpu: Option<usize>,
        seat: Seat,
    ) -> PyResult<Exported<'py>> {
        let (mut settings, meeting) = (self.0.clone(), seat.into_meeting());
        settings.devices.prefer_gpu(gpu);
        let outcome = background::run(py, settings.threads(), move |progress| {
            let own =
                || Ok((&settings, input.as_ref().map(|it| it.lend(&settings)).transpose()?, rows));
            internal::solve_own(meeting, progress, own)
        })?;
        outputs::exported(py, outcome)
    }

    /// The condensed tree of an earlier forest, under this job's settings of HDBSCAN.
    fn condense(
        &self,
        py: Python,
        columns: ForestColumns,
        cores: Option<Lent<f64>>,
    ) -> PyResult<Hierarchy> {
        let settings = self.0.hdbscan().map_err(wording::exception)?;
        let settings =
            settings.ok_or(PyValueError::new_err("only HDBSCAN has a condensed tree"))?;
        Hierarchy::new(py, columns, cores, settings)
    }
}

impl Job {
    /// The settings, with the paths of those that are files.
    pub fn reading(&self, input: Option<&NamedInput>, queries: Option<&NamedInput>) -> Settings {
        let mut settings = self.0.clone();
        settings.input.path = input.and_then(NamedInput::path);
        if let Some(knn) = &mut settings.knn {
            knn.queries = queries.and_then(NamedInput::path);
        }
        settings
    }
}
