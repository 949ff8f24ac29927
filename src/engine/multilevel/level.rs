//! One level of the hierarchy, and making the next coarser.

use mst_cluster_partition::{self as partitioner, EdgeList};

use super::kernels::{self, CoarsenArgs, LONE_RUN, WeighArgs};
use super::quotient::{Grouping, Quotient};
use super::tuning::{MOST_PIECE_NUMBERS, PIECE_NUMBERS_PER_VERTEX};
use crate::Result;
use crate::device::{Buffer, DeviceEdges, Flags};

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
        let (mut loads, mut sizes) = (device.allocate(runs)?, device.allocate(runs)?);
        let arguments = WeighArgs {
            edges: edges.view().columns(),
            loads: loads.view_mut(),
            sizes: sizes.view_mut(),
            vertex_count: vertices.into(),
            run_shift: run_shift.into(),
            per_vertex,
            per_edge_end,
        };
        device.run(kernels::weigh_runs, runs, arguments)?;
        device.run(kernels::weigh_edges, edges.len(), arguments)?;
        Ok(Self { edges, loads, sizes })
    }

    pub fn vertex_count(&self) -> usize {
        self.loads.len()
    }

    /// Calls `work` with a copy of this level on the host.
    pub fn on_host<T>(&self, work: impl FnOnce(partitioner::Quotient) -> T) -> Result<T> {
        let (device, edges) = (self.edges.device(), self.edges.view());
        let (u, v, weights) =
            (device.read(edges.u)?, device.read(edges.v)?, device.read(edges.wide)?);
        Ok(work(partitioner::Quotient {
            edges: EdgeList { vertex_count: edges.vertices, u: &u, v: &v },
            weights: &weights,
            loads: device.read(self.loads.view())?,
            sizes: device.read(self.sizes.view())?,
        }))
    }

    /// The coarser level, and the vertex of it that each of ours went into.
    pub fn coarsen(&self, most_load: u64) -> Result<(Self, Buffer<u32>)> {
        let (device, vertices) = (self.edges.device(), self.vertex_count());
        let (mut clusters, mut best, mut parents) =
            (device.allocate(vertices)?, device.zeros(vertices)?, device.allocate(vertices)?);
        let first_piece = vertices + vertices.div_ceil(LONE_RUN);
        let piece_count = (PIECE_NUMBERS_PER_VERTEX * vertices).min(MOST_PIECE_NUMBERS);
        let mut marked = Flags::zeros(device, first_piece + piece_count)?;
        let level = CoarsenArgs {
            edges: self.edges.view().columns(),
            loads: self.loads.view(),
            sizes: self.sizes.view(),
            clusters: clusters.view_mut(),
            vertex_count: vertices as u64,
            first_piece: first_piece as u64,
            piece_count: piece_count as u64,
            most_load,
            ..Default::default()
        };
        let arguments = CoarsenArgs {
            best: best.view_mut(),
            parents: parents.view_mut(),
            marks: marked.view_mut(),
            ..level
        };
        device.run(kernels::rate_edges, self.edges.len(), arguments)?;
        device.run(kernels::choose_parents, vertices, arguments)?;
        device.run(kernels::find_trees, vertices, arguments)?;
        device.clear(arguments.best)?;
        device.run(kernels::weigh_trees, vertices, arguments)?;
        device.run(kernels::mark_clusters, vertices, arguments)?;
        drop((best, parents));
        let ranks = marked.ranks(device)?;
        let (mut loads, mut sizes) = (device.zeros(ranks.count)?, device.zeros(ranks.count)?);
        let arguments = CoarsenArgs {
            marked: ranks.ranked(),
            cluster_loads: loads.view_mut(),
            cluster_sizes: sizes.view_mut(),
            ..level
        };
        device.run(kernels::number_clusters, vertices, arguments)?;
        device.run(kernels::weigh_clusters, vertices, arguments)?;
        let edges = Quotient::of(
            device,
            self.edges.view(),
            Grouping::Clusters(&clusters),
            ranks.count as u32,
        )?;
        Ok((Self { edges, loads, sizes }, clusters))
    }
}
