//! Where a graph is partitioned, and how it becomes the finest level.

use std::ops::Range;

use mst_cluster_partition::{Cost, EdgeList, MAX_PARTS};

use super::level::Level;
use super::quotient::{Grouping, MOST_SLOTS, Quotient, slots_for};
use super::tuning::*;
use super::v_cycle::{suits_the_host, v_cycle};
use crate::device::{Device, DeviceEdges, EdgeView, for_each_chunk};
use crate::engine::{Parts, Team};
use crate::model::{Edges, Partition, spread_sample};
use crate::progress::Progress;
use crate::{Error, Result, memory};

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub graph: &'a Edges<'a>,
    pub count: u32,
    pub cost: Cost,
    /// Whether time matters more than the last bit of the cut.
    pub may_be_rough: bool,
}

pub fn edge_list<'a>(graph: &'a Edges) -> EdgeList<'a> {
    EdgeList { vertex_count: graph.vertex_count(), u: graph.u(), v: graph.v() }
}

/// Otherwise the graph is so small that the host takes the steps, and no device is opened.
pub fn needs_a_device(graph: &Edges, count: u32) -> bool {
    count > 1 && !suits_the_host(graph.vertex_count() as usize, graph.edge_count(), count)
}

/// Whether a sample's edges nearly all join vertices whose numbers are close, for that many parts.
/// Then there is a small cut, and runs of consecutive numbers are a free first level.
pub fn has_local_numbers(edges: EdgeView, count: u32) -> bool {
    let (samples, reach) = (edges.len().min(LOCALITY_SAMPLES), edges.vertices / count / 4);
    let is_short =
        |&edge: &usize| edges.u.on_host()[edge].abs_diff(edges.v.on_host()[edge]) < reach;
    100 * spread_sample(edges.len(), samples).filter(is_short).count() > SHORT_PERCENT * samples
}

/// None if ranges must do: there is nothing to choose, or not even the host has the memory.
/// Rank 0 partitions a large graph for all ranks.
pub fn partition(
    request: Request,
    team: Option<&Team>,
    progress: &dyn Progress,
) -> Result<Option<Parts>> {
    let Request { graph, count, .. } = request;
    if !(2..=MAX_PARTS).contains(&count) || graph.vertex_count() <= count {
        return Ok(None);
    }
    let Some(team) = team.filter(|_| needs_a_device(graph, count)) else {
        let first = FirstLevel::with_runs(Request { may_be_rough: false, ..request }, 0);
        let edges = first.quotient_of(Device::host(), 0..graph.edge_count(), progress)?;
        return first.split(edges.expect("there is a slot for every edge"), progress).map(Some);
    };
    let parts = if team.leads() {
        FirstLevel::plan(request, team).partition(team, progress)?
    } else {
        None
    };
    let Some(link) = &team.link else { return Ok(parts) };
    let Some((run_shift, origin)) =
        link.all_gather_values(&parts.as_ref().map(|it| (it.run_shift, it.origin)))?[0]
    else {
        return Ok(None);
    };
    let own = parts.map_or(Vec::new(), |parts| bytemuck::pod_collect_to_vec(&parts.runs.part));
    let part = bytemuck::pod_collect_to_vec(&link.all_gather(own)?[0]);
    Ok(Some(Parts { runs: Partition { count, part }, run_shift, origin, quality: None }))
}

/// How the input becomes the finest level, in one pass.
#[derive(Clone, Copy)]
struct FirstLevel<'a> {
    request: Request<'a>,
    run_shift: u32,
    slots: usize,
    /// The share of the edges that is looked at.
    share: f64,
}

impl<'a> FirstLevel<'a> {
    fn with_runs(request: Request<'a>, run_shift: u32) -> Self {
        let (vertices, edges) = (request.graph.vertex_count() as usize, request.graph.edge_count());
        let sampled = SAMPLED_EDGES.max(SAMPLED_EDGES_PER_VERTEX * vertices);
        let (share, slots) = match run_shift {
            0 if edges > sampled => {
                (sampled as f64 / edges as f64, slots_for(sampled + sampled / 100))
            }
            0 => (1.0, slots_for(edges)),
            _ => (1.0, slots_for(edges).min(SLOTS_PER_RUN * vertices.div_ceil(1 << run_shift))),
        };
        Self { request, run_shift, slots, share }
    }

