//! The course of every job: read, plan, solve, verify, write.

use std::path::Path;
use std::time::Instant;

use serde_json::json;

use super::devices::{self, Hiring};
use super::input::Origin;
use super::summary::{timed, to_json};
use super::{Settings, Summary, clusters, graph_job, point_job};
use crate::Result;
use crate::engine::Team;
use crate::io::is_result;
use crate::io::output::Destination;
use crate::io::result::{self, Format, Provenance, Results, Table};
use crate::io::source::Fingerprint;
use crate::progress::Progress;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Of several processes, only the one that writes the result gets the summary.
pub fn run(settings: &Settings, progress: &dyn Progress) -> Result<Option<Summary>> {
    let start = Instant::now();
    let link = devices::link(&settings.devices, progress)?;
    let hiring = Hiring {
        settings: &settings.devices,
        modules: settings.modules(),
        link: link.clone(),
        progress,
    };
    let mut job = Job {
        settings,
        hiring,
        summary: Summary { parts: 1, ..Summary::default() },
        progress,
        start,
    };
    let outcome = job.run();
    match (&link, &outcome) {
        (Some(link), Ok(())) => link.finish()?,
        (Some(link), Err(error)) => link.report(error),
        (None, _) => {}
    }
    outcome?;
    job.summary.seconds.total = start.elapsed().as_secs_f64();
    Ok(job.leads().then_some(job.summary))
}

pub struct Job<'a> {
    pub settings: &'a Settings,
    pub hiring: Hiring<'a>,
    pub summary: Summary,
    pub progress: &'a dyn Progress,
    start: Instant,
}

impl Job<'_> {
    fn run(&mut self) -> Result<()> {
        let (settings, progress) = (self.settings, self.progress);
        settings.check()?;
        self.agree("settings", settings.shared_by_ranks(VERSION))?;
        // Before a download, and again with the file that it gave.
        self.check_output(None)?;
        let origin = Origin::locate(&settings.input, progress)?;
        let output = self.check_output(origin.path())?;

        let saved =
            origin.path().filter(|path| settings.tables() == [Table::Clusters] && is_result(path));
        let (results, provenance) = if let Some(path) = saved {
            let (results, provenance) =
                clusters::cut_saved(path, settings, &mut self.summary, progress)?;
            (Some(results), provenance)
        } else if settings.takes_points() {
            let (input, fingerprint, team) =
                self.read(|| origin.read_points(&settings.input, progress))?;
            let name = origin.path().unwrap_or(Path::new(&fingerprint.name));
            let team = team.expect("every task on points needs devices");
            (point_job::solve(self, &input, name, team)?, self.provenance(fingerprint))
        } else {
            let (input, fingerprint, team) =
                self.read(|| origin.read_graph(&settings.input, progress))?;
            (graph_job::solve(self, input, team)?, self.provenance(fingerprint))
        };
        match results.zip(output) {
            Some((results, (format, destination))) => {
                self.write(&results, provenance, format, &destination)
            }
            None => Ok(()),
        }
    }

    /// Without the version and the summary, which are those at the time of writing.
    fn provenance(&self, input: Fingerprint) -> Provenance {
        Provenance {
            version: String::new(),
            configuration: to_json(self.settings),
            summary: json!({}),
            input,
        }
    }

    fn leads(&self) -> bool {
        self.hiring.link.as_ref().is_none_or(|link| link.rank() == 0)
    }

    fn agree(&self, what: &str, value: serde_json::Value) -> Result<()> {
        self.hiring.link.as_ref().map_or(Ok(()), |link| link.agree(what, value))
    }

    fn check_output(&self, input: Option<&Path>) -> Result<Option<(Format, Destination)>> {
        let Some(path) = self.settings.run.output.as_deref().filter(|_| self.leads()) else {
            return Ok(None);
        };
        let format = Format::of(path)?;
        format.check_holds(&self.settings.tables())?;
        let inputs: Vec<&Path> =
            input.into_iter().chain(self.settings.devices.partition_file.as_deref()).collect();
        Ok(Some((format, Destination::check(path, &inputs)?)))
    }

    /// Opens the devices meanwhile: starting a GPU takes as long as reading a large file.
    fn read<T>(
        &mut self,
        read: impl FnOnce() -> Result<(T, Fingerprint)>,
    ) -> Result<(T, Fingerprint, Option<Team>)> {
        let (hiring, needs_team) = (&self.hiring, self.settings.needs_devices());
        let (team, read) = std::thread::scope(|scope| {
            let team = scope.spawn(move || needs_team.then(|| hiring.team()).transpose());
            let read = timed(&mut self.summary.seconds.read, read);
            (team.join().expect("opening devices does not panic"), read)
        });
        let (team, (input, fingerprint)) = (team?, read?);
        self.agree(
            "inputs",
            json!({ "size": fingerprint.size, "checksum": fingerprint.checksum }),
        )?;
        Ok((input, fingerprint, team))
    }

    /// Notes what the team used. Returns whether this process has more to do than the summary.
    pub fn dismiss(&mut self, team: Team) -> Result<bool> {
        self.summary.devices = team.names();
        self.summary.transport = team.transport();
        self.summary.peak_device_bytes = team.peak_bytes()?;
        Ok(team.leads() && (self.settings.run.output.is_some() || self.settings.run.verify))
    }

    fn write(
        &mut self,
        results: &Results,
        provenance: Provenance,
        format: Format,
        destination: &Destination,
    ) -> Result<()> {
        let (mut stored, writing) = (self.summary.clone(), Instant::now());
        let provenance = || {
            stored.seconds.write += writing.elapsed().as_secs_f64();
            stored.seconds.total = self.start.elapsed().as_secs_f64();
            Provenance { version: VERSION.to_owned(), summary: stored.to_json(), ..provenance }
        };
        timed(&mut self.summary.seconds.write, || {
            result::write(results, provenance, format, destination, self.progress)
        })
    }
}
