//! A point set's coordinates, held by a device.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::Space;
use crate::Result;
use crate::device::{Buffer, Device, Pointer, Reservation, View};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rows {
    pub values: Pointer<u8>,
    pub dimensions: u64,
    pub is_f64: u64,
    pub norm: u64,
}

/// A clone shares the memory.
#[derive(Clone)]
pub struct HeldRows<'a> {
    pub device: Device,
    pub space: Space<'a>,
    memory: Arc<Memory>,
}

enum Memory {
    /// The CPU uses them where they lie.
    Lent {
        _charge: Reservation,
    },
    Copied(Buffer<u8>),
}

impl<'a> HeldRows<'a> {
    pub fn new(device: &Device, space: Space<'a>) -> Result<Self> {
        let memory = match device {
            Device::Cpu(budget) => {
                Memory::Lent { _charge: budget.reserve(space.bytes().len() as u64)? }
            }
            Device::Gpu(_) => Memory::Copied(device.copy_of(View::of(space.bytes()))?),
        };
        Ok(Self { device: device.clone(), space, memory: memory.into() })
    }

    pub fn len(&self) -> usize {
        self.space.count() as usize
    }

    pub fn rows(&self) -> Rows {
        let Self { space, .. } = self;
        let values = match &*self.memory {
            Memory::Lent { .. } => View::of(space.bytes()).pointer(),
            Memory::Copied(values) => values.pointer(),
        };
        Rows {
            values,
            dimensions: space.dimensions() as u64,
            is_f64: space.is_f64().into(),
            norm: space.norm() as u64,
        }
    }
}
