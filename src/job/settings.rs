//! Everything that a job can be told. A config's keys are the flags' names.

use std::path::PathBuf;
use std::str::FromStr;

use clap::Args;
use serde::{Deserialize, Deserializer, Serialize};

use super::point_settings::Clustering;
use super::summary::to_json;
use super::{ClusterSettings, ColorSettings, DeviceSettings, InputSettings, PointSettings};
use crate::device::Module;
use crate::io::result::Table;
use crate::model::{Goal, Metric};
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

    pub(super) fn metric(&self) -> Metric {
        self.points.as_ref().and_then(|points| points.metric).unwrap_or_default()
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
        self.devices.check()?;
        let DeviceSettings { parts, partition_file, .. } = &self.devices;
        let mistake = if self.tables().is_empty() {
            "the config names no task; add a table such as [mst]"
        } else if self.partition.is_some() && parts.is_none() && partition_file.is_none() {
            "say how many parts to make, with --parts K"
        } else if self.takes_points() {
            return self.check_point_tasks();
        } else {
            self.cluster.as_ref().map(ClusterSettings::resolve).transpose()?;
            return self.color.as_ref().map_or(Ok(()), ColorSettings::check);
        };
        Err(Error::Usage(mistake.into()))
    }

    fn check_point_tasks(&self) -> crate::Result<()> {
        let DeviceSettings { parts, partitioner, partition_file, .. } = &self.devices;
        let points = self.points.clone().unwrap_or_default();
        let clustering = self.cluster.as_ref().map(ClusterSettings::resolve).transpose()?;
        let mistake = if self.color.is_some() || self.partition.is_some() {
            "[color] and [partition] take a graph, not points"
        } else if parts.is_some() || partitioner.is_some() || partition_file.is_some() {
            "points are split by --device-memory alone; leave out the flags for parts"
        } else if self.goal() == Goal::Maximum {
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
