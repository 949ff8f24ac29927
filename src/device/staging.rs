//! Copies between host and device. Large ones pass through two pinned buffers, which all cores
//! fill while the other is on the bus: several times the rate of a copy from pageable memory.

use std::sync::{Arc, Mutex, PoisonError};

use cudarc::driver::{CudaEvent, CudaStream, result};
use rayon::prelude::*;

use crate::Result;

const SLOT_BYTES: usize = 8 << 20;
const TASK_BYTES: usize = 256 << 10;
/// Below this, pinning costs more than it saves.
const LEAST_STAGED_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Staging {
    slots: Mutex<Vec<Slot>>,
}

struct Slot {
    memory: *mut u8,
    copied: CudaEvent,
}

// SAFETY: a slot owns its memory.
unsafe impl Send for Slot {}

impl Slot {
    fn new(stream: &CudaStream) -> Result<Self> {
        let copied = stream.context().new_event(None)?;
        // SAFETY: the memory is only ever used as bytes, and is freed once, in `drop`.
        let memory = unsafe { result::malloc_host(SLOT_BYTES, 0) }?.cast();
        Ok(Self { memory, copied })
    }

    /// Waits for the copy that last used the slot.
    fn idle_bytes(&mut self, len: usize) -> Result<&mut [u8]> {
        self.copied.synchronize()?;
        // SAFETY: the range is within the allocation, and the device is done with it.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.memory, len.min(SLOT_BYTES)) })
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if self.copied.synchronize().is_ok() {
            // SAFETY: allocated by `malloc_host`, and no copy is using it.
            let _ = unsafe { result::free_host(self.memory.cast()) };
        }
    }
}

impl Staging {
    fn with_slots(
        &self,
        stream: &CudaStream,
        copy: impl FnOnce(&mut [Slot]) -> Result<()>,
    ) -> Result<()> {
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        while slots.len() < 2 {
            slots.push(Slot::new(stream)?);
        }
        copy(&mut slots)
    }

    /// # Safety
    /// `address` starts `bytes.len()` bytes of device memory.
    pub unsafe fn to_device(
        &self,
        stream: &Arc<CudaStream>,
        address: u64,
        bytes: &[u8],
    ) -> Result<()> {
        stream.context().bind_to_thread()?;
        // SAFETY: the caller vouches for the range, and the source outlives the synchronisation.
        let queue = |offset: usize, bytes: &[u8]| unsafe {
            result::memcpy_htod_async(address + offset as u64, bytes, stream.cu_stream())
        };
        if bytes.len() >= LEAST_STAGED_BYTES {
            self.with_slots(stream, |slots| {
                for (index, piece) in bytes.chunks(SLOT_BYTES).enumerate() {
                    let slot = &mut slots[index % 2];
                    let pinned = slot.idle_bytes(piece.len())?;
                    copy_in_parallel(pinned, piece);
                    queue(index * SLOT_BYTES, pinned)?;
                    slot.copied.record(stream)?;
                }
                Ok(())
            })?;
        } else if !bytes.is_empty() {
            queue(0, bytes)?;
        }
        Ok(stream.synchronize()?)
    }

    /// # Safety
    /// `address` starts `bytes.len()` bytes of device memory.
    pub unsafe fn to_host(
        &self,
        stream: &Arc<CudaStream>,
        address: u64,
        bytes: &mut [u8],
    ) -> Result<()> {
        stream.context().bind_to_thread()?;
        // SAFETY: the caller vouches for the range, and the target outlives the synchronisation.
        let queue = |offset: usize, bytes: &mut [u8]| unsafe {
            result::memcpy_dtoh_async(bytes, address + offset as u64, stream.cu_stream())
        };
        let total = bytes.len();
        if total >= LEAST_STAGED_BYTES {
            self.with_slots(stream, |slots| {
                let request = |slot: &mut Slot, offset: usize| -> Result<()> {
                    if offset < total {
                        queue(offset, slot.idle_bytes(total - offset)?)?;
                        slot.copied.record(stream)?;
                    }
                    Ok(())
                };
                request(&mut slots[0], 0)?;
                for (index, piece) in bytes.chunks_mut(SLOT_BYTES).enumerate() {
                    request(&mut slots[(index + 1) % 2], (index + 1) * SLOT_BYTES)?;
                    copy_in_parallel(piece, slots[index % 2].idle_bytes(piece.len())?);
                }
                Ok(())
            })?;
        } else if total > 0 {
            queue(0, bytes)?;
        }
        Ok(stream.synchronize()?)
    }
}

fn copy_in_parallel(to: &mut [u8], from: &[u8]) {
    let pieces = to.par_chunks_mut(TASK_BYTES).zip(from.par_chunks(TASK_BYTES));
    pieces.for_each(|(to, from)| to.copy_from_slice(from));
}
