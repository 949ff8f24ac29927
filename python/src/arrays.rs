//! A caller's arrays, lent to the library.

use std::ops::Deref;

use mst_cluster::internal::{ForeignArray, NumberKind, weights_on_host};
use mst_cluster::{Error, Forest, Goal, Result, Weight, Weights};
use pyo3::buffer::{Element, ElementType, PyBuffer, PyUntypedBuffer};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::dlpack::{Tensor, as_matrix};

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

/// A matrix or a column of any numbers, with any strides.
pub enum Array {
    NumPy(PyUntypedBuffer),
    /// Another library's, whose results stay on its device.
    Placed(Tensor),
}

impl FromPyObject<'_, '_> for Array {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match array.is_instance_of::<PyCapsule>() {
            true => array.extract().map(Self::Placed),
            false => PyUntypedBuffer::get(&array).map(Self::NumPy),
        }
    }
}

impl Array {
    pub fn has_place(&self) -> bool {
        matches!(self, Self::Placed(_))
    }

    pub fn lend(&self) -> Result<ForeignArray<'_>> {
        let buffer = match self {
            Self::NumPy(buffer) => buffer,
            Self::Placed(tensor) => return tensor.lend(),
        };
        let size = buffer.item_size();
        let kind = match ElementType::from_format(buffer.format()) {
            ElementType::SignedInteger { .. } => NumberKind::Signed,
            ElementType::UnsignedInteger { .. } | ElementType::Bool => NumberKind::Unsigned,
            ElementType::Float { .. } => NumberKind::Float,
            ElementType::Unknown => {
                return Err(Error::Refused("an array must hold real numbers".into()));
            }
        };
        let lengths = Vec::from_iter(buffer.shape().iter().map(|&it| it as i64));
        let strides =
            Vec::from_iter(buffer.strides().iter().map(|&it| (it / size as isize) as i64));
        let (shape, strides) = as_matrix(&lengths, &strides)?;
        let address = buffer.buf_ptr().expose_provenance() as u64;
        // SAFETY: the buffer vouches for the numbers, and the caller is told not to write meanwhile.
        unsafe { ForeignArray::new(None, address, (kind, size), shape, strides) }
    }
}

/// The columns `u`, `v`, `weight`, `edge` and `components`.
#[derive(FromPyObject)]
pub struct ForestColumns(Lent<u32>, Lent<u32>, Array, Lent<u64>, Lent<u32>);

impl ForestColumns {
    pub fn vertex_count(&self) -> usize {
        self.4.len()
    }

    pub fn forest(&self) -> Result<Forest> {
        let Self(u, v, weights, records, components) = self;
        let weights = match weights_on_host(weights.lend()?)? {
            Weights::U32(all) => u32::wrap(all.into_owned()),
            Weights::I64(all) => i64::wrap(all.into_owned()),
            Weights::F64(all) => f64::wrap(all.into_owned()),
        };
        Ok(Forest {
            goal: Goal::Minimum,
            u: u.to_vec(),
            v: v.to_vec(),
            weights,
            records: records.to_vec(),
            components: components.to_vec(),
        })
    }
}
