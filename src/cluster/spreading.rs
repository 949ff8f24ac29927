//! Spreading labels along a forest, by kernels/cluster/spreading.h.

use super::DeviceForest;
use super::kernels::{self, SpreadArgs};
use super::labels::booleans;
use crate::device::{Buffer, Device, Flags};
use crate::model::Forest;
use crate::{Error, Result};

impl DeviceForest<'_> {
    /// Labels each vertex that is connected to a labelled one, and flags those that it has labelled.
    pub fn spread(self, labels: &mut Buffer<i64>) -> Result<Flags> {
        let (device, vertices, edges) = (self.device, labels.len(), self.edges.len());
        assert_eq!(vertices, self.edges.vertices as usize);
        let mut parents = device.counting(vertices)?;
        let (mut best_keys, mut best_edges) =
            (device.allocate(vertices)?, device.allocate(vertices)?);
        let arguments = SpreadArgs {
            forest: self.arguments(),
            labels: labels.view_mut(),
            parents: parents.view_mut(),
            best_keys: best_keys.view_mut(),
            best_edges: best_edges.view_mut(),
            ..Default::default()
        };
        let unlabelled = device.flag(kernels::flag_unlabelled, vertices, arguments)?;
        let arguments = SpreadArgs { was_unlabelled: unlabelled.view(), ..arguments };
        let is_open = device.flag(kernels::flag_edges_of_unlabelled, edges, arguments)?;
        let mut open = device.flagged(&is_open.ranks(device)?, edges)?;
        // Each round at least halves the groups that can still get a label.
        while let count @ 1.. = open.len() {
            let (mut u, mut v) = (device.allocate(count)?, device.allocate(count)?);
            let round =
                SpreadArgs { open: open.view(), u: u.view_mut(), v: v.view_mut(), ..arguments };
            device.run(kernels::find_choosing_roots, count, round)?;
            device.run(kernels::offer_keys_to_roots, count, round)?;
            device.run(kernels::offer_edges_to_roots, count, round)?;
            device.run(kernels::join_unlabelled_groups, count, round)?;
            device.run(kernels::pass_labels_on, count, round)?;
            let is_open = device.flag(kernels::flag_edges_still_open, count, round)?;
            drop((u, v));
            let places = device.flagged(&is_open.ranks(device)?, count)?;
            open = device.gather(open.view(), places.view())?;
        }
        let assigned = device.flag(kernels::take_labels_of_roots, vertices, arguments)?;
        device.synchronize().map(|()| assigned)
    }
}

impl Forest {
    /// Gives a label to each vertex that has a negative one and is connected to one that has not. The
    /// edges are taken from the best, except those that would join two labelled groups.
    ///
    /// From the labels of [`Clusters`](crate::Clusters), this assigns their noise.
    pub fn spread(&self, labels: &[i64]) -> Result<Vec<i64>> {
        if !self.is_well_formed() || labels.len() != self.components.len() {
            return Err(Error::refused("spreading takes a forest, and a label for each vertex"));
        }
        Ok(self.spread_on(Device::host(), labels.to_vec())?.0)
    }

    /// For a well-formed forest. It also tells which vertices have gained their label.
    pub(crate) fn spread_on(
        &self,
        device: &Device,
        labels: Vec<i64>,
    ) -> Result<(Vec<i64>, Vec<bool>)> {
        self.on_device(device, |forest| {
            let (device, mut labels) = (forest.device, forest.device.adopt(labels)?);
            let is_assigned = booleans(forest.spread(&mut labels)?, device, labels.len())?;
            Ok((device.release(labels)?, is_assigned))
        })
    }
}
