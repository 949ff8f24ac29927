//! The course of every job: read, solve, verify, write.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use serde_json::json;

use super::input::Origin;
use super::opening::{Opening, is_small};
use super::reading::{Read, Reading};
use super::saved::Saved;
use super::sharded::Solved;
use super::summary::to_json;
use super::tasks::Tasks;
use super::{Summary, check, ranks, saved, tasks};
use crate::config::{Settings, Task};
use crate::device::ARRAYS;
use crate::engine::{Link, MULTILEVEL, timed};
use crate::io::output::Destination;
use crate::io::result::{self, Format, Provenance, Table};
use crate::io::source::Fingerprint;
use crate::io::{self, Data, Input, Wanted, guard, is_result, url};
use crate::mst::FILTERS;
use crate::{Engine, Error, Metric, Points, Progress, Result, Results, Seconds};

/// Runs a job, with the other ranks if it names a rendezvous. Only rank 0 gets the summary.
pub fn run(settings: &Settings, progress: Arc<dyn Progress>) -> Result<Option<Summary>> {
    let link = ranks::link(&settings.devices, &progress)?;
    let outcome = Job::new(settings, link.clone(), progress)
        .and_then(|mut job| job.run(Given::Named).map(|_| job.leads().then_some(job.summary)));
    match (&link, &outcome) {
        (Some(link), Ok(_)) => link.finish()?,
        (Some(link), Err(error)) => link.report(error),
        (None, _) => {}
    }
    outcome
}

/// The input of a job in this process.
pub enum Given<'a> {
    /// The one that the settings name.
    Named,
    /// A graph or points, and the summary's `read_as`.
    Data(Data<'a>, String),
    /// A result to cut again.
    Saved(Box<Saved>),
}

/// Runs a job in this process alone. Without `queries`, it reads any that the settings name.
pub fn solve(
    settings: &Settings,
    given: Given,
    queries: Option<Points>,
    progress: Arc<dyn Progress>,
) -> Result<Saved> {
    let mut job = Job { wants_results: true, queries, ..Job::new(settings, None, progress)? };
    let (results, provenance) = job.run(given)?;
    Ok(Saved { results, provenance: Provenance { summary: job.summary.to_json(), ..provenance } })
}

struct Job<'a> {
    settings: &'a Settings,
    task: Task,
    link: Option<Link>,
    progress: Arc<dyn Progress>,
    summary: Summary,
    queries: Option<Points<'a>>,
    wants_results: bool,
    start: Instant,
}

impl<'a> Job<'a> {
    fn new(
        settings: &'a Settings,
        link: Option<Link>,
        progress: Arc<dyn Progress>,
    ) -> Result<Self> {
        let (start, mut task) = (Instant::now(), settings.resolve(progress.clone())?);
        task.engine.selector.link = link.clone();
        let wants_results =
            settings.run.output.is_some() || settings.run.verify || task.clustering.is_some();
        Ok(Self {
            settings,
            task,
            link,
            progress,
            summary: Summary::default(),
            queries: None,
            wants_results,
            start,
        })
    }

    fn run(&mut self, given: Given) -> Result<(Results, Provenance)> {
        let settings = self.settings;
        self.agree("settings", || ranks::shared_settings(settings))?;
        // Before a download, and again with the file that it gave.
        let earlier = if let Given::Saved(it) = &given { Some(&it.provenance) } else { None };
        self.check_output(None, earlier)?;
        let origin = matches!(given, Given::Named)
            .then(|| Origin::locate(&settings.input, &*self.progress))
            .transpose()?;
        let path = origin.as_ref().and_then(Origin::path);
        let output = self.check_output(path, earlier)?;
        self.read_queries()?;

        let is_cut = self.task.tables == [Table::Clusters];
        let (results, mut provenance) = match (given, path.filter(|it| is_cut && is_result(it))) {
            (Given::Saved(saved), _) if is_cut => self.cut_again(*saved, "the result".as_ref())?,
            (Given::Saved(_), _) => return Err(Error::usage("a result can only be cut again")),
            (Given::Data(data, read_as), _) => self.read_and_solve(Some((data, read_as)), None)?,
            (Given::Named, None) => self.read_and_solve(None, origin.as_ref())?,
            (Given::Named, Some(path)) => {
                settings.input.options.check_apply_to(io::Format::Hdf5, false)?;
                let seconds = &mut self.summary.statistics.seconds.read;
                let saved = timed(seconds, || Saved::read(path))?;
                self.cut_again(saved, path)?
            }
        };
        for path in settings.other_inputs().filter(|path| self.wants_results && path.is_file()) {
            provenance.other_inputs.push(Fingerprint::of_file(path)?);
        }
        if let Some((format, destination)) = output {
            self.write(&results, provenance.clone(), format, &destination)?;
        }
        self.summary.statistics.seconds.total = self.start.elapsed().as_secs_f64();
        Ok((results, provenance))
    }

