//! The course of every job: read, load, solve, check, write.

use std::sync::Arc;

use super::input::{Content, Given, Source};
use super::load::Loaded;
use super::outcome::{LazyProvenance, Outcome};
use super::state::Job;
use super::write::Output;
use super::{Summary, ranks};
use crate::api::PointSource;
use crate::config::Settings;
use crate::{Engine, Progress, Result};

/// Runs a job, with the other ranks if it names a rendezvous. Only rank 0 gets the summary.
pub fn run(settings: &Settings, progress: Arc<dyn Progress>) -> Result<Option<Summary>> {
    let link = ranks::link(&settings.devices, &progress)?;
    let outcome = Job::new(settings, link.clone(), progress).and_then(|mut job| {
        job.run(Given::Named, None).map(|_| job.leads().then_some(job.summary))
    });
    match (&link, &outcome) {
        (Some(link), Ok(_)) => link.finish()?,
        (Some(link), Err(error)) => link.report(error),
        (None, _) => {}
    }
    outcome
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

impl Job<'_> {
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
        self.relabel(engine, precedents, source, &mut results)?;
        self.keep_columns(&mut results)?;
        if self.settings.run.verify && self.leads() {
            self.check(loaded, queries, &results)?;
        }
        let lineage = self.lineage(source)?;
        if let Some(output) = output {
            self.write(&results, &lineage, &output)?;
        }
        let summary = self.summed_up().clone();
        let (vertices, indexed_points) = (summary.vertices, summary.statistics.indexed_points);
        let provenance = LazyProvenance::new(Box::new(move || lineage.with(&summary)));
        Ok(Outcome { results, on_device, vertices, indexed_points, provenance })
    }
}
