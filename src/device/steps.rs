//! Running the steps of kernels/common/steps.h, which are one source for both back ends.

use std::ffi::c_void;

use bytemuck::NoUninit;
use rayon::prelude::*;

use super::{Device, Module};
use crate::Result;

/// The items of one task of the CPU. It is a multiple of 64, so that no two share a word of flags.
const TASK: usize = 1 << 13;

#[derive(Clone, Copy)]
pub struct Step {
    pub module: Module,
    pub name: &'static str,
    pub on_cpu: unsafe extern "C" fn(arguments: *const c_void, first: u64, end: u64),
}

/// The step of this name in a module.
macro_rules! step {
    ($module:expr, $name:ident) => {{
        unsafe extern "C" {
            #[link_name = concat!("mst_cluster_", stringify!($name))]
            fn on_cpu(arguments: *const std::ffi::c_void, first: u64, end: u64);
        }
        $crate::device::Step { module: $module, name: stringify!($name), on_cpu }
    }};
}
pub(crate) use step;

impl Device {
    /// Runs `step` for each of `items`.
    ///
    /// # Safety
    /// `arguments` is the step's struct, and points to arrays on this device that are as long as
    /// the step takes them to be.
    pub unsafe fn run<A: NoUninit + Sync>(
        &self,
        step: Step,
        items: usize,
        arguments: A,
    ) -> Result<()> {
        match self {
            _ if items == 0 => {}
            Self::Gpu(gpu) => unsafe { gpu.run_step(step.module, step.name, items, arguments) }?,
            Self::Cpu(_) => (0..items).into_par_iter().step_by(TASK).for_each(|first| unsafe {
                (step.on_cpu)(
                    (&raw const arguments).cast(),
                    first as u64,
                    items.min(first + TASK) as u64,
                )
            }),
        }
        Ok(())
    }
}
