//! The interface of kernels/color/coloring.cu: the structs it shares, and its launches.

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::device::{Gpu, Kernel, Module, Pointer};

pub const MODULE: Module =
    Module { name: "coloring", ptx: include_str!("../../kernels/ptx/coloring.ptx"), ptx_80: None };

pub const LARGE_DEGREE: u32 = 32;
const FIT_BLOCK: u32 = 512;
const PEEL_BLOCK: u32 = 1024;

pub const BY_DEGREE: u32 = 0;
pub const IN_ORDER: u32 = 1;
pub const UNSORTED: u32 = 2;

pub type Waiting = [u32; 4];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Counters {
    slots: [[u64; 4]; 3],
    pub rounds: u32,
    pub highest_theta: u32,
    pub highest_degree: u32,
    front: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Problem {
    pub offsets: Pointer<u32>,
    pub neighbours: Pointer<u32>,
    pub ranks: Pointer<u32>,
    pub states: Pointer<u32>,
    pub order: Pointer<u32>,
    pub queues: Pointer<Waiting>,
    pub awaited: Pointer<u32>,
    pub bitmaps: Pointer<u32>,
    pub bins: Pointer<u32>,
    pub counters: Pointer<Counters>,
    pub vertex_count: u32,
    pub large_count: u32,
    pub ranking: u32,
    pub class_shift: u32,
    pub salt: u32,
    pub theta: u32,
    pub bumping: u32,
    pub adaptive: u32,
    pub rounds_a_raise: u32,
    pub unused: u32,
}

#[derive(Clone, Copy)]
pub enum Step {
    MeasureDegrees,
    OrderByDegree,
    OrderBySize,
    AllocatePriorities,
    OpenStates,
    AllocateColors,
}

pub struct Kernels {
    kernels: [Kernel<Problem>; 6],
    threads: usize,
}

impl Kernels {
    /// `threads` is how many the graph can keep busy.
    pub fn new(gpu: &Gpu, threads: usize) -> Result<Self> {
        let kernels = [
            gpu.kernel(MODULE, "measure_degrees", FIT_BLOCK)?,
            gpu.kernel(MODULE, "order_by_degree", FIT_BLOCK)?,
            gpu.kernel(MODULE, "order_by_size", FIT_BLOCK)?,
            gpu.kernel(MODULE, "allocate_priorities", PEEL_BLOCK)?,
            gpu.kernel(MODULE, "open_states", FIT_BLOCK)?,
            gpu.kernel(MODULE, "allocate_colors", FIT_BLOCK)?,
        ];
        Ok(Self { kernels, threads })
    }

    /// # Safety
    /// The problem's arrays have the lengths that `cuda::rank` gives them, and hold what the
    /// steps before this one leave there.
    pub unsafe fn launch(&self, gpu: &Gpu, step: Step, problem: Problem) -> Result<()> {
        let kernel = &self.kernels[step as usize];
        // SAFETY: the caller vouches for the problem; every kernel strides over its work.
        unsafe { kernel.launch_cooperative(gpu, kernel.blocks_for(self.threads), problem) }
    }
}
