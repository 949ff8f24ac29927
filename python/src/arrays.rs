//! A caller's NumPy arrays, lent to the library where their type allows.

use std::borrow::Cow;
use std::ops::Deref;

use mst_cluster::job::{Data, Given, Saved};
use mst_cluster::{Error, Forest, Goal, Graph, Labels, Metric, Points, Result, Weight, Weights};
use pyo3::buffer::{Element, PyBuffer};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::table::Table;

/// A contiguous buffer, which keeps its array alive and unresized.
pub struct Lent<T>(PyBuffer<T>);

impl<T: Element> FromPyObject<'_, '_> for Lent<T> {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let buffer = PyBuffer::get(&array)?;
        buffer
            .is_c_contiguous()
            .then_some(Self(buffer))
            .ok_or_else(|| PyValueError::new_err("not contiguous"))
    }
}

impl<T: Element> Deref for Lent<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        if self.0.item_count() == 0 {
            return &[];
        }
        // SAFETY: `PyBuffer` checked the type and alignment. The caller is told not to write meanwhile.
        unsafe { std::slice::from_raw_parts(self.0.buf_ptr().cast(), self.0.item_count()) }
    }
}

#[derive(FromPyObject)]
pub enum Ends {
    Narrow(Lent<u32>),
    Wide(Lent<i64>),
}

#[derive(FromPyObject)]
pub enum Values {
    U32(Lent<u32>),
    I64(Lent<i64>),
    F32(Lent<f32>),
    F64(Lent<f64>),
}

#[derive(FromPyObject)]
pub enum Names {
    From(i64),
    Integers(Lent<i64>),
    Texts(Vec<String>),
}

/// The columns `u`, `v`, `weight`, `edge` and `components`.
#[derive(FromPyObject)]
pub struct ForestColumns(Lent<u32>, Lent<u32>, Values, Lent<u64>, Lent<u32>);

/// The classes of python/mst_cluster/_arrays.py.
#[derive(FromPyObject)]
pub enum Input {
    Edges { u: Ends, v: Ends, weight: Option<Values>, vertices: Option<u32> },
    Points { coordinates: Values, width: usize },
    Entries { row: Ends, column: Ends, shape: [u32; 2] },
    Read(Py<Table>),
    Earlier { columns: ForestColumns, cores: Option<Lent<f64>>, provenance: String },
}

/// An input, the names for a file of its results, and the summary's `read_as`.
#[derive(FromPyObject)]
pub struct NamedInput(Input, Option<Names>, String);

const TASK: usize = 1 << 16;

impl Ends {
    /// Also one more than the greatest.
    fn column(&self) -> Result<(Cow<'_, [u32]>, u32)> {
        const BEYOND: u32 = u32::MAX - 1;
        let column: Cow<[u32]> = match self {
            Self::Narrow(ends) => Cow::Borrowed(ends),
            Self::Wide(ends) => ends
                .par_iter()
                .with_min_len(TASK)
                .map(|&end| end.try_into().unwrap_or(u32::MAX))
                .collect(),
        };
        match column.par_chunks(TASK).map(|ends| ends.iter().copied().fold(0, u32::max)).max() {
            Some(BEYOND..) => {
                Err(Error::Refused(format!("vertex indices run from 0 to {}", BEYOND - 1).into()))
            }
            greatest => Ok((column, greatest.map_or(0, |greatest| greatest + 1))),
        }
    }
}

impl Values {
    pub fn weights(&self) -> Weights<'_> {
        match self {
            Self::U32(weights) => u32::lend(weights),
            Self::I64(weights) => i64::lend(weights),
            Self::F32(_) => self.copied_weights(),
            Self::F64(weights) => f64::lend(weights),
        }
    }

    fn copied_weights(&self) -> Weights<'static> {
        match self {
            Self::U32(weights) => u32::wrap(weights.to_vec()),
            Self::I64(weights) => i64::wrap(weights.to_vec()),
            Self::F32(weights) => {
                f64::wrap(weights.par_iter().with_min_len(TASK).map(|&it| it.into()).collect())
            }
            Self::F64(weights) => f64::wrap(weights.to_vec()),
        }
    }
}

impl Names {
    fn into_labels(self) -> Labels {
        match self {
            Self::From(first_id) => Labels::Consecutive { first_id },
            Self::Integers(ids) => Labels::Integers(ids.to_vec()),
            Self::Texts(names) => Labels::Names(names),
        }
    }
}

impl ForestColumns {
    pub fn forest(&self) -> Forest {
        let Self(u, v, weights, records, components) = self;
        Forest {
            goal: Goal::Minimum,
            u: u.to_vec(),
            v: v.to_vec(),
            weights: weights.copied_weights(),
            records: records.to_vec(),
            components: components.to_vec(),
        }
    }
}

impl NamedInput {
    pub fn lend(&mut self, metric: Option<Metric>) -> Result<Given<'_>> {
        let Self(input, names, read_as) = self;
        let (labels, read_as) = (names.take().map(Names::into_labels), std::mem::take(read_as));
        let data = match input {
            Input::Edges { u, v, weight, vertices } => {
                let ((u, beyond_u), (v, beyond_v)) = (u.column()?, v.column()?);
                let weights = weight.as_ref().map(Values::weights);
                Data::Graph(Graph::new(vertices.unwrap_or(beyond_u.max(beyond_v)), u, v, weights)?)
            }
            Input::Points { coordinates, width } => Data::Points(match coordinates {
                Values::F32(all) => Points::new(&**all, *width, metric)?,
                Values::F64(all) => Points::new(&**all, *width, metric)?,
                _ => return Err(Error::Refused("points are a matrix of floats".into())),
            }),
            Input::Entries { row, column, shape } => {
                Data::Graph(Graph::from_matrix(*shape, row.column()?.0, column.column()?.0)?)
            }
            Input::Read(table) => table.get().0.data.clone(),
            Input::Earlier { columns, cores, provenance } => {
                let provenance = serde_json::from_str(provenance)
                    .map_err(|error| Error::Refused(error.to_string().into()))?;
                let labels = labels.unwrap_or(Labels::Consecutive { first_id: 0 });
                let cores = cores.as_deref().map(<[f64]>::to_vec);
                let saved = Saved::of_forest(columns.forest(), cores, labels, provenance);
                return Ok(Given::Saved(saved.into()));
            }
        };
        Ok(Given::Data(if let Some(labels) = labels { data.named(labels)? } else { data }, read_as))
    }

    pub fn lend_queries(&mut self, metric: Option<Metric>) -> Result<Points<'_>> {
        match self.lend(Some(metric.unwrap_or_default()))? {
            Given::Data(Data::Points(points), _) => Ok(points),
            _ => Err(Error::Refused("the queries are points, one a row".into())),
        }
    }
}