    fn cut_again(&mut self, saved: Saved, path: &Path) -> Result<(Results, Provenance)> {
        saved::cut_again(saved, path, self.settings, &mut self.summary, &*self.progress)
    }

    fn read_queries(&mut self) -> Result<()> {
        let (settings, Some(path)) = (self.settings, self.settings.queries()) else {
            return Ok(());
        };
        let Input { data, fingerprint, .. } =
            io::read(path, &settings.input.options, self.task.input, &*self.progress)?;
        self.queries = data.into_points();
        self.agree("queries", || json!({ "checksum": fingerprint.checksum }))
    }

    fn read_and_solve(
        &mut self,
        data: Option<(Data, String)>,
        origin: Option<&Origin>,
    ) -> Result<(Results, Provenance)> {
        self.task.measure.check().map_err(Error::Usage)?;
        let (settings, is_large) = (self.settings, origin.is_some_and(Origin::is_large));
        let mut builder = self.task.engine.clone();
        builder.selector.expects_large_input = is_large;
        if is_large && matches!(self.task.input, Wanted::Graph(_)) {
            builder.selector.modules.extend([ARRAYS, MULTILEVEL, FILTERS]);
        }
        let names_gpus = settings.devices.gpus.is_some();
        let opening =
            Opening::new(builder, self.task.tables != [Table::Partition] || is_large || names_gpus);

        let (start, mut verify_seconds) = (Instant::now(), 0.0);
        let read = match origin {
            None => {
                let (data, read_as) = data.expect("an input is given or named");
                Read::Whole(Input { data, read_as, fingerprint: Fingerprint::of_arrays() })
            }
            Some(origin @ Origin::File(path, input)) => {
                let reading = Reading {
                    path,
                    options: &input.options,
                    wanted: self.task.input,
                    of_shards: self.task.of_shards.as_ref(),
                    host_memory: settings.devices.host_memory.map(|bytes| bytes.0),
                    link: self.link.as_ref(),
                    opening: &opening,
                    progress: &*self.progress,
                };
                reading
                    .run(settings.run.verify.then_some(&mut verify_seconds))
                    .map_err(|it| origin.explain(it))?
            }
            Some(origin) => {
                opening.start();
                Read::Whole(origin.read(self.task.input, &*self.progress)?)
            }
        };
        self.summary.statistics.seconds.read =
            origin.map_or(0.0, |_| start.elapsed().as_secs_f64());
        if matches!(&read, Read::Whole(input) if is_small(&input.data, self.queries.as_ref())) {
            opening.prefer_the_cpu();
        }
        let (engine, path) = (opening.engine()?, origin.and_then(Origin::path));
        let (results, fingerprint, bytes_read) = match read {
            Read::Whole(input) => {
                let Fingerprint { size, checksum, .. } = &input.fingerprint;
                self.agree("inputs", || json!({ "size": size, "checksum": checksum }))?;
                let bytes_read = path.map_or(0, |_| *size);
                (self.solve(&input, engine, path)?, input.fingerprint, bytes_read)
            }
            Read::Solved(solved) => {
                let (fingerprint, bytes_read) = (solved.fingerprint.clone(), solved.bytes_read);
                self.summary.statistics.seconds.verify = verify_seconds;
                (self.finish(*solved, engine)?, fingerprint, bytes_read)
            }
        };
        let all = self
            .link
            .as_ref()
            .map_or(Ok(vec![bytes_read]), |link| link.all_gather_values(&bytes_read))?;
        self.summary
            .statistics
            .workers
            .iter_mut()
            .zip(all)
            .for_each(|(worker, bytes)| worker.bytes_read = bytes);
        Ok((results, self.provenance(fingerprint)))
    }

    /// Adds the engine's statistics to the job's own times.
    fn take_statistics(&mut self, engine: &Engine) -> Result<()> {
        let Seconds { read, verify, cluster, .. } = self.summary.statistics.seconds;
        self.summary.statistics = engine.take_statistics()?;
        let seconds = &mut self.summary.statistics.seconds;
        (seconds.read, seconds.verify, seconds.cluster) =
            (read, verify + seconds.verify, cluster.or(seconds.cluster));
        self.summary.method = self.settings.cluster.as_ref().map(|cluster| cluster.method());
        Ok(())
    }

