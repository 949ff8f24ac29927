//! A caller's NumPy arrays, lent to the library where their type allows.

use std::borrow::Cow;
use std::ops::Deref;

use mst_cluster::job::Data;
use mst_cluster::{Error, Graph, Metric, Points, Result, Weight};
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
    /// Each entry's row and column, and how many of both there are.
    Matrix(Ends, Ends, [u32; 2]),
    /// Row after row, and the number of columns.
    Points(Values, usize),
}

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

impl Input {
    pub fn lend(&self, metric: Option<Metric>) -> Result<Data<'_>> {
        match self {
            Self::Graph(u, v, weights, vertices) => {
                let ((u, beyond_u), (v, beyond_v)) = (u.column()?, v.column()?);
                let weights = weights.as_ref().map(|weights| match weights {
                    Values::U32(weights) => u32::lend(weights),
                    Values::I64(weights) => i64::lend(weights),
                    Values::F32(weights) => {
                        f64::wrap(weights.par_iter().map(|&it| it.into()).collect())
                    }
                    Values::F64(weights) => f64::lend(weights),
                });
                Graph::new(vertices.unwrap_or(beyond_u.max(beyond_v)), u, v, weights)
                    .map(Data::Graph)
            }
            Self::Matrix(u, v, shape) => {
                Graph::from_matrix(*shape, u.column()?.0, v.column()?.0).map(Data::Graph)
            }
            Self::Points(Values::F32(all), width) => {
                Points::new(&**all, *width, metric).map(Data::Points)
            }
            Self::Points(Values::F64(all), width) => {
                Points::new(&**all, *width, metric).map(Data::Points)
            }
            Self::Points(..) => Err(Error::Refused("coordinates are floats".into())),
        }
    }
}
