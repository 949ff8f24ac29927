//! Arrays that other libraries lend us, and those that we hand to them.

use std::any::Any;

use bytemuck::Pod;

use super::kernels::{Findings, Numbers};
use super::{Buffer, CallersContext, Device, Number, NumberKind, View, context};
use crate::{Error, Result};

/// Kernels load this many bytes at a time.
const ALIGNMENT: u64 = 16;

/// A matrix or a column of numbers, in a GPU's memory or in the host's.
#[derive(Clone, Copy)]
pub struct ForeignArray<'a> {
    gpu: Option<usize>,
    kind: NumberKind,
    shape: [usize; 2],
    /// Its view is of the first number alone, since strides may lead either way from that.
    numbers: Numbers<'a>,
}

/// Numbers of our type on a device.
pub enum Imported<'a, T> {
    Lent(View<'a, T>),
    Copied(Buffer<T>),
}

impl<T: Pod> Imported<'_, T> {
    pub fn view(&self) -> View<'_, T> {
        match self {
            Self::Lent(view) => *view,
            Self::Copied(buffer) => buffer.view(),
        }
    }
}

impl<'a> ForeignArray<'a> {
    /// `number` is the kind and the bytes of one. `strides` count numbers, and a column has the width 1.
    ///
    /// # Safety
    /// The numbers are there, and do not change, until the device has run all work that was given this
    /// array. On a GPU, they are complete once the work that is queued on its default stream is.
    pub unsafe fn new(
        gpu: Option<usize>,
        address: u64,
        (kind, size): (NumberKind, usize),
        shape: [usize; 2],
        strides: [i64; 2],
    ) -> Result<Self> {
        let is_known = match kind {
            NumberKind::Signed | NumberKind::Unsigned => [1, 2, 4, 8].contains(&size),
            NumberKind::Float => [2, 4, 8].contains(&size),
            NumberKind::Brain => size == 2,
        };
        let count = shape[0].checked_mul(shape[1]).filter(|&count| count < 1 << 48);
        let Some(count) = count.filter(|_| is_known && address.is_multiple_of(size as u64)) else {
            return Err(Error::refused("an array must hold aligned, real numbers of 8 to 64 bits"));
        };
        let (width, column_stride) = match shape {
            [_, 1] => (count, strides[0]),
            _ if strides == [shape[1] as i64, 1] => (count, 1),
            [_, width] => (width, strides[1]),
        };
        let numbers = Numbers {
            // SAFETY: the first number is there, if there is any.
            values: unsafe { View::at(address, count.min(1) * size, gpu.is_some()) },
            count: count as u64,
            width: width as u64,
            row_stride: strides[0],
            column_stride,
            kind: kind as u32,
            size: size as u32,
        };
        Ok(Self { gpu, kind, shape, numbers })
    }

    /// A column that has the first of these values `count` times.
    pub(crate) fn repeating<T: Number>(values: View<'a, T>, count: usize) -> Self {
        let (first, all) = (Numbers::of(values.slice(0..1)), count as u64);
        let numbers = Numbers { count: all, width: all, column_stride: 0, ..first };
        let gpu = values.is_on_gpu().then_some(0);
        Self { gpu, kind: T::KIND, shape: [count, 1], numbers }
    }

    /// The number of the GPU that holds it.
    pub fn gpu(&self) -> Option<usize> {
        self.gpu
    }

