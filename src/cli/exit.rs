//! Ctrl-C, a panic or a lost worker ends the process, and all its workers, at once and cleanly.

use std::io::Write;
use std::sync::{Once, OnceLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::io::output;

pub const FAILURE: u8 = 1;

/// Reported only if it reaches the top: a reader may panic because its file changed.
static FIRST_PANIC: OnceLock<String> = OnceLock::new();

pub fn watch_signals_and_panics() {
    // SAFETY: these calls install no handler.
    let is_under_nohup = unsafe {
        // A file size limit then fails the write instead.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        libc::signal(SIGHUP, libc::SIG_IGN) == libc::SIG_IGN
    };
    let stopping = [SIGINT, SIGTERM].into_iter().chain((!is_under_nohup).then_some(SIGHUP));
    if let Ok(mut signals) = Signals::new(stopping) {
        std::thread::spawn(move || signals.forever().next().map(|_| stop("interrupted")));
    }
    std::panic::set_hook(Box::new(|panic| _ = FIRST_PANIC.set(panic.to_string())));
}

pub fn after_panic() -> ! {
    stop(&format!("internal error, please report it: {}", FIRST_PANIC.get().map_or("", |it| it)))
}

/// For [`HugePageAllocator`](crate::HugePageAllocator): ends the command with an error.
pub fn out_of_memory(_bytes: usize) {
    stop("out of memory: this job needs more than the machine, or its limit, allows")
}

/// Only the first error: later ones follow from it. One write, so that ranks' lines do not mix.
pub fn print_error(cause: &str) {
    static PRINTED: Once = Once::new();
    let line = ["error: ", cause, "\n"].map(|part| std::io::IoSlice::new(part.as_bytes()));
    PRINTED.call_once(|| _ = std::io::stderr().write_vectored(&line));
}

/// Runs no destructors: other threads may be deep in the driver or waiting for a lost rank.
pub fn stop(cause: &str) -> ! {
    let _no_new_files = output::discard_unfinished_files();
    print_error(cause);
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(FAILURE.into()) }
}
