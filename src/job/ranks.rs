//! Sharing a job among the processes of a launcher.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::summary::to_json;
use crate::config::{Bytes, DeviceSettings, Settings};
use crate::engine::{Alarm, Link, Rank};
use crate::message::Advise;
use crate::{Error, Progress, Result};

const RENDEZVOUS_SECONDS: u32 = 25;

/// Connects to the job's other processes, if it has any.
pub fn link(settings: &DeviceSettings, progress: &Arc<dyn Progress>) -> Result<Option<Link>> {
    match (&settings.rendezvous, Rank::from_environment()) {
        (Some(_), None) => Err(Error::usage(
            "a rendezvous needs a launcher's rank variables; start with srun, mpirun or torchrun",
        )),
        (Some(_), Some(_)) if settings.workers.is_some_and(|workers| workers > 1) => {
            Err(Error::Usage("each rank is one worker".advise("leave out", "workers")))
        }
        (Some(file), Some(rank)) if rank.size > 1 => {
            let patience = settings.rendezvous_seconds.unwrap_or(RENDEZVOUS_SECONDS);
            Link::open(
                rank,
                file,
                Duration::from_secs(patience.into()),
                Alarm::new(progress.clone()),
            )
            .map(Some)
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
    (shared.input.path, shared.input.url, shared.run.output) = (None, None, None);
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
