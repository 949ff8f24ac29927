//! A caller's NumPy arrays, lent to the library where their type allows.

use std::ops::Deref;
use std::sync::Arc;

use mst_cluster::job::Given;
use mst_cluster::model::{
    Column, Coordinates, Graph, InputGraph, InputPoints, Labels, MAX_VERTICES, Points, Records,
    Weights,
};
use pyo3::buffer::{Element, PyBuffer};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;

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

impl<T: Element + Send + Sync + 'static> Lent<T> {
    fn column(self) -> Column<T> {
        Column::Lent(Arc::new(self))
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
pub enum Input {
    /// Ends, weights and the number of vertices.
    Graph(Ends, Ends, Option<Values>, Option<u32>),
    /// Row after row, and the number of columns.
    Points(Values, usize),
}

const TASK: usize = 1 << 16;

impl Ends {
    /// Also one more than the greatest.
    fn column(self) -> Result<(Column<u32>, u32), String> {
        let column: Column<u32> = match self {
            Self::Narrow(ends) => ends.column(),
            Self::Wide(ends) => ends
                .par_iter()
                .with_min_len(TASK)
                .map(|&end| end.try_into().unwrap_or(u32::MAX))
                .collect(),
        };
        match column.par_chunks(TASK).map(|ends| ends.iter().copied().fold(0, u32::max)).max() {
            Some(MAX_VERTICES..) => {
                Err(format!("vertex indices run from 0 to {}", MAX_VERTICES - 1))
            }
            greatest => Ok((column, greatest.map_or(0, |greatest| greatest + 1))),
        }
    }
}

impl Input {
    pub fn into_given(self) -> Result<Given, String> {
        let labels = Labels::Consecutive { first_id: 0 };
        match self {
            Self::Graph(u, v, weights, vertices) => {
                let ((u, beyond_u), (v, beyond_v)) = (u.column()?, v.column()?);
                let vertices = vertices.unwrap_or(beyond_u.max(beyond_v));
                mst_cluster::memory::ensure_fits("the vertices", 24 * u128::from(vertices))?;
                let weights = match weights {
                    None => Weights::U32(rayon::iter::repeat_n(1, u.len()).collect()),
                    Some(Values::U32(weights)) => Weights::U32(weights.column()),
                    Some(Values::I64(weights)) => Weights::I64(weights.column()),
                    Some(Values::F32(weights)) => {
                        Weights::F64(weights.par_iter().map(|&weight| f64::from(weight)).collect())
                    }
                    Some(Values::F64(weights)) => Weights::F64(weights.column()),
                };
                Ok(Given::Graph(InputGraph {
                    graph: Graph::new(vertices, u, v, weights)?,
                    labels,
                    records: Records::All,
                }))
            }
            Self::Points(values, dimensions) => {
                let coordinates = match values {
                    Values::F32(values) => Coordinates::F32(values.column()),
                    Values::F64(values) => Coordinates::F64(values.column()),
                    Values::U32(_) | Values::I64(_) => return Err("coordinates are floats".into()),
                };
                Ok(Given::Points(InputPoints {
                    points: Points::new(dimensions, coordinates)?,
                    labels,
                }))
            }
        }
    }
}
