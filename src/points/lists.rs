//! Each query's nearest points, on a device.

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::device::{Buffer, Device, Module, Pointer, step};

pub const SPANNING: Module =
    Module { name: "spanning", ptx: include_str!("../../kernels/ptx/spanning.ptx"), ptx_80: None };

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Exporting {
    query_ids: Pointer<u32>,
    ids: Pointer<u32>,
    keys: Pointer<f64>,
    others: Pointer<u32>,
    to_keys: Pointer<f64>,
    to_others: Pointer<u32>,
    k: u64,
    column: u64,
    divisor: f64,
}

impl Exporting {
    pub fn in_place(keys: &Buffer<f64>, divisor: f64) -> Self {
        Self { to_keys: keys.pointer(), divisor, ..Zeroable::zeroed() }
    }
}

/// `k` places for each query, by key and then id. An empty place has `NONE`, and a floor under the
/// keys that were left out. A query that ran out of patience has negative keys.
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

    fn len(&self) -> usize {
        self.others.len() / self.k
    }

    fn arguments(&self) -> Exporting {
        Exporting {
            keys: self.keys.pointer(),
            others: self.others.pointer(),
            k: self.k as u64,
            ..Zeroable::zeroed()
        }
    }

    /// Goes from positions to ids, for the queries and their neighbours alike.
    ///
    /// # Safety
    /// There is a full list for each query, `query_ids` has each number below their count once, and
    /// `ids` has one for each position.
    pub unsafe fn by_id(self, query_ids: &Buffer<u32>, ids: &Buffer<u32>) -> Result<Self> {
        let named = Self::new(&self.device, query_ids.len(), self.k)?;
        let arguments = Exporting {
            query_ids: query_ids.pointer(),
            ids: ids.pointer(),
            to_keys: named.keys.pointer(),
            to_others: named.others.pointer(),
            ..self.arguments()
        };
        unsafe { self.device.run(step!(SPANNING, name_neighbours), self.keys.len(), arguments) }
            .map(|()| named)
    }

    /// Puts each list's key in this place into `to`, from `first` on.
    pub fn copy_keys_at(&self, place: usize, to: &Buffer<f64>, first: usize) -> Result<()> {
        let to_keys = to.view().slice(first..first + self.len()).pointer();
        self.take_column(place, Exporting { to_keys, ..self.arguments() })
    }

    /// Each list's point in this place.
    pub fn others_at(&self, place: usize) -> Result<Buffer<u32>> {
        let found = self.device.allocate(self.len())?;
        self.take_column(place, Exporting { to_others: found.pointer(), ..self.arguments() })
            .map(|()| found)
    }

    fn take_column(&self, place: usize, arguments: Exporting) -> Result<()> {
        assert!(place < self.k);
        let arguments = Exporting { column: place as u64, ..arguments };
        // SAFETY: the callers have a place for each list.
        unsafe { self.device.run(step!(SPANNING, take_column), self.len(), arguments) }
    }
}
