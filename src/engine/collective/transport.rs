//! What every way of exchanging results offers.

use serde::{Deserialize, Serialize};

use crate::Result;

/// How workers exchange results.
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

pub trait Collective: Send + Sync {
    /// Every worker calls this at once, and `sizes` has the length of each one's bytes. The worker
    /// that `receives` for its process gets them all, by rank; the others get none.
    fn all_gather(&mut self, own: Vec<u8>, sizes: &[usize], receives: bool)
    -> Result<Vec<Vec<u8>>>;
}