    /// Its rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    pub(crate) fn len(&self) -> usize {
        self.numbers.count as usize
    }

    pub(crate) fn number(&self) -> (NumberKind, usize) {
        (self.kind, self.numbers.size as usize)
    }

    /// Whether its type is one of integers.
    pub fn are_integers(&self) -> bool {
        self.numbers.are_integers()
    }

    /// The bits of its numbers, as unsigned integers.
    pub(crate) fn bits(self) -> Self {
        let kind = NumberKind::Unsigned;
        Self { kind, numbers: Numbers { kind: kind as u32, ..self.numbers }, ..self }
    }

    fn on(&self, device: &Device) -> Numbers<'a> {
        assert_eq!(self.gpu.is_some(), device.is_gpu());
        self.numbers
    }

    pub(crate) fn survey(&self, device: &Device) -> Result<Findings> {
        device.survey_strided(self.on(device))
    }

    pub(crate) fn copy<T: Number>(&self, device: &Device) -> Result<Buffer<T>> {
        let mut copy = device.allocate(self.len())?;
        device.convert(self.on(device), copy.view_mut()).map(|()| copy)
    }

    /// Where they lie, if they are laid out as ours are. Integers keep their bits.
    fn as_view<T: Number>(&self) -> Option<View<'a, T>> {
        let Numbers { values, count, width, column_stride, size, .. } = self.numbers;
        let is_ours = size as usize == size_of::<T>()
            && self.are_integers() == (T::KIND != NumberKind::Float)
            && (width, column_stride) == (count, 1);
        // SAFETY: `new` was promised the numbers.
        is_ours.then(|| unsafe { View::at(values.address(), self.len(), self.gpu.is_some()) })
    }

    /// The same, if they are on the host.
    pub(crate) fn as_slice<T: Number>(&self) -> Option<&'a [T]> {
        self.as_view().filter(|_| self.gpu.is_none()).map(|view| view.on_host())
    }

    /// Its numbers, if they are unsigned bytes that lie on the host without gaps.
    pub(crate) fn as_unsigned_bytes(&self) -> Option<&'a [u8]> {
        self.as_slice().filter(|_| self.kind == NumberKind::Unsigned)
    }

    /// As our type on their own device, copied only if they have to be. Integers keep their last bits.
    pub(crate) fn imported<T: Number>(&self, device: &Device) -> Result<Imported<'a, T>> {
        let is_aligned = self.on(device).values.address().is_multiple_of(ALIGNMENT);
        match self.as_view().filter(|_| is_aligned) {
            Some(view) => Ok(Imported::Lent(view)),
            None => self.copy(device).map(Imported::Copied),
        }
    }

    /// A copy on another device, in the narrowest of our types that holds its own.
    pub(crate) fn copied(&self, from: &Device, to: &Device) -> Result<DeviceArray> {
        fn moved<T: Number>(
            array: &ForeignArray,
            from: &Device,
            to: &Device,
        ) -> Result<DeviceArray> {
            let imported = array.imported::<T>(from)?;
            let copy = match to.is_gpu() {
                true => to.copy_of(imported.view())?,
                false => to.adopt(from.read(imported.view())?)?,
            };
            Ok(DeviceArray::of(to, copy))
        }
        let mut copy = match (self.are_integers(), self.numbers.size) {
            (true, 8) => moved::<u64>(self, from, to),
            (true, _) => moved::<u32>(self, from, to),
            (false, 8) => moved::<f64>(self, from, to),
            (false, _) => moved::<f32>(self, from, to),
        }?;
        if self.are_integers() {
            copy.number.0 = self.kind;
        }
        copy.shape = self.shape.into();
        Ok(copy)
    }
}

/// An array that stays on its device. Dropping it waits for all work there, which may be reading it.
pub struct DeviceArray {
    /// Of its first number.
    pub address: u64,
    /// The kind and the bytes of one number.
    pub number: (NumberKind, usize),
    /// Row after row, without gaps.
    pub shape: Vec<usize>,
    device: Device,
    memory: Option<Box<dyn Any + Send + Sync>>,
}

impl DeviceArray {
    fn new<T: Send + Sync + 'static>(
        device: &Device,
        buffer: Buffer<T>,
        number: (NumberKind, usize),
    ) -> Self {
        let (address, shape) = (buffer.address(), vec![buffer.len()]);
        Self { address, number, shape, device: device.clone(), memory: Some(Box::new(buffer)) }
    }

    pub(crate) fn of<T: Number>(device: &Device, buffer: Buffer<T>) -> Self {
        Self::new(device, buffer, (T::KIND, size_of::<T>()))
    }

    pub(super) fn of_bits<T: Number>(device: &Device, buffer: Buffer<T>, kind: NumberKind) -> Self {
        Self::new(device, buffer, (kind, size_of::<T>()))
    }

    /// As signed integers, with which other libraries index. They are below the highest bit.
    pub(crate) fn of_indices<T: Number>(device: &Device, buffer: Buffer<T>) -> Self {
        Self::of_bits(device, buffer, NumberKind::Signed)
    }

    pub(crate) fn of_rows<const WIDTH: usize>(device: &Device, rows: Buffer<[f64; WIDTH]>) -> Self {
        let mut array = Self::new(device, rows, (NumberKind::Float, 8));
        array.shape.push(WIDTH);
        array
    }

    pub(crate) fn in_rows_of(mut self, width: usize) -> Self {
        self.shape = vec![self.shape[0] / width, width];
        self
    }

    /// The number of the GPU that holds it.
    pub fn gpu(&self) -> Option<usize> {
        if let Device::Gpu(gpu) = &self.device { Some(gpu.info().ordinal) } else { None }
    }
}

impl Drop for DeviceArray {
    fn drop(&mut self) {
        if let Device::Gpu(gpu) = &self.device {
            let _callers = CallersContext::save();
            let _ = gpu.synchronize_all();
            self.memory.take();
            context::release_memory_when_idle();
            // The stream may end with this hold on it, and ending it binds our context.
            self.device = Device::host().clone();
        }
    }
}
