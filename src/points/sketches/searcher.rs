//! What a search by sketches offers beyond any other, and the one that a single device runs.

use std::sync::Arc;

use super::block::Block;
use super::{Probing, tuning};
use crate::Result;
use crate::device::{Buffer, Device};
use crate::points::rows::HeldRows;
use crate::points::searcher::{Filter, Request, Searcher};
use crate::points::tuning::SearchTuning;
use crate::points::{Lists, Space};
use crate::progress::Progress;

/// A point's position is its id.
pub trait SketchSearcher: Searcher {
    /// From now on, only the pairs that `probing` admits count, or all if there is none.
    fn restrict(&mut self, probing: Option<&Arc<Probing>>) -> Result<()>;

    /// The `k` nearest points of each query.
    fn nearest_to(&self, queries: &Space, k: usize) -> Result<Lists>;
}

/// All points as one block.
pub struct Whole<'s, 'a> {
    pub block: &'s mut Block<'a>,
    pub progress: &'s dyn Progress,
}

impl Searcher for Whole<'_, '_> {
    fn device(&self) -> &Device {
        &self.block.points.device
    }

    fn ids(&self) -> &Buffer<u32> {
        &self.block.ids
    }

    fn tuning(&self) -> SearchTuning {
        tuning::OF_SKETCHES
    }

    fn rows(&self) -> Result<Option<HeldRows<'_>>> {
        Ok(Some(self.block.points.clone()))
    }

    fn batch_places(&self, _usual: usize) -> usize {
        if self.device().is_gpu() { usize::MAX } else { tuning::HOST_BATCH_PLACES }
    }

    fn search(&self, request: Request) -> Result<Lists> {
        self.block.announce(request.positions.len(), true, self.progress);
        self.block.search(request, self.progress)
    }
}

impl SketchSearcher for Whole<'_, '_> {
    fn restrict(&mut self, probing: Option<&Arc<Probing>>) -> Result<()> {
        self.block.restrict(probing, self.progress)
    }

    fn nearest_to(&self, queries: &Space, k: usize) -> Result<Lists> {
        let visitors =
            self.block.beside(HeldRows::new(self.device(), queries.clone())?, self.progress)?;
        self.block.announce(visitors.ids.len(), false, self.progress);
        self.block.search_for(
            &visitors,
            Request::nearest(visitors.ids.view(), k),
            Filter::default(),
            self.progress,
        )
    }
}
