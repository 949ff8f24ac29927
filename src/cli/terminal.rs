//! Progress bars and notices on standard error. Bars show on a terminal only.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::{exit, wording};
use crate::{Amount, Error, Message, Progress};

pub struct Terminal {
    bar: ProgressBar,
}

impl Terminal {
    pub fn new() -> Self {
        let bar = if std::io::stderr().is_terminal() {
            ProgressBar::no_length()
        } else {
            ProgressBar::hidden()
        };
        Self { bar }
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

impl Progress for Terminal {
    fn begin(&self, step: &str, total: Amount) {
        if self.bar.is_hidden() {
            return;
        }
        let (length, template) = match total {
            Amount::Bytes(bytes) => (bytes, "{msg:13} {bar:32} {bytes}/{total_bytes}, {eta} left"),
            Amount::Items(items) => (items, "{msg:13} {bar:32} {percent}%, {eta} left"),
            Amount::Unknown => (0, "{msg:13} {spinner} {elapsed}"),
        };
        self.bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
        self.bar.set_length(length);
        self.bar.reset();
        self.bar.set_message(step.to_owned());
        self.bar.enable_steady_tick(Duration::from_millis(120));
    }

    fn worker_failed(&self, error: &Error) {
        self.clear();
        exit::stop(&self.worded(&error.message()))
    }

    fn worded(&self, message: &Message) -> String {
        wording::with_flags(message)
    }

    fn advance(&self, done: u64) {
        self.bar.inc(done);
    }

    fn notice(&self, message: &Message) {
        let message = self.worded(message);
        let _ = self
            .bar
            .suspend(|| std::io::stderr().write_all(format!("note: {message}\n").as_bytes()));
    }
}
