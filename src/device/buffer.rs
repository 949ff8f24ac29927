//! Arrays in a device's memory, which for the CPU is the host's.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use cudarc::driver::CudaSlice;

use super::Reservation;
use super::mapped::Mapped;

/// A device address, as a kernel's argument.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Pointer<T>(u64, PhantomData<T>);

impl<T> Pointer<T> {
    pub const NULL: Self = Self(0, PhantomData);

    pub fn address(self) -> u64 {
        self.0
    }

    pub fn cast<U>(self) -> Pointer<U> {
        Pointer(self.0, PhantomData)
    }
}

/// Steps write to it through its pointer.
pub struct Buffer<T> {
    address: u64,
    len: usize,
    memory: Memory<T>,
    _reservation: Reservation,
}

enum Memory<T> {
    Gpu { _memory: CudaSlice<u8> },
    Mapped { _memory: Mapped },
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
        Self { address, len, memory: Memory::Mapped { _memory: memory }, _reservation }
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

    /// The memory stays taken.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Not null, even without values.
    pub(super) fn address(&self) -> u64 {
        self.address
    }

    pub fn pointer(&self) -> Pointer<T> {
        self.pointer_at(0)
    }

    pub fn pointer_at(&self, index: usize) -> Pointer<T> {
        Pointer(self.view().slice(index..index).address, PhantomData)
    }

    pub fn view(&self) -> View<'_, T> {
        let is_on_gpu = !matches!(self.memory, Memory::Host(_));
        View { address: self.address, len: self.len, is_on_gpu, values: PhantomData }
    }
}

/// Borrowed values, on a GPU or on the host.
#[derive(Clone, Copy)]
pub struct View<'a, T> {
    pub(super) address: u64,
    len: usize,
    is_on_gpu: bool,
    values: PhantomData<&'a [T]>,
}

impl<'a, T> View<'a, T> {
    pub fn of(values: &'a [T]) -> Self {
        let address = values.as_ptr().expose_provenance() as u64;
        Self { address, len: values.len(), is_on_gpu: false, values: PhantomData }
    }

    pub fn of_mut(values: &'a mut [T]) -> Self {
        let address = values.as_mut_ptr().expose_provenance() as u64;
        Self { address, ..Self::of(values) }
    }

    /// # Safety
    /// The values are there for as long as the view is used.
    pub unsafe fn at(address: u64, len: usize, is_on_gpu: bool) -> Self {
        Self { address, len, is_on_gpu, values: PhantomData }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_on_gpu(&self) -> bool {
        self.is_on_gpu
    }

    /// Null if there are no values.
    pub fn pointer(&self) -> Pointer<T> {
        Pointer(if self.len == 0 { 0 } else { self.address }, PhantomData)
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        Self {
            address: self.address + (range.start * size_of::<T>()) as u64,
            len: range.len(),
            ..*self
        }
    }

    pub fn bytes(&self) -> View<'a, u8> {
        let Self { address, is_on_gpu, .. } = *self;
        View { address, len: self.len * size_of::<T>(), is_on_gpu, values: PhantomData }
    }

    /// The same bits, as another type of the same size.
    pub fn cast<U: Pod>(&self) -> View<'a, U>
    where
        T: Pod,
    {
        const { assert!(size_of::<T>() == size_of::<U>() && align_of::<T>() == align_of::<U>()) };
        let Self { address, len, is_on_gpu, .. } = *self;
        View { address, len, is_on_gpu, values: PhantomData }
    }

    /// Panics if the values are on a GPU.
    pub fn on_host(&self) -> &'a [T] {
        // SAFETY: the values are borrowed for as long, and a step has ended when its call returns.
        unsafe { std::slice::from_raw_parts(self.host_pointer(), self.len) }
    }

    /// # Safety
    /// The view is of a buffer or a mutable slice, and nothing else uses these values meanwhile.
    pub unsafe fn on_host_mut(&self) -> &'a mut [T] {
        unsafe { std::slice::from_raw_parts_mut(self.host_pointer(), self.len) }
    }

    fn host_pointer(&self) -> *mut T {
        assert!(!self.is_on_gpu, "the values are on the host");
        if self.len == 0 {
            std::ptr::dangling_mut()
        } else {
            std::ptr::with_exposed_provenance_mut(self.address as usize)
        }
    }
}
