//! A worker's blocks, which it loads in turn.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use super::block::Block;
use super::host_lists::HostLists;
use super::{Grid, Probing};
use crate::Result;
use crate::device::{Buffer, Device, View};
use crate::engine::Member;
use crate::points::Space;
use crate::points::rows::HeldRows;
use crate::points::searcher::{Filter, Request};

/// Each block's ids, ascending, and the last of its own blocks that each worker has loaded.
#[derive(Default)]
pub struct Cut {
    pub members: Vec<Vec<u32>>,
    pub loaded: Vec<Mutex<Option<(usize, Block<'static>)>>>,
}

/// A block's queries: their rows in it, and their numbers in the request.
pub type Queries = (Vec<u32>, Vec<u32>);

/// A worker with its blocks.
pub struct Holder<'a> {
    pub member: &'a Member<'a>,
    pub space: &'a Space<'a>,
    pub grid: &'a Grid,
    pub probing: Option<&'a Arc<Probing>>,
    pub homes: &'a [u64],
    pub cut: &'a Cut,
}

impl Holder<'_> {
    pub fn own(&self) -> Range<usize> {
        let (turns, rank) = (self.cut.members.len() / self.member.size(), self.member.rank());
        rank * turns..(rank + 1) * turns
    }

    /// The same, starting with the one that is on the device.
    pub fn own_from_loaded(&self) -> impl Iterator<Item = usize> {
        let loaded =
            self.cut.loaded[self.member.rank()].lock().unwrap_or_else(PoisonError::into_inner);
        let (own, first) = (self.own(), loaded.as_ref().map(|it| it.0));
        first.into_iter().chain(own.filter(move |&block| Some(block) != first))
    }

    /// The block has points.
    pub fn load(&self, number: usize) -> Result<Block<'static>> {
        let (device, members) = (self.member.device(), &self.cut.members[number]);
        let mut block = Block::new(HeldRows::of_members(device, self.space, members)?, self.grid)?;
        if let Some(probing) = self.probing {
            let homes = Device::host().gather(View::of(self.homes), View::of(members))?;
            block.restrict_with(probing, device.take(homes, Device::host())?);
        }
        Ok(block)
    }

    /// Runs `work` on one of its own blocks, if that has points. The block stays until another takes its place.
    pub fn with_own(
        &self,
        number: usize,
        work: impl FnOnce(&Block<'static>) -> Result<()>,
    ) -> Result<()> {
        if self.cut.members[number].is_empty() {
            return Ok(());
        }
        let mut loaded =
            self.cut.loaded[self.member.rank()].lock().unwrap_or_else(PoisonError::into_inner);
        let block = match loaded.take().filter(|it| it.0 == number) {
            Some((_, block)) => block,
            None => self.load(number)?,
        };
        work(&loaded.insert((number, block)).1)
    }

    pub fn asked(
        &self,
        block: usize,
        (rows, numbers): &Queries,
        request: Request,
        lists: &HostLists,
    ) -> Result<HeldRequest> {
        HeldRequest::new(
            self.member.device(),
            &self.cut.members[block],
            rows,
            &lists.bounds(numbers),
            request,
        )
    }
}

/// A block's part of a request, on its device.
pub struct HeldRequest {
    positions: Buffer<u32>,
    k: usize,
    bounds: Buffer<f64>,
    groups: Buffer<u32>,
    cores: Buffer<f64>,
}

impl HeldRequest {
    /// The queries are these `rows` of the `members`. The request gives `k` and the filter.
    pub fn new(
        device: &Device,
        members: &[u32],
        rows: &[u32],
        bounds: &[f64],
        request: Request,
    ) -> Result<Self> {
        let (host, members) = (Device::host(), View::of(members));
        Ok(Self {
            positions: device.copy_of(View::of(rows))?,
            k: request.k,
            bounds: device.copy_of(View::of(bounds))?,
            groups: device.take(host.gather(request.filter.groups, members)?, host)?,
            cores: device.take(host.gather(request.filter.cores, members)?, host)?,
        })
    }

    pub fn request(&self) -> Request<'_> {
        let filter = Filter { groups: self.groups.view(), cores: self.cores.view() };
        Request {
            bounds: self.bounds.view(),
            filter,
            ..Request::nearest(self.positions.view(), self.k)
        }
    }
}
