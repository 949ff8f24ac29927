//! Searching a matrix of distances. The host reads one in less time than a copy to a GPU would take.

use rayon::prelude::*;

use super::list::rows_of;
use super::searcher::{Request, Searcher};
use super::tuning::SearchTuning;
use super::{Lists, Space, SparseDistances};
use crate::Result;
use crate::device::{Buffer, Device};
use crate::progress::Progress;

enum Entries<'a> {
    Dense(&'a Space<'a>),
    Sparse(&'a SparseDistances<'a>),
}

pub struct Matrix<'a> {
    entries: Entries<'a>,
    ids: Buffer<u32>,
    progress: &'a dyn Progress,
}

impl<'a> Matrix<'a> {
    pub fn new(space: &'a Space, progress: &'a dyn Progress) -> Result<Self> {
        let ids = Device::host().counting(space.count() as usize)?;
        Ok(Self { entries: Entries::Dense(space), ids, progress })
    }

    /// Its keys are the distances.
    pub fn sparse(distances: &'a SparseDistances, progress: &'a dyn Progress) -> Result<Self> {
        let ids = Device::host().counting(distances.count() as usize)?;
        Ok(Self { entries: Entries::Sparse(distances), ids, progress })
    }
}

impl Searcher for Matrix<'_> {
    fn device(&self) -> &Device {
        Device::host()
    }

    fn ids(&self) -> &Buffer<u32> {
        &self.ids
    }

    fn tuning(&self) -> SearchTuning {
        SearchTuning::OF_WHOLE_ROWS
    }

    fn search(&self, request: Request) -> Result<Lists> {
        let (Request { k, filter, .. }, queries) = (request, request.positions.on_host());
        let (mut keys, mut others) = (vec![0.0; queries.len() * k], vec![0; queries.len() * k]);
        let rows = rows_of(k, &mut keys, &mut others).zip(queries).enumerate();
        rows.filter(|_| !self.progress.is_cancelled()).for_each(|(row, (mut list, &query))| {
            list.start(request.bound(row));
            let offer = |(other, key): (u32, f64)| {
                if filter.group(other) != filter.group(query) {
                    list.offer(key.max(filter.core(query)).max(filter.core(other)), other);
                }
            };
            match self.entries {
                Entries::Dense(space) => (0..space.count())
                    .map(|it| (it, space.value(query, it as usize)))
                    .for_each(offer),
                Entries::Sparse(distances) => distances.row(query).for_each(offer),
            }
            list.finish();
        });
        self.progress.check().and_then(|()| Lists::on_host(k, keys, others))
    }
}
