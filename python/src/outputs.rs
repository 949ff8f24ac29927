//! Results as arrays that NumPy takes over without a copy.

use std::any::Any;

use mst_cluster::internal::{self, LazyProvenance, Outcome};
use mst_cluster::{Labels, Results, Weights};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyType};

use crate::dlpack::DeviceArray;

/// Owns a vector for as long as an array is based on it.
#[pyclass(frozen)]
pub struct Memory {
    _values: Box<dyn Any + Send + Sync>,
    address: usize,
    shape: Vec<usize>,
    type_code: &'static str,
}

#[pymethods]
impl Memory {
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let interface = PyDict::new(py);
        interface.set_item("version", 3)?;
        interface.set_item("data", (self.address, false))?;
        interface.set_item("shape", pyo3::types::PyTuple::new(py, &self.shape)?)?;
        interface.set_item("typestr", self.type_code)?;
        Ok(interface)
    }
}

pub trait Value: bytemuck::NoUninit + Send + Sync {
    const TYPE_CODE: &'static str;
}

impl Value for bool {
    const TYPE_CODE: &'static str = "|b1";
}

impl Value for u32 {
    const TYPE_CODE: &'static str = "=u4";
}

impl Value for u64 {
    const TYPE_CODE: &'static str = "=u8";
}

impl Value for i64 {
    const TYPE_CODE: &'static str = "=i8";
}

impl Value for f64 {
    const TYPE_CODE: &'static str = "=f8";
}

pub fn vector<T: Value>(mut values: Vec<T>) -> Memory {
    let (address, shape) = (values.as_mut_ptr().expose_provenance(), vec![values.len()]);
    Memory { _values: Box::new(values), address, shape, type_code: T::TYPE_CODE }
}

pub fn weights(weights: Weights) -> Memory {
    match weights {
        Weights::U32(weights) => vector(weights.into_owned()),
        Weights::I64(weights) => vector(weights.into_owned()),
        Weights::F64(weights) => vector(weights.into_owned()),
    }
}

fn matrix<T: Value>(values: Vec<T>, width: usize) -> Memory {
    Memory { shape: vec![values.len().checked_div(width).unwrap_or(0), width], ..vector(values) }
}

/// Under the names that they have in a result file. Consecutive names are given as the first of them.
fn datasets(py: Python<'_>, results: Results) -> PyResult<Bound<'_, PyDict>> {
    let mut arrays = Vec::new();
    if let Some(forest) = results.forest {
        arrays.extend([
            ("forest/u", vector(forest.u)),
            ("forest/v", vector(forest.v)),
            ("forest/weight", weights(forest.weights)),
        ]);
        arrays.extend([
            ("forest/edge", vector(forest.records)),
            ("components", vector(forest.components)),
        ]);
    }
    if let Some(near) = results.neighbours {
        arrays.extend([
            ("knn/index", matrix(near.index, near.k)),
            ("knn/distance", matrix(near.distance, near.k)),
        ]);
    }
    if let Some(pairs) = results.pairs {
        arrays.extend([
            ("pairs/u", vector(pairs.u)),
            ("pairs/v", vector(pairs.v)),
            ("pairs/distance", vector(pairs.distance)),
        ]);
    }
    arrays.extend(results.colors.map(|colors| ("coloring/color", vector(colors))));
    arrays.extend(results.partition.map(|partition| ("partition/part", vector(partition.part))));
    arrays.extend(results.cores.map(|cores| ("core_distance", vector(cores))));
    arrays.extend(results.linkage.map(|rows| ("linkage", matrix(rows.into_flattened(), 4))));
    arrays.extend(results.clusters.map(|labels| ("clusters/label", vector(labels))));
    arrays.extend(results.is_core.map(|it| ("clusters/is_core", vector(it))));
    arrays.extend(results.is_assigned.map(|it| ("clusters/is_assigned", vector(it))));
    arrays.extend(results.probabilities.map(|it| ("clusters/probability", vector(it))));
    arrays.extend(results.outlier_scores.map(|it| ("clusters/outlier_score", vector(it))));

    let datasets = PyDict::new(py);
    arrays.into_iter().try_for_each(|(name, memory)| datasets.set_item(name, memory))?;
    let cuts =
        results.cuts.into_iter().map(|it| (it.name, vector(it.labels), it.is_assigned.map(vector)));
    datasets.set_item("cuts", Vec::from_iter(cuts))?;
    results.cluster_names.into_iter().try_for_each(|it| datasets.set_item("clusters/name", it))?;
    let of_queries = results.query_labels.map(|labels| ("queries", labels));
    for (name, labels) in [("vertices", results.labels)].into_iter().chain(of_queries) {
        match labels {
            Labels::Consecutive { first_id } => datasets.set_item(name, first_id)?,
            Labels::Integers(ids) => datasets.set_item(name, vector(ids))?,
            Labels::Names(names) => datasets.set_item(name, names)?,
        }
    }
    Ok(datasets)
}

/// Where a result came from. It pickles as JSON.
#[pyclass(frozen, module = "mst_cluster._native")]
pub struct Provenance(pub LazyProvenance);

pub fn ready(provenance: internal::Provenance) -> LazyProvenance {
    LazyProvenance::new(Box::new(|| provenance))
}

#[pymethods]
impl Provenance {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        serde_json::from_str(json)
            .map(ready)
            .map(Self)
            .map_err(|it| PyValueError::new_err(it.to_string()))
    }

    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        object_of(py, self.0.summary())
    }

    /// The options with which the input was read.
    fn reading<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        object_of(py, self.0.reading())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (String,))> {
        let json =
            serde_json::to_string(&*self.0).map_err(|it| PyValueError::new_err(it.to_string()))?;
        Ok((py.get_type::<Self>(), (json,)))
    }
}

/// The datasets, the number of vertices and the provenance.
pub type Exported<'py> = (Bound<'py, PyDict>, u32, Provenance);

pub fn exported(py: Python<'_>, outcome: Outcome) -> PyResult<Exported<'_>> {
    let Outcome { results, on_device, vertices, provenance, .. } = outcome;
    let all = datasets(py, results)?;
    on_device.into_iter().try_for_each(|(name, it)| all.set_item(name, DeviceArray::new(it)))?;
    Ok((all, vertices, Provenance(provenance)))
}

/// Integers keep all their digits.
pub fn object_of<'py>(py: Python<'py>, value: &serde_json::Value) -> PyResult<Bound<'py, PyAny>> {
    use serde_json::Value::{Array, Bool, Null, Number, Object, String};
    match value {
        Null => Ok(py.None().into_bound(py)),
        Bool(value) => value.into_bound_py_any(py),
        Number(number) if let Some(integer) = number.as_i128() => integer.into_bound_py_any(py),
        Number(number) => number.as_f64().into_bound_py_any(py),
        String(text) => text.into_bound_py_any(py),
        Array(items) => {
            let items: PyResult<Vec<_>> = items.iter().map(|it| object_of(py, it)).collect();
            items?.into_bound_py_any(py)
        }
        Object(entries) => {
            let all = PyDict::new(py);
            entries.iter().try_for_each(|(key, it)| all.set_item(key, object_of(py, it)?))?;
            Ok(all.into_any())
        }
    }
}
