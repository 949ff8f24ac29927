//! Sharing a job among the processes of a launcher.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::summary::to_json;
use crate::config::{Bytes, DeviceSettings, Settings};
use crate::engine::{Alarm, Board, Link, Rank};
use crate::io::output_folder::is_folder;
use crate::message::Advise;
use crate::{Error, Progress, Result};

const RENDEZVOUS_SECONDS: u32 = 25;

/// How a process finds the others of its job.
pub struct Meeting {
    /// Its place among them.
    pub rank: Rank,
    /// Where rank 0 says how to reach it.
    pub board: Box<dyn Board + Send>,
    /// How long it waits for them.
    pub seconds: Option<u32>,
}

impl Meeting {
    pub(super) fn attend(&self, progress: &Arc<dyn Progress>) -> Result<Link> {
        let patience = Duration::from_secs(self.seconds.unwrap_or(RENDEZVOUS_SECONDS).into());
        Link::open(self.rank, &*self.board, patience, Alarm::new(progress.clone()))
    }
}

pub fn check_is_one_worker(settings: &DeviceSettings) -> Result<()> {
    match settings.workers {
        Some(2..) => Err(Error::Usage("each rank is one worker".advise("leave out", "workers"))),
        _ => Ok(()),
    }
}

/// Every rank ends as the first one that fails does.
pub fn conclude<T>(link: Option<&Link>, outcome: Result<T>) -> Result<T> {
    match (link, &outcome) {
        (Some(link), Ok(_)) => link.finish()?,
        (Some(link), Err(error)) => link.report(error),
        (None, _) => {}
    }
    outcome
}

/// Connects to the job's other processes, if it has any.
pub fn link(settings: &DeviceSettings, progress: &Arc<dyn Progress>) -> Result<Option<Link>> {
    match (&settings.rendezvous, Rank::from_environment()) {
        (Some(_), None) => Err(Error::usage(
            "a rendezvous needs a launcher's rank variables; start with srun, mpirun or torchrun",
        )),
        (Some(_), Some(_)) if let Err(error) = check_is_one_worker(settings) => Err(error),
        (Some(file), Some(rank)) if rank.size > 1 => {
            let (board, seconds) = (Box::new(file.clone()), settings.rendezvous_seconds);
            Meeting { rank, board, seconds }.attend(progress).map(Some)
        }
        (None, Some(rank)) if rank.size > 1 => {
            progress
                .say("working alone".give("rendezvous", ()).when("for the ranks to share one job"));
            Ok(None)
        }
        _ => Ok(None),
    }
}

/// All but what may differ from machine to machine. Files are compared by their content, later.
pub fn shared_settings(settings: &Settings) -> Value {
    let mut shared = settings.clone();
    (shared.input.path, shared.input.url) = (None, None);
    shared.run.output = shared.run.output.filter(|it| is_folder(it)).map(|_| "a folder".into());
    let devices = &mut shared.devices;
    (devices.gpus, devices.threads, devices.rendezvous, devices.rendezvous_seconds) =
        Default::default();
    devices.host_memory = devices.host_memory.map(|_| Bytes(0));
    devices.partition_file = devices.partition_file.as_ref().map(|_| "given".into());
    shared
        .knn
        .iter_mut()
        .for_each(|knn| knn.queries = knn.queries.as_ref().map(|_| "given".into()));
    let mut shared = to_json(&shared);
    shared["version"] = env!("CARGO_PKG_VERSION").into();
    shared
}
