//! Which driver and GPUs this machine has, or why it has none.

use std::ffi::{CString, c_char, c_int, c_void};
use std::sync::OnceLock;

use cudarc::driver::sys::CUdevice_attribute::*;
use cudarc::driver::{DriverError, result, sys};

use super::alias;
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
    static LOADED: OnceLock<Result<(), String>> = OnceLock::new();
    // Without the library, any call of the driver would panic.
    let load = || {
        alias::keep_loaded("libcuda.so.1".as_ref())
            .map_err(|_| "no NVIDIA driver is installed (libcuda.so.1 not found)")?;
        alias::load().map_err(|error| format!("the NVIDIA driver cannot be used: {error}"))
    };
    LOADED.get_or_init(load).clone().map_err(Error::device)?;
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
    /// Each MIG slice of a card has its own.
    pub uuid: String,
    /// The UUID of the whole card.
    #[serde(skip)]
    pub card: String,
    pub compute_capability: (i32, i32),
    pub multiprocessors: u32,
    pub memory_bytes: u64,
}

fn hexadecimal(uuid: sys::CUuuid) -> String {
    format!("{:032x}", u128::from_be_bytes(bytemuck::cast(uuid.bytes)))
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
        let mut uuid = sys::CUuuid { bytes: [0; _] };
        // SAFETY (three calls): the driver has just given out this device, and `uuid` is live.
        unsafe { sys::cuDeviceGetUuid_v2(&mut uuid, device) }.result()?;
        let attribute = |which| unsafe { result::device::get_attribute(device, which) };
        let memory_bytes = unsafe { result::device::total_mem(device) }? as u64;
        Ok(Self {
            ordinal,
            name: result::device::get_name(device)?,
            uuid: hexadecimal(uuid),
            card: hexadecimal(result::device::get_uuid(device)?),
            compute_capability: (
                attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            ),
            multiprocessors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as u32,
            memory_bytes,
        })
    }

    /// As NVML tells it, since CUDA would first make a context, which takes time and memory.
    pub fn free_bytes(&self) -> Option<u64> {
        let (id, kind) = (&self.uuid, if self.uuid == self.card { "GPU" } else { "MIG" });
        let id = format!(
            "{kind}-{}-{}-{}-{}-{}",
            &id[..8],
            &id[8..12],
            &id[12..16],
            &id[16..20],
            &id[20..]
        );
        let (id, mut device, mut total_free_used) =
            (CString::new(id).ok()?, std::ptr::null_mut(), [0; 3]);
        // SAFETY: these are the functions' signatures in nvml.h, and the pointers are to live values.
        unsafe {
            type Find = unsafe extern "C" fn(*const c_char, *mut *mut c_void) -> c_int;
            type Ask = unsafe extern "C" fn(*mut c_void, *mut [u64; 3]) -> c_int;
            let nvml =
                std::mem::ManuallyDrop::new(libloading::Library::new("libnvidia-ml.so.1").ok()?);
            let has_answered = nvml.get::<unsafe extern "C" fn() -> c_int>("nvmlInit_v2").ok()?()
                == 0
                && nvml.get::<Find>("nvmlDeviceGetHandleByUUID").ok()?(id.as_ptr(), &mut device)
                    == 0
                && nvml.get::<Ask>("nvmlDeviceGetMemoryInfo").ok()?(device, &mut total_free_used)
                    == 0;
            has_answered.then_some(total_free_used[1])
        }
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
