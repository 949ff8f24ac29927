//! The command line: flags, printing, progress and exit status. Nothing else prints.

mod args;
mod commands;
mod exit;
mod inventory;
mod report;
mod terminal;
mod wording;

use std::ffi::OsString;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Arc;

use clap::FromArgMatches;
use clap::error::{ContextKind, ContextValue};

use crate::Error;
pub use exit::out_of_memory;
pub use wording::with_flags;

const WRONG_USAGE: u8 = 2;

/// Runs one command, and returns its exit status. It takes over the process's signals.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let matches = args::parser().try_get_matches_from(arguments);
    let command =
        matches.as_ref().ok().and_then(|it| it.subcommand_name()).unwrap_or_default().to_owned();
    let arguments = match matches.and_then(|it| args::Arguments::from_arg_matches(&it)) {
        Ok(arguments) => arguments,
        Err(error) => {
            let _ = error.print();
            if let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidArg)
                && Path::new(word).is_file()
            {
                eprintln!("To read several files as one, give their folder, or a glob in quotes.");
            }
            return if error.use_stderr() { WRONG_USAGE } else { 0 };
        }
    };
    exit::watch_signals_and_panics();
    crate::device::nccl::own_the_process();
    let terminal = Arc::new(terminal::Terminal::new());
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        commands::execute(arguments.command, terminal.clone())
    }));
    terminal.clear();
    match outcome.unwrap_or_else(|_| exit::after_panic()).and_then(|it| it.print(arguments.json)) {
        Ok(()) => 0,
        Err(error) => {
            exit::print_error(&wording::with_flags(&wording::for_command(
                error.message(),
                &command,
            )));
            if matches!(error, Error::Usage(_)) { WRONG_USAGE } else { exit::FAILURE }
        }
    }
}