    /// The shortest runs that are allowed and fit a worker.
    fn plan(request: Request<'a>, team: &Team) -> Self {
        let mut level = Self::with_runs(request, 0);
        let is_local = has_local_numbers(EdgeView::of(request.graph), request.count);
        while is_local
            && level.runs() as usize / 2 >= LEAST_RUNS_PER_PART * request.count as usize
            && (level.bytes() > team.memory()
                || request.may_be_rough && level.runs() as usize > ROUGH_RUNS)
        {
            level = Self::with_runs(request, level.run_shift + 1);
        }
        level
    }

    fn runs(&self) -> u32 {
        self.request.graph.vertex_count().div_ceil(1 << self.run_shift)
    }

    fn chunk(&self) -> usize {
        self.slots.clamp(1 << 10, 1 << 23)
    }

    /// For the whole hierarchy of a graph that coarsens well, and two chunks of the input.
    fn bytes(&self) -> u64 {
        40 * self.slots as u64 + 48 * u64::from(self.runs()) + 16 * self.chunk() as u64
    }

    fn partition(mut self, team: &Team, progress: &dyn Progress) -> Result<Option<Parts>> {
        let mut has_run_out = false;
        loop {
            let device =
                if has_run_out { Device::host() } else { team.device().or_host_for(self.bytes()) };
            if self.slots > MOST_SLOTS || !device.is_gpu() && self.bytes() > memory::host_room() {
                progress.say("splitting into ranges: METIS would not fit in this machine's memory");
                return Ok(None);
            }
            let parts = match self.quotient(team, device)? {
                Some(edges) => team.first(|member| self.split(edges, member.progress())),
                None => {
                    self.slots = slots_for(self.request.graph.edge_count()).min(4 * self.slots);
                    continue;
                }
            };
            match parts {
                Err(Error::OutOfDeviceMemory(_)) if !has_run_out => has_run_out = true,
                parts => return parts.map(Some),
            }
        }
    }

    /// The edges between runs, of those in `range`; none if they outgrew the slots.
    fn quotient_of(
        &self,
        device: &Device,
        range: Range<usize>,
        progress: &dyn Progress,
    ) -> Result<Option<DeviceEdges>> {
        let (edges, grouping) =
            (EdgeView::of(self.request.graph).ends(), Grouping::Runs { shift: self.run_shift });
        let mut quotient = Quotient::new(device, grouping, self.runs(), self.slots)?;
        for_each_chunk(device, edges.slice(range), None, self.chunk(), |chunk| {
            progress.check().and_then(|()| quotient.enter(chunk, self.share))
        })?;
        quotient.into_edges()
    }

    /// The same for all edges, which the workers share if that pays.
    fn quotient(&self, team: &Team, device: &Device) -> Result<Option<DeviceEdges>> {
        let (edges, runs) = (self.request.graph.edge_count(), self.runs());
        let is_shared = team.is_one_process()
            && device.is(team.device())
            && 3 * self.bytes() <= team.memory()
            && edges >= SHARED_ABOVE_EDGES_PER_RUN * runs as usize;
        if !is_shared {
            return team.first(|member| self.quotient_of(device, 0..edges, member.progress()));
        }
        let mut all = team.each(|member| {
            let own = self.quotient_of(
                member.device(),
                team.share_of(member.rank(), edges),
                member.progress(),
            )?;
            let have_all_fitted =
                member.share(own.is_some())?.into_iter().all(|has_fitted| has_fitted);
            let add_up = |both: DeviceEdges| {
                Quotient::of(both.device(), both.view(), Grouping::Runs { shift: 0 }, runs)
            };
            own.filter(|_| have_all_fitted).map_or(Ok(None), |own| member.reduce(own, add_up))
        })?;
        Ok(all.swap_remove(0))
    }

    fn split(&self, edges: DeviceEdges, progress: &dyn Progress) -> Result<Parts> {
        /// Loads are in parts of a byte, so that scaling a sample's edges rounds little.
        const SCALE: f64 = 64.0;
        let Request { graph, count, cost, may_be_rough } = self.request;
        let units =
            [cost.per_vertex as f64 * SCALE, cost.per_edge as f64 * SCALE / 2.0 / self.share]
                .map(|it| it as u64);
        let total_load = SCALE as u64
            * (cost.per_vertex * u64::from(graph.vertex_count())
                + cost.per_edge * graph.edge_count() as u64);
        let finest = Level::of_runs(edges, graph.vertex_count(), self.run_shift, units)?;
        let (runs, origin, quality) = v_cycle(finest, count, total_load, may_be_rough, progress)?;
        Ok(Parts {
            runs,
            run_shift: self.run_shift,
            origin,
            quality: quality.filter(|_| self.share == 1.0),
        })
    }
}
