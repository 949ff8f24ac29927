//! Arrays that a device has no room for, in host memory that it reaches without the host's threads.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::{Buffer, Device, SharedBytes, View, ViewMut};
use crate::Result;

/// It is not charged to the device's budget. A GPU's steps may use it over the bus, though not for
/// atomics. That suits a few scattered values, and [`Self::load`] suits a whole range.
///
/// Each method takes the device that is to use the values, which is this one's own or the host.
pub struct Spill<T> {
    device: Device,
    /// With room beyond `len`.
    buffer: Buffer<T>,
    len: usize,
    /// A copy in the GPU's own memory, until the values change.
    mirror: Option<Buffer<T>>,
}

/// Some of a spill's values, where a device reads them fastest.
pub enum Loaded<'a, T> {
    Lent(View<'a, T>),
    Copied(Buffer<T>),
}

impl<T> Loaded<'_, T> {
    pub fn view(&self) -> View<'_, T> {
        match self {
            Self::Lent(values) => *values,
            Self::Copied(values) => values.view(),
        }
    }
}

impl<T: Pod> Spill<T> {
    pub fn zeros(device: &Device, len: usize) -> Result<Self> {
        let buffer = if len == 0 { device.allocate(0) } else { device.allocate_on_host(len) }?;
        Ok(Self { device: device.clone(), buffer, len, mirror: None })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Makes room for `len` values in all. Pinning memory is slow, so it pays to do that once.
    pub fn reserve(&mut self, len: usize) -> Result<()> {
        if len > self.buffer.len() {
            let mut larger = Self::zeros(&self.device, len.max(self.buffer.len() * 3 / 2))?;
            larger.store(0, self.view(Device::host())?)?;
            self.buffer = larger.buffer;
        }
        Ok(())
    }

    /// Any new values are arbitrary.
    pub fn resize(&mut self, len: usize) -> Result<()> {
        self.reserve(len).map(|()| (self.len, self.mirror) = (len, None))
    }

    /// The same, with room for the `expected` length if it has to grow.
    pub fn resize_expecting(&mut self, len: usize, expected: usize) -> Result<()> {
        if len > self.buffer.len() {
            self.reserve(expected.max(len))?;
        }
        self.resize(len)
    }

    pub fn view(&self, on: &Device) -> Result<View<'_, T>> {
        if self.len == 0 {
            return Ok(View::default());
        } else if on.is_gpu() {
            return Ok(self.buffer.view().slice(0..self.len));
        }
        self.device.synchronize()?;
        // SAFETY: no kernel is queued, and one that writes would take a mutable borrow.
        Ok(unsafe { self.buffer.host_view() }.slice(0..self.len))
    }

    pub fn view_mut(&mut self, on: &Device) -> Result<ViewMut<'_, T>> {
        self.mirror = None;
        // SAFETY: the values are the buffer's, and are borrowed mutably.
        self.view(on).map(|values| unsafe { values.assume_mut() })
    }

    /// This waits for the device.
    pub fn on_host(&self) -> Result<&[T]> {
        self.view(Device::host()).map(|values| values.on_host())
    }

    /// This waits for the device.
    pub fn on_host_mut(&mut self) -> Result<&mut [T]> {
        self.mirror = None;
        // SAFETY: the values are the buffer's, and are borrowed mutably.
        self.view(Device::host()).map(|values| unsafe { values.on_host_mut() })
    }

    /// A spill without any values stands for an optional column, and gives none for any range.
    pub fn load(&self, range: Range<usize>, on: &Device) -> Result<Loaded<'_, T>> {
        if let Some(mirror) = self.mirror.as_ref().filter(|_| on.is_gpu()) {
            return Ok(Loaded::Lent(mirror.view().slice_if_any(range)));
        }
        let values = self.view(on)?.slice_if_any(range);
        let Device::Gpu(gpu) = on else { return Ok(Loaded::Lent(values)) };
        gpu.note_traffic([values.bytes().len(), 0]);
        on.copy_of(values).map(Loaded::Copied)
    }

    /// The bytes of a spill of the CPU, which stay as long as they are used.
    pub fn shared(this: &Arc<Self>) -> SharedBytes<'static>
    where
        T: Send + Sync,
    {
        assert!(!this.device.is_gpu());
        SharedBytes::new(this.clone(), |it| it.buffer.view().slice(0..it.len).bytes())
    }

    /// Keeps a copy on a GPU, under its budget, for the loads to come.
    pub fn mirror(&mut self) -> Result<()> {
        if let Loaded::Copied(values) = self.load(0..self.len, &self.device)? {
            self.mirror = Some(values);
        }
        Ok(())
    }

    /// Writes values of its device or of the host, from the place `first` on.
    pub fn store(&mut self, first: usize, values: View<T>) -> Result<()> {
        let device = if values.is_on_gpu() { &self.device.clone() } else { Device::host() };
        if let Device::Gpu(gpu) = device {
            gpu.note_traffic([0, values.bytes().len()]);
        }
        match values.len() {
            0 => Ok(()),
            len => device.copy(self.view_mut(device)?.slice(first..first + len), values),
        }
    }

    /// The same, after its last value.
    pub fn push(&mut self, values: View<T>) -> Result<()> {
        let first = self.len;
        self.resize(first + values.len()).and_then(|()| self.store(first, values))
    }
}
