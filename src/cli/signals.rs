//! Ctrl-C and its like end the process, and every worker in it, at once and without litter.

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use super::{FAILURE, print_error};
use crate::io::output;

pub fn exit_cleanly_when_signalled() {
    // SAFETY: ignoring a signal runs no code. A file size limit then fails the write instead.
    unsafe { libc::signal(SIGXFSZ, libc::SIG_IGN) };
    let Ok(mut signals) = Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        if signals.forever().next().is_some() {
            exit_now(&"interrupted");
        }
    });
}

/// Runs no destructors: other threads may be deep in the driver or waiting for a lost rank.
pub fn exit_now(error: &dyn std::fmt::Display) -> ! {
    let _no_new_files = output::discard_unfinished_files();
    print_error(error);
    signal_hook::low_level::exit(FAILURE.into())
}
