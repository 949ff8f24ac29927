//! The interface of kernels/mst: the structs it shares, and its launches.

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::device::{Gpu, Kernel, Module, Pointer};

pub const MODULE: Module =
    Module { name: "boruvka", ptx: include_str!("../../kernels/ptx/boruvka.ptx"), ptx_80: None };

const BLOCK: usize = 512;
const WARP: usize = 32;
const ROUND_SLOTS: usize = 64;

pub type ListedEdge = [u32; 4];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Counters {
    threshold_key: u64,
    least_key: u64,
    threshold_id: u32,
    summary_shift: u32,
    finished: u32,
    unused: u32,
    live: [u32; ROUND_SLOTS],
    unresolved: [u32; ROUND_SLOTS],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Problem {
    pub u: Pointer<u32>,
    pub v: Pointer<u32>,
    pub weights: Pointer<u32>,
    pub list: Pointer<ListedEdge>,
    pub segment_sizes: Pointer<u32>,
    pub bids: Pointer<u64>,
    pub links: Pointer<u32>,
    pub chosen: Pointer<u64>,
    pub leftover: Pointer<u64>,
    pub counters: Pointer<Counters>,
    pub vertex_count: u32,
    pub edge_count: u32,
    pub boundary: u32,
    pub segment_length: u32,
    pub segment_count: u32,
    pub light_rank: u32,
    pub weight_type: u32,
    pub maximum: u32,
}

/// The kernels of one solve, in order.
pub struct Schedule {
    steps: Vec<Kernel<Problem>>,
    blocks: usize,
}

impl Schedule {
    pub fn new(gpu: &Gpu, items: usize, filtered: bool, wide: bool) -> Result<Self> {
        let steps = [
            ("sample_weights", filtered || wide),
            ("propose_input", !filtered),
            ("settle_input_ties", !filtered && wide),
            ("hook_input", !filtered),
            ("find_input_roots", !filtered),
            ("list_light_edges", filtered),
            ("run_light_rounds", filtered),
            ("list_crossing_edges", true),
            ("run_later_rounds", !filtered),
            ("run_heavy_rounds", filtered),
        ];
        let steps = (steps.into_iter().filter(|&(_, wanted)| wanted))
            .map(|(name, _)| gpu.kernel(MODULE, name, BLOCK as u32))
            .collect::<Result<_>>()?;
        // A small graph takes few blocks, whose barriers are quicker.
        Ok(Self { steps, blocks: items.div_ceil(2 * BLOCK).max(1) })
    }

    /// The warps that share the edge list in the last kernel.
    pub fn warps(&self) -> usize {
        let resident = self.steps.last().map_or(1, |rounds| rounds.resident_blocks() as usize);
        self.blocks.min(resident) * BLOCK / WARP
    }

    /// # Safety
    /// The problem's arrays have the lengths and starting values that `cuda::Solver` gives them,
    /// every end is below its vertex count, and it has an edge.
    pub unsafe fn launch(&self, gpu: &Gpu, problem: Problem) -> Result<()> {
        // SAFETY: the caller vouches for the problem; every kernel strides over its work.
        (self.steps.iter())
            .try_for_each(|step| unsafe { step.launch_cooperative(gpu, self.blocks, problem) })
    }
}
