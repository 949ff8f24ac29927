//! Which driver and GPUs this machine has, or why it has none.

use cudarc::driver::sys::CUdevice_attribute::*;
use cudarc::driver::{DriverError, result, sys};

use crate::message::Advise;
use crate::{Error, Result};

const OLDEST_DRIVER: (i32, i32) = (12, 0);
const OLDEST_COMPUTE: (i32, i32) = (7, 5);

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        let cause = error.error_string().map(|text| text.to_string_lossy()).unwrap_or_default();
        let cause = format!("CUDA: {cause} ({:?})", error.0);
        match error.0 {
            sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY => Self::OutOfDeviceMemory(
                cause.give("device_memory", ()).when("if the GPU is shared"),
            ),
            _ => Self::device(cause),
        }
    }
}

/// The newest CUDA version that the driver supports, as (major, minor).
pub fn driver_version() -> Result<(i32, i32)> {
    // SAFETY: this loads the driver's library, whose absence would make any other call panic.
    if !unsafe { sys::is_culib_present() } {
        return Err(Error::device("no NVIDIA driver is installed (libcuda.so.1 not found)"));
    }
    let mut version = 0;
    // SAFETY: the pointer is to a live integer.
    unsafe { sys::cuDriverGetVersion(&mut version) }.result()?;
    Ok((version / 1000, version % 1000 / 10))
}

/// At least one, or the reason for none.
pub fn gpu_count() -> Result<usize> {
    let (major, minor) = driver_version()?;
    if (major, minor) < OLDEST_DRIVER {
        return Err(Error::device(format!(
            "the NVIDIA driver supports CUDA {major}.{minor}; update it to one for CUDA 12 or later"
        )));
    }
    result::init()?;
    match result::device::get_count()? {
        0 => Err(Error::device("the NVIDIA driver sees no GPU")),
        count => Ok(count as usize),
    }
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct GpuInfo {
    pub ordinal: usize,
    pub name: String,
    pub uuid: String,
    pub compute_capability: (i32, i32),
    pub multiprocessors: u32,
    pub memory_bytes: u64,
}

impl GpuInfo {
    pub fn query(ordinal: usize) -> Result<Self> {
        let count = gpu_count()?;
        if ordinal >= count {
            return Err(Error::device(format!(
                "there is no GPU {ordinal}: this machine has {count}, numbered from 0"
            )));
        }
        let device = result::device::get(ordinal as i32)?;
        // SAFETY (both calls): the driver has just given out this device.
        let attribute = |which| unsafe { result::device::get_attribute(device, which) };
        let memory_bytes = unsafe { result::device::total_mem(device) }? as u64;
        Ok(Self {
            ordinal,
            name: result::device::get_name(device)?,
            uuid: format!(
                "{:032x}",
                u128::from_be_bytes(bytemuck::cast(result::device::get_uuid(device)?.bytes))
            ),
            compute_capability: (
                attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            ),
            multiprocessors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as u32,
            memory_bytes,
        })
    }

    pub fn ensure_supported(&self) -> Result<()> {
        let (major, minor) = self.compute_capability;
        if self.compute_capability >= OLDEST_COMPUTE {
            return Ok(());
        }
        Err(Error::device(format!(
            "GPU {} ({}) has compute capability {major}.{minor}, and 7.5 or later is needed",
            self.ordinal, self.name
        )))
    }
}
