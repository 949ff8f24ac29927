//! Reading a job's file whole, or else solving it shard by shard.

use std::path::Path;

use serde_json::json;

use super::check_stretches;
use super::opening::Opening;
use super::sharded::{Sharded, Solved};
use super::stretches::{Division, Room};
use crate::config::OfShards;
use crate::engine::{Link, timed};
use crate::io::graph::Reader;
use crate::io::source::{Source, seekable_size};
use crate::io::{self, Input, Wanted};
use crate::{Progress, ReadOptions, Result};

/// Such a file is read in no time, and may turn out not to need a GPU.
const SMALL_FILE_BYTES: u64 = 1 << 20;

pub struct Reading<'a> {
    pub path: &'a Path,
    pub options: &'a ReadOptions,
    pub wanted: Wanted,
    pub of_shards: Option<&'a OfShards>,
    pub host_memory: Option<u64>,
    pub link: Option<&'a Link>,
    pub opening: &'a Opening,
    pub progress: &'a dyn Progress,
}

pub enum Read<'a> {
    Whole(Input<'a>),
    Solved(Box<Solved>),
}

impl Reading<'_> {
    /// With `verify_seconds`, a forest is checked while its file is open, and that takes the time.
    pub fn run(&self, verify_seconds: Option<&mut f64>) -> Result<Read<'static>> {
        let of_shards =
            self.of_shards.filter(|it| matches!(it, OfShards::Forest(_)) || self.link.is_some());
        let ranks = self.link.filter(|_| of_shards.is_some());
        let seekable = ranks.map(|_| seekable_size(self.path)).transpose()?.flatten();
        ranks.map_or(Ok(()), |link| link.agree("inputs", json!({ "size": seekable })))?;
        if seekable.is_none() {
            if self.link.is_some()
                || !self.path.metadata().is_ok_and(|it| it.is_file() && it.len() < SMALL_FILE_BYTES)
            {
                self.opening.start();
            }
            // What a GPU's driver takes counts against a cap.
            self.host_memory.map(|_| self.opening.engine()).transpose()?;
        }
        let room = || Room::new(self.host_memory);
        let sharded = |task| Sharded { link: self.link, opening: self.opening, task, room: room() };
        let leads = self.link.is_none_or(|link| link.rank() == 0);
        if let Some(task) = of_shards.filter(|_| !leads && seekable.is_none()) {
            return sharded(task)
                .solve(None, &Division::all(0), false)
                .map(|it| Read::Solved(it.into()));
        }

        let read = Source::read_within(self.path, self.host_memory, self.progress, |source| {
            let whole = || {
                io::read_source(source, self.options, self.wanted, self.progress).map(Read::Whole)
            };
            let Some(task) = of_shards else {
                return room().require_for_content(source.bytes().len()).and_then(|()| whole());
            };
            let format = io::format_of(source, self.options)?;
            let reader = Reader {
                source,
                format,
                options: self.options,
                goal: if let OfShards::Forest(goal) = task { Some(*goal) } else { None },
                progress: self.progress,
            };
            if seekable.is_some() {
                self.host_memory.map(|_| self.opening.engine()).transpose()?;
            }
            let sharded = sharded(task);
            let division = match ranks.filter(|_| seekable.is_some()) {
                Some(link) => sharded.divide(&reader, link)?,
                None => Division::all(sharded.room.stretches(&reader, 1)?),
            };
            if ranks.is_none() && division.count == 1 {
                return whole();
            }
            if division.own.len() > 1 && leads {
                self.progress.say(format!(
                    "the graph exceeds the host memory, so it is streamed in {} stretches",
                    division.count
                ));
            }
            let solved = sharded.solve(Some(&reader), &division, seekable.is_some())?;
            if let Some((forest, seconds)) = solved.forest.as_ref().zip(verify_seconds) {
                timed(seconds, || {
                    check_stretches::forest(
                        &reader,
                        division.count,
                        forest,
                        &solved.vertices.labels,
                    )
                })?;
            }
            Ok(Read::Solved(solved.into()))
        });
        read.map_err(|error| io::explain(self.path, self.options, error))
    }
}
