//! Reading a job's file whole, or else this process's shard of it.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use serde_json::json;

use super::input::{Content, Input};
use super::opening::Opening;
use crate::config::{Settings, Spec};
use crate::engine::{Link, timed};
use crate::io;
use crate::io::source::{Source, seekable_size, size_on_disk};
use crate::stream::{Comparison, EdgeStream, HostBudget, ShardInput, ShardReader};
use crate::{Graph, Progress, Result};

/// Such a file is read in no time, and may turn out not to need a GPU.
const SMALL_FILE_BYTES: u64 = 1 << 20;

pub struct FileReader<'a> {
    pub path: &'a Path,
    pub settings: &'a Settings,
    pub spec: &'a Spec,
    pub link: Option<&'a Link>,
    pub opening: &'a Opening,
    pub progress: &'a Arc<dyn Progress>,
    /// The time that went into the forests of earlier stretches.
    pub solve_seconds: Cell<f64>,
    pub keeps_own_rows: bool,
    pub comparison: &'a Cell<Option<Comparison>>,
}

impl FileReader<'_> {
    pub fn read(&self) -> Result<Input<'static>> {
        if let Some(link) = self.link.filter(|_| self.spec.takes_point_shards) {
            return self.read_points(link);
        }
        let (cap, progress) =
            (self.settings.devices.host_memory.map(|bytes| bytes.0), &**self.progress);
        let (goal, options) = (self.spec.goal(), &self.settings.input.options);
        // One process alone gains nothing from shards unless it reduces them to forests.
        let takes_shards = self.spec.takes_shards && (goal.is_some() || self.link.is_some());
        let ranks = self.link.filter(|_| takes_shards);
        let seekable = ranks.map(|_| seekable_size(self.path)).transpose()?.flatten();
        ranks.map_or(Ok(()), |link| link.agree("inputs", json!({ "size": seekable })))?;
        let sharing = ranks.filter(|_| seekable.is_some());

        let is_small = size_on_disk(self.path).is_some_and(|it| it < SMALL_FILE_BYTES);
        if sharing.is_none() && (self.link.is_some() || !is_small) {
            self.opening.start();
        }
        // What a GPU's driver takes counts against a cap.
        cap.map(|_| self.opening.engine()).transpose()?;
        if sharing.is_none() && ranks.is_some_and(|link| link.rank() > 0) {
            return self.read_shard(None, HostBudget::new(cap), false);
        }

        let (source, budget) =
            (Source::open_within(self.path, cap, progress)?, HostBudget::new(cap));
        if cap.is_none()
            && let Some(input) = self.send_points(&source)?
        {
            return Ok(input);
        } else if !takes_shards {
            return budget
                .require_for_content(source.size())
                .and_then(|()| self.read_whole(source));
        }
        let mut stream = EdgeStream::new(source, options, goal, self.progress.clone())?;
        match sharing {
            Some(link) => stream.divide_among(link, budget)?,
            None => stream.divide(budget)?,
        }
        if ranks.is_none() && stream.count == 1 {
            return self.read_whole(stream.source);
        }
        if stream.own.len() > 1 && stream.own.start == 0 {
            let count = stream.count;
            progress.say(format!(
                "the graph exceeds the host memory, so it is streamed in {count} stretches"
            ));
        }
        self.read_shard(Some(stream), budget, sharing.is_some())
    }

    pub(super) fn read_whole(&self, source: Source) -> Result<Input<'static>> {
        let (options, progress) = (&self.settings.input.options, &**self.progress);
        let read = |source: &Source| io::read_source(source, options, self.spec.wanted, progress);
        let size = source.stored_size() as u64;
        Ok(Input::of(source.finish(progress, read)?, self.spec, size))
    }

    fn read_shard(
        &self,
        stream: Option<EdgeStream>,
        budget: HostBudget,
        is_shared: bool,
    ) -> Result<Input<'static>> {
        self.opening.start();
        let reduce = &|graph: &Graph| {
            let (mut seconds, goal) =
                (self.solve_seconds.get(), self.spec.goal().unwrap_or_default());
            let forest =
                timed(&mut seconds, || self.opening.engine()?.load(graph)?.own_forest(goal));
            self.solve_seconds.set(seconds);
            forest
        };
        let await_link = &|| self.opening.engine().map(drop);
        let reader = ShardReader {
            link: self.link,
            budget,
            is_shared,
            comparison: self.comparison,
            reduce,
            await_link,
        };
        let ShardInput { shard, read_as, fingerprint, bytes_read } =
            reader.read(stream.as_ref())?;
        let content =
            Content::Shard(shard, stream.filter(|_| self.settings.run.verify).map(Box::new));
        Ok(Input::new(content, read_as, fingerprint, bytes_read))
    }
}
