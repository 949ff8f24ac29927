//! From a parsed command to the library call behind it.

use std::path::Path;
use std::sync::Arc;

use clap::ValueEnum;
use serde_json::json;

use super::args::{self, Command, GraphOutput};
use super::inventory;
use super::report::Report;
use crate::config::{InputSettings, Settings, given};
use crate::io::result;
use crate::job::{self, export, picture, predict, transfer, verify};
use crate::message::Advise;
use crate::{Error, Progress, Result};

pub fn execute(command: Command, progress: Arc<dyn Progress>) -> Result<Report> {
    match command {
        Command::Run { config, path, mst, color, points, knn, pairs, cluster, common } => {
            let input = InputSettings { path, ..Default::default() };
            let flags = [
                given(&input)?,
                given(&mst)?,
                given(&color)?,
                given(&points)?,
                given(&knn)?,
                given(&pairs)?,
                given(&cluster)?,
            ];
            let flags = flags.into_iter().chain(common.overrides()?).flatten();
            run(Settings::read(&config, flags.collect())?, progress)
        }
        Command::Mst { is_points: false, points, .. }
            if !points.name_a_distance() && points != Default::default() =>
        {
            Err(Error::Usage("only points have neighbours".give("points", true)))
        }
        Command::Mst { path, is_points, mst, points, common } => run(
            Settings {
                mst: Some(mst),
                points: (is_points || points.name_a_distance()).then_some(points),
                ..common.into_settings(Some(path))
            },
            progress,
        ),
        Command::Knn { path, points, knn, common } => run(
            Settings { knn: Some(knn), points: Some(points), ..common.into_settings(Some(path)) },
            progress,
        ),
        Command::Pairs { points, .. } if points.k.is_some() => {
            Err(Error::Usage("all pairs within the radius are listed".advise("leave out", "k")))
        }
        Command::Pairs { path, points, pairs, common } => run(
            Settings {
                pairs: Some(pairs),
                points: Some(points),
                ..common.into_settings(Some(path))
            },
            progress,
        ),
        Command::Cluster { path, points, cluster, common } => run(
            Settings {
                cluster: Some(cluster),
                points: (points != Default::default()).then_some(points),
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
        Command::Verify { result, path, queries, host_memory, input } => {
            let input = match path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml")) {
                true => Settings::read(&path, given(&input)?)?.input,
                false => InputSettings::file(Some(path), input),
            };
            let checked = verify::verify_saved(
                &result,
                input,
                queries,
                host_memory.map(|bytes| bytes.0),
                progress,
            )?;
            let text = format!("{} is correct: {}\n", result.display(), checked.join(", "));
            Ok(Report { text, json: json!({ "verified": true, "checked": checked }) })
        }
        Command::Show { result } => show(&result),
        Command::Convert { path, output, input } => write(
            &InputSettings::file(Some(path), input),
            output.output.is_some(),
            output,
            &*progress,
        ),
        Command::Generate { recipe, output } => write(
            &InputSettings { generate: Some(recipe), ..Default::default() },
            true,
            output,
            &*progress,
        ),
        Command::Export(settings) => {
            export::export(&settings, progress)?;
            let mut report = Report::of_summary(json!({}));
            report.add_row("written to", settings.output.display());
            Ok(report)
        }
        Command::Predict(settings) => {
            start_threads(&Settings { devices: settings.devices.clone(), ..Settings::default() })?;
            let mut report = Report::of_summary(predict::predict(&settings, progress)?);
            settings.output.iter().for_each(|path| report.add_row("written to", path.display()));
            Ok(report)
        }
        Command::Plot(settings) => {
            let kind = picture::plot(&settings, &*progress)?
                .to_possible_value()
                .map(|kind| kind.get_name().to_owned());
            let mut report = Report::of_summary(json!({ "picture": kind }));
            report.add_row("written to", settings.output.display());
            Ok(report)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut args::parser(), "mst-cluster", &mut script);
            Ok(Report { text: String::from_utf8_lossy(&script).into_owned(), ..Report::default() })
        }
        Command::Devices => Ok(inventory::report()),
    }
}

fn start_threads(settings: &Settings) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(settings.threads().unwrap_or(0));
    pool.build_global().map_err(|error| Error::refused(format!("cannot start threads: {error}")))
}

fn run(mut settings: Settings, progress: Arc<dyn Progress>) -> Result<Report> {
    settings.run.only_summary = true;
    start_threads(&settings)?;
    let Some(summary) = job::run(&settings, progress)? else { return Ok(Report::default()) };
    let mut report = Report::of_job(summary.to_json(), settings.mst.is_some());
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

fn write(
    input: &InputSettings,
    may_replace: bool,
    output: GraphOutput,
    progress: &dyn Progress,
) -> Result<Report> {
    let path = output.into_path();
    let mut report = Report::of_summary(transfer::write(input, &path, may_replace, progress)?);
    report.add_row("written to", path.display());
    Ok(report)
}
