//! A graph's forest, where it was found.

use std::sync::Arc;

use super::{Answer, Datasets, Engine};
use crate::cluster::{DeviceForest, Found};
use crate::device::{Device, DeviceArray, DeviceEdges};
use crate::engine::{Seconds, timed};
use crate::model::{Forest, Goal, Records};
use crate::{Clustering, Result, mst};

/// A forest that has been found. It stays on its device, if that had room, until it is asked for.
pub struct SpanningForest<'a> {
    pub(super) engine: &'a Engine,
    pub(super) records: Arc<Records>,
    pub(super) goal: Goal,
    /// None only once it has been taken apart.
    pub(super) edges: Option<DeviceEdges>,
    /// The device that finds the components and the clusters.
    pub(super) worker: Device,
}

impl Drop for SpanningForest<'_> {
    fn drop(&mut self) {
        let _callers = self.engine.callers_context();
        self.edges.take();
        // The stream may end with this hold on it, and ending it binds our context.
        self.worker = Device::host().clone();
    }
}

impl SpanningForest<'_> {
    /// The number of its edges.
    pub fn edge_count(&self) -> usize {
        self.edges().len()
    }

    /// Its edges and components, in host memory.
    pub fn into_host(self) -> Result<Forest> {
        self.engine.download(self)
    }

    /// Its clusters. The host stands in for a worker that has no room.
    pub(crate) fn cut(&mut self, clustering: Clustering, wants_linkage: bool) -> Result<Found> {
        self.engine.on_worker(|run| {
            let edges = self.take_edges();
            let device = self.worker.or_host_for(DeviceForest::bytes(edges.view().vertices));
            let edges =
                self.edges.insert(if device.is_gpu() { edges } else { edges.moved_to(device)? });
            timed(run.statistics.seconds.cluster.get_or_insert(0.0), || {
                let held = edges.view().counted().held_by(device)?;
                DeviceForest::new(device, held.view(), self.goal).cut(clustering, wants_linkage)
            })
        })
    }

    fn edges(&self) -> &DeviceEdges {
        self.edges.as_ref().expect("it is whole")
    }

    fn take_edges(&mut self) -> DeviceEdges {
        self.edges.take().expect("it is whole")
    }
}

impl Answer for SpanningForest<'_> {
    type OnHost = Forest;

    fn device(&self) -> &Device {
        self.edges().device()
    }

    fn download(mut self, seconds: &mut Seconds) -> Result<Forest> {
        timed(&mut seconds.extract, || {
            let mut forest = mst::into_forest(self.take_edges(), self.goal, &self.worker)?;
            self.records.look_up(&mut forest.records);
            Ok(forest)
        })
    }

    fn into_datasets(mut self) -> Result<Datasets> {
        let edges = self.take_edges();
        let (components, device) = mst::components(&edges, &self.worker)?;
        let components = ("components", DeviceArray::of_indices(device, components));
        let names = ["forest/u", "forest/v", "forest/weight", "forest/edge"];
        Ok(names.into_iter().zip(edges.into_arrays()).chain([components]).collect())
    }
}
