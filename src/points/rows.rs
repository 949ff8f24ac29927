//! A point set's coordinates, held by a device.

use std::sync::Arc;

use super::Space;
use super::kernels::{BoxSide, Rows};
use crate::Result;
use crate::device::{Buffer, Device, Reservation, View};

/// A clone shares the memory.
#[derive(Clone)]
pub struct HeldRows<'a> {
    pub device: Device,
    pub space: Space<'a>,
    memory: Arc<(Memory, Buffer<BoxSide>)>,
}

enum Memory {
    /// The device uses them where they lie.
    Lent {
        _charge: Reservation,
    },
    Copied(Buffer<u8>),
}

impl<'a> HeldRows<'a> {
    /// The points are on the host, or on this device.
    pub fn new(device: &Device, space: Space<'a>) -> Result<Self> {
        let bytes = space.array.bytes();
        let memory = match (device, bytes.is_on_gpu()) {
            (Device::Gpu(_), false) => Memory::Copied(device.copy_of(bytes)?),
            (_, false) => Memory::Lent { _charge: device.budget().reserve(bytes.len() as u64)? },
            (_, true) => {
                assert!(device.is(&space.array.device));
                Memory::Lent { _charge: device.budget().reserve(0)? }
            }
        };
        let sides = device.copy_of(View::of(&space.sides))?;
        Ok(Self { device: device.clone(), space, memory: Arc::new((memory, sides)) })
    }

    pub fn len(&self) -> usize {
        self.space.count() as usize
    }

    pub fn rows(&self) -> Rows<'_> {
        let (rows, (memory, sides)) = (self.space.array.rows(self.space.norm()), &*self.memory);
        let values = if let Memory::Copied(values) = memory { values.view() } else { rows.values };
        Rows { values, sides: sides.view(), ..rows }
    }
}
