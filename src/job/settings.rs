//! Everything that a job can be told. A config's keys are the flags' names.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use bytesize::ByteSize;
use clap::Args;
use mst_cluster_partition::MAX_PARTS;
use serde::{Deserialize, Deserializer, Serialize};

use super::point_settings::Clustering;
use super::summary::to_json;
use super::{ClusterSettings, ColorSettings, InputSettings, PointSettings};
use crate::device::Module;
use crate::engine::Transport;
use crate::io::result::Table;
use crate::model::Goal;
use crate::{Error, color, mst};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub input: InputSettings,
    pub mst: Option<MstSettings>,
    pub color: Option<ColorSettings>,
    pub partition: Option<NoSettings>,
    /// With these, the input is a point set. `knn` implies them, and so does `cluster` without `mst`.
    pub points: Option<PointSettings>,
    pub knn: Option<NoSettings>,
    pub cluster: Option<ClusterSettings>,
    pub devices: DeviceSettings,
    pub run: RunSettings,
}

#[derive(Clone, Debug, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MstSettings {
    /// Find the maximum spanning forest
    #[arg(long)]
    pub maximum: bool,
}

/// A task that only needs naming.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoSettings {}

impl MstSettings {
    pub fn goal(&self) -> Goal {
        if self.maximum { Goal::Maximum } else { Goal::Minimum }
    }
}

#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunSettings {
    /// Where the result goes: .h5, .csv or .mtx [default: only the summary]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Check the result independently before writing it
    #[arg(long)]
    pub verify: bool,

    /// Solve N more times and report the median time
    #[arg(long, value_name = "N")]
    pub repeat: Option<u32>,
}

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

    fn overridden_by(self, flags: Self) -> Self {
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
}

impl Settings {
    /// Flags replace what they name, and what they rule out. A task's table among them stands for
    /// flags that were given, and the config must have that task.
    pub fn overridden_by(self, flags: Self) -> crate::Result<Self> {
        let unused = [
            ("[mst]", flags.mst.is_some() && self.mst.is_none()),
            ("[color]", flags.color.is_some() && self.color.is_none()),
            ("[cluster]", flags.cluster.is_some() && self.cluster.is_none()),
            ("[points]", flags.points.is_some() && !self.takes_points()),
        ];
        if let Some((table, _)) = unused.iter().find(|(_, is_unused)| *is_unused) {
            return Err(Error::Usage(format!(
                "some flags are for {table}, which the config does not have"
            )));
        }
        let takes_points = self.takes_points();
        let run = RunSettings {
            output: flags.run.output.or(self.run.output),
            verify: flags.run.verify || self.run.verify,
            repeat: flags.run.repeat.or(self.run.repeat),
        };
        let points = takes_points.then(|| {
            self.points.unwrap_or_default().overridden_by(flags.points.unwrap_or_default())
        });
        Ok(Self {
            points,
            knn: self.knn,
            cluster: self
                .cluster
                .map(|cluster| cluster.overridden_by(flags.cluster.unwrap_or_default())),
            input: self.input.overridden_by(flags.input),
            mst: flags.mst.or(self.mst),
            color: self.color.map(|color| color.overridden_by(flags.color.unwrap_or_default())),
            partition: self.partition,
            devices: self.devices.overridden_by(flags.devices),
            run,
        })
    }

    pub(super) fn goal(&self) -> Goal {
        self.mst.as_ref().map(MstSettings::goal).unwrap_or_default()
    }

    pub(super) fn tables(&self) -> Vec<Table> {
        let asked = [
            (self.mst.is_some(), Table::Forest),
            (self.color.is_some(), Table::Coloring),
            (self.partition.is_some(), Table::Partition),
            (self.knn.is_some(), Table::Neighbours),
            (self.cluster.is_some(), Table::Clusters),
        ];
        asked.into_iter().filter_map(|(is_asked, table)| is_asked.then_some(table)).collect()
    }

