//! Running the steps of kernels/common/steps.h, which are one source for both back ends.

use std::ffi::c_void;

use bytemuck::NoUninit;
use rayon::prelude::*;

use super::{Device, Module};
use crate::Result;
use crate::progress::{Progress, Silent};

/// The items of one task of the CPU. It is a multiple of 64, so that no two share a word of flags.
const TASK: usize = 1 << 13;
const BLOCK: u32 = 256;
/// The same two for items that each take long.
const LONG_TASK: usize = 64;
const LONG_BLOCK: u32 = 64;

const SWEEPERS: usize = 1 << 18;
const SWEPT_RUN: usize = 1 << 14;

#[derive(Clone, Copy)]
pub struct Step {
    pub module: Module,
    pub name: &'static str,
    pub on_cpu: unsafe extern "C" fn(arguments: *const c_void, first: u64, end: u64),
}

#[inline]
pub fn has_avx2() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// The step of this name in a module. A vector step also names its build for AVX2.
macro_rules! step {
    ($module:expr, $name:ident or $wide:ident) => {{
        let mut step = step!($module, $name);
        if $crate::device::has_avx2() {
            step.on_cpu = step!($module, $wide).on_cpu;
        }
        step
    }};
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
        unsafe { self.run_in_tasks(step, items, TASK, arguments) }
    }

    /// The same for a step without flags, of which a task of the CPU takes so many items.
    ///
    /// # Safety
    /// As for [`Self::run`].
    pub unsafe fn run_in_tasks<A: NoUninit + Sync>(
        &self,
        step: Step,
        items: usize,
        task: usize,
        arguments: A,
    ) -> Result<()> {
        match self {
            _ if items == 0 => Ok(()),
            Self::Gpu(gpu) => unsafe {
                gpu.run_step(step.module, step.name, items, (BLOCK, 0), arguments)
            },
            Self::Cpu(_) => {
                unsafe { step.run_on_cpu(items, task, arguments, &Silent) };
                Ok(())
            }
        }
    }

    /// The same for a step that sweeps over `count` indices.
    ///
    /// # Safety
    /// As for [`Self::run`].
    pub unsafe fn sweep<A: NoUninit + Sync>(
        &self,
        step: Step,
        count: usize,
        arguments: A,
    ) -> Result<()> {
        let items = if self.is_gpu() { count.min(SWEEPERS) } else { count.div_ceil(SWEPT_RUN) };
        unsafe { self.run_in_tasks(step, items, 1, arguments) }
    }

    /// The same for items that each take long. On a GPU, all lanes of the last warp run, and each has
    /// `shared_bytes`. The CPU stops early if the work is cancelled.
    ///
    /// # Safety
    /// As for [`Self::run`].
    pub unsafe fn run_long<A: NoUninit + Sync>(
        &self,
        step: Step,
        items: usize,
        shared_bytes: u32,
        arguments: A,
        progress: &dyn Progress,
    ) -> Result<()> {
        match self {
            _ if items == 0 => {}
            Self::Gpu(gpu) => unsafe {
                gpu.run_step(
                    step.module,
                    step.name,
                    items.next_multiple_of(32),
                    (LONG_BLOCK, shared_bytes),
                    arguments,
                )
            }?,
            Self::Cpu(_) => unsafe { step.run_on_cpu(items, LONG_TASK, arguments, progress) },
        }
        progress.check()
    }
}

impl Step {
    unsafe fn run_on_cpu<A: Sync>(
        self,
        items: usize,
        task: usize,
        arguments: A,
        progress: &dyn Progress,
    ) {
        let firsts = (0..items).into_par_iter().step_by(task).with_max_len(16);
        firsts.filter(|_| !progress.is_cancelled()).for_each(|first| unsafe {
            (self.on_cpu)(
                (&raw const arguments).cast(),
                first as u64,
                items.min(first + task) as u64,
            )
        })
    }
}
