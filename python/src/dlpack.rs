//! Arrays that stay on their device, in and out through DLPack.

use std::ffi::c_void;
use std::sync::Arc;

use dlpark::ffi::{DLDataType, DLDataTypeCode, DLDevice, DLDeviceType};
use dlpark::metadata::Dynamic;
use dlpark::python::{ExportRequest, ImportedDlpack, from_dlpack};
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use mst_cluster::internal::{self, ForeignArray, NumberKind};
use mst_cluster::{Error, Result};
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;

const KINDS: [(NumberKind, DLDataTypeCode); 5] = [
    (NumberKind::Signed, DLDataTypeCode::INT),
    (NumberKind::Unsigned, DLDataTypeCode::UINT),
    (NumberKind::Unsigned, DLDataTypeCode::BOOL),
    (NumberKind::Float, DLDataTypeCode::FLOAT),
    (NumberKind::Brain, DLDataTypeCode::BFLOAT),
];

/// What a capsule held. It keeps the caller's array alive.
pub struct Tensor(ImportedDlpack);

impl FromPyObject<'_, '_> for Tensor {
    type Error = PyErr;

    fn extract(capsule: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        from_dlpack(capsule, None, None).map(Self)
    }
}

impl Tensor {
    pub fn lend(&self) -> Result<ForeignArray<'_>> {
        let refuse = |cause: &dyn ToString| Error::Refused(cause.to_string().into());
        let tensor = self.0.validate().map_err(|error| refuse(&error))?;
        let strides = tensor.strides_or_compact().map_err(|error| refuse(&error))?;
        let (shape, strides) = as_matrix(tensor.shape(), &strides)?;
        let (DLDataType { code, bits, lanes }, device) = (tensor.dtype(), tensor.device());
        let kind = KINDS.iter().find(|known| known.1 == code && lanes == 1 && bits % 8 == 0);
        let kind = kind.ok_or_else(|| refuse(&"an array must hold real numbers"))?.0;
        let gpu = match device.device_type {
            DLDeviceType::CPU => None,
            DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED => Some(device.device_id as usize),
            _ => return Err(refuse(&"an array must be on the host or on an NVIDIA GPU")),
        };
        let address = tensor.data_ptr().expose_provenance() as u64 + tensor.byte_offset();
        // SAFETY: DLPack vouches for the numbers, and the capsule was asked for on the default stream.
        unsafe { ForeignArray::new(gpu, address, (kind, usize::from(bits / 8)), shape, strides) }
    }
}

/// The shape and the strides of a matrix, or of a column as one.
pub fn as_matrix(shape: &[i64], strides: &[i64]) -> Result<([usize; 2], [i64; 2])> {
    match (shape, strides) {
        (&[rows], &[stride]) => Ok(([rows as usize, 1], [stride, 1])),
        (&[rows, width], &[row, column]) => Ok(([rows as usize, width as usize], [row, column])),
        _ => Err(Error::Refused("an array has one or two dimensions".into())),
    }
}

/// A result that is complete, and so can be used on any stream.
#[pyclass(frozen)]
pub struct DeviceArray(Arc<internal::DeviceArray>);

impl DeviceArray {
    pub fn new(array: internal::DeviceArray) -> Self {
        Self(array.into())
    }

    fn device(&self) -> DLDevice {
        self.0.gpu().map_or(DLDevice::CPU, |ordinal| DLDevice::cuda(ordinal as i32))
    }

    fn managed<M: ManagedTensorBase>(&self) -> PyResult<Managed<M>> {
        let internal::DeviceArray { address, number: (kind, size), ref shape, .. } = *self.0;
        let code = KINDS.iter().find(|known| known.0 == kind).expect("every kind is listed").1;
        let mut tensor = Dynamic::compact(shape.clone())
            .initialize_as::<M>(self.0.clone())
            .map_err(|error| PyBufferError::new_err(error.to_string()))?;
        tensor
            .set_data(std::ptr::with_exposed_provenance_mut::<c_void>(address as usize))
            .set_device(self.device())
            .set_dtype(DLDataType::scalar(code, 8 * size as u8));
        // SAFETY: the tensor keeps the array alive, and describes it.
        Ok(unsafe { tensor.finish() })
    }
}

#[pymethods]
impl DeviceArray {
    fn __dlpack_device__(&self) -> (u32, i32) {
        (self.device().device_type.0, self.device().device_id)
    }

    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<&Bound<'py, PyAny>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Py<PyAny>> {
        let (request, flags) =
            (ExportRequest::parse(stream, max_version, dl_device, copy)?, DlpackFlags::empty());
        request.export_zero_copy(py, self.device(), flags, || self.managed(), || self.managed())
    }
}
