//! Work on a thread of its own, so that the caller's can answer Ctrl-C.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;
use std::{process, thread};

use mst_cluster::{Error, Message, Progress, Result};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError};
use pyo3::prelude::*;

use crate::wording;

const SIGNAL_CHECK: Duration = Duration::from_millis(50);
/// A step that takes longer to notice ends in the background, and writes nothing.
const GRACE: Duration = Duration::from_millis(500);

pub static IMPORTING_PROCESS: OnceLock<u32> = OnceLock::new();
pub static IS_THE_COMMAND: AtomicBool = AtomicBool::new(false);
static FAILED_ALLOCATIONS: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static IS_PYTHONS: Cell<bool> = const { Cell::new(false) };
}

/// Rust cannot go on without the memory, so the thread stays here and its caller gives up on it.
pub fn out_of_memory(bytes: usize) {
    if IS_THE_COMMAND.load(Relaxed) {
        mst_cluster::cli::out_of_memory(bytes);
    }
    FAILED_ALLOCATIONS.fetch_add(1, Relaxed);
    while !IS_PYTHONS.get() {
        thread::sleep(Duration::MAX);
    }
}

#[derive(Default)]
struct Call {
    notices: Mutex<Vec<String>>,
    is_cancelled: AtomicBool,
}

impl Progress for Call {
    fn notice(&self, message: &Message) {
        self.notices.lock().unwrap_or_else(PoisonError::into_inner).push(wording::of(message));
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }
}

/// Returns the work's value and its notices.
pub fn run<T: Send + 'static>(
    py: Python,
    threads: Option<usize>,
    work: impl FnOnce(Arc<dyn Progress>) -> Result<T> + Send + 'static,
) -> PyResult<(T, Vec<String>)> {
    IS_PYTHONS.set(true);
    let (call, failures) = (Arc::new(Call::default()), FAILED_ALLOCATIONS.load(Relaxed));
    // The global pool has no threads in a forked child, and loses some to a failed allocation.
    let has_global_pool = IMPORTING_PROCESS.get() == Some(&process::id()) && failures == 0;
    let (progress, (finish, finished)) = (call.clone(), mpsc::channel());
    thread::Builder::new().spawn(move || {
        finish.send(match threads.or((!has_global_pool).then_some(0)) {
            None => work(progress),
            Some(count) => match rayon::ThreadPoolBuilder::new().num_threads(count).build() {
                Ok(pool) => pool.install(|| work(progress)),
                Err(error) => {
                    Err(Error::OutOfMemory(format!("cannot start threads: {error}").into()))
                }
            },
        })
    })?;
    py.detach(move || {
        loop {
            let reason = match finished.recv_timeout(SIGNAL_CHECK) {
                Ok(outcome) => {
                    let notices =
                        call.notices.lock().unwrap_or_else(PoisonError::into_inner).clone();
                    return Ok((outcome.map_err(wording::exception)?, notices));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    Err(PyRuntimeError::new_err("internal error, please report it"))
                }
                Err(_) if FAILED_ALLOCATIONS.load(Relaxed) != failures => {
                    Err(PyMemoryError::new_err("out of memory"))
                }
                Err(_) => Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(())),
            };
            if let Err(reason) = reason {
                call.is_cancelled.store(true, Relaxed);
                drop(finished.recv_timeout(GRACE));
                return Err(reason);
            }
        }
    })
}
