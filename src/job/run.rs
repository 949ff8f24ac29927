//! The course of every job: read, load, solve, check, write.

use std::sync::Arc;

use serde_json::json;

use super::input::{Content, Given, Source};
use super::load::Loaded;
use super::outcome::{LazyProvenance, Outcome};
use super::state::Job;
use super::write::Output;
use super::{Meeting, Summary, ranks};
use crate::api::PointSource;
use crate::config::Settings;
use crate::engine::Link;
use crate::io::result::Provenance;
use crate::{Engine, Progress, Result};

/// Runs a job, with the other ranks if it names a rendezvous. Only rank 0 gets the summary.
pub fn run(settings: &Settings, progress: Arc<dyn Progress>) -> Result<Option<Summary>> {
    let link = ranks::link(&settings.devices, &progress)?;
    let outcome = Job::new(settings, link.clone(), progress).and_then(|mut job| {
        job.run(Given::Named, None).map(|_| job.leads().then_some(job.summary))
    });
    ranks::conclude(link.as_ref(), outcome)
}

/// Runs a job in this process alone. Without `queries`, it reads any that the settings name.
pub fn solve(
    settings: &Settings,
    given: Given,
    queries: Option<Given>,
    progress: Arc<dyn Progress>,
) -> Result<Outcome> {
    Job::new(settings, None, progress)?.run(given, queries)
}

/// Runs a job on the rows of all ranks, and returns this rank's part of the results. `own` gives its
/// settings, its rows unless it has none, and their number. If it fails, the other ranks hear why.
pub fn solve_own<'a>(
    meeting: Meeting,
    progress: Arc<dyn Progress>,
    own: impl FnOnce() -> Result<(&'a Settings, Option<Given<'a>>, usize)>,
) -> Result<Outcome> {
    let link = meeting.attend(&progress)?;
    let outcome = own().and_then(|(settings, given, rows)| {
        ranks::check_is_one_worker(&settings.devices)?;
        Job::new(settings, Some(link.clone()), progress)?.run_own(&link, given, rows)
    });
    ranks::conclude(Some(&link), outcome)
}

impl Job<'_> {
    fn run_own(&mut self, link: &Link, given: Option<Given>, rows: usize) -> Result<Outcome> {
        self.agree("settings", || ranks::shared_settings(self.settings))?;
        self.agree("outputs", || json!({ "is_written": self.settings.run.output.is_some() }))?;
        let (output, opening) = (self.check_output(None, None)?, self.opening(None));
        self.read_kept_columns(None, false)?;
        let own = given.map(|it| self.read(it, None, &opening)).transpose()?;
        let input = self.unite(link, own, rows, &opening)?;
        let engine = self.engine_for(&input, None, &opening)?;
        let loaded = self.load(engine, input.content, None)?;
        self.finish(engine, loaded, &input.source, None, output)
    }

    fn run(&mut self, given: Given, queries: Option<Given>) -> Result<Outcome> {
        self.agree("settings", || ranks::shared_settings(self.settings))?;
        // Before a download, and again with the file that it gave.
        self.check_output(None, given.earlier())?;
        let origin = self.locate(&given)?;
        let output =
            self.check_output(origin.as_ref().and_then(|it| it.path()), given.earlier())?;

        let (queries, opening) = (self.read_queries(queries)?, self.opening(origin.as_ref()));
        let input = self.read(given, origin.as_ref(), &opening)?;
        let is_graph = !matches!(input.content, Content::Points(_) | Content::PointShard(_));
        self.read_kept_columns(origin.as_ref().and_then(|it| it.path()), is_graph)?;
        let engine = self.engine_for(&input, queries.as_ref(), &opening)?;
        let loaded = self.load(engine, input.content, origin.as_ref())?;
        self.finish(engine, loaded, &input.source, queries.as_ref(), output)
    }

    /// The rest of a job whose input is loaded.
    pub(super) fn finish(
        &mut self,
        engine: &Engine,
        mut loaded: Loaded,
        source: &Source,
        queries: Option<&PointSource>,
        output: Option<Output>,
    ) -> Result<Outcome> {
        let relabelling = self.spec.relabelling.clone();
        let precedents = self.read_precedents(&relabelling)?;
        let (mut results, on_device) = self.solve(engine, &mut loaded, source, queries)?;
        if let Some(names) = &source.names {
            results.labels = names.clone();
        }
        self.relabel(engine, precedents, source, &mut results)?;
        self.keep_columns(&mut results)?;
        if self.settings.run.verify && self.leads() {
            self.check(loaded, queries, &results)?;
        }
        let lineage = self.lineage(source)?;
        let results = self.deliver(results, &lineage, output)?;
        let summary = self.summed_up().clone();
        let (vertices, indexed_points) = (summary.vertices, summary.statistics.indexed_points);
        // A caller is told of the whole result, which only rank 0 has seen.
        let link = self.link.as_ref().filter(|_| self.layout.is_some());
        let stated = link.map(|link| link.broadcast_value(&summary.to_json())).transpose()?;
        let provenance = LazyProvenance::new(Box::new(move || {
            let own = lineage.with(&summary);
            Provenance { summary: stated.unwrap_or(own.summary), ..own }
        }));
        Ok(Outcome { results, on_device, vertices, indexed_points, provenance })
    }
}
