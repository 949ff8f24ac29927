//! Each query's nearest points, on a device.

use std::ops::Range;

use super::kernels::{self, ExportArgs};
use crate::Result;
use crate::device::{Buffer, Device, Step, View, ViewMut};

/// `k` places for each query, by key and then id. An empty place has `NONE`, and a floor under the
/// keys that were left out. A query that reached its `most_branches` has negative keys.
pub struct Lists {
    pub device: Device,
    pub k: usize,
    pub keys: Buffer<f64>,
    pub others: Buffer<u32>,
}

impl Lists {
    /// The contents are arbitrary.
    pub fn new(device: &Device, queries: usize, k: usize) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            k,
            keys: device.allocate(queries * k)?,
            others: device.allocate(queries * k)?,
        })
    }

    pub fn on_host(k: usize, keys: Vec<f64>, others: Vec<u32>) -> Result<Self> {
        let host = Device::host();
        Ok(Self { device: host.clone(), k, keys: host.adopt(keys)?, others: host.adopt(others)? })
    }

    pub fn into_host(self) -> Result<(Vec<f64>, Vec<u32>)> {
        Ok((self.device.release(self.keys)?, self.device.release(self.others)?))
    }

    /// The keys and the points in these places, for a step to write.
    pub fn places_mut(&mut self, places: &Range<usize>) -> (ViewMut<'_, f64>, ViewMut<'_, u32>) {
        (self.keys.view_mut().slice(places.clone()), self.others.view_mut().slice(places.clone()))
    }

    /// Gives each place `NONE` and its query's bound, which is infinite if there are none.
    pub fn start_empty(&mut self, bounds: View<f64>) -> Result<()> {
        assert!(bounds.len() == 0 || bounds.len() == self.len());
        self.for_each_place(kernels::empty_places, bounds)
    }

    /// Turns the bound in each place that is still empty into a floor.
    pub fn floor_empty_places(&mut self) -> Result<()> {
        self.for_each_place(kernels::floor_empty_places, View::default())
    }

    fn for_each_place(&mut self, step: Step<ExportArgs<'static>>, keys: View<f64>) -> Result<()> {
        let (to_keys, to_others, k) = (self.keys.view_mut(), self.others.view_mut(), self.k as u64);
        self.device.run(
            step,
            to_keys.len(),
            ExportArgs { keys, to_keys, to_others, k, ..Default::default() },
        )
    }

    fn len(&self) -> usize {
        self.others.len() / self.k
    }

    fn arguments(&self) -> ExportArgs<'_> {
        ExportArgs {
            keys: self.keys.view(),
            others: self.others.view(),
            k: self.k as u64,
            ..Default::default()
        }
    }

    /// Goes from positions to ids, for the queries and their neighbours alike.
    /// There is a list for each query, `query_ids` has each number below their count once, and
    /// `ids` has one for each position.
    pub fn by_id(self, query_ids: &Buffer<u32>, ids: &Buffer<u32>) -> Result<Self> {
        let mut named = Self::new(&self.device, query_ids.len(), self.k)?;
        let arguments = ExportArgs {
            query_ids: query_ids.view(),
            ids: ids.view(),
            to_keys: named.keys.view_mut(),
            to_others: named.others.view_mut(),
            ..self.arguments()
        };
        self.device.run(kernels::name_neighbours, self.keys.len(), arguments).map(|()| named)
    }

    /// Puts each list's key in this place into `to`, at the list's own row or at the one that `rows` gives it.
    pub fn copy_keys_at(&self, place: usize, to: &mut Buffer<f64>, rows: View<u32>) -> Result<()> {
        assert!(to.len() >= self.len());
        let (to_keys, query_ids) = (to.view_mut(), rows);
        self.take_column(place, ExportArgs { to_keys, query_ids, ..self.arguments() })
    }

    /// Each list's point in this place.
    pub fn others_at(&self, place: usize) -> Result<Buffer<u32>> {
        let mut found = self.device.allocate(self.len())?;
        self.take_column(place, ExportArgs { to_others: found.view_mut(), ..self.arguments() })
            .map(|()| found)
    }

    fn take_column(&self, place: usize, arguments: ExportArgs) -> Result<()> {
        assert!(place < self.k);
        let arguments = ExportArgs { column: place as u64, ..arguments };
        self.device.run(kernels::take_column, self.len(), arguments)
    }
}
