//! One worker's NCCL communicator. Threads of one process make the same calls as separate processes.
//!
//! No call here blocks, so a dead peer or a deadline can always end the wait. That takes the layer
//! below cudarc's `Comm`, which can neither be aborted nor asked for errors.

use std::ffi::{CStr, c_int, c_uint};
use std::ptr;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use cudarc::nccl::result::{self, NcclError, NcclStatus};
use cudarc::nccl::sys::{self, ncclDataType_t::ncclUint8};

use super::{Alarm, rendezvous};
use crate::device::{self, Device, Gpu, View};
use crate::{Error, Result};

/// For starting, and for the exchange that proves the start.
pub const START_SECONDS: u64 = 60;

/// The first fields of `ncclConfig_t`, which are all that NCCL 2.14 has. Later ones fill in the rest.
#[repr(C)]
struct Config {
    size: usize,
    magic: c_uint,
    version: c_uint,
    blocking: c_int,
}

pub enum Operation<'a> {
    Send {
        to: usize,
        columns: &'a [View<'a, u8>],
    },
    Receive {
        from: usize,
        columns: &'a [View<'a, u8>],
    },
    /// Each worker's own part reaches all the others. An empty one is left out.
    Broadcast {
        parts: &'a [View<'a, u8>],
    },
}

pub struct Communicator {
    /// Null once it is aborted.
    comm: Mutex<sys::ncclComm_t>,
    gpu: Gpu,
    alarm: Alarm,
    /// Until the start is proven.
    pub deadline: Option<Instant>,
}

// SAFETY: NCCL lets any one thread at a time use a communicator, and the mutex sees to that.
unsafe impl Send for Communicator {}
// SAFETY: as above.
unsafe impl Sync for Communicator {}

impl From<NcclError> for Error {
    fn from(error: NcclError) -> Self {
        // SAFETY: NCCL returns a static C string for any code.
        let cause = unsafe { CStr::from_ptr(sys::ncclGetErrorString(error.0)) }.to_string_lossy();
        Self::device(format!("NCCL: {cause}"))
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

/// Runs `start` with NCCL told to listen on loopback alone, unless the user has named an interface.
/// It would otherwise choose an outside one, and it can be told only through the environment.
pub fn on_loopback<T>(start: impl FnOnce() -> T) -> T {
    const INTERFACE: &str = "NCCL_SOCKET_IFNAME";
    static ENVIRONMENT: Mutex<()> = Mutex::new(());
    let _alone = ENVIRONMENT.lock().unwrap_or_else(PoisonError::into_inner);
    if std::env::var_os(INTERFACE).is_some() {
        return start();
    }
    // SAFETY (both calls): none of our threads is in a C library that reads the environment.
    unsafe { std::env::set_var(INTERFACE, "=lo") };
    let outcome = start();
    unsafe { std::env::remove_var(INTERFACE) };
    outcome
}

impl Communicator {
    /// Returns when all `size` workers have joined.
    pub fn join(gpu: &Gpu, id: &[u8], rank: usize, size: usize, alarm: Alarm) -> Result<Self> {
        let mut unique = sys::ncclUniqueId { internal: [0; _] };
        unique.internal.copy_from_slice(bytemuck::cast_slice(id));
        let mut config =
            Config { size: size_of::<Config>(), magic: 0xcafe_beef, version: 21_400, blocking: 0 };
        let deadline = Some(Instant::now() + Duration::from_secs(START_SECONDS));
        let joined = Self { comm: Mutex::new(ptr::null_mut()), gpu: gpu.clone(), alarm, deadline };
        // SAFETY: the pointers are to live values, and the thread is bound to the worker's GPU.
        joined.complete(|comm, _| unsafe {
            result::comm_init_rank_config(
                comm,
                size as c_int,
                unique,
                rank as c_int,
                (&raw mut config).cast(),
            )
        })?;
        Ok(joined)
    }

    /// Returns when the operation has ended on this worker.
    ///
    /// # Safety
    /// The views are on this worker's GPU, and those that receive are of buffers that nothing else uses.
    pub unsafe fn run(&self, operation: Operation) -> Result<()> {
        self.complete(|&mut comm, stream| unsafe {
            let (address, stream) = (|it: &View<u8>| it.address() as *mut _, stream.cast());
            let filled = |it: &&View<u8>| it.len() > 0;
            result::group_start()?;
            let queued = match operation {
                Operation::Send { to, columns } => {
                    columns.iter().filter(filled).try_for_each(|it| {
                        result::send(address(it), it.len(), ncclUint8, to as c_int, comm, stream)
                            .map(drop)
                    })
                }
                Operation::Receive { from, columns } => {
                    columns.iter().filter(filled).try_for_each(|it| {
                        result::recv(address(it), it.len(), ncclUint8, from as c_int, comm, stream)
                            .map(drop)
                    })
                }
                Operation::Broadcast { parts } => {
                    (0..).zip(parts).filter(|(_, it)| filled(it)).try_for_each(|(root, it)| {
                        result::broadcast(
                            address(it),
                            address(it),
                            it.len(),
                            ncclUint8,
                            root,
                            comm,
                            stream,
                        )
                        .map(drop)
                    })
                }
            };
            queued.and(result::group_end())
        })
    }

    /// Polls until what `begin` began has ended. A failure aborts the communicator, which stops its
    /// kernels before their buffers are freed.
    fn complete(
        &self,
        begin: impl FnOnce(
            &mut sys::ncclComm_t,
            cudarc::driver::sys::CUstream,
        ) -> Result<NcclStatus, NcclError>,
    ) -> Result<()> {
        let mut comm = self.comm.lock().unwrap_or_else(PoisonError::into_inner);
        let wait = || {
            begin(&mut comm, self.gpu.bind()?)?;
            loop {
                let mut state = sys::ncclResult_t::ncclSuccess;
                // SAFETY: NCCL checks the handle for null, and `state` is live.
                unsafe { sys::ncclCommGetAsyncError(*comm, &mut state) }.result()?;
                if matches!(state.result()?, NcclStatus::Success) && self.gpu.is_idle()? {
                    return Ok(());
                }
                self.alarm.check()?;
                if self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
                    return Err(Error::device(format!(
                        "NCCL did not start within {START_SECONDS} s"
                    )));
                }
                std::thread::yield_now();
            }
        };
        wait().inspect_err(|_| self.abort(&mut comm))
    }

    /// Aborting, unlike destroying, waits for no peer.
    fn abort(&self, comm: &mut sys::ncclComm_t) {
        if !comm.is_null() && self.gpu.bind().is_ok() {
            // SAFETY: the communicator is live, and is not used again.
            let _ = unsafe { result::comm_abort(std::mem::replace(comm, ptr::null_mut())) };
        }
    }
}

impl Drop for Communicator {
    fn drop(&mut self) {
        self.abort(&mut self.comm.lock().unwrap_or_else(PoisonError::into_inner));
    }
}
