//! What every way of searching offers.

use super::Lists;
pub use super::kernels::Filter;
use super::rows::HeldRows;
use super::tuning::SearchTuning;
use crate::Result;
use crate::device::{Buffer, Device, View};

impl Filter<'_> {
    /// A position's group, in a filter on the host. Without groups, each point is its own.
    #[inline]
    pub fn group(self, position: u32) -> u32 {
        self.groups.on_host().get(position as usize).copied().unwrap_or(position)
    }

    /// A position's core, in a filter on the host. Without cores, it is 0.
    #[inline]
    pub fn core(self, position: u32) -> f64 {
        self.cores.on_host().get(position as usize).copied().unwrap_or(0.0)
    }
}

/// What a search is asked for. Its arrays are on the searcher's device.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The queries' positions, ascending.
    pub positions: View<'a, u32>,
    /// The neighbours that each query gets, which is at least 1.
    pub k: usize,
    /// For each query, or for none, the greatest key that is wanted.
    pub bounds: View<'a, f64>,
    pub filter: Filter<'a>,
    /// The branches of a tree that a query may enter before it gives up.
    pub most_branches: u32,
}

impl<'a> Request<'a> {
    pub fn nearest(positions: View<'a, u32>, k: usize) -> Self {
        Self {
            positions,
            k,
            bounds: View::of(&[]),
            filter: Filter::default(),
            most_branches: u32::MAX,
        }
    }

    /// A query's bound, in a request on the host.
    pub fn bound(&self, query: usize) -> f64 {
        self.bounds.on_host().get(query).copied().unwrap_or(f64::INFINITY)
    }
}

/// Points in an order of its own, in which they have their positions.
pub trait Searcher {
    /// Where requests and lists are.
    fn device(&self) -> &Device;

    /// The point at each position.
    fn ids(&self) -> &Buffer<u32>;

    fn tuning(&self) -> SearchTuning;

    /// The points' coordinates on the device, if they have any.
    fn rows(&self) -> Result<Option<HeldRows<'_>>> {
        Ok(None)
    }

    /// The most places of lists that one search should fill, where `usual` is enough to keep a device busy.
    fn batch_places(&self, usual: usize) -> usize {
        usual
    }

    /// Must come between a change of the filter and the next search with it.
    fn prepare(&mut self, _filter: Filter) -> Result<()> {
        Ok(())
    }

    /// The lists have positions. Every position of the request is a point's.
    fn search(&self, request: Request) -> Result<Lists>;

    /// Puts each position's key to its `k`-th nearest other into `cores`, or -1 where that takes a list.
    /// It returns whether this searcher can do so at all.
    fn select_cores(&self, _k: usize, _cores: &mut Buffer<f64>) -> Result<bool> {
        Ok(false)
    }

    /// Each point's `k` nearest others.
    fn nearest(&self, k: usize) -> Result<Lists> {
        let all = self.device().counting(self.ids().len())?;
        self.search(Request::nearest(all.view(), k))
    }
}
