//! From a parsed command to the library call behind it.

use std::path::Path;

use serde_json::json;

use super::args::{Command, GraphOutput};
use super::inventory;
use super::report::Report;
use crate::io::result;
use crate::job::{self, InputSettings, Settings};
use crate::progress::Progress;
use crate::{Error, Result};

pub fn execute(command: Command, progress: &dyn Progress) -> Result<Report> {
    match command {
        Command::Run { config, path, mst, color, common } => {
            let flags =
                Settings { mst: Some(mst), color: Some(color), ..common.into_settings(path) };
            run(job::read_config(&config)?.overridden_by(flags), progress)
        }
        Command::Mst { path, mst, common } => {
            run(Settings { mst: Some(mst), ..common.into_settings(Some(path)) }, progress)
        }
        Command::Color { path, color, common } => {
            run(Settings { color: Some(color), ..common.into_settings(Some(path)) }, progress)
        }
        Command::Partition { path, common } => run(
            Settings { partition: Some(Default::default()), ..common.into_settings(Some(path)) },
            progress,
        ),
        Command::Verify { result, path, input } => {
            let input = match path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml")) {
                true => job::read_config(&path)?.input.overridden_by(input),
                false => input.with_path(path),
            };
            let checked = job::verify_saved(&result, input, progress)?;
            let text = format!("{} is correct: {}\n", result.display(), checked.join(", "));
            Ok(Report { text, json: json!({ "verified": true, "checked": checked }) })
        }
        Command::Show { result } => show(&result),
        Command::Convert { path, output, input } => {
            write_graph(input.with_path(path), output, progress)
        }
        Command::Generate { recipe, output } => write_graph(
            InputSettings { generate: Some(recipe), ..Default::default() },
            output,
            progress,
        ),
        Command::Devices => Ok(inventory::report()),
    }
}

fn run(settings: Settings, progress: &dyn Progress) -> Result<Report> {
    if let Some(threads) = settings.devices.threads {
        let cores = std::thread::available_parallelism().unwrap_or(threads);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.min(cores).get());
        pool.build_global()
            .map_err(|error| Error::Refused(format!("cannot start threads: {error}")))?;
    }
    let Some(summary) = job::run(&settings, progress)? else { return Ok(Report::default()) };
    let mut report = Report::of_summary(summary.to_json());
    if let Some(path) = &settings.run.output {
        report.add_row("written to", path.display());
    }
    Ok(report)
}

fn show(path: &Path) -> Result<Report> {
    let provenance = result::read_provenance(path)?;
    let input = provenance.input;
    let mut report = Report::of_summary(provenance.summary);
    report.add_row(
        "input",
        format_args!("{} ({} bytes, {})", input.name, input.size, input.checksum),
    );
    report.add_row("configuration", provenance.configuration);
    report.add_row("written by", format_args!("mst-cluster {}", provenance.version));
    Ok(report)
}

fn write_graph(
    input: InputSettings,
    output: GraphOutput,
    progress: &dyn Progress,
) -> Result<Report> {
    let path = output.into_path();
    let summary = job::write_graph(&input, &path, progress)?;
    let sizes =
        json!({ "vertices": summary.vertices, "edges": summary.edges, "seconds": summary.seconds });
    let mut report = Report::of_summary(sizes);
    report.add_row("written to", path.display());
    Ok(report)
}
