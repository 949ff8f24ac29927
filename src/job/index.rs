//! Points that stay loaded from one job to the next.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};

use super::input::{Given, Source};
use super::load::Loaded;
use super::opening::Opening;
use super::outcome::Outcome;
use super::state::Job;
use crate::api::PointSet;
use crate::config::Settings;
use crate::progress::Silent;
use crate::{Amount, Error, Message, Progress, Result, device};

/// Points on their own engine, for many searches.
pub struct Index<'a> {
    /// Before the engine, whose devices it uses.
    points: PointSet<'a>,
    opening: Opening,
    source: Source,
    path: Option<PathBuf>,
    relay: Arc<Relay>,
}

impl<'a> Index<'a> {
    /// The settings are those of a search for neighbours.
    pub fn new(settings: &Settings, given: Given<'a>, progress: Arc<dyn Progress>) -> Result<Self> {
        let relay = Arc::new(Relay(progress.into()));
        let mut job = Job::new(settings, None, relay.clone())?;
        let origin = job.locate(&given)?;
        let opening = job.opening(origin.as_ref());
        let input = job.read(given, origin.as_ref(), &opening)?;
        let engine = job.engine_for(&input, None, &opening)?;
        let Loaded::Points(points) = job.load(engine, input.content, origin.as_ref())? else {
            return Err(Error::refused("an index takes points, one a row"));
        };
        let path = origin.as_ref().and_then(|it| it.path()).map(PathBuf::from);
        Ok(Self { points, opening, source: input.source, path, relay })
    }

    /// Runs a job on the points. Its settings for reading them, and for devices, are as they were.
    pub fn solve(
        &mut self,
        settings: &Settings,
        queries: Option<Given>,
        progress: Arc<dyn Progress>,
    ) -> Result<Outcome> {
        self.relay.switch_to(progress.clone());
        let mut job = Job::new(settings, None, progress)?;
        let output = job.check_output(self.path.as_deref(), None)?;
        let (queries, engine) = (job.read_queries(queries)?, self.opening.engine()?);
        let outcome = job.finish(
            engine,
            Loaded::KeptPoints(&self.points),
            &self.source,
            queries.as_ref(),
            output,
        );
        self.relay.switch_to(Arc::new(Silent));
        if let Some(_callers) = engine.callers_context() {
            device::release_memory_when_idle();
        }
        outcome
    }
}

/// An engine has one follower for life, and each job has its own.
struct Relay(RwLock<Arc<dyn Progress>>);

impl Relay {
    fn switch_to(&self, progress: Arc<dyn Progress>) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = progress;
    }

    fn pass<T>(&self, call: impl FnOnce(&dyn Progress) -> T) -> T {
        call(&**self.0.read().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Progress for Relay {
    fn begin(&self, step: &str, total: Amount) {
        self.pass(|it| it.begin(step, total));
    }

    fn advance(&self, done: u64) {
        self.pass(|it| it.advance(done));
    }

    fn notice(&self, message: &Message) {
        self.pass(|it| it.notice(message));
    }

    fn is_cancelled(&self) -> bool {
        self.pass(|it| it.is_cancelled())
    }
}
