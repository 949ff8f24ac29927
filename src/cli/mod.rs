//! The command line: flags, printing, progress and exit status. Nothing else prints.

mod args;
mod commands;
mod inventory;
mod report;
mod signals;
mod terminal;

use std::ffi::OsString;
use std::io::Write;
use std::sync::Once;

use clap::Parser;

use crate::Error;

const FAILURE: u8 = 1;
const WRONG_USAGE: u8 = 2;

/// Runs one command, and returns its exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = match args::Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { WRONG_USAGE } else { 0 };
        }
    };
    signals::stop_on_signal_or_panic();
    let terminal = terminal::Terminal::new();
    let outcome = commands::execute(arguments.command, &terminal);
    drop(terminal);
    let printed = outcome.and_then(|report| report.print(arguments.json));
    match printed {
        Ok(()) => 0,
        Err(error) => {
            print_error(&error);
            if matches!(error, Error::Usage(_)) { WRONG_USAGE } else { FAILURE }
        }
    }
}

/// Only the first error: later ones follow from it. One write, so that ranks' lines do not mix.
fn print_error(error: &dyn std::fmt::Display) {
    static PRINTED: Once = Once::new();
    PRINTED.call_once(|| _ = std::io::stderr().write_all(format!("error: {error}\n").as_bytes()));
}
