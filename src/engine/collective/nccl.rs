//! The collective over NCCL. Threads of one process make the same calls as separate processes.
//!
//! This uses the layer below cudarc's `Comm`, which can neither be aborted nor asked for errors.

use std::ffi::CStr;
use std::ptr;

use cudarc::nccl::result::{self, NcclError};
use cudarc::nccl::sys;

use super::Collective;
use crate::device::{self, Buffer, Device, Gpu};
use crate::engine::{Alarm, rendezvous};
use crate::message::Advise;
use crate::{Error, Result};

/// Payloads pass in pieces through a buffer of this share of the budget, up to this size.
const BUDGET_SHARE: u64 = 16;
const LARGEST_PIECE: u64 = 16 << 20;

struct Communicator {
    comm: sys::ncclComm_t,
    rank: usize,
    piece: Buffer<u8>,
    gpu: Gpu,
    alarm: Alarm,
}

// SAFETY: NCCL lets any one thread at a time use a communicator.
unsafe impl Send for Communicator {}
// SAFETY: every use of the communicator is under `&mut self`.
unsafe impl Sync for Communicator {}

impl From<NcclError> for Error {
    fn from(error: NcclError) -> Self {
        // SAFETY: NCCL returns a static C string for any code.
        let cause = unsafe { CStr::from_ptr(sys::ncclGetErrorString(error.0)) }.to_string_lossy();
        Self::Device(format!("NCCL: {cause}").give("transport", "channel").when("to do without it"))
    }
}

/// What NCCL tells GPUs apart by, or why this device cannot use it.
pub fn place(device: &Device) -> Result<String, String> {
    let Device::Gpu(gpu) = device else { return Err("a worker is on the CPU".into()) };
    device::nccl::load()?;
    let host = std::env::var("NCCL_HOSTID").unwrap_or_else(|_| rendezvous::host_name());
    Ok(format!("{host} {}", gpu.info().uuid))
}

pub fn new_id() -> Result<Vec<u8>> {
    Ok(bytemuck::cast_slice(&result::get_uniqueid()?.internal).to_vec())
}

/// Returns when all `size` workers have joined.
pub fn connect(
    device: &Device,
    id: &[u8],
    rank: usize,
    size: usize,
    alarm: &Alarm,
) -> Result<Box<dyn Collective>> {
    let Device::Gpu(gpu) = device else { unreachable!("only a GPU has a place in NCCL") };
    let gpu = gpu.second_stream()?;
    let piece =
        gpu.allocate((gpu.budget().limit() / BUDGET_SHARE).clamp(8, LARGEST_PIECE) as usize)?;
    let mut unique = sys::ncclUniqueId { internal: [0; _] };
    unique.internal.copy_from_slice(bytemuck::cast_slice(id));
    let mut comm = ptr::null_mut();
    gpu.bind()?;
    // SAFETY: the pointer is to a live handle, and this thread is bound to the worker's GPU.
    unsafe { result::comm_init_rank(&mut comm, size as i32, unique, rank as i32) }?;
    let mut communicator = Communicator { comm, rank, piece, gpu, alarm: alarm.clone() };
    communicator.agree_on_piece(size)?;
    Ok(Box::new(communicator))
}

impl Communicator {
    /// Budgets may differ, and pieces must not. This first call also makes NCCL's connections.
    fn agree_on_piece(&mut self, size: usize) -> Result<()> {
        let own = self.piece.len().to_le_bytes().to_vec();
        let all = self.all_gather(own, &vec![size_of::<usize>(); size], true)?;
        let least = all.iter().map(|bytes| bytemuck::pod_read_unaligned::<usize>(bytes)).min();
        self.piece.truncate(least.unwrap_or(usize::MAX));
        Ok(())
    }

    fn broadcast_piece(&mut self, root: usize, len: usize) -> Result<()> {
        let (address, stream) = (self.piece.pointer().address(), self.gpu.bind()?);
        let bytes = sys::ncclDataType_t::ncclUint8;
        // SAFETY: the buffer holds `len` bytes on this communicator's GPU, and outlives the wait.
        unsafe {
            result::broadcast(
                address as _,
                address as _,
                len,
                bytes,
                root as i32,
                self.comm,
                stream.cast(),
            )
        }?;
        // Waiting on the stream would never end if a peer has died.
        while !self.gpu.is_idle()? {
            self.alarm.check()?;
            let mut state = sys::ncclResult_t::ncclSuccess;
            // SAFETY: the communicator is live, and so is `state`.
            unsafe { sys::ncclCommGetAsyncError(self.comm, &mut state) }.result()?;
            state.result()?;
            std::thread::yield_now();
        }
        Ok(())
    }
}

impl Collective for Communicator {
    fn all_gather(
        &mut self,
        own: Vec<u8>,
        sizes: &[usize],
        receives: bool,
    ) -> Result<Vec<Vec<u8>>> {
        let mut all = Vec::new();
        for (root, &size) in sizes.iter().enumerate() {
            let mut received = vec![0; if receives { size } else { 0 }];
            for start in (0..size).step_by(self.piece.len()) {
                let range = start..size.min(start + self.piece.len());
                if root == self.rank {
                    self.gpu.write(&self.piece, 0, &own[range.clone()])?;
                }
                self.broadcast_piece(root, range.len())?;
                if receives {
                    self.gpu.read(&self.piece, 0, &mut received[range])?;
                }
            }
            all.extend(receives.then_some(received));
        }
        Ok(all)
    }
}

impl Drop for Communicator {
    /// Aborting, unlike destroying, waits for no peer.
    fn drop(&mut self) {
        if self.gpu.bind().is_ok() {
            // SAFETY: the communicator is live, and is not used again.
            let _ = unsafe { result::comm_abort(self.comm) };
        }
    }
}
