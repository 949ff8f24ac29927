//! Ctrl-C, a panic or a lost worker ends the process, and all its workers, at once and cleanly.

use std::mem::MaybeUninit;

use super::{FAILURE, print_error};
use crate::io::output;

/// Call this before any other thread starts. The signals are blocked and waited for, not handled,
/// because METIS installs a handler of its own for SIGTERM.
pub fn stop_on_signal_or_panic() {
    // SAFETY: the set is initialised before use, and none of these calls runs code of ours.
    let stopping = unsafe {
        // A file size limit then fails the write instead.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        let mut set = MaybeUninit::uninit();
        libc::sigemptyset(set.as_mut_ptr());
        libc::sigaddset(set.as_mut_ptr(), libc::SIGINT);
        libc::sigaddset(set.as_mut_ptr(), libc::SIGTERM);
        // Under nohup it is ignored, and must stay so.
        if libc::signal(libc::SIGHUP, libc::SIG_IGN) != libc::SIG_IGN {
            libc::signal(libc::SIGHUP, libc::SIG_DFL);
            libc::sigaddset(set.as_mut_ptr(), libc::SIGHUP);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, set.as_ptr(), std::ptr::null_mut());
        set.assume_init()
    };
    std::thread::spawn(move || {
        // SAFETY: both pointers are to live values.
        unsafe { libc::sigwait(&stopping, &mut 0) };
        stop("interrupted");
    });
    std::panic::set_hook(Box::new(|panic| {
        stop(&format!("internal error, please report it: {panic}"))
    }));
}

/// Runs no destructors: other threads may be deep in the driver or waiting for a lost rank.
pub fn stop(cause: &str) -> ! {
    let _no_new_files = output::discard_unfinished_files();
    print_error(&cause);
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(FAILURE.into()) }
}
