//! A worker's processor: a GPU or the CPU.

use super::{Budget, Gpu};

pub enum Device {
    Cpu(Budget),
    Gpu(Gpu),
}

impl Device {
    pub fn budget(&self) -> &Budget {
        match self {
            Self::Cpu(budget) => budget,
            Self::Gpu(gpu) => gpu.budget(),
        }
    }

    /// The same device and budget, with copies that overlap this one's kernels.
    pub fn second_stream(&self) -> crate::Result<Self> {
        match self {
            Self::Cpu(budget) => Ok(Self::Cpu(budget.clone())),
            Self::Gpu(gpu) => gpu.second_stream().map(Self::Gpu),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Cpu(_) => "cpu".to_owned(),
            Self::Gpu(gpu) => format!("gpu {} ({})", gpu.info().ordinal, gpu.info().name),
        }
    }
}