    /// The rest of a job that was solved, and checked, as its file was read.
    fn finish(&mut self, solved: Solved, engine: &Engine) -> Result<Results> {
        let (summary, mut results) = (&mut self.summary, Results::new(solved.vertices.labels));
        (summary.read_as, summary.vertices) = (solved.read_as, solved.vertices.count);
        (summary.statistics.seconds.read, summary.verified) =
            (solved.read_seconds, self.settings.run.verify);
        if let Some(forest) = solved.forest {
            tasks::note_forest(forest, self.task.clustering, Some(engine), &mut results, summary)?;
        }
        if let Some((coloring, options)) = solved.coloring.zip(self.task.colors.as_ref()) {
            tasks::note_coloring(coloring, options, &mut results, summary);
        }
        if self.settings.run.verify {
            check::clusters(&results, self.task.clustering, &mut Vec::new())?;
        }
        self.take_statistics(engine).map(|()| results)
    }

    fn solve(&mut self, input: &Input, engine: &Engine, path: Option<&Path>) -> Result<Results> {
        let (leads, settings, task, summary) =
            (self.leads(), self.settings, &self.task, &mut self.summary);
        summary.read_as = input.read_as.clone();
        let (progress, wants_results) = (&*self.progress, leads && self.wants_results);
        let tasks = Tasks {
            task,
            engine,
            summary,
            progress,
            wants_results,
            wants_only_labels: settings.run.only_labels,
        };
        let data = input.data.clone().measured(&task.measure);
        let results = match (&data, task.input) {
            (Data::Graph(graph), Wanted::Graph(_) | Wanted::Matrix | Wanted::Either) => {
                tasks.on_graph(graph, &settings.devices)?
            }
            (Data::Graph(graph), Wanted::Points(Some(Metric::Precomputed))) => {
                tasks.on_sparse_distances(graph, settings)?
            }
            (Data::Points(points), Wanted::Points(_) | Wanted::Either) => {
                settings.check_for_points(task)?;
                tasks.on_points(points, self.queries.as_ref(), &|error| match (error, path) {
                    (Error::Refused(cause), Some(path)) => Error::input(path, cause),
                    (error, _) => error,
                })?
            }
            _ => return Err(Error::usage("points take a [points] table, and a graph takes none")),
        };
        self.take_statistics(engine)?;
        let (task, summary, progress) = (&self.task, &mut self.summary, &*self.progress);
        if settings.run.verify && leads {
            let stated = summary.to_json();
            let check = || {
                check::results(
                    &data,
                    self.queries.as_ref(),
                    &results,
                    task.clustering,
                    &stated,
                    progress,
                )
            };
            timed(&mut summary.statistics.seconds.verify, check)?;
            summary.verified = true;
        }
        Ok(results)
    }

    /// Without the version and the summary, which are those at the time of writing.
    fn provenance(&self, input: Fingerprint) -> Provenance {
        let mut settings = self.settings.clone();
        settings.input.url = settings.input.url.as_deref().map(url::without_secrets);
        Provenance {
            version: String::new(),
            configuration: to_json(&settings),
            summary: json!({}),
            input,
            other_inputs: Vec::new(),
        }
    }

    fn leads(&self) -> bool {
        self.link.as_ref().is_none_or(|link| link.rank() == 0)
    }

    fn agree(&self, what: &str, value: impl FnOnce() -> serde_json::Value) -> Result<()> {
        self.link.as_ref().map_or(Ok(()), |link| link.agree(what, value()))
    }

    fn check_output(
        &self,
        input: Option<&Path>,
        earlier: Option<&Provenance>,
    ) -> Result<Option<(Format, Destination)>> {
        let Some(path) = self.settings.run.output.as_deref().filter(|_| self.leads()) else {
            return Ok(None);
        };
        let format = Format::of(path)?;
        format
            .holds(&self.task.tables)
            .map_err(|limit| Error::usage(format!("{limit}; end the output's name in .h5")))?;
        let inputs = self.settings.other_inputs().chain(input);
        Ok(Some((format, guard::destination_after(earlier, path, inputs)?)))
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
            stored.statistics.seconds.write = writing.elapsed().as_secs_f64();
            stored.statistics.seconds.total = self.start.elapsed().as_secs_f64();
            Provenance {
                version: env!("CARGO_PKG_VERSION").into(),
                summary: stored.to_json(),
                ..provenance
            }
        };
        timed(&mut self.summary.statistics.seconds.write, || {
            result::write(
                results,
                &self.task.tables,
                provenance,
                format,
                destination,
                &*self.progress,
            )
        })
    }
}
