//! Embedded PTX, and launches of kernels that take their arguments as one struct.

use std::collections::hash_map::Entry;
use std::marker::PhantomData;
use std::sync::{Arc, PoisonError};

use bytemuck::NoUninit;
use cudarc::driver::{CudaFunction, CudaModule, DeviceRepr, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;

use super::gate::not_during_a_collective;
use super::{Gpu, Module};
use crate::Result;

/// A kernel whose one parameter is an `A`.
pub struct Kernel<A> {
    function: CudaFunction,
    block: u32,
    resident_blocks: u32,
    argument: PhantomData<fn(A)>,
}

#[repr(transparent)]
struct ByValue<A>(A);

// SAFETY: `NoUninit` types are plain bytes with a defined layout.
unsafe impl<A: NoUninit> DeviceRepr for ByValue<A> {}

impl Gpu {
    /// Runs the kernels that a T4 would, so that a newer GPU can test them.
    pub fn with_oldest_kernels(mut self) -> Self {
        self.prefers_newer_kernels = false;
        self
    }

    /// The driver compiles a module when it is first asked for, so ask early.
    pub fn load(&self, module: Module) -> Result<Arc<CudaModule>> {
        let newer = module
            .ptx_80
            .filter(|_| self.prefers_newer_kernels && self.info().compute_capability >= (8, 0));
        let key = (module.name, newer.is_some());
        let mut loaded = self.modules.lock().unwrap_or_else(PoisonError::into_inner);
        if let Entry::Vacant(place) = loaded.entry(key) {
            let _not_now = not_during_a_collective();
            place.insert(
                self.stream.context().load_module(Ptx::from_src(newer.unwrap_or(module.ptx)))?,
            );
        }
        Ok(loaded[&key].clone())
    }

    /// Queues a kernel of common/steps.h, with a thread for each item.
    ///
    /// # Safety
    /// As for [`Kernel::launch`].
    pub(super) unsafe fn run_step<A: NoUninit>(
        &self,
        module: Module,
        name: &str,
        items: usize,
        (block, shared_bytes_each): (u32, u32),
        argument: A,
    ) -> Result<()> {
        self.bind()?;
        let function = self.load(module)?.load_function(name)?;
        let (argument, count) = (ByValue(argument), items as u64);
        let mut launch = self.stream.launch_builder(&function);
        unsafe {
            launch.arg(&argument).arg(&count).launch(LaunchConfig {
                shared_mem_bytes: block * shared_bytes_each,
                ..config(items.div_ceil(block as usize) as u32, block)
            })
        }?;
        Ok(())
    }

    /// `block` is the number of threads in a block that the kernel was written for.
    pub fn kernel<A>(&self, module: Module, name: &str, block: u32) -> Result<Kernel<A>> {
        self.bind()?;
        let function = self.load(module)?.load_function(name)?;
        let on_each = function.occupancy_max_active_blocks_per_multiprocessor(block, 0, None)?;
        let resident_blocks = on_each * self.info().multiprocessors;
        Ok(Kernel { function, block, resident_blocks, argument: PhantomData })
    }
}

impl<A: NoUninit> Kernel<A> {
    /// How many blocks the GPU runs at once.
    pub fn resident_blocks(&self) -> u32 {
        self.resident_blocks
    }

    pub fn blocks_for(&self, threads: usize) -> usize {
        threads.div_ceil(self.block as usize)
    }

    /// Queues the kernel; no blocks, no launch.
    ///
    /// # Safety
    /// `argument` has the layout of the kernel's parameter and meets the kernel's conditions, and
    /// the memory that it points to lives until the stream has run the kernel.
    pub unsafe fn launch(&self, gpu: &Gpu, blocks: usize, argument: A) -> Result<()> {
        if blocks > 0 {
            let config = config(blocks as u32, self.block);
            let argument = ByValue(argument);
            unsafe { gpu.stream.launch_builder(&self.function).arg(&argument).launch(config) }?;
        }
        Ok(())
    }

    /// Queues the kernel with at least this many threads.
    ///
    /// # Safety
    /// As for [`Kernel::launch`].
    pub unsafe fn launch_threads(&self, gpu: &Gpu, threads: usize, argument: A) -> Result<()> {
        unsafe { self.launch(gpu, self.blocks_for(threads), argument) }
    }

    /// Queues a kernel that strides over its work and may use grid barriers, with at most
    /// `blocks` blocks, all running at once.
    ///
    /// # Safety
    /// As for [`Kernel::launch`].
    pub unsafe fn launch_cooperative(&self, gpu: &Gpu, blocks: usize, argument: A) -> Result<()> {
        let config = config(blocks.clamp(1, self.resident_blocks as usize) as u32, self.block);
        let argument = ByValue(argument);
        let mut launch = gpu.stream.launch_builder(&self.function);
        unsafe { launch.arg(&argument).launch_cooperative(config) }?;
        Ok(())
    }
}

fn config(blocks: u32, block: u32) -> LaunchConfig {
    LaunchConfig { grid_dim: (blocks, 1, 1), block_dim: (block, 1, 1), shared_mem_bytes: 0 }
}
