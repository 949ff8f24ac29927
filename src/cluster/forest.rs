//! A forest on a device, and the groups that its edges make, by kernels/cluster/cuts.h.

use super::kernels::{self, CutArgs, LabelGroupsArgs};
use crate::Result;
use crate::device::{Buffer, Device, EdgeView, UnionFind, WeightType};
use crate::model::{Forest, Goal};

/// Weighted edges that close no cycle.
#[derive(Clone, Copy)]
pub struct DeviceForest<'a> {
    pub(super) device: &'a Device,
    /// It sorts for a device that is the host, if it has room for that much.
    pub(super) worker: &'a Device,
    pub(super) edges: EdgeView<'a>,
    pub(super) goal: Goal,
}

impl<'a> DeviceForest<'a> {
    /// What it takes with its dendrogram: 24 bytes an edge, 28 a merge, and up to 64 for what is made
    /// of those, which is the most when HDBSCAN has a candidate for every point.
    pub fn bytes(vertices: u32) -> u64 {
        24 * u64::from(vertices) + Self::bytes_beside_edges(vertices)
    }

    pub fn bytes_beside_edges(vertices: u32) -> u64 {
        4 * Device::SORT_FIXED_BYTES + 96 * u64::from(vertices)
    }

    /// The edges are on the device, and close no cycle.
    pub fn new(device: &'a Device, edges: EdgeView<'a>, goal: Goal) -> Self {
        Self { device, worker: device, edges, goal }
    }

    pub fn beside(self, worker: &'a Device) -> Self {
        Self { worker, ..self }
    }

    pub(super) fn arguments(self) -> CutArgs<'a> {
        CutArgs {
            edges: self.edges.columns(),
            edge_count: self.edges.len() as u64,
            weight_type: self.edges.shape.weights.expect("a forest has weights") as u32,
            maximum: (self.goal == Goal::Maximum).into(),
            ..Default::default()
        }
    }

    pub(super) fn has_negative_weight(self) -> Result<bool> {
        Ok(match self.edges.shape.weights {
            Some(WeightType::I64) => {
                self.device.survey::<i64>(self.edges.wide.cast())?.has_negative()
            }
            Some(WeightType::F64) => {
                self.device.survey::<f64>(self.edges.wide.cast())?.has_negative()
            }
            _ => false,
        })
    }

    /// The order and the height of each merge: the edges, and then those that join separate trees.
    pub(super) fn weigh(self) -> Result<(Buffer<u64>, Buffer<f64>)> {
        let (device, merges) = (self.device, self.edges.vertices as usize - 1);
        let (mut keys, mut heights) = (device.allocate(merges)?, device.allocate(merges)?);
        let arguments =
            CutArgs { keys: keys.view_mut(), heights: heights.view_mut(), ..self.arguments() };
        device.run(kernels::weigh_merges, merges, arguments)?;
        Ok((keys, heights))
    }

    /// The labels that the edges up to this height leave.
    pub(super) fn labels_at(self, height: f64, least: u64) -> Result<Buffer<i64>> {
        let (device, arguments) = (self.device, CutArgs { height, ..self.arguments() });
        let made = device.flag(kernels::flag_made_merges, self.edges.len(), arguments)?;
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
        let (worker, device) = (device, device.or_host_for(DeviceForest::bytes(vertices)));
        let edges = EdgeView::of_columns(vertices, &self.u, &self.v, &self.weights);
        let held = edges.held_by(device)?;
        work(DeviceForest { device, worker, edges: held.view(), goal: self.goal })
    }
}

/// Each vertex's tree among these edges of a forest, numbered in order of lowest vertex. Trees of
/// fewer than `least` vertices are noise.
pub(super) fn labels_of(device: &Device, edges: EdgeView, least: u64) -> Result<Buffer<i64>> {
    let (vertices, mut sets) = (edges.vertices as usize, UnionFind::new(device, edges.vertices)?);
    sets.join(edges)?;
    let (groups, mut labels) = (sets.into_numbers()?, device.allocate(vertices)?);
    let counted = if least > 1 { vertices - edges.len() } else { 0 };
    let mut sizes = device.zeros(counted)?;
    let arguments = LabelGroupsArgs {
        groups: groups.view(),
        sizes: sizes.view_mut(),
        labels: labels.view_mut(),
        least,
        ..Default::default()
    };
    if counted == 0 {
        return device.run(kernels::label_members, vertices, arguments).map(|()| labels);
    }
    device.run(kernels::count_members, vertices, arguments)?;
    let large = device.flag(kernels::flag_large_groups, counted, arguments)?.with_ranks(device)?;
    device.run(
        kernels::label_members,
        vertices,
        LabelGroupsArgs { kept: large.ranked(), ..arguments },
    )?;
    Ok(labels)
}
