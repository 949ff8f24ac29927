//! A forest on a device, and the groups that its edges make, by kernels/cluster/cuts.h.

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::device::{
    Buffer, Device, EdgeColumns, EdgeView, Flags, Module, Numbers, Pointer, Ranked, Sets,
    WeightType, step,
};
use crate::model::{Forest, Goal};

pub const HIERARCHY: Module = Module {
    name: "hierarchy",
    ptx: include_str!("../../kernels/ptx/hierarchy.ptx"),
    ptx_80: None,
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Cutoff {
    edges: EdgeColumns,
    keys: Pointer<u64>,
    heights: Pointer<f64>,
    flags: Pointer<u64>,
    edge_count: u64,
    height: f64,
    weight_type: u32,
    maximum: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Labelling {
    groups: Pointer<u32>,
    sizes: Pointer<u32>,
    flags: Pointer<u64>,
    kept: Ranked,
    labels: Pointer<i64>,
    least: u64,
}

/// Weighted edges that close no cycle.
#[derive(Clone, Copy)]
pub struct DeviceForest<'a> {
    pub(super) device: &'a Device,
    pub(super) edges: EdgeView<'a>,
    pub(super) goal: Goal,
}

impl<'a> DeviceForest<'a> {
    /// What its dendrogram takes, with whatever is made from that.
    pub fn bytes(vertices: u32) -> u64 {
        4 * Device::SORT_FIXED_BYTES + 176 * u64::from(vertices)
    }

    /// # Safety
    /// The edges are on the device, and close no cycle.
    pub unsafe fn new(device: &'a Device, edges: EdgeView<'a>, goal: Goal) -> Self {
        Self { device, edges, goal }
    }

    /// None if the edges, which are on the device, close a cycle.
    pub fn checked(device: &'a Device, edges: EdgeView<'a>, goal: Goal) -> Result<Option<Self>> {
        let mut sets = Sets::new(device, edges.vertices)?;
        sets.join(edges)?;
        let is_forest = sets.count()? + edges.len() == edges.vertices as usize;
        Ok(is_forest.then_some(Self { device, edges, goal }))
    }

    fn arguments(self) -> Cutoff {
        Cutoff {
            edges: self.edges.columns(self.device),
            edge_count: self.edges.len() as u64,
            weight_type: self.edges.shape.weights.expect("a forest has weights") as u32,
            maximum: (self.goal == Goal::Maximum).into(),
            ..Zeroable::zeroed()
        }
    }

    pub(super) fn has_negative_weight(self) -> Result<bool> {
        let numbers = match self.edges.shape.weights {
            Some(WeightType::I64) => Numbers::of::<i64>(self.edges.wide.cast()),
            Some(WeightType::F64) => Numbers::of::<f64>(self.edges.wide.cast()),
            _ => return Ok(false),
        };
        // SAFETY: the weights are on the device.
        Ok(unsafe { self.device.survey(numbers) }?.has_negative())
    }

    /// The order and the height of each merge: the edges, and then those that join separate trees.
    pub(super) fn weigh(self) -> Result<(Buffer<u64>, Buffer<f64>)> {
        let (device, merges) = (self.device, self.edges.vertices as usize - 1);
        let (keys, heights) = (device.allocate(merges)?, device.allocate(merges)?);
        let arguments =
            Cutoff { keys: keys.pointer(), heights: heights.pointer(), ..self.arguments() };
        // SAFETY: there is a place for each merge.
        unsafe { device.run(step!(HIERARCHY, weigh_merges), merges, arguments) }?;
        Ok((keys, heights))
    }

    /// The labels that the edges up to this height leave.
    pub(super) fn labels_at(self, height: f64, least: u64) -> Result<Buffer<i64>> {
        let (device, made) = (self.device, Flags::unset(self.device, self.edges.len())?);
        let arguments = Cutoff { flags: made.pointer(), height, ..self.arguments() };
        // SAFETY: there is a flag for each edge.
        unsafe { device.run(step!(HIERARCHY, flag_made_merges), self.edges.len(), arguments) }?;
        labels_of(device, self.edges.ends().selected(device, &made, false)?.view(), least)
    }
}

impl Forest {
    /// For a well-formed forest. The host stands in for a device that has no room.
    pub(crate) fn on_device<T>(
        &self,
        device: &Device,
        work: impl FnOnce(DeviceForest) -> Result<T>,
    ) -> Result<T> {
        let vertices = self.components.len() as u32;
        let device = device.or_host_for(DeviceForest::bytes(vertices));
        // SAFETY: it is well formed.
        let edges = unsafe { EdgeView::of_columns(vertices, &self.u, &self.v, &self.weights) };
        let held = edges.held_by(device)?;
        work(DeviceForest { device, edges: held.view(), goal: self.goal })
    }
}

/// Each vertex's tree among these edges of a forest, numbered in order of lowest vertex. Trees of
/// fewer than `least` vertices are noise.
pub(super) fn labels_of(device: &Device, edges: EdgeView, least: u64) -> Result<Buffer<i64>> {
    let (vertices, mut sets) = (edges.vertices as usize, Sets::new(device, edges.vertices)?);
    sets.join(edges)?;
    let (groups, labels) = (sets.into_numbers()?, device.allocate(vertices)?);
    let counted = if least > 1 { vertices - edges.len() } else { 0 };
    let (sizes, large) = (device.zeros(counted)?, Flags::unset(device, counted)?);
    let mut arguments = Labelling {
        groups: groups.pointer(),
        sizes: sizes.pointer(),
        flags: large.pointer(),
        labels: labels.pointer(),
        least,
        ..Zeroable::zeroed()
    };
    // SAFETY: each vertex has a group and a label, and each group that is counted a size and a flag.
    unsafe {
        let mut kept = None;
        if counted > 0 {
            device.run(step!(HIERARCHY, count_members), vertices, arguments)?;
            device.run(step!(HIERARCHY, flag_large_groups), counted, arguments)?;
            arguments.kept = kept.insert(large.ranks(device)?).ranked();
        }
        device.run(step!(HIERARCHY, label_members), vertices, arguments)?;
    }
    Ok(labels)
}
