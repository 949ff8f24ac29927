//! Searching a matrix of distances. The host reads one in less time than a copy to a GPU would take.

use rayon::prelude::*;

use super::list::rows_of;
use super::searcher::{Request, Searcher};
use super::tuning::SearchTuning;
use super::{Lists, Space};
use crate::Result;
use crate::device::{Buffer, Device};
use crate::progress::Progress;

pub struct Matrix<'a> {
    space: &'a Space<'a>,
    ids: Buffer<u32>,
    progress: &'a dyn Progress,
}

impl<'a> Matrix<'a> {
    pub fn new(space: &'a Space, progress: &'a dyn Progress) -> Result<Self> {
        Ok(Self { space, ids: Device::host().counting(space.count() as usize)?, progress })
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
        SearchTuning { reach: f64::MAX, ..SearchTuning::of_tiles(true) }
    }

    fn search(&self, request: Request) -> Result<Lists> {
        let (Request { k, filter, .. }, queries) = (request, request.positions.on_host());
        let (mut keys, mut others) = (vec![0.0; queries.len() * k], vec![0; queries.len() * k]);
        let rows = rows_of(k, &mut keys, &mut others).zip(queries).enumerate();
        rows.filter(|_| !self.progress.is_cancelled()).for_each(|(row, (mut list, &query))| {
            list.start(request.bound(row));
            for other in
                (0..self.space.count()).filter(|&other| filter.group(other) != filter.group(query))
            {
                list.offer(
                    self.space
                        .value(query, other as usize)
                        .max(filter.core(query))
                        .max(filter.core(other)),
                    other,
                );
            }
            list.finish();
        });
        self.progress.check().and_then(|()| Lists::on_host(k, keys, others))
    }
}
