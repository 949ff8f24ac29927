//! Host memory that a GPU's kernels read and write over the bus.

use std::ffi::c_void;
use std::sync::Arc;

use cudarc::driver::{CudaStream, sys};

use super::gate::not_during_a_collective;
use crate::Result;

const PAGE: usize = 4096;

pub struct Mapped {
    stream: Arc<CudaStream>,
    _bytes: Vec<u8>,
    /// Where its first whole page starts. Two mappings may not share a page.
    pub host_address: u64,
}

impl Mapped {
    /// Also returns its address for the GPU. `fill` touches the pages, which many threads do faster than the driver.
    pub fn new(
        stream: Arc<CudaStream>,
        len: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<(Self, u64)> {
        let size = len.max(1).next_multiple_of(PAGE);
        let mut bytes = vec![0; size + PAGE];
        let first = bytes.as_ptr().align_offset(PAGE);
        fill(&mut bytes[first..first + len])?;
        stream.context().bind_to_thread()?;
        let (start, mut address) = (bytes[first..].as_mut_ptr().cast::<c_void>(), 0);
        {
            let _not_now = not_during_a_collective();
            // SAFETY: the pages are ours, and stay until they are unregistered.
            unsafe { sys::cuMemHostRegister_v2(start, size, sys::CU_MEMHOSTREGISTER_DEVICEMAP) }
                .result()?;
        }
        let mapped = Self { stream, _bytes: bytes, host_address: start.expose_provenance() as u64 };
        // SAFETY: the start is registered, and the address is live.
        unsafe { sys::cuMemHostGetDevicePointer_v2(&mut address, start, 0) }.result()?;
        Ok((mapped, address))
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        // Queued kernels may still use it. This also binds the thread to the GPU.
        let _ = self.stream.synchronize();
        let _not_now = not_during_a_collective();
        let start = std::ptr::with_exposed_provenance_mut(self.host_address as usize);
        // SAFETY: that start was registered.
        let _ = unsafe { sys::cuMemHostUnregister(start) };
    }
}
