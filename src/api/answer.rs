//! What a solver leaves on its device, and the two ways out of there.

use super::Engine;
use crate::cluster::{Found, Labelling};
use crate::color::DeviceColoring;
use crate::device::{Device, DeviceArray};
use crate::engine::{Seconds, timed};
use crate::points::{DevicePairs, Lists, Tree};
use crate::{Coloring, Forest, Neighbours, Pairs, Result};

/// Arrays on a device, each under the name that it has in a result file.
pub type Datasets = Vec<(&'static str, DeviceArray)>;

pub trait Answer {
    type OnHost;

    fn device(&self) -> &Device;

    /// Adds the time that it takes to `seconds`.
    fn download(self, seconds: &mut Seconds) -> Result<Self::OnHost>;

    /// For other libraries, which take indices as signed integers.
    fn into_datasets(self) -> Result<Datasets>;
}

impl Engine {
    pub(crate) fn download<A: Answer>(&self, answer: A) -> Result<A::OnHost> {
        let _callers = self.callers_context();
        self.record(|statistics, _| answer.download(&mut statistics.seconds))
    }

    /// The arrays are complete, so that the caller may use them on any stream.
    pub(crate) fn export(&self, answer: impl Answer) -> Result<Datasets> {
        let (_callers, device) = (self.callers_context(), answer.device().clone());
        let datasets = answer.into_datasets();
        device.synchronize().and(datasets)
    }
}

impl Answer for Lists {
    type OnHost = Neighbours;

    fn device(&self) -> &Device {
        &self.device
    }

    fn download(self, seconds: &mut Seconds) -> Result<Neighbours> {
        let k = self.k;
        let (distance, index) = timed(&mut seconds.download, || self.into_host())?;
        Ok(Neighbours { k, index, distance })
    }

    fn into_datasets(self) -> Result<Datasets> {
        let Self { device, k, keys, others } = self;
        Ok(vec![
            ("knn/index", DeviceArray::of_indices(&device, others).in_rows_of(k)),
            ("knn/distance", DeviceArray::of(&device, keys).in_rows_of(k)),
        ])
    }
}

impl Answer for DevicePairs {
    type OnHost = Pairs;

    fn device(&self) -> &Device {
        &self.device
    }

    fn download(self, seconds: &mut Seconds) -> Result<Pairs> {
        timed(&mut seconds.download, || self.into_host())
    }

    fn into_datasets(self) -> Result<Datasets> {
        let Self { ref device, u, v, distances, .. } = self;
        Ok(vec![
            ("pairs/u", DeviceArray::of_indices(device, u)),
            ("pairs/v", DeviceArray::of_indices(device, v)),
            ("pairs/distance", DeviceArray::of(device, distances)),
        ])
    }
}

impl Answer for Tree {
    /// With the core distances, if there are any.
    type OnHost = (Forest, Option<Vec<f64>>);

    fn device(&self) -> &Device {
        &self.device
    }

    fn download(self, seconds: &mut Seconds) -> Result<Self::OnHost> {
        timed(&mut seconds.download, || self.into_host())
    }

    fn into_datasets(self) -> Result<Datasets> {
        let Self { ref device, u, v, distances, records, .. } = self;
        Ok(vec![
            ("components", DeviceArray::of_indices(device, device.zeros::<u32>(u.len() + 1)?)),
            ("forest/u", DeviceArray::of_indices(device, u)),
            ("forest/v", DeviceArray::of_indices(device, v)),
            ("forest/weight", DeviceArray::of(device, distances)),
            ("forest/edge", DeviceArray::of_indices(device, records)),
        ])
    }
}

impl Answer for Found {
    type OnHost = Labelling;

    fn device(&self) -> &Device {
        &self.device
    }

    fn download(self, seconds: &mut Seconds) -> Result<Labelling> {
        timed(&mut seconds.download, || self.into_host())
    }

    fn into_datasets(self) -> Result<Datasets> {
        let Self { ref device, labels, linkage, .. } = self;
        let linkage = linkage.map(|rows| ("linkage", DeviceArray::of_rows(device, rows)));
        Ok([("clusters/label", DeviceArray::of(device, labels))]
            .into_iter()
            .chain(linkage)
            .collect())
    }
}

impl Answer for DeviceColoring {
    type OnHost = Coloring;

    fn device(&self) -> &Device {
        &self.device
    }

    fn download(self, seconds: &mut Seconds) -> Result<Coloring> {
        let colors = timed(&mut seconds.download, || self.device.release(self.colors))?;
        Ok(Coloring { colors, ..self.figures })
    }

    fn into_datasets(self) -> Result<Datasets> {
        Ok(vec![("coloring/color", DeviceArray::of_indices(&self.device, self.colors))])
    }
}
