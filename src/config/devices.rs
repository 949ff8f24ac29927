//! The settings for devices, parts and ranks.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use bytesize::ByteSize;
use clap::Args;
use serde::{Deserialize, Serialize};

use crate::message::Advise;
use crate::model::as_flag_value;
use crate::{Devices, Error, Partitioner, Transport};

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
    pub workers: Option<usize>,

    /// Use at most N threads [default: one a core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,

    /// Memory cap for each worker, such as 256MiB [default: what is free]
    #[arg(long, value_name = "SIZE")]
    #[serde(deserialize_with = "as_flag_value")]
    pub device_memory: Option<Bytes>,

    /// Cap on this process's host memory; a graph that exceeds it is streamed, and such points are refused [default: what is available]
    #[arg(long, value_name = "SIZE")]
    #[serde(deserialize_with = "as_flag_value")]
    pub host_memory: Option<Bytes>,

    /// Split the graph into K parts [default: as workers and memory need]
    #[arg(long, value_name = "K")]
    pub parts: Option<u32>,

    /// How to split the vertices [default: metis, where a sample shows that it pays]
    #[arg(long, conflicts_with = "partition_file")]
    pub partitioner: Option<Partitioner>,

    /// Take the parts from a file of gpmetis, KaHIP or `mst-cluster partition`
    #[arg(long, value_name = "F")]
    pub partition_file: Option<PathBuf>,

    /// How workers exchange data [default: nccl where it can be used]
    #[arg(long)]
    pub transport: Option<Transport>,

    /// Share the job among a launcher's ranks, which meet through this file
    #[arg(long, value_name = "FILE")]
    pub rendezvous: Option<PathBuf>,

    /// How long ranks wait for each other to start [default: 25]
    #[arg(long, value_name = "S")]
    pub rendezvous_seconds: Option<u32>,
}

impl DeviceSettings {
    pub(super) fn resolve(&self) -> crate::Result<Devices> {
        let devices = match (&self.gpus, self.workers.or(self.cpu.then_some(1))) {
            (Some(_), Some(_)) => {
                return Err(Error::Usage(
                    "a job runs on GPUs or on the CPU".advise("leave out", "gpus"),
                ));
            }
            (Some(Gpus::These(ordinals)), None) => Devices::Gpus(ordinals.clone()),
            (Some(Gpus::All), None) => Devices::AllGpus,
            (None, workers) => workers.map_or(Devices::Automatic, Devices::CpuWorkers),
        };
        let most = mst_cluster_partition::MAX_PARTS;
        Err(Error::Usage(if self.parts.is_some_and(|count| !(1..=most).contains(&count)) {
            format!("there must be from 1 to {most} parts").advise("change", "parts")
        } else if self.partitioner.is_some() && self.partition_file.is_some() {
            "the parts come from a file".advise("leave out", "partitioner")
        } else {
            return devices.check().map(|()| devices);
        }))
    }

    /// Takes this GPU, unless devices are named.
    pub fn prefer_gpu(&mut self, gpu: Option<usize>) {
        if self.gpus.is_none() && !self.cpu && self.workers.is_none() {
            self.gpus = gpu.map(|ordinal| Gpus::These(vec![ordinal]));
        }
    }

    pub fn name_parts(&self) -> bool {
        self.parts.is_some() || self.partitioner.is_some() || self.partition_file.is_some()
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
