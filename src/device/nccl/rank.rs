//! One worker's NCCL communicator, and the thread that makes all of its calls.
//!
//! Before 2.27, a call that does not block leaves pointers to the calling thread's own storage in
//! the communicator, and later calls follow them. So one thread starts the communicator, uses it and
//! ends it, whichever threads the worker runs on.

use std::ffi::{CStr, c_int};
use std::ptr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use crossbeam_channel::Sender;
use cudarc::driver::sys::CUstream;

use super::library::{Comm, Config, Library, Status, UniqueId};
use crate::device::{Gpu, Reduction, Span, View, ViewMut, receive_soon};
use crate::{Error, Result};

const SUCCESS: Status = 0;
const IN_PROGRESS: Status = 7;
const UINT8: c_int = 1;
const UINT64: c_int = 5;

/// Asked while NCCL works. An error ends the wait, and the communicator with it.
pub type Stop = Arc<dyn Fn() -> Result<()> + Send + Sync>;

type Call = Box<dyn FnOnce(&mut Caller) + Send>;

/// Each method returns when its operation has ended on this worker's GPU, or has been aborted.
pub struct NcclRank {
    calls: Option<Sender<Call>>,
    thread: Option<JoinHandle<()>>,
}

impl NcclRank {
    pub fn spawn(library: &'static Library, gpu: Gpu) -> Result<Self> {
        let (calls, queue) = crossbeam_channel::unbounded::<Call>();
        let serve = move || {
            let mut caller = Caller { library, gpu, comm: ptr::null_mut() };
            while let Ok(call) = receive_soon(&queue) {
                call(&mut caller);
            }
            caller.abort();
        };
        let thread = (thread::Builder::new().name("nccl".into()).spawn(serve))
            .map_err(|error| Error::device(format!("no thread for NCCL: {error}")))?;
        Ok(Self { calls: Some(calls), thread: Some(thread) })
    }

    fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Caller) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, replied) = crossbeam_channel::bounded(1);
        if let Some(calls) = &self.calls {
            let _ = calls.send(Box::new(move |caller| _ = reply.send(call(caller))));
        } else {
            drop(reply);
        }
        receive_soon(&replied).unwrap_or_else(|_| Err(ended()))
    }

    /// What all workers must know to join.
    pub fn new_id(&self) -> Result<Vec<u8>> {
        self.call(|caller| {
            let mut id = UniqueId([0; _]);
            caller.gpu.bind()?;
            // SAFETY: the pointer is to a live id.
            caller.check(unsafe { (caller.library.unique_id)(&mut id) }).map(|_| id.0.to_vec())
        })
    }

    /// Returns when all `size` workers have joined.
    pub fn join(&self, id: &[u8], rank: usize, size: usize, stop: Stop) -> Result<()> {
        let id = UniqueId(id.try_into().expect("the id is NCCL's"));
        self.call(move |caller| {
            let (init, mut config) = (caller.library.init, Config::NON_BLOCKING);
            caller.gpu.bind()?;
            // SAFETY: the pointers are to values that last as long as this thread uses them.
            let status =
                unsafe { init(&mut caller.comm, size as c_int, id, rank as c_int, &mut config) };
            caller.complete(status, &stop)
        })
    }

    /// Each message is a peer's rank and bytes on this worker's GPU.
    pub fn exchange(
        &self,
        sends: &[(usize, View<u8>)],
        receives: &[(usize, ViewMut<u8>)],
        stop: Stop,
    ) -> Result<()> {
        fn raw<Access>((peer, bytes): &(usize, Span<u8, Access>)) -> (c_int, u64, usize) {
            assert!(bytes.is_on_gpu());
            (*peer as c_int, bytes.address(), bytes.len())
        }
        let (sends, receives) =
            (Vec::from_iter(sends.iter().map(raw)), Vec::from_iter(receives.iter().map(raw)));
        self.call(move |caller| {
            let (nccl, (comm, stream)) = (caller.library, caller.begin()?);
            let messages = (sends.into_iter().map(|message| (nccl.send, message)))
                .chain(receives.into_iter().map(|message| (nccl.receive, message)));
            // SAFETY: the bytes stay borrowed, those received exclusively, until this call has ended.
            let status = unsafe {
                let mut status = (nccl.group_start)();
                for (transfer, (peer, address, len)) in messages {
                    if matches!(status, SUCCESS | IN_PROGRESS) {
                        status = transfer(address, len, UINT8, peer, comm, stream);
                    }
                }
                let end = (nccl.group_end)();
                if matches!(status, SUCCESS | IN_PROGRESS) { end } else { status }
            };
            caller.complete(status, &stop)
        })
    }

    /// `words` are on this worker's GPU.
    pub fn all_reduce(&self, words: ViewMut<u64>, reduction: Reduction, stop: Stop) -> Result<()> {
        assert!(words.is_on_gpu());
        let (address, count) = (words.address(), words.len());
        let operator = match reduction {
            Reduction::Sum => 0,
            Reduction::Minimum => 3,
        };
        self.call(move |caller| {
            let (all_reduce, (comm, stream)) = (caller.library.all_reduce, caller.begin()?);
            // SAFETY: the words stay borrowed exclusively until this call has ended.
            let status =
                unsafe { all_reduce(address, address, count, UINT64, operator, comm, stream) };
            caller.complete(status, &stop)
        })
    }

    /// Begins to end the communicator. A process's communicators may wait for each other in that.
    pub fn close(&mut self) {
        self.calls = None;
    }
}

impl Drop for NcclRank {
    fn drop(&mut self) {
        self.close();
        self.thread.take().map(JoinHandle::join);
    }
}

fn ended() -> Error {
    Error::device("NCCL has ended after a failure")
}

/// What the communicator's thread holds.
struct Caller {
    library: &'static Library,
    gpu: Gpu,
    /// Null before it is made, and once it is aborted.
    comm: Comm,
}

impl Caller {
    fn begin(&self) -> Result<(Comm, CUstream)> {
        if self.comm.is_null() { Err(ended()) } else { Ok((self.comm, self.gpu.bind()?)) }
    }

    /// Whether the call has ended.
    fn check(&self, status: Status) -> Result<bool> {
        if matches!(status, SUCCESS | IN_PROGRESS) {
            return Ok(status == SUCCESS);
        }
        // SAFETY: NCCL returns a static C string for any status.
        let cause = unsafe { CStr::from_ptr((self.library.error_string)(status)) };
        Err(Error::device(format!("NCCL: {}", cause.to_string_lossy())))
    }

    /// Polls until the call that returned `status` has ended. A failure aborts the communicator,
    /// which stops its kernels before their buffers are freed.
    fn complete(&mut self, status: Status, stop: &Stop) -> Result<()> {
        let wait = || {
            self.check(status)?;
            loop {
                let mut state = SUCCESS;
                // SAFETY: NCCL checks the handle for null, and `state` is live.
                self.check(unsafe { (self.library.async_error)(self.comm, &mut state) })?;
                if self.check(state)? && self.gpu.is_idle()? {
                    return Ok(());
                }
                stop()?;
                thread::yield_now();
            }
        };
        wait().inspect_err(|_| self.abort())
    }

    /// Aborting, unlike destroying, waits for no other process.
    fn abort(&mut self) {
        if !self.comm.is_null() && self.gpu.bind().is_ok() {
            // SAFETY: the communicator is live, and is not used again.
            unsafe { (self.library.abort)(std::mem::replace(&mut self.comm, ptr::null_mut())) };
        }
    }
}
