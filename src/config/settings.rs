//! Everything that a job can be told. A config's keys are the flags' names.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::{Deserialize, Serialize};

use super::{ClusterSettings, DeviceSettings, KnnSettings, PairsSettings, PointSettings};
use crate::generate::Recipe;
use crate::{ColorOptions, Column, ReadOptions};

/// A job, with a table for each of its tasks. docs/commands.md lists the keys.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub input: InputSettings,
    pub mst: Option<MstSettings>,
    pub color: Option<ColorOptions>,
    pub partition: Option<NoSettings>,
    /// With these, the input is a point set.
    pub points: Option<PointSettings>,
    pub knn: Option<KnnSettings>,
    pub pairs: Option<PairsSettings>,
    pub cluster: Option<ClusterSettings>,
    pub devices: DeviceSettings,
    pub run: RunSettings,
    /// The config that they came from.
    #[serde(skip)]
    pub config: Option<PathBuf>,
    /// A caller's label for each vertex, in place of a file of seeds.
    #[serde(skip)]
    pub given_seeds: Option<Arc<[i64]>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InputSettings {
    pub path: Option<PathBuf>,
    pub url: Option<String>,
    pub generate: Option<Recipe>,
    #[serde(flatten)]
    pub options: ReadOptions,
}

impl InputSettings {
    pub fn file(path: Option<PathBuf>, options: ReadOptions) -> Self {
        Self { path, options, ..Self::default() }
    }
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

#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Output")]
pub struct RunSettings {
    /// Where the result goes: .h5, .csv, .tsv, .parquet, .graphml, .nwk, .mtx or .part [default: only the summary]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Carry these columns of the input into the output's table
    #[arg(long, value_name = "C,C", value_delimiter = ',')]
    pub keep_columns: Vec<Column>,

    /// Check the result independently before writing it
    #[arg(long)]
    pub verify: bool,

    /// Solve N more times and report the median time
    #[arg(long, value_name = "N")]
    pub repeat: Option<u32>,

    /// Run one worker at a time, to time each as if it had the machine to itself
    #[arg(long)]
    pub in_turn: bool,

    /// The caller will look at nothing but the clusters' labels.
    #[arg(skip)]
    #[serde(skip)]
    pub only_labels: bool,

    /// The caller will look at nothing but the summary and the output.
    #[arg(skip)]
    #[serde(skip)]
    pub only_summary: bool,
}
