//! One worker's hold on a GPU: a stream, a budget, and memory taken from it.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use cudarc::driver::{CudaSlice, CudaStream, DevicePtr, result, sys};

use super::context::{LoadedModules, Shared};
use super::staging::Staging;
use super::{Budget, GpuInfo, Reservation};
use crate::Result;

/// Free memory left to the driver, which allocates for kernels and rounds our allocations up.
const DRIVER_SHARE: u64 = 32;
const LEAST_DRIVER_BYTES: u64 = 256 << 20;

pub struct Gpu {
    info: GpuInfo,
    budget: Budget,
    staging: Staging,
    pub(super) stream: Arc<CudaStream>,
    pub(super) modules: Arc<LoadedModules>,
    pub(super) prefers_newer_kernels: bool,
}

/// An array in device memory.
pub struct Buffer<T> {
    pointer: Pointer<T>,
    len: usize,
    _memory: CudaSlice<u8>,
    _reservation: Reservation,
}

/// A device address, as a kernel's argument.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Pointer<T>(u64, PhantomData<T>);

impl<T> Pointer<T> {
    pub const NULL: Self = Self(0, PhantomData);

    /// Null for no buffer.
    pub fn to(buffer: &Option<Buffer<T>>) -> Self {
        buffer.as_ref().map_or(Self::NULL, Buffer::pointer)
    }

    pub fn is_null(&self) -> bool {
        self.0 == 0
    }

    pub fn address(self) -> u64 {
        self.0
    }
}

impl<T> Buffer<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    /// The memory stays taken.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub fn pointer(&self) -> Pointer<T> {
        self.pointer_at(0)
    }

    pub fn pointer_at(&self, index: usize) -> Pointer<T> {
        assert!(index <= self.len);
        Pointer(self.pointer.0 + (index * size_of::<T>()) as u64, PhantomData)
    }

    fn address_of(&self, range: Range<usize>) -> u64 {
        assert!(range.end <= self.len);
        self.pointer_at(range.start).0
    }
}

impl Gpu {
    /// The budget is `cap` or, if that is less, an even share of the free memory among `sharers`.
    pub fn open(ordinal: usize, cap: Option<u64>, sharers: usize) -> Result<Self> {
        let info = GpuInfo::query(ordinal)?;
        info.ensure_supported()?;
        let Shared { context, modules } = Shared::of(ordinal)?;
        let free = context.mem_get_info()?.0 as u64;
        let usable = free.saturating_sub((free / DRIVER_SHARE).max(LEAST_DRIVER_BYTES));
        let budget = Budget::new((usable / sharers as u64).min(cap.unwrap_or(u64::MAX)));
        let stream = context.new_stream()?;
        Ok(Self {
            info,
            budget,
            staging: Staging::default(),
            stream,
            modules,
            prefers_newer_kernels: true,
        })
    }

    /// A second stream under the same budget, whose copies overlap this one's kernels.
    pub fn second_stream(&self) -> Result<Self> {
        Ok(Self {
            info: self.info.clone(),
            budget: self.budget.clone(),
            staging: Staging::default(),
            stream: self.stream.context().new_stream()?,
            modules: self.modules.clone(),
            prefers_newer_kernels: self.prefers_newer_kernels,
        })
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

    /// Whether everything queued has run.
    pub fn is_idle(&self) -> Result<bool> {
        // SAFETY: the stream is live.
        match unsafe { sys::cuStreamQuery(self.bind()?) } {
            sys::CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            status => Ok(status.result().map(|()| true)?),
        }
    }

    /// The contents are arbitrary.
    pub fn allocate<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let reservation = self.budget.reserve_items::<T>(len)?;
        // SAFETY: any bytes are a valid `Pod`.
        let memory = unsafe { self.stream.alloc::<u8>((len * size_of::<T>()).max(1)) }?;
        let pointer = Pointer(memory.device_ptr(&self.stream).0, PhantomData);
        Ok(Buffer { pointer, len, _memory: memory, _reservation: reservation })
    }

    /// Queues setting every byte.
    pub fn fill<T: Pod>(&self, buffer: &Buffer<T>, byte: u8) -> Result<()> {
        let bytes = buffer.len * size_of::<T>();
        if bytes > 0 {
            // SAFETY: the range is the buffer's own.
            unsafe { result::memset_d8_async(buffer.pointer.0, byte, bytes, self.bind()?) }?;
        }
        Ok(())
    }

    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = self.allocate(values.len())?;
        self.write(&buffer, 0, values)?;
        Ok(buffer)
    }

    /// Returns when the values are on the device.
    pub fn write<T: Pod>(&self, buffer: &Buffer<T>, first: usize, values: &[T]) -> Result<()> {
        let address = buffer.address_of(first..first + values.len());
        // SAFETY: `address_of` checked the range.
        unsafe { self.staging.to_device(&self.stream, address, bytemuck::cast_slice(values)) }
    }

    /// Waits for the work queued so far.
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>, first: usize, values: &mut [T]) -> Result<()> {
        let address = buffer.address_of(first..first + values.len());
        // SAFETY: `address_of` checked the range.
        unsafe { self.staging.to_host(&self.stream, address, bytemuck::cast_slice_mut(values)) }
    }

    pub fn download<T: Pod>(&self, buffer: &Buffer<T>, count: usize) -> Result<Vec<T>> {
        let mut values = bytemuck::zeroed_vec(count);
        self.read(buffer, 0, &mut values)?;
        Ok(values)
    }
}
