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
        Self::of_job(summary, true)
    }

    /// The text leaves out what says nothing, and a forest that was only the way to the clusters.
    pub fn of_job(summary: Value, wants_forest: bool) -> Self {
        let (mut report, has_cuts) = (Self::default(), summary["cuts"].is_array());
        let is_split = summary["parts"].as_u64() > Some(1);
        let is_on_cpu = summary["devices"][0] == "cpu";
        for (key, value) in summary.as_object().into_iter().flatten() {
            match key.as_str() {
                "degree_features" | "workers" | "next_cluster" | "theta" | "highest_theta"
                | "rounds" => {}
                "approximate" | "verified" if value == false => {}
                "partitioner" | "transport" if value == "none" => {}
                "problem" if value == "vertices" => {}
                "parts" | "plan" | "cut_edges" if !is_split && summary["imbalance"].is_null() => {}
                "cut_edges" if summary["partitioner"] == "none" => {}
                "peak_device_bytes" if is_on_cpu && !is_split || value == 0 => {}
                "devices" if value[0].is_null() => {}
                "forest_edges" | "total_weight" if !wants_forest => {}
                "components" if !wants_forest && value == 1 => {}
                "clusters" | "largest_clusters" | "noise" | "assigned" if has_cuts => {}
                "largest_clusters" if summary["clusters"] == 0 => {}
                "vertices" if !summary["metric"].is_null() => report.add_row("points", value),
                "largest_clusters" => report.add_row("sizes", cluster_sizes(&summary)),
                "noise" | "assigned" => {
                    report.add_row(key, with_share(value, &summary["vertices"]))
                }
                "cuts" => {
                    for cut in value.as_array().into_iter().flatten() {
                        report.add_row(
                            &format!("cut {}", plain(&cut["cut"])),
                            figures_of(cut, &summary["vertices"]),
                        );
                    }
                }
                "peak_device_bytes" => {
                    report.add_row("device memory", ByteSize(value.as_u64().unwrap_or(0)))
                }
                "imbalance" => report
                    .add_row(key, format_args!("{:.1}%", 100.0 * value.as_f64().unwrap_or(0.0))),
                "seconds" => report.add_row("time", times(value)),
                _ => report.add_row(&key.replace('_', " "), plain(value)),
            }
        }
        Self { json: summary, ..report }
    }

    /// For people only.
    pub fn add_row(&mut self, name: &str, value: impl Display) {
        let _ = writeln!(self.text, "{name:<14} {value}");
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

fn with_share(count: &Value, total: &Value) -> String {
    match count.as_f64().zip(total.as_f64()) {
        Some((part, total)) if part > 0.0 => format!("{count} ({:.1}%)", 100.0 * part / total),
        _ => count.to_string(),
    }
}

fn cluster_sizes(figures: &Value) -> String {
    let (largest, count) =
        (&figures["largest_clusters"], figures["clusters"].as_u64().unwrap_or(0));
    match count.saturating_sub(largest.as_array().map_or(0, Vec::len) as u64) {
        0 => plain(largest),
        rest => format!("{} and {rest} more", plain(largest)),
    }
}

fn figures_of(cut: &Value, points: &Value) -> String {
    let mut parts = vec![format!("{} clusters", cut["clusters"])];
    parts.extend(cut["largest_clusters"].get(0).map(|size| format!("largest {size}")));
    let counts = ["noise", "assigned"].into_iter().filter(|&key| !cut[key].is_null());
    parts.extend(counts.map(|key| format!("{key} {}", with_share(&cut[key], points))));
    parts.extend(cut["validity"].as_f64().map(|it| format!("validity {it:.3}")));
    parts.join(", ")
}

/// The solve, and the other steps that took a hundredth of the time or more.
fn times(seconds: &Value) -> String {
    let least = seconds["total"].as_f64().unwrap_or(0.0) / 100.0;
    let steps = seconds
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(step, time)| Some((step, time.as_f64()?)));
    let steps = steps.filter(|&(step, time)| time > if step == "solve" { 0.0 } else { least });
    Vec::from_iter(steps.map(|(step, time)| format!("{step} {}", duration(time)))).join(", ")
}

fn duration(seconds: f64) -> String {
    if seconds < 0.1 { format!("{:.2} ms", seconds * 1e3) } else { format!("{seconds:.2} s") }
}
