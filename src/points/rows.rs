//! A point set's coordinates, held by a device.

use std::sync::Arc;

use super::Space;
use super::entries::Entries;
use super::kernels::{self, BoxSide, RecastArgs, RowScale, Rows};
use super::tuning::CPU_TASK;
use crate::Result;
use crate::device::{Buffer, Device, Reservation, SharedBytes, View};

/// A clone shares the memory.
#[derive(Clone)]
pub struct HeldRows<'a> {
    pub device: Device,
    pub space: Space<'a>,
    memory: Arc<(Memory, Buffer<BoxSide>)>,
    /// One for each row if the space has pending scales, and otherwise none.
    scales: Arc<Buffer<RowScale>>,
}

enum Memory {
    /// The device uses them where they lie.
    Lent {
        _charge: Reservation,
    },
    Copied(Buffer<u8>),
    /// Sparse rows, with their entries.
    CopiedSparse((Buffer<u8>, Buffer<u32>)),
}

impl<'a> HeldRows<'a> {
    /// The points are on the host, or on this device.
    pub fn new(device: &Device, space: Space<'a>) -> Result<Self> {
        let space = if space.is_sparse() { space.on_host()? } else { space };
        let bytes = space.array.bytes();
        let memory = match (device, bytes.is_on_gpu()) {
            (Device::Gpu(_), _) if let Some(entries) = &space.entries => {
                Memory::CopiedSparse(entries.copied(&space.array, device)?)
            }
            (Device::Gpu(_), false) => Memory::Copied(device.copy_of(bytes)?),
            (_, false) => Memory::Lent { _charge: device.budget().reserve(bytes.len() as u64)? },
            (_, true) => {
                assert!(device.is(&space.array.device));
                Memory::Lent { _charge: device.budget().reserve(0)? }
            }
        };
        let sides = device.copy_of(View::of(&space.sides))?;
        let (memory, scales) = (Arc::new((memory, sides)), device.allocate(0)?.into());
        let mut held = Self { device: device.clone(), space, memory, scales };
        if let Some(centres) = held.space.pending_scales() {
            let (mut scales, from) = (device.allocate::<RowScale>(held.len())?, held.rows());
            let (to, centres) = (scales.view_mut().bytes(), centres.into());
            let arguments = RecastArgs { from, to, centres, ..Default::default() };
            device.run_in_tasks(kernels::measure_scales, held.len(), CPU_TASK / 16, arguments)?;
            held.scales = scales.into();
        }
        Ok(held)
    }

    /// Some of the floats on the host, which go to the device without another copy on the way.
    pub fn of_members(
        device: &Device,
        space: &Space,
        members: &[u32],
    ) -> Result<HeldRows<'static>> {
        if !device.is_gpu() {
            return HeldRows::new(device, space.subset(members)?);
        }
        let rows =
            device.copy_of_rows(space.array.bytes().on_host(), space.row_bytes(), members)?;
        HeldRows::new(device, space.with(space.array.with_bytes(device, SharedBytes::of(rows))))
    }

    pub fn scales(&self) -> View<'_, RowScale> {
        self.scales.view()
    }

    pub fn len(&self) -> usize {
        self.space.count() as usize
    }

    pub fn rows(&self) -> Rows<'_> {
        let (rows, (memory, sides)) = (self.space.array.rows(self.space.norm()), &*self.memory);
        let (values, entries) = match memory {
            Memory::Lent { .. } => (rows.values, self.space.entries.as_ref().map(Entries::words)),
            Memory::Copied(values) => (values.view(), None),
            Memory::CopiedSparse((ends, entries)) => (ends.view(), Some(entries.view())),
        };
        let entries = entries.unwrap_or_default();
        Rows { values, entries, scales: self.scales(), sides: sides.view(), ..rows }
    }
}
