//! Arrays in a device's memory, which for the CPU is the host's.

use std::sync::Arc;

use cudarc::driver::CudaSlice;

use super::mapped::Mapped;
use super::{Reservation, View, ViewMut};

/// An array that a device owns. A GPU frees it after the work that is queued on its stream.
pub struct Buffer<T> {
    address: u64,
    len: usize,
    memory: Memory<T>,
    _reservation: Reservation,
}

enum Memory<T> {
    Gpu { _memory: CudaSlice<u8> },
    Mapped(Mapped),
    Host(Vec<T>),
}

impl<T> Buffer<T> {
    pub(super) fn on_gpu(
        memory: CudaSlice<u8>,
        address: u64,
        len: usize,
        _reservation: Reservation,
    ) -> Self {
        Self { address, len, memory: Memory::Gpu { _memory: memory }, _reservation }
    }

    pub(super) fn mapped(
        memory: Mapped,
        address: u64,
        len: usize,
        _reservation: Reservation,
    ) -> Self {
        Self { address, len, memory: Memory::Mapped(memory), _reservation }
    }

    pub(super) fn on_host(mut values: Vec<T>, _reservation: Reservation) -> Self {
        let (address, len) = (values.as_mut_ptr().expose_provenance() as u64, values.len());
        Self { address, len, memory: Memory::Host(values), _reservation }
    }

    /// The buffer itself if it is on a GPU.
    pub(super) fn into_host_values(self) -> Result<Vec<T>, Self> {
        let Memory::Host(mut values) = self.memory else { return Err(self) };
        values.truncate(self.len);
        Ok(values)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Shortens the buffer, but gives none of its memory back to the budget.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Not null, even without values.
    pub(super) fn address(&self) -> u64 {
        self.address
    }

    pub fn view(&self) -> View<'_, T> {
        // SAFETY: the values are ours, and writing them takes a mutable borrow.
        unsafe { View::at(self.address, self.len, !matches!(self.memory, Memory::Host(_))) }
    }

    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        // SAFETY: the values are ours, and are borrowed mutably.
        unsafe { self.view().assume_mut() }
    }

    /// The values as the host addresses them. It panics if they are in a GPU's own memory.
    ///
    /// # Safety
    /// No kernel writes them meanwhile.
    pub(super) unsafe fn host_view(&self) -> View<'_, T> {
        match &self.memory {
            Memory::Gpu { .. } => panic!("the values are on the host"),
            Memory::Mapped(memory) => unsafe { View::at(memory.host_address, self.len, false) },
            Memory::Host(_) => self.view(),
        }
    }

    /// Panics if the values are on a GPU.
    pub fn on_host_mut(&mut self) -> &mut [T] {
        // SAFETY: the values are ours, and are borrowed mutably.
        unsafe { self.view().on_host_mut() }
    }
}

/// Bytes that keep their owner alive. A clone shares them.
#[derive(Clone)]
pub struct SharedBytes<'a> {
    bytes: View<'a, u8>,
    _owner: Arc<dyn Send + Sync + 'a>,
}

impl<'a> SharedBytes<'a> {
    pub fn new<Owner: Send + Sync + 'a>(
        owner: Arc<Owner>,
        bytes_of: impl FnOnce(&Owner) -> View<u8>,
    ) -> Self {
        let bytes = bytes_of(&owner);
        // SAFETY: the owner neither moves nor is lent mutably while we hold it, and the view is lent
        // only for as long as we are.
        let bytes = unsafe { View::at(bytes.address(), bytes.len(), bytes.is_on_gpu()) };
        Self { bytes, _owner: owner }
    }

    pub fn of<T: bytemuck::Pod + Send + Sync>(buffer: Buffer<T>) -> Self {
        Self::new(buffer.into(), |it: &Buffer<T>| it.view().bytes())
    }

    pub fn view(&self) -> View<'_, u8> {
        self.bytes
    }

    pub fn slice(&self, range: std::ops::Range<usize>) -> Self {
        Self { bytes: self.bytes.slice(range), ..self.clone() }
    }
}
