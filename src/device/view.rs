//! Borrowed arrays, on a GPU or on the host.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;

/// Values that nothing changes meanwhile, like a `&[T]`.
pub type View<'a, T> = Span<'a, T, ReadOnly>;

/// Values that steps and copies may write, like a `&[Cell<T>]`. It can be copied, but it stays in its
/// thread and gives out no reference to a value.
pub type ViewMut<'a, T> = Span<'a, T, Writable>;

pub struct ReadOnly;
pub struct Writable(PhantomData<*mut ()>);

/// A [`View`] or a [`ViewMut`]. The default is empty.
pub struct Span<'a, T, Access> {
    address: u64,
    len: usize,
    is_on_gpu: bool,
    values: PhantomData<(&'a [T], Access)>,
}

impl<T, Access> Clone for Span<'_, T, Access> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, Access> Copy for Span<'_, T, Access> {}

impl<T, Access> Default for Span<'_, T, Access> {
    fn default() -> Self {
        Self { address: 0, len: 0, is_on_gpu: false, values: PhantomData }
    }
}

impl<'a, T, Access> Span<'a, T, Access> {
    /// # Safety
    /// The values are there, aligned, for as long as the view is used. Meanwhile nothing changes those
    /// of a [`View`], and nothing but this thread's other `ViewMut`s uses those of a [`ViewMut`].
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
    pub fn address(&self) -> u64 {
        if self.len == 0 { 0 } else { self.address }
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        let address = self.address + (range.start * size_of::<T>()) as u64;
        Self { address, len: range.len(), ..*self }
    }

    /// The same, except that an optional array that was not given stays empty.
    pub fn slice_if_any(&self, range: Range<usize>) -> Self {
        if self.len == 0 { *self } else { self.slice(range) }
    }

    /// A view that other threads can take.
    ///
    /// # Safety
    /// This thread does not use the values until it is done with that view.
    pub(super) unsafe fn for_threads(&self) -> View<'a, T> {
        unsafe { View::at(self.address, self.len, self.is_on_gpu) }
    }
}

impl<'a, T: Pod, Access> Span<'a, T, Access> {
    /// The same bytes as values of another type, which must fit them in size and alignment.
    pub fn cast<U: Pod>(&self) -> Span<'a, U, Access> {
        let (address, bytes) = (self.address(), self.len * size_of::<T>());
        assert!(address % align_of::<U>() as u64 == 0 && bytes % size_of::<U>() == 0);
        Span {
            address,
            len: bytes / size_of::<U>(),
            is_on_gpu: self.is_on_gpu,
            values: PhantomData,
        }
    }

    pub fn bytes(&self) -> Span<'a, u8, Access> {
        self.cast()
    }
}

impl<'a, T> View<'a, T> {
    pub fn of(values: &'a [T]) -> Self {
        let address = values.as_ptr().expose_provenance() as u64;
        Self { address, len: values.len(), ..Self::default() }
    }

    /// Panics if the values are on a GPU.
    pub fn on_host(&self) -> &'a [T] {
        // SAFETY: the values are borrowed for as long, and a GPU's kernels cannot reach them.
        unsafe { std::slice::from_raw_parts(self.host_pointer(), self.len) }
    }

    /// # Safety
    /// The values are a buffer's. While they are being written, no other thread uses them and nothing
    /// holds a slice of them.
    pub unsafe fn assume_mut(&self) -> ViewMut<'a, T> {
        unsafe { ViewMut::at(self.address, self.len, self.is_on_gpu) }
    }

    /// # Safety
    /// The view is of a buffer or a mutable slice, and nothing else uses these values meanwhile.
    pub(super) unsafe fn on_host_mut(&self) -> &'a mut [T] {
        unsafe { std::slice::from_raw_parts_mut(self.host_pointer(), self.len) }
    }

    fn host_pointer(&self) -> *mut T {
        assert!(!self.is_on_gpu, "the values are on the host");
        match self.len {
            0 => std::ptr::dangling_mut(),
            _ => std::ptr::with_exposed_provenance_mut(self.address as usize),
        }
    }
}

impl<'a, T> ViewMut<'a, T> {
    pub fn of_mut(values: &'a mut [T]) -> Self {
        let address = values.as_mut_ptr().expose_provenance() as u64;
        Self { address, len: values.len(), ..Self::default() }
    }
}
