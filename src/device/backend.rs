//! A worker's processor, a GPU or the CPU, and the arrays that it holds.

use std::sync::LazyLock;

use bytemuck::Pod;
use rayon::prelude::*;

use super::mapped::Mapped;
use super::staging::Fill;
use super::{Budget, Buffer, CallersContext, Gpu, Span, View, ViewMut};
use crate::Result;

/// What one task of the CPU copies.
const TASK_BYTES: usize = 1 << 20;

/// Work on it takes effect in the order in which it is asked for. A clone is the same device.
#[derive(Clone)]
pub enum Device {
    Cpu(Budget),
    Gpu(Gpu),
}

impl Device {
    /// The CPU without a cap. It keeps what a worker has no room for, with the same steps.
    pub fn host() -> &'static Self {
        static HOST: LazyLock<Device> = LazyLock::new(|| Device::Cpu(Budget::new(u64::MAX)));
        &HOST
    }

    /// This device if `bytes` fit in what it has free, and otherwise the host.
    pub fn or_host_for(&self, bytes: u64) -> &Self {
        if bytes <= self.budget().available() { self } else { Self::host() }
    }

    pub fn is(&self, other: &Self) -> bool {
        self.budget().is(other.budget())
    }

    pub fn is_gpu(&self) -> bool {
        matches!(self, Self::Gpu(_))
    }

    pub fn budget(&self) -> &Budget {
        match self {
            Self::Cpu(budget) => budget,
            Self::Gpu(gpu) => gpu.budget(),
        }
    }

    /// The same device and budget, with copies that overlap this one's kernels.
    pub(super) fn second_stream(&self) -> Result<Self> {
        match self {
            Self::Cpu(_) => Ok(self.clone()),
            Self::Gpu(gpu) => gpu.second_stream().map(Self::Gpu),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Cpu(_) => "cpu".to_owned(),
            Self::Gpu(gpu) => format!("gpu {} ({})", gpu.info().ordinal, gpu.info().name),
        }
    }

    pub fn synchronize(&self) -> Result<()> {
        if let Self::Gpu(gpu) = self { gpu.synchronize() } else { Ok(()) }
    }

    /// Another library has that stream wait for the arrays that it lends.
    pub fn wait_for_default_stream(&self) -> Result<()> {
        if let Self::Gpu(gpu) = self { gpu.wait_for_default_stream() } else { Ok(()) }
    }

    /// The values are arbitrary: zeros on the CPU, and on a GPU whatever its memory held.
    pub fn allocate<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        match self {
            Self::Cpu(budget) => budget
                .reserve_items::<T>(len)
                .map(|it| Buffer::on_host(bytemuck::zeroed_vec(len), it)),
            Self::Gpu(gpu) => gpu.allocate(len),
        }
    }

    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(len)?;
        if self.is_gpu() {
            self.fill_bytes(buffer.view_mut(), 0)?;
        }
        Ok(buffer)
    }

    /// Sets every byte of values that are on this device.
    pub fn fill_bytes<T: Pod>(&self, values: ViewMut<T>, byte: u8) -> Result<()> {
        match self {
            Self::Gpu(gpu) if values.is_on_gpu() => gpu.fill(values.bytes(), byte),
            // SAFETY: the view is writable, and this thread waits.
            _ => unsafe {
                Self::host().fill_with(values.bytes().for_threads(), &|_, bytes| bytes.fill(byte))
            },
        }
    }

    pub fn clear<T: Pod>(&self, values: ViewMut<T>) -> Result<()> {
        self.fill_bytes(values, 0)
    }

    /// # Safety
    /// `to` is of this device's buffer, which nothing else uses meanwhile.
    pub(super) unsafe fn fill_with(&self, to: View<u8>, fill: &Fill) -> Result<()> {
        if let Self::Gpu(gpu) = self {
            return gpu.fill_with(to, fill);
        }
        let pieces = unsafe { to.on_host_mut() }.par_chunks_mut(TASK_BYTES).enumerate();
        pieces.for_each(|(index, bytes)| fill(index * TASK_BYTES, bytes));
        Ok(())
    }

    /// Each view is on this device or on the host. They have one length, and do not overlap.
    pub fn copy<T: Pod, Access>(&self, to: ViewMut<T>, from: Span<T, Access>) -> Result<()> {
        // SAFETY: `to` is writable, and this thread waits.
        unsafe { self.copy_bytes(to.bytes().for_threads(), from.bytes().for_threads()) }
    }

    /// # Safety
    /// `to` is of a buffer or a mutable slice, which nothing else uses meanwhile.
    pub(super) unsafe fn copy_bytes(&self, to: View<u8>, from: View<u8>) -> Result<()> {
        let is_apart = to.is_on_gpu() != from.is_on_gpu()
            || to.address().abs_diff(from.address()) >= to.len() as u64;
        assert!(to.len() == from.len() && is_apart);
        match self {
            Self::Gpu(gpu) if to.is_on_gpu() || from.is_on_gpu() => unsafe { gpu.copy(to, from) },
            _ => unsafe {
                Self::host().fill_with(to, &|at, bytes| {
                    bytes.copy_from_slice(&from.on_host()[at..at + bytes.len()])
                })
            },
        }
    }

    /// Runs `copy` on each pair of columns, side by side if they are long: waking the threads for each
    /// would take longer than the copy.
    pub(super) fn for_columns<'a>(
        &self,
        to: [View<'a, u8>; 5],
        from: [View<'a, u8>; 5],
        copy: impl Fn(View<'a, u8>, View<'a, u8>) -> Result<()> + Sync,
    ) -> Result<()> {
        if to[0].len() < TASK_BYTES / 4 {
            return to.into_iter().zip(from).try_for_each(|(to, from)| copy(to, from));
        }
        to.into_par_iter().zip(from).try_for_each(|(to, from)| {
            let _callers = if let Self::Gpu(gpu) = self {
                CallersContext::save_if_other(gpu.stream.context())
            } else {
                None
            };
            copy(to, from)
        })
    }

    /// A buffer with these values, which are on this device or on the host.
    pub fn copy_of<T: Pod, Access>(&self, values: Span<T, Access>) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(values.len())?;
        self.copy(buffer.view_mut(), values).map(|()| buffer)
    }

    /// A buffer with the chosen ones of some rows on the host, each of which has `size` bytes.
    pub fn copy_of_rows(&self, rows: &[u8], size: usize, chosen: &[u32]) -> Result<Buffer<u8>> {
        let buffer = self.allocate(chosen.len() * size)?;
        let fill = |mut at: usize, mut to: &mut [u8]| {
            while !to.is_empty() {
                let rest = &rows[chosen[at / size] as usize * size..][at % size..size];
                let part = to.split_off_mut(..rest.len().min(to.len())).expect("it is no longer");
                part.copy_from_slice(&rest[..part.len()]);
                at += part.len();
            }
        };
        // SAFETY: the buffer is new, and this thread waits.
        unsafe { self.fill_with(buffer.view(), &fill) }.map(|()| buffer)
    }

    /// A buffer with these values of the device `from`. One of the two is the host's CPU, or they are the same.
    pub fn copy_from<T: Pod>(&self, from: &Self, values: View<T>) -> Result<Buffer<T>> {
        if self.is_gpu() { self.copy_of(values) } else { self.adopt(from.read(values)?) }
    }

    /// A buffer in the host's memory that this device's steps can use, though not for atomics. It is not
    /// charged to the budget, and a GPU reaches it over the bus.
    pub fn allocate_on_host<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.on_host_with(len, &|_, bytes| bytes.fill(0))
    }

    /// The same with these values, which are on this device or on the host.
    pub fn copy_on_host<T: Pod>(&self, values: View<T>) -> Result<Buffer<T>> {
        let bytes = values.bytes();
        if !values.is_on_gpu() {
            return self.on_host_with(values.len(), &|at, to| {
                to.copy_from_slice(&bytes.on_host()[at..at + to.len()])
            });
        }
        let mut buffer = self.allocate_on_host(values.len())?;
        self.copy(buffer.view_mut(), values).map(|()| buffer)
    }

    fn on_host_with<T: Pod>(&self, len: usize, fill: &Fill) -> Result<Buffer<T>> {
        // SAFETY: the views are of new memory, and this thread waits.
        let fill =
            |bytes: ViewMut<u8>| unsafe { Self::host().fill_with(bytes.for_threads(), fill) };
        let Self::Gpu(gpu) = self else {
            let mut buffer = Self::host().allocate::<T>(len)?;
            return fill(buffer.view_mut().bytes()).map(|()| buffer);
        };
        let (memory, address) =
            Mapped::new(gpu.stream.clone(), len.strict_mul(size_of::<T>()), |bytes| {
                fill(ViewMut::of_mut(bytes))
            })?;
        Ok(Buffer::mapped(memory, address, len, gpu.budget().reserve(0)?))
    }

    pub fn read<T: Pod, Access>(&self, from: Span<T, Access>) -> Result<Vec<T>> {
        let mut values = bytemuck::zeroed_vec(from.len());
        self.copy(ViewMut::of_mut(&mut values), from).map(|()| values)
    }

    /// A buffer with these values. The CPU takes the vector over without a copy.
    pub fn adopt<T: Pod>(&self, values: Vec<T>) -> Result<Buffer<T>> {
        match self {
            Self::Cpu(budget) => {
                budget.reserve_items::<T>(values.len()).map(|it| Buffer::on_host(values, it))
            }
            Self::Gpu(_) => self.copy_of(View::of(&values)),
        }
    }

    /// The buffer's values on the host. The CPU hands its vector over without a copy.
    pub fn release<T: Pod>(&self, buffer: Buffer<T>) -> Result<Vec<T>> {
        buffer.into_host_values().or_else(|buffer| self.read(buffer.view()))
    }

    /// Moves here a buffer of the device `from`.
    pub fn take<T: Pod>(&self, buffer: Buffer<T>, from: &Self) -> Result<Buffer<T>> {
        if self.is(from) { Ok(buffer) } else { self.adopt(from.release(buffer)?) }
    }
}
