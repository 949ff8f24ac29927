//! The ways in which workers exchange data.

use serde::{Deserialize, Serialize};

/// How workers exchange data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    /// There is one worker.
    #[default]
    #[cfg_attr(feature = "cli", value(skip))]
    #[serde(skip_deserializing)]
    None,
    /// Through host memory, and between processes over TCP
    Channel,
    /// From GPU to GPU
    Nccl,
}
