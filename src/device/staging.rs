//! Copies between host and device. Large ones pass through a ring of pinned slots, which all cores
//! fill while others are on the bus: several times the rate of a copy from pageable memory.

use std::sync::{Mutex, PoisonError};

use crossbeam_channel::{Receiver, Sender};
use cudarc::driver::{CudaEvent, CudaStream, result};
use rayon::prelude::*;

use super::View;
use super::gate::{CallersContext, not_during_a_collective};
use crate::Result;

/// Queueing a piece takes the driver so long that smaller ones would not fill the bus.
const SLOT_BYTES: usize = 2 << 20;
const MOST_SLOTS: usize = 32;
/// Below this, the driver's own copy is as quick.
const LEAST_STAGED_BYTES: usize = 1 << 20;

/// Fills the bytes that start at an offset. Pieces are cut at multiples of a page.
pub type Fill<'a> = dyn Fn(usize, &mut [u8]) + Sync + 'a;

/// The slots live as long as the process.
pub struct Staging {
    ring: (Sender<Slot>, Receiver<Slot>),
    slot_count: Mutex<usize>,
}

struct Slot {
    memory: &'static mut [u8],
    /// The copy that last used it.
    copied: CudaEvent,
}

impl Default for Staging {
    fn default() -> Self {
        Self { ring: crossbeam_channel::unbounded(), slot_count: 0.into() }
    }
}

impl Staging {
    /// Makes as many slots as a copy of `bytes` can use.
    pub fn prepare(&self, stream: &CudaStream, bytes: usize) -> Result<()> {
        let wanted =
            bytes.div_ceil(SLOT_BYTES).min(2 * rayon::current_num_threads()).min(MOST_SLOTS);
        let mut count = self.slot_count.lock().unwrap_or_else(PoisonError::into_inner);
        while *count < wanted {
            let _not_now = not_during_a_collective();
            let copied = stream.context().new_event(None)?;
            // SAFETY: the memory is that long, is only ever used as bytes, and is never freed.
            let memory = unsafe {
                std::slice::from_raw_parts_mut(
                    result::malloc_host(SLOT_BYTES, 0)?.cast(),
                    SLOT_BYTES,
                )
            };
            let _ = self.ring.0.send(Slot { memory, copied });
            *count += 1;
        }
        Ok(())
    }

    /// Lends the slot that has been idle longest, once the device is done with it.
    fn with_slot(
        &self,
        stream: &CudaStream,
        copy: impl FnOnce(&mut Slot) -> Result<()>,
    ) -> Result<()> {
        let _callers = CallersContext::save_if_other(stream.context());
        stream.context().bind_to_thread()?;
        let mut slot = self.ring.1.recv().expect("the ring has both its ends");
        let outcome = slot.copied.synchronize().map_err(Into::into).and_then(|()| copy(&mut slot));
        let _ = self.ring.0.send(slot);
        outcome
    }

    pub fn to_device(&self, stream: &CudaStream, to: View<u8>, fill: &Fill) -> Result<()> {
        assert!(to.is_on_gpu());
        // SAFETY: the view has the range. The driver is done with pageable bytes when it returns,
        // and a slot is not used again before its event.
        let queue = |at: usize, bytes: &[u8]| unsafe {
            result::memcpy_htod_async(
                to.slice(at..at + bytes.len()).address(),
                bytes,
                stream.cu_stream(),
            )
        };
        if to.len() < LEAST_STAGED_BYTES {
            let mut bytes = vec![0; to.len()];
            fill(0, &mut bytes);
            stream.context().bind_to_thread()?;
            return Ok(queue(0, &bytes)?);
        }
        self.prepare(stream, to.len())?;
        (0..to.len()).into_par_iter().step_by(SLOT_BYTES).with_max_len(1).try_for_each(|at| {
            self.with_slot(stream, |slot| {
                let bytes = &mut slot.memory[..SLOT_BYTES.min(to.len() - at)];
                fill(at, bytes);
                queue(at, bytes)?;
                Ok(slot.copied.record(stream)?)
            })
        })
    }

    pub fn to_host(&self, stream: &CudaStream, from: View<u8>, to: &mut [u8]) -> Result<()> {
        assert!(from.is_on_gpu());
        // SAFETY: the view has the range, and the bytes are not read before the copy has ended.
        let queue = |at: usize, bytes: &mut [u8]| unsafe {
            result::memcpy_dtoh_async(
                bytes,
                from.slice(at..at + bytes.len()).address(),
                stream.cu_stream(),
            )
        };
        if to.len() < LEAST_STAGED_BYTES {
            stream.context().bind_to_thread()?;
            queue(0, to)?;
            return Ok(stream.synchronize()?);
        }
        self.prepare(stream, to.len())?;
        to.par_chunks_mut(SLOT_BYTES).enumerate().with_max_len(1).try_for_each(|(index, to)| {
            self.with_slot(stream, |slot| {
                queue(index * SLOT_BYTES, &mut slot.memory[..to.len()])?;
                slot.copied.record(stream)?;
                // Fresh pages are faulted in while the bytes are on their way.
                to.iter_mut().step_by(4096).for_each(|byte| *std::hint::black_box(byte) = 0);
                slot.copied.synchronize()?;
                to.copy_from_slice(&slot.memory[..to.len()]);
                Ok(())
            })
        })
    }
}