    pub(super) fn takes_points(&self) -> bool {
        self.points.is_some()
            || self.knn.is_some()
            || (self.cluster.is_some() && self.mst.is_none())
    }

    /// The kernels that can be loaded before the input is known.
    pub(super) fn modules(&self) -> Vec<Module> {
        let forest = self.mst.iter().filter(|_| !self.takes_points()).map(|_| mst::MODULE);
        forest.chain(self.color.iter().map(|_| color::MODULE)).collect()
    }

    pub(super) fn needs_devices(&self) -> bool {
        self.tables() != [Table::Partition]
    }

    pub(super) fn check(&self) -> crate::Result<()> {
        let DeviceSettings { workers, parts, partitioner, partition_file, .. } = &self.devices;
        let mistake = if self.tables().is_empty() {
            "the config names no task; add a table such as [mst]".into()
        } else if workers.is_some_and(|workers| !(1..=MOST_WORKERS).contains(&workers)) {
            format!("--workers must be from 1 to {MOST_WORKERS}")
        } else if parts.is_some_and(|parts| !(1..=MAX_PARTS).contains(&parts)) {
            format!("--parts must be from 1 to {MAX_PARTS}")
        } else if partitioner.is_some() && partition_file.is_some() {
            "choose `partitioner` or `partition_file`, not both".into()
        } else if self.partition.is_some() && parts.is_none() && partition_file.is_none() {
            "say how many parts to make, with --parts K".into()
        } else if self.takes_points() {
            return self.check_point_tasks();
        } else {
            self.cluster.as_ref().map(ClusterSettings::resolve).transpose()?;
            return self.color.as_ref().map_or(Ok(()), ColorSettings::check);
        };
        Err(Error::Usage(mistake))
    }

    fn check_point_tasks(&self) -> crate::Result<()> {
        let DeviceSettings { parts, partitioner, partition_file, .. } = &self.devices;
        let points = self.points.clone().unwrap_or_default();
        let clustering = self.cluster.as_ref().map(ClusterSettings::resolve).transpose()?;
        let mistake = if self.color.is_some() || self.partition.is_some() {
            "[color] and [partition] take a graph, not points"
        } else if parts.is_some() || partitioner.is_some() || partition_file.is_some() {
            "points are split by --device-memory alone; leave out the flags for parts"
        } else if self.mst.as_ref().is_some_and(|mst| mst.maximum) {
            "--maximum takes a graph, not points"
        } else if points.k == Some(0) || (self.knn.is_some() && points.k.is_none()) {
            "say how many neighbours to find, with -k 1 or more"
        } else if points.approximate && (self.mst.is_none() || clustering.is_some()) {
            "--approximate goes with `mst --points`; `cluster` can then cut that result"
        } else if self.mst.is_some() && matches!(clustering, Some(Clustering::Hdbscan { .. })) {
            "HDBSCAN's result has its own tree, of mutual reachability; leave out [mst]"
        } else {
            return Ok(());
        };
        Err(Error::Usage(mistake.into()))
    }

    /// All but what may differ from machine to machine. Files are compared by their content, later.
    pub(super) fn shared_by_ranks(&self, version: &str) -> serde_json::Value {
        let mut shared = self.clone();
        (shared.input.path, shared.input.url, shared.run.output) = (None, None, None);
        let devices = &mut shared.devices;
        (devices.gpus, devices.threads, devices.rendezvous, devices.rendezvous_seconds) =
            Default::default();
        devices.partition_file = devices.partition_file.as_ref().map(|_| "given".into());
        let mut shared = to_json(&shared);
        shared["version"] = version.into();
        shared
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

/// Reads a config value as the flag would read it, so `[0, 1]` is `0,1`.
pub(super) fn as_flag_value<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err = String>,
{
    let text = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text,
        toml::Value::Array(items) => {
            items.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
        }
        other => other.to_string(),
    };
    text.parse().map(Some).map_err(serde::de::Error::custom)
}
