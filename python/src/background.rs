//! Work on a thread of its own, so that the caller's can answer Ctrl-C.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{process, thread};

use mst_cluster::{Amount, Error, Message, Progress, Result};
use pyo3::call::PyCallArgs;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError};
use pyo3::prelude::*;

use crate::wording;

const SIGNAL_CHECK: Duration = Duration::from_millis(50);
/// A shorter call shows no progress.
const QUIET: Duration = Duration::from_secs(1);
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
        mst_cluster::internal::out_of_memory(bytes);
    }
    FAILED_ALLOCATIONS.fetch_add(1, Relaxed);
    while !IS_PYTHONS.get() {
        thread::sleep(Duration::MAX);
    }
}

#[derive(Default)]
struct Call {
    notices: Mutex<Vec<String>>,
    /// Its name and, if its total is known, that and its start.
    step: Mutex<(String, Option<(u64, Instant)>)>,
    done: AtomicU64,
    is_cancelled: AtomicBool,
}

impl Call {
    /// Hands the notices to python/mst_cluster/_reports.py.
    fn report_notices(&self, py: Python) -> PyResult<()> {
        let notices =
            std::mem::take(&mut *self.notices.lock().unwrap_or_else(PoisonError::into_inner));
        notices.iter().try_for_each(|text| report(py, "notice", (text,)))
    }

    fn report_step(&self, py: Python, elapsed: Duration) -> PyResult<()> {
        let (step, total) = self.step.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let total = total.map(|(total, start)| (total, start.elapsed().as_secs_f64()));
        report(py, "progress", (step, self.done.load(Relaxed), total, elapsed.as_secs_f64()))
    }
}

fn report<'py>(py: Python<'py>, function: &str, arguments: impl PyCallArgs<'py>) -> PyResult<()> {
    py.import("mst_cluster._reports")?.call_method1(function, arguments).map(drop)
}

impl Progress for Call {
    fn begin(&self, step: &str, total: Amount) {
        let total = if let Amount::Bytes(it) | Amount::Items(it) = total { Some(it) } else { None };
        *self.step.lock().unwrap_or_else(PoisonError::into_inner) =
            (step.into(), total.map(|it| (it, Instant::now())));
        self.done.store(0, Relaxed);
    }

    fn advance(&self, done: u64) {
        self.done.fetch_add(done, Relaxed);
    }

    fn notice(&self, message: &Message) {
        self.notices.lock().unwrap_or_else(PoisonError::into_inner).push(wording::of(message));
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }
}

fn internal_error() -> PyErr {
    PyRuntimeError::new_err("internal error, please report it")
}

/// The global pool has no threads in a forked child, and loses some to a failed allocation.
fn has_global_pool() -> bool {
    IMPORTING_PROCESS.get() == Some(&process::id()) && FAILED_ALLOCATIONS.load(Relaxed) == 0
}

/// As [`run`], but work that `is_quick` takes the caller's thread. It ends before Ctrl-C could matter.
pub fn run_unless<T: Send + 'static>(
    is_quick: bool,
    py: Python,
    threads: Option<usize>,
    work: impl FnOnce(Arc<dyn Progress>) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    if !is_quick || threads.is_some() || !has_global_pool() {
        return run(py, threads, work);
    }
    IS_PYTHONS.set(true);
    let call = Arc::new(Call::default());
    let outcome = py.detach(|| panic::catch_unwind(AssertUnwindSafe(|| work(call.clone()))));
    let value = outcome.map_err(|_| internal_error())?.map_err(wording::exception)?;
    call.report_notices(py).map(|()| value)
}

pub fn run<T: Send + 'static>(
    py: Python,
    threads: Option<usize>,
    work: impl FnOnce(Arc<dyn Progress>) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    IS_PYTHONS.set(true);
    let (call, failures) = (Arc::new(Call::default()), FAILED_ALLOCATIONS.load(Relaxed));
    let has_global_pool = has_global_pool();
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
    let (start, mut is_shown) = (Instant::now(), false);
    let mut look_up = |py: Python| {
        py.check_signals()?;
        if start.elapsed() < QUIET {
            return Ok(());
        }
        is_shown = true;
        call.report_notices(py).and_then(|()| call.report_step(py, start.elapsed()))
    };
    let (call, look_up) = (&*call, &mut look_up);
    let outcome = py.detach(move || {
        loop {
            let reason = match finished.recv_timeout(SIGNAL_CHECK) {
                Ok(outcome) => return outcome.map_err(wording::exception),
                Err(RecvTimeoutError::Disconnected) => Err(internal_error()),
                Err(_) if FAILED_ALLOCATIONS.load(Relaxed) != failures => {
                    Err(PyMemoryError::new_err("out of memory"))
                }
                Err(_) => Python::try_attach(&mut *look_up).unwrap_or(Ok(())),
            };
            if let Err(reason) = reason {
                call.is_cancelled.store(true, Relaxed);
                drop(finished.recv_timeout(GRACE));
                return Err(reason);
            }
        }
    });
    let cleared = if is_shown { report(py, "clear", ()) } else { Ok(()) };
    let value = outcome?;
    cleared.and_then(|()| call.report_notices(py)).map(|()| value)
}
