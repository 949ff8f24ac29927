//! Loading the embedded PTX, and launching its kernels.

use std::collections::hash_map::Entry;
use std::marker::PhantomData;
use std::sync::{Arc, PoisonError};

use cudarc::driver::sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
use cudarc::driver::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
use cudarc::driver::{CudaFunction, CudaModule, DeviceRepr, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;

use super::Gpu;
use super::gate::not_during_a_collective;
use super::step::{Arguments, Kernel, Module, Parameter, Variants};
use crate::Result;

/// A kernel that a GPU is ready to run.
pub struct LoadedKernel<'a, A> {
    gpu: &'a Gpu,
    function: CudaFunction,
    block: u32,
    shared_bytes: u32,
    resident_blocks: usize,
    arguments: PhantomData<fn(A)>,
}

// SAFETY: it starts with the bytes of a kernel's parameter, and the driver reads only those.
unsafe impl DeviceRepr for Parameter {}

impl Gpu {
    /// Runs the kernels that a T4 would, so that a newer GPU can test them.
    pub fn with_oldest_kernels(mut self) -> Self {
        self.prefers_newer_kernels = false;
        self
    }

    pub fn runs_hopper_kernels(&self) -> bool {
        self.prefers_newer_kernels && self.info().compute_capability == (9, 0)
    }

    /// The driver compiles a module when it is first asked for, so ask early.
    pub fn load(&self, module: Module) -> Result<Arc<CudaModule>> {
        let &Variants { ptx, ptx_80, ptx_90a } = module.variants;
        let newer = ptx_80
            .filter(|_| self.prefers_newer_kernels && self.info().compute_capability >= (8, 0));
        let newer = ptx_90a.filter(|_| self.runs_hopper_kernels()).or(newer);
        let key = (module.name, newer.is_some());
        let mut loaded = self.modules.lock().unwrap_or_else(PoisonError::into_inner);
        if let Entry::Vacant(place) = loaded.entry(key) {
            let _not_now = not_during_a_collective();
            place.insert(self.stream.context().load_module(Ptx::from_src(newer.unwrap_or(ptx)))?);
        }
        Ok(loaded[&key].clone())
    }

    /// Queues a kernel of common/steps.h, with a thread for each item.
    ///
    /// # Safety
    /// The parameter is that kernel's. If it returns flags, `flags` is the address of one for each item.
    pub(super) unsafe fn run_step(
        &self,
        module: Module,
        name: &str,
        parameter: &Parameter,
        items: usize,
        flags: u64,
        (block, shared_bytes_each): (u32, u32),
    ) -> Result<()> {
        self.bind()?;
        let (function, count) = (self.load(module)?.load_function(name)?, items as u64);
        let config = config(items.div_ceil(block as usize), block, block * shared_bytes_each);
        // The driver reads only as many parameters as the kernel has.
        let mut launch = self.stream.launch_builder(&function);
        unsafe { launch.arg(parameter).arg(&count).arg(&flags).launch(config) }?;
        Ok(())
    }

    pub fn kernel<A>(&self, kernel: Kernel<A>) -> Result<LoadedKernel<'_, A>> {
        self.kernel_with_shared(kernel, 0)
    }

    /// With so much shared memory beyond what it declares. If that is too much, it has no resident blocks.
    pub fn kernel_with_shared<A>(
        &self,
        kernel: Kernel<A>,
        shared_bytes: usize,
    ) -> Result<LoadedKernel<'_, A>> {
        self.bind()?;
        let (function, block) =
            (self.load(kernel.module)?.load_function(kernel.name)?, kernel.block);
        let mut most = 0;
        if shared_bytes > 0 {
            // Always the same, since workers on one GPU share the function.
            most = self
                .stream
                .context()
                .attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
                - function.shared_size_bytes()?;
            function.set_attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most)?;
        }
        let on_each = match shared_bytes <= most as usize {
            true => function.occupancy_max_active_blocks_per_multiprocessor(
                block,
                shared_bytes,
                None,
            )?,
            false => 0,
        };
        let resident_blocks = (on_each * self.info().multiprocessors) as usize;
        Ok(LoadedKernel {
            gpu: self,
            function,
            block,
            shared_bytes: shared_bytes as u32,
            resident_blocks,
            arguments: PhantomData,
        })
    }
}

impl<A: Arguments> LoadedKernel<'_, A> {
    /// How many blocks the GPU runs at once.
    pub fn resident_blocks(&self) -> usize {
        self.resident_blocks
    }

    pub fn blocks_for(&self, threads: usize) -> usize {
        threads.div_ceil(self.block as usize)
    }

    /// Queues the kernel, unless there are no blocks.
    pub fn launch(&self, blocks: usize, arguments: A::Borrowing<'_>) -> Result<()> {
        if blocks > 0 {
            let parameter = Parameter::of(&arguments, true);
            let mut launch = self.gpu.stream.launch_builder(&self.function);
            // SAFETY: the parameter is the kernel's, and its arrays are freed in the stream's order.
            unsafe {
                launch.arg(&parameter).launch(config(blocks, self.block, self.shared_bytes))
            }?;
        }
        Ok(())
    }

    /// Queues the kernel with at least this many threads.
    pub fn launch_threads(&self, threads: usize, arguments: A::Borrowing<'_>) -> Result<()> {
        self.launch(self.blocks_for(threads), arguments)
    }

    /// Queues a kernel that strides over its work and may use grid barriers, with at most
    /// `blocks` blocks, all running at once.
    pub fn launch_cooperative(&self, blocks: usize, arguments: A::Borrowing<'_>) -> Result<()> {
        let config = config(blocks.clamp(1, self.resident_blocks), self.block, self.shared_bytes);
        let parameter = Parameter::of(&arguments, true);
        let mut launch = self.gpu.stream.launch_builder(&self.function);
        // SAFETY: as in `launch`.
        unsafe { launch.arg(&parameter).launch_cooperative(config) }?;
        Ok(())
    }
}

fn config(blocks: usize, block: u32, shared_mem_bytes: u32) -> LaunchConfig {
    let blocks = u32::try_from(blocks).unwrap_or(u32::MAX);
    LaunchConfig { grid_dim: (blocks, 1, 1), block_dim: (block, 1, 1), shared_mem_bytes }
}
