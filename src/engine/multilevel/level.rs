//! One level of the hierarchy, and making the next coarser.

use bytemuck::{Pod, Zeroable};

use super::quotient::{Grouping, MULTILEVEL, Quotient};
use crate::Result;
use crate::device::{Buffer, DeviceEdges, EdgeColumns, Flags, Pointer, step};

const LONE_RUN: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Weighing {
    edges: EdgeColumns,
    loads: Pointer<u64>,
    sizes: Pointer<u32>,
    vertex_count: u64,
    run_shift: u64,
    per_vertex: u64,
    per_edge_end: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Clustering {
    edges: EdgeColumns,
    loads: Pointer<u64>,
    sizes: Pointer<u32>,
    best: Pointer<u64>,
    parents: Pointer<u32>,
    clusters: Pointer<u32>,
    flags: Pointer<u64>,
    before: Pointer<u32>,
    cluster_loads: Pointer<u64>,
    cluster_sizes: Pointer<u32>,
    vertex_count: u64,
    most_load: u64,
}

pub struct Level {
    pub edges: DeviceEdges,
    pub loads: Buffer<u64>,
    /// How many of the input's vertices each stands for.
    pub sizes: Buffer<u32>,
}

impl Level {
    /// `edges` join the runs of `1 << run_shift` of that many `vertices`.
    pub fn of_runs(
        edges: DeviceEdges,
        vertices: u32,
        run_shift: u32,
        [per_vertex, per_edge_end]: [u64; 2],
    ) -> Result<Self> {
        let (device, runs) = (edges.device(), edges.view().vertices as usize);
        let (loads, sizes) = (device.allocate(runs)?, device.allocate(runs)?);
        let arguments = Weighing {
            edges: edges.view().columns(device),
            loads: loads.pointer(),
            sizes: sizes.pointer(),
            vertex_count: vertices.into(),
            run_shift: run_shift.into(),
            per_vertex,
            per_edge_end,
        };
        // SAFETY: there is a load and a size for each run.
        unsafe {
            device.run(step!(MULTILEVEL, weigh_runs), runs, arguments)?;
            device.run(step!(MULTILEVEL, weigh_edges), edges.len(), arguments)?;
        }
        Ok(Self { edges, loads, sizes })
    }

    pub fn vertex_count(&self) -> usize {
        self.loads.len()
    }

    /// The coarser level, and the vertex of it that each of ours went into.
    pub fn coarsen(&self, most_load: u64) -> Result<(Self, Buffer<u32>)> {
        let (device, vertices) = (self.edges.device(), self.vertex_count());
        let (clusters, best, parents) =
            (device.allocate(vertices)?, device.zeros(vertices)?, device.allocate(vertices)?);
        let marked = Flags::zeros(device, vertices + vertices.div_ceil(LONE_RUN))?;
        let arguments = Clustering {
            edges: self.edges.view().columns(device),
            loads: self.loads.pointer(),
            sizes: self.sizes.pointer(),
            best: best.pointer(),
            parents: parents.pointer(),
            clusters: clusters.pointer(),
            flags: marked.pointer(),
            vertex_count: vertices as u64,
            most_load,
            ..Zeroable::zeroed()
        };
        // SAFETY: each array has a place for each vertex, flag or cluster, as its name says.
        unsafe {
            device.run(step!(MULTILEVEL, rate_edges), self.edges.len(), arguments)?;
            device.run(step!(MULTILEVEL, choose_parents), vertices, arguments)?;
            device.run(step!(MULTILEVEL, find_trees), vertices, arguments)?;
            device.clear(&best)?;
            device.run(step!(MULTILEVEL, weigh_trees), vertices, arguments)?;
            device.run(step!(MULTILEVEL, mark_clusters), vertices, arguments)?;
            drop((best, parents));
            let ranks = marked.ranks(device)?;
            let (loads, sizes) = (device.zeros(ranks.count)?, device.zeros(ranks.count)?);
            let arguments = Clustering {
                before: ranks.ranked().before,
                cluster_loads: loads.pointer(),
                cluster_sizes: sizes.pointer(),
                ..arguments
            };
            device.run(step!(MULTILEVEL, number_clusters), vertices, arguments)?;
            device.run(step!(MULTILEVEL, weigh_clusters), vertices, arguments)?;
            let edges = Quotient::of(
                device,
                self.edges.view(),
                Grouping::Clusters(&clusters),
                ranks.count as u32,
            )?;
            Ok((Self { edges, loads, sizes }, clusters))
        }
    }
}
