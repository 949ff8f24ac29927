//! Everything that a job can be told. A config's keys are the flags' names.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use bytesize::ByteSize;
use clap::Args;
use serde::{Deserialize, Deserializer, Serialize};

use super::InputSettings;
use crate::model::Goal;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub input: InputSettings,
    pub mst: Option<MstSettings>,
    pub devices: DeviceSettings,
    pub run: RunSettings,
}

#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MstSettings {
    /// Find the maximum spanning forest
    #[arg(long)]
    pub maximum: bool,
}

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
    #[arg(long, value_name = "LIST", conflicts_with = "cpu")]
    #[serde(deserialize_with = "as_flag_value")]
    pub gpus: Option<Gpus>,

    /// Use the CPU
    #[arg(long)]
    pub cpu: bool,

    /// Use at most N threads [default: one a core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,

    /// Memory cap for each worker, such as 256MiB [default: what is free]
    #[arg(long, value_name = "SIZE")]
    #[serde(deserialize_with = "as_flag_value")]
    pub device_memory: Option<Bytes>,
}

impl Settings {
    /// Flags replace what they name, and what they rule out.
    pub fn overridden_by(self, flags: Self) -> Self {
        let (file, given) = (self.devices, flags.devices);
        let names_devices = given.gpus.is_some() || given.cpu;
        let devices = DeviceSettings {
            gpus: if names_devices { given.gpus } else { file.gpus },
            cpu: if names_devices { given.cpu } else { file.cpu },
            threads: given.threads.or(file.threads),
            device_memory: given.device_memory.or(file.device_memory),
        };
        let run = RunSettings {
            output: flags.run.output.or(self.run.output),
            verify: flags.run.verify || self.run.verify,
            repeat: flags.run.repeat.or(self.run.repeat),
        };
        let mst = flags.mst.filter(|mst| mst.maximum).or(self.mst);
        Self { input: self.input.overridden_by(flags.input), mst, devices, run }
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
fn as_flag_value<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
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
