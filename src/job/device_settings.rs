//! The settings for devices, parts and ranks.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use bytesize::ByteSize;
use clap::Args;
use mst_cluster_partition::MAX_PARTS;
use serde::{Deserialize, Serialize};

use super::settings::as_flag_value;
use crate::Error;
use crate::engine::Transport;

#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Devices")]
pub struct DeviceSettings {
    /// Use exactly these GPUs, such as 0,1 or all [default: as many as needed, else the CPU]
    #[arg(long, value_name = "LIST", conflicts_with_all = ["cpu", "workers"])]
    #[serde(deserialize_with = "as_flag_value")]
    pub gpus: Option<Gpus>,

    /// Use the CPU
    #[arg(long)]
    pub cpu: bool,

    /// Use the CPU as N workers
    #[arg(long, value_name = "N")]
    pub workers: Option<u32>,

    /// Use at most N threads [default: one a core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,

    /// Memory cap for each worker, such as 256MiB [default: what is free]
    #[arg(long, value_name = "SIZE")]
    #[serde(deserialize_with = "as_flag_value")]
    pub device_memory: Option<Bytes>,

    /// Split the graph into K parts [default: as workers and memory need]
    #[arg(long, value_name = "K")]
    pub parts: Option<u32>,

    /// How to split [default: metis]
    #[arg(long, conflicts_with = "partition_file")]
    pub partitioner: Option<Partitioner>,

    /// Take the parts from a file of gpmetis, KaHIP or `mst-cluster partition`
    #[arg(long, value_name = "F")]
    pub partition_file: Option<PathBuf>,

    /// How workers exchange results [default: nccl where it can be used]
    #[arg(long)]
    pub transport: Option<Transport>,

    /// Share the job among a launcher's ranks, which meet through this file
    #[arg(long, value_name = "FILE")]
    pub rendezvous: Option<PathBuf>,

    /// How long ranks wait for each other to start [default: 25]
    #[arg(long, value_name = "S")]
    pub rendezvous_seconds: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Partitioner {
    /// Few cut edges, by parallel coarsening and METIS
    Metis,
    /// Consecutive vertex numbers; nearly free
    Range,
}

const MOST_WORKERS: u32 = 256;

impl DeviceSettings {
    /// A pool that keeps to `threads`, if that is set.
    pub fn thread_pool(&self) -> Option<rayon::ThreadPoolBuilder> {
        let threads = self.threads?;
        let cores = std::thread::available_parallelism().unwrap_or(threads);
        Some(rayon::ThreadPoolBuilder::new().num_threads(threads.min(cores).get()))
    }

    pub(super) fn overridden_by(self, flags: Self) -> Self {
        let names_devices = flags.gpus.is_some() || flags.cpu || flags.workers.is_some();
        let names_method = flags.partitioner.is_some() || flags.partition_file.is_some();
        Self {
            workers: flags.workers.or(self.workers.filter(|_| flags.gpus.is_none())),
            gpus: if names_devices { flags.gpus } else { self.gpus },
            cpu: if names_devices { flags.cpu } else { self.cpu },
            threads: flags.threads.or(self.threads),
            device_memory: flags.device_memory.or(self.device_memory),
            parts: flags.parts.or(self.parts),
            partitioner: if names_method { flags.partitioner } else { self.partitioner },
            partition_file: if names_method { flags.partition_file } else { self.partition_file },
            transport: flags.transport.or(self.transport),
            rendezvous: flags.rendezvous.or(self.rendezvous),
            rendezvous_seconds: flags.rendezvous_seconds.or(self.rendezvous_seconds),
        }
    }

    pub(super) fn check(&self) -> crate::Result<()> {
        let mistake = if self.workers.is_some_and(|count| !(1..=MOST_WORKERS).contains(&count)) {
            format!("--workers must be from 1 to {MOST_WORKERS}")
        } else if self.parts.is_some_and(|count| !(1..=MAX_PARTS).contains(&count)) {
            format!("--parts must be from 1 to {MAX_PARTS}")
        } else if self.partitioner.is_some() && self.partition_file.is_some() {
            "choose `partitioner` or `partition_file`, not both".into()
        } else {
            return Ok(());
        };
        Err(Error::Usage(mistake))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Gpus {
    All,
    #[serde(untagged)]
    These(Vec<usize>),
}

impl FromStr for Gpus {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "all" {
            return Ok(Self::All);
        }
        let ordinals =
            text.split(',').map(|ordinal| ordinal.trim().parse()).collect::<Result<_, _>>();
        ordinals
            .map(Self::These)
            .map_err(|_| format!("`{text}` is neither GPU numbers, such as 0,1, nor `all`"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Bytes(pub u64);

impl FromStr for Bytes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let size = text
            .parse::<ByteSize>()
            .map_err(|_| format!("`{text}` is not a size, such as 256MiB"))?;
        Ok(Self(size.0))
    }
}
