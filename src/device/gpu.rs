//! One worker's hold on a GPU: a stream, a budget, and memory taken from it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;
use cudarc::driver::{CudaContext, CudaStream, DevicePtr, result, sys};

use super::context::{LoadedModules, Shared, idle_bytes, open_to_peers};
use super::gate::not_during_a_collective;
use super::staging::{Fill, Staging};
use super::{Budget, Buffer, GpuInfo, View, ViewMut};
use crate::Result;

/// Free memory left to the driver, which allocates for kernels and rounds our allocations up.
const DRIVER_SHARE: u64 = 32;
const LEAST_DRIVER_BYTES: u64 = 256 << 20;

/// A clone is the same stream.
#[derive(Clone)]
pub struct Gpu {
    info: GpuInfo,
    budget: Budget,
    /// The workers on this GPU.
    sharers: usize,
    staging: Arc<Staging>,
    /// Bytes copied up and down.
    traffic: Arc<[AtomicU64; 2]>,
    pub(super) stream: Arc<CudaStream>,
    pub(super) modules: Arc<LoadedModules>,
    pub(super) prefers_newer_kernels: bool,
}

fn share_of_free(context: &CudaContext, sharers: usize) -> Result<u64> {
    let free = context.mem_get_info()?.0 as u64 + idle_bytes(context);
    Ok(free.saturating_sub((free / DRIVER_SHARE).max(LEAST_DRIVER_BYTES)) / sharers as u64)
}

impl Gpu {
    /// The budget is `cap` or, if that is less, an even share of the free memory among `sharers`.
    pub fn open(ordinal: usize, cap: Option<u64>, sharers: usize) -> Result<Self> {
        let info = GpuInfo::query(ordinal)?;
        info.ensure_supported()?;
        let Shared { context, modules, staging } = Shared::of(ordinal)?;
        let budget = Budget::new(share_of_free(&context, sharers)?.min(cap.unwrap_or(u64::MAX)));
        let stream = context.new_stream()?;
        Ok(Self {
            info,
            budget,
            sharers,
            staging,
            traffic: Arc::default(),
            stream,
            modules,
            prefers_newer_kernels: true,
        })
    }

    /// The same stream under another budget.
    pub fn with_budget(&self, limit: u64) -> Self {
        Self { budget: Budget::new(limit), ..self.clone() }
    }

    /// The same stream, with no more budget than leaves `bytes` of what is free now. Nothing may
    /// be allocated under the old budget.
    pub fn leaving(&self, bytes: u64) -> Result<Self> {
        let share = share_of_free(self.stream.context(), self.sharers)?;
        Ok(self.with_budget(self.budget.available().min(share.saturating_sub(bytes))))
    }

    /// Lets each of these GPUs read and write our buffers on the others.
    pub fn open_to_each_other(gpus: &[&Self]) -> Result<()> {
        open_to_peers(&Vec::from_iter(gpus.iter().map(|gpu| &**gpu.stream.context())))
    }

    /// A second stream under the same budget, whose copies overlap this one's kernels.
    pub(super) fn second_stream(&self) -> Result<Self> {
        Ok(Self { stream: self.stream.context().new_stream()?, ..self.clone() })
    }

    pub fn info(&self) -> &GpuInfo {
        &self.info
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Makes this GPU the calling thread's, and gives the stream for calls below cudarc's safe layer.
    pub fn bind(&self) -> Result<sys::CUstream> {
        self.stream.context().bind_to_thread()?;
        Ok(self.stream.cu_stream())
    }

    pub fn synchronize(&self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }

    /// Waits for every stream of this GPU, the caller's too.
    pub fn synchronize_all(&self) -> Result<()> {
        let _not_now = not_during_a_collective();
        Ok(self.stream.context().synchronize()?)
    }

    pub(super) fn wait_for_default_stream(&self) -> Result<()> {
        Ok(self.stream.context().default_stream().synchronize()?)
    }

    /// Whether everything queued has run.
    pub fn is_idle(&self) -> Result<bool> {
        // SAFETY: the stream is live.
        match unsafe { sys::cuStreamQuery(self.bind()?) } {
            sys::CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            status => Ok(status.result().map(|()| true)?),
        }
    }

    /// The contents are arbitrary.
    pub(super) fn allocate<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let reservation = self.budget.reserve_items::<T>(len)?;
        let _not_now = not_during_a_collective();
        // SAFETY: any bytes are a valid `Pod`.
        let memory = unsafe { self.stream.alloc::<u8>((len * size_of::<T>()).max(1)) }?;
        let address = memory.device_ptr(&self.stream).0;
        Ok(Buffer::on_gpu(memory, address, len, reservation))
    }

    /// Queues setting every byte.
    pub(super) fn fill(&self, bytes: ViewMut<u8>, byte: u8) -> Result<()> {
        if bytes.len() > 0 {
            // SAFETY: the view is writable, and of that many bytes.
            unsafe { result::memset_d8_async(bytes.address(), byte, bytes.len(), self.bind()?) }?;
        }
        Ok(())
    }

    /// Pins the memory that large copies pass through, which takes a while the first time.
    pub fn prepare_copies(&self) -> Result<()> {
        self.staging.prepare(&self.stream, usize::MAX)
    }

    /// The bytes copied up and down since the last such call.
    pub fn take_traffic(&self) -> [u64; 2] {
        self.traffic.each_ref().map(|bytes| bytes.swap(0, Relaxed))
    }

    /// Counts bytes that are copied up and down.
    pub(super) fn note_traffic(&self, bytes: [usize; 2]) {
        self.traffic.iter().zip(bytes).for_each(|(sum, it)| _ = sum.fetch_add(it as u64, Relaxed));
    }

    /// Queues setting `to` to what `fill` gives, and is done with `fill` when it returns.
    pub(super) fn fill_with(&self, to: View<u8>, fill: &Fill) -> Result<()> {
        self.note_traffic([to.len(), 0]);
        self.staging.to_device(&self.stream, to, fill)
    }

    /// A copy to this GPU is queued. One to the host has ended when this returns.
    ///
    /// # Safety
    /// `to` is of a buffer or a mutable slice, which nothing else uses meanwhile.
    pub(super) unsafe fn copy(&self, to: View<u8>, from: View<u8>) -> Result<()> {
        assert_eq!(to.len(), from.len());
        match (to.is_on_gpu(), from.is_on_gpu()) {
            _ if to.len() == 0 => Ok(()),
            // SAFETY: both views are of that many bytes.
            (true, true) => Ok(unsafe {
                result::memcpy_dtod_async(to.address(), from.address(), to.len(), self.bind()?)
            }?),
            (true, false) => self.fill_with(to, &|at, bytes| {
                bytes.copy_from_slice(&from.on_host()[at..at + bytes.len()])
            }),
            (false, _) => {
                self.note_traffic([0, to.len()]);
                // SAFETY: the caller vouches for `to`.
                self.staging.to_host(&self.stream, from, unsafe { to.on_host_mut() })
            }
        }
    }
}
