//! The course of every job: read, plan, solve, verify, write.

use std::path::{Path, PathBuf};
use std::time::Instant;

use serde_json::json;

use super::check::Claims;
use super::devices::{self, Hiring};
use super::input::Origin;
use super::summary::{timed, to_json};
use super::{Settings, Summary, clusters, graph_job, point_job};
use crate::engine::{Link, Team};
use crate::io::is_result;
use crate::io::output::Destination;
use crate::io::result::{self, Format, Provenance, Results, Table};
use crate::io::source::Fingerprint;
use crate::model::{InputGraph, InputPoints};
use crate::progress::Progress;
use crate::{Error, Result};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// An input that is already in memory.
pub enum Given {
    Graph(InputGraph),
    Points(InputPoints),
}

/// Of several processes, only the one that writes the result gets the summary.
pub fn run(settings: &Settings, progress: &dyn Progress) -> Result<Option<Summary>> {
    let link = devices::link(&settings.devices, progress)?;
    let mut job = Job::new(settings, link.clone(), progress);
    let outcome = job.run(None);
    match (&link, &outcome) {
        (Some(link), Ok(_)) => link.finish()?,
        (Some(link), Err(error)) => link.report(error),
        (None, _) => {}
    }
    outcome.map(|_| job.leads().then_some(job.summary))
}

/// Runs a job in this process alone, on `given` or else on the input that the settings name.
///
/// ```
/// use mst_cluster::job::{self, Given, Settings};
/// use mst_cluster::model::{Graph, InputGraph, Labels, Records};
/// use mst_cluster::progress::Silent;
///
/// let graph = Graph::from_edges(3, &[(0, 1, 4u32), (1, 2, 1), (0, 2, 2)])?;
/// let labels = Labels::Consecutive { first_id: 0 };
/// let input = Given::Graph(InputGraph { graph, labels, records: Records::All });
/// let settings: Settings = toml::from_str("[mst]\n[color]")?;
///
/// let (summary, results) = job::solve(&settings, Some(input), &Silent)?;
/// assert_eq!(results.forest.unwrap().records, [1, 2]);
/// assert_eq!(summary.colors, Some(3));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn solve(
    settings: &Settings,
    given: Option<Given>,
    progress: &dyn Progress,
) -> Result<(Summary, Results)> {
    let mut job = Job { wants_results: true, ..Job::new(settings, None, progress) };
    let results = job.run(given)?;
    Ok((job.summary, results.expect("a lone process that wants results gets them")))
}

pub struct Job<'a> {
    pub settings: &'a Settings,
    pub hiring: Hiring<'a>,
    pub summary: Summary,
    pub progress: &'a dyn Progress,
    wants_results: bool,
    start: Instant,
}

impl<'a> Job<'a> {
    fn new(settings: &'a Settings, link: Option<Link>, progress: &'a dyn Progress) -> Self {
        Self {
            settings,
            hiring: Hiring {
                settings: &settings.devices,
                modules: settings.modules(),
                link,
                progress,
            },
            summary: Summary { parts: 1, ..Summary::default() },
            progress,
            wants_results: settings.run.output.is_some()
                || settings.run.verify
                || settings.cluster.is_some(),
            start: Instant::now(),
        }
    }

    fn run(&mut self, given: Option<Given>) -> Result<Option<Results>> {
        let (settings, progress) = (self.settings, self.progress);
        settings.check()?;
        self.agree("settings", settings.shared_by_ranks(VERSION))?;
        // Before a download, and again with the file that it gave.
        self.check_output(None)?;
        let origin =
            given.is_none().then(|| Origin::locate(&settings.input, progress)).transpose()?;
        let path = origin.as_ref().and_then(Origin::path);
        let output = self.check_output(path)?;

        let (results, provenance) =
            match path.filter(|path| settings.tables() == [Table::Clusters] && is_result(path)) {
                Some(path) => clusters::cut_saved(path, settings, &mut self.summary, progress)
                    .map(|(results, origin)| (Some(results), origin))?,
                None => self.read_and_solve(given, origin.as_ref())?,
            };
        if let Some((results, (format, destination))) = results.as_ref().zip(output) {
            self.write(results, provenance, format, &destination)?;
        }
        self.summary.seconds.total = self.start.elapsed().as_secs_f64();
        Ok(results)
    }

    fn read_and_solve(
        &mut self,
        given: Option<Given>,
        origin: Option<&Origin>,
    ) -> Result<(Option<Results>, Provenance)> {
        let (settings, progress) = (self.settings, self.progress);
        let (input, fingerprint, team) = self.read(|| match (origin, given) {
            (Some(origin), _) if settings.takes_points() => origin
                .read_points(&settings.input, settings.metric(), progress)
                .map(|(points, read)| (Given::Points(points), read)),
            (Some(origin), _) => origin
                .read_graph(&settings.input, settings.goal(), progress)
                .map(|(graph, read)| (Given::Graph(graph), read)),
            (None, given) => Ok((
                given.expect("an input is given or named"),
                Fingerprint::of("arrays".into(), &[]),
            )),
        })?;
        let results = match (input, team) {
            (Given::Graph(graph), team) if !settings.takes_points() => {
                graph_job::solve(self, graph, team)?
            }
            (Given::Points(points), Some(team)) if settings.takes_points() => {
                let name = origin.and_then(Origin::path).unwrap_or(Path::new(&fingerprint.name));
                point_job::solve(self, &points, name, team)?
            }
            _ => {
                return Err(Error::Usage(
                    "points take a [points] table, and a graph takes none".into(),
                ));
            }
        };
        Ok((results, self.provenance(fingerprint)))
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
        // A result does not hold the data that it was made from.
        let saved = input.filter(|input| is_result(input));
        let originals =
            saved.and_then(|saved| Some(result::read_provenance(saved).ok()?.input_paths(saved)));
        let originals: Vec<_> = originals.into_iter().flatten().collect();
        let inputs: Vec<&Path> = (originals.iter().chain(&self.settings.devices.partition_file))
            .map(PathBuf::as_path)
            .chain(input)
            .collect();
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

    /// Runs `check` if the job asks for verification.
    pub fn verify<T>(&mut self, check: impl FnOnce(&Claims) -> Result<T>) -> Result<()> {
        let Self { settings, summary, .. } = self;
        if settings.run.verify {
            let claims = Claims::new(settings.goal(), settings.cluster.as_ref(), summary.to_json());
            timed(&mut summary.seconds.verify, || check(&claims))?;
            summary.verified = true;
        }
        Ok(())
    }

    /// Notes what the team used. Returns whether this process has more to do than the summary.
    pub fn dismiss(&mut self, team: Team) -> Result<bool> {
        self.summary.devices = team.names();
        self.summary.transport = team.transport();
        self.summary.peak_device_bytes = team.peak_bytes()?;
        Ok(team.leads() && self.wants_results)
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
