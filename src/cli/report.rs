//! What a command prints on standard output, for people or as JSON.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};
use std::path::Path;

use bytesize::ByteSize;
use serde_json::Value;

use crate::{Error, Result};

/// The default prints nothing.
#[derive(Default)]
pub struct Report {
    pub text: String,
    pub json: Value,
}

impl Report {
    pub fn of_summary(summary: Value) -> Self {
        let mut report = Self::default();
        for (key, value) in summary.as_object().into_iter().flatten() {
            match (key.as_str(), value) {
                ("peak_device_bytes", bytes) => {
                    report.add_row("device memory", ByteSize(bytes.as_u64().unwrap_or(0)));
                }
                ("imbalance", share) => {
                    report.add_row(
                        key,
                        format_args!("{:.1}%", 100.0 * share.as_f64().unwrap_or(0.0)),
                    );
                }
                ("degree_features" | "workers", _) => {}
                ("partitioner", Value::String(name)) if name == "none" => {}
                ("seconds", Value::Object(steps)) => {
                    let steps =
                        steps.iter().filter_map(|(step, time)| Some((step, time.as_f64()?)));
                    let times = steps.filter(|&(_, time)| time > 0.0);
                    let times: Vec<_> =
                        times.map(|(step, time)| format!("{step} {}", duration(time))).collect();
                    report.add_row("time", times.join(", "));
                }
                (_, value) => report.add_row(&key.replace('_', " "), plain(value)),
            }
        }
        Self { json: summary, ..report }
    }

    /// For people only.
    pub fn add_row(&mut self, name: &str, value: impl Display) {
        let _ = writeln!(self.text, "{name:<15}{value}");
    }

    pub fn print(self, as_json: bool) -> Result<()> {
        let text =
            if as_json && !self.json.is_null() { format!("{}\n", self.json) } else { self.text };
        match io::stdout().write_all(text.as_bytes()) {
            // The reader, such as `head`, has what it wanted.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.map_err(Error::io("write", Path::new("standard output"))),
        }
    }
}

fn plain(value: &Value) -> String {
    const LONGEST_LIST: usize = 24;
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(true) => "yes".into(),
        Value::Bool(false) => "no".into(),
        Value::Array(items) => {
            let shown: Vec<_> = items.iter().take(LONGEST_LIST).map(plain).collect();
            match items.len() - shown.len() {
                0 => shown.join(", "),
                rest => format!("{} and {rest} more", shown.join(", ")),
            }
        }
        other => other.to_string(),
    }
}

fn duration(seconds: f64) -> String {
    if seconds < 0.1 { format!("{:.2} ms", seconds * 1e3) } else { format!("{seconds:.2} s") }
}
