//! From a parsed command to the library call behind it.

use std::path::Path;

use clap::{CommandFactory, ValueEnum};
use serde_json::json;

use super::args::{Arguments, Command, GraphOutput};
use super::inventory;
use super::report::Report;
use crate::io::result;
use crate::job::{self, InputSettings, Settings};
use crate::progress::Progress;
use crate::{Error, Result};

pub fn execute(command: Command, progress: &dyn Progress) -> Result<Report> {
    match command {
        Command::Run { config, path, mst, color, points, cluster, common } => {
            let (mst, color, points, cluster) =
                (given(mst), given(color), given(points), given(cluster));
            let flags = Settings { mst, color, points, cluster, ..common.into_settings(path) };
            run(job::read_config(&config)?.overridden_by(flags)?, progress)
        }
        Command::Mst { is_points: false, points, .. } if points != Default::default() => {
            Err(Error::Usage("--metric, -k and --approximate go with --points".into()))
        }
        Command::Mst { path, is_points, mst, points, common } => run(
            Settings {
                mst: Some(mst),
                points: is_points.then_some(points),
                ..common.into_settings(Some(path))
            },
            progress,
        ),
        Command::Knn { path, points, common } => {
            let knn = Some(Default::default());
            run(
                Settings { knn, points: Some(points), ..common.into_settings(Some(path)) },
                progress,
            )
        }
        Command::Cluster { path, points, cluster, common } => run(
            Settings {
                cluster: Some(cluster),
                points: Some(points),
                ..common.into_settings(Some(path))
            },
            progress,
        ),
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
            written(output, |output| job::write_graph(&input.with_path(path), output, progress))
        }
        Command::Generate { recipe, output } if recipe.makes_points() => {
            written(output, |output| job::write_points(&recipe, output, progress))
        }
        Command::Generate { recipe, output } => {
            let input = InputSettings { generate: Some(recipe), ..Default::default() };
            written(output, |output| job::write_graph(&input, output, progress))
        }
        Command::Plot(settings) => {
            let kind = job::plot(&settings, progress)?
                .to_possible_value()
                .map(|kind| kind.get_name().to_owned());
            let mut report = Report::of_summary(json!({ "picture": kind }));
            report.add_row("written to", settings.output.display());
            Ok(report)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "mst-cluster", &mut script);
            Ok(Report { text: String::from_utf8_lossy(&script).into_owned(), ..Report::default() })
        }
        Command::Devices => Ok(inventory::report()),
    }
}

/// Nothing if none of these flags was given.
fn given<T: Default + PartialEq>(flags: T) -> Option<T> {
    (flags != T::default()).then_some(flags)
}

fn run(settings: Settings, progress: &dyn Progress) -> Result<Report> {
    if let Some(pool) = settings.devices.thread_pool() {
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

fn written(
    output: GraphOutput,
    write: impl FnOnce(&Path) -> Result<job::Summary>,
) -> Result<Report> {
    let path = output.into_path();
    let mut sizes = write(&path)?.to_json();
    if let Some(entries) = sizes.as_object_mut() {
        entries.retain(|key, _| ["vertices", "edges", "seconds"].contains(&key.as_str()));
    }
    let mut report = Report::of_summary(sizes);
    report.add_row("written to", path.display());
    Ok(report)
}
