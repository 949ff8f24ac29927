//! Points and their sketches on one device, and the searches within such a block and between two.

use std::sync::Arc;

use super::pairing::{Asked, Filling, Pairing};
use super::probes::{Residents, probe};
use super::shortlist::Shortlist;
use super::sweep::{is_mutual, sweep};
use super::tuning;
use super::{Grid, Probing, Sketch};
use crate::Result;
use crate::device::{Buffer, Device, View};
use crate::points::kernels::{self, RowScale, ScatterArgs, TileOrder};
use crate::points::rows::HeldRows;
use crate::points::searcher::{Filter, Request};
use crate::points::{Lists, Space};
use crate::progress::{Amount, Progress};

/// A point's position is its row.
pub struct Block<'a> {
    pub points: HeldRows<'a>,
    pub ids: Buffer<u32>,
    grid: Grid,
    sketch: Sketch,
    /// The points in an order whose every start is a fair sample.
    scattered: Buffer<u32>,
    /// With each point's home, while only the pairs that it admits are searched.
    probing: Option<(Arc<Probing>, Buffer<u64>)>,
}

/// Which of the pairs between two blocks are searched. The two halves make the whole.
#[derive(Clone, Copy, PartialEq)]
pub enum Half {
    First,
    Second,
}

/// What a point takes while it is searched, without its list.
pub fn bytes_per_point(space: &Space) -> u64 {
    let scale = space.pending_scales().map_or(0, |_| size_of::<RowScale>());
    (space.row_bytes() + scale + Sketch::bytes(space.dimensions()) + 96) as u64
}

impl<'a> Block<'a> {
    /// The memory in which blocks of so many bytes can be searched. The rest is for cells and hits.
    pub fn memory_for(space: &Space, bytes: u64) -> u64 {
        let cells =
            tuning::most_cells(space.count() as usize) * (Sketch::bytes(space.dimensions()) + 16);
        let fixed = 4 * Shortlist::LEAST_BYTES + 2 * (cells + 8 * space.dimensions()) as u64;
        bytes.saturating_add(fixed + (bytes / 4).min(tuning::ROOMY_SHORTLIST_BYTES))
    }

    pub fn new(points: HeldRows<'a>, grid: &Grid) -> Result<Self> {
        let (device, count) = (&points.device, points.len());
        let (mut scattered, stride) =
            (device.allocate(count)?, TileOrder::scattering_stride(count).into());
        device.run(
            kernels::scatter_points,
            count,
            ScatterArgs { order: scattered.view_mut(), stride, count: count as u64 },
        )?;
        let (ids, sketch) = (device.counting(count)?, Sketch::of(&points, grid)?);
        Ok(Self { points, ids, grid: grid.clone(), sketch, scattered, probing: None })
    }

    /// Other points on this device, which are searched as these are.
    pub fn beside<'b>(&self, points: HeldRows<'b>, progress: &dyn Progress) -> Result<Block<'b>> {
        let mut block = Block::new(points, &self.grid)?;
        block.restrict(self.probing.as_ref().map(|it| &it.0), progress).map(|()| block)
    }

    fn device(&self) -> &Device {
        &self.points.device
    }

    /// From now on, only the pairs that `probing` admits are searched, or all if there is none.
    pub fn restrict(
        &mut self,
        probing: Option<&Arc<Probing>>,
        progress: &dyn Progress,
    ) -> Result<()> {
        self.probing = None;
        if let Some(probing) = probing {
            self.restrict_with(probing, probing.cells.homes(&self.sketch, progress)?);
        }
        Ok(())
    }

    /// The same with homes that are known.
    pub fn restrict_with(&mut self, probing: &Arc<Probing>, homes: Buffer<u64>) {
        self.probing = Some((probing.clone(), homes));
    }

    pub fn sketch(&self) -> &Sketch {
        &self.sketch
    }

    /// None unless it is restricted.
    fn homes(&self) -> View<'_, u64> {
        self.probing.as_ref().map_or(View::default(), |it| it.1.view())
    }

    fn asked<'b>(&'b self, request: Request<'b>) -> Asked<'b> {
        Asked { points: &self.points, sketch: &self.sketch, request }
    }

    fn residents(&self, points: View<u32>, probing: &Probing) -> Result<Residents<'_>> {
        Residents::new(self.device(), self.homes(), points, probing.cells.len())
    }

    fn shortlist<'b>(
        &'b self,
        request: Request,
        progress: &'b dyn Progress,
    ) -> Result<Shortlist<'b>> {
        let expected =
            request.positions.len().saturating_mul(4 * request.k + 64) + self.points.len();
        Shortlist::new(self.device(), self.sketch.width, expected, progress)
    }

    /// The pairs that an exact search of so many queries looks at. They may be among the `points`.
    pub fn pairs_for(queries: usize, points: usize, are_own: bool) -> u64 {
        points as u64
            * if are_own && is_mutual(queries, points) { points / 2 } else { queries } as u64
    }

    /// Tells `progress` how much a search of so many queries has to do.
    pub fn announce(&self, queries: usize, are_own: bool, progress: &dyn Progress) {
        let pairs = Amount::Items(Self::pairs_for(queries, self.points.len(), are_own));
        progress.begin("Searching", if self.probing.is_some() { Amount::Unknown } else { pairs });
    }

    pub fn search(&self, request: Request, progress: &dyn Progress) -> Result<Lists> {
        let (asked, queries) = (self.asked(request), request.positions);
        let mut filling = Filling::new(asked)?;
        let seekers = filling.start(asked, asked, self.grid.scale)?;
        let pairing = Pairing { visitors: seekers, rows: seekers, is_own: true };
        match &self.probing {
            _ if queries.len() == 0 => {}
            None => sweep(pairing, self.scattered.view(), &mut self.shortlist(request, progress)?)?,
            Some((probing, _)) => {
                let all = self.residents(self.ids.view(), probing)?;
                if is_mutual(queries.len(), self.ids.len()) {
                    probe(pairing, [&all, &all], probing, &mut self.shortlist(request, progress)?)?;
                } else {
                    let (few, shortlist) = (
                        self.residents(queries, probing)?,
                        &mut self.shortlist(request, progress)?,
                    );
                    probe(pairing, [&few, &all], probing, shortlist)?;
                    probe(pairing, [&all, &few], probing, shortlist)?;
                }
            }
        }
        filling.finish()
    }

    /// For queries of a block [beside](Self::beside) this one. `filter` is of our own points.
    pub fn search_for(
        &self,
        visitors: &Block,
        request: Request,
        filter: Filter,
        progress: &dyn Progress,
    ) -> Result<Lists> {
        let own = Request { filter, ..Request::nearest(View::default(), request.k) };
        let (found, _) =
            visitors.with_pairing(self, [request, own], |pairing| match &self.probing {
                None => {
                    sweep(pairing, self.scattered.view(), &mut self.shortlist(request, progress)?)
                }
                Some((probing, _)) => {
                    let residents = [
                        &visitors.residents(request.positions, probing)?,
                        &self.residents(self.ids.view(), probing)?,
                    ];
                    probe(pairing, residents, probing, &mut self.shortlist(request, progress)?)
                }
            })?;
        Ok(found)
    }

    /// For the queries of each of two blocks, the nearest in the other. Both are restricted alike.
    pub fn search_across(
        &self,
        other: &Block,
        requests: [Request; 2],
        halves: &[Half],
        progress: &dyn Progress,
    ) -> Result<(Lists, Lists)> {
        self.with_pairing(other, requests, |pairing| {
            let larger = if requests[0].positions.len() > requests[1].positions.len() {
                requests[0]
            } else {
                requests[1]
            };
            let Some((probing, _)) = &self.probing else {
                let (shortlist, all) = (&mut self.shortlist(larger, progress)?, self.ids.view());
                return halves.iter().try_for_each(|&half| {
                    let visitors = if half == Half::First {
                        0..all.len() / 2
                    } else {
                        all.len() / 2..all.len()
                    };
                    pairing.meet_all(
                        shortlist,
                        [all.slice(visitors), other.ids.view()],
                        0..other.ids.len() as u32,
                        false,
                    )
                });
            };
            let (own, others) = (
                self.residents(self.ids.view(), probing)?,
                other.residents(other.ids.view(), probing)?,
            );
            let shortlist = &mut self.shortlist(larger, progress)?;
            halves.iter().try_for_each(|half| match half {
                Half::First => probe(pairing, [&own, &others], probing, shortlist),
                Half::Second => probe(pairing.reversed(), [&others, &own], probing, shortlist),
            })
        })
    }

    fn with_pairing(
        &self,
        other: &Block,
        requests: [Request; 2],
        fill: impl FnOnce(Pairing) -> Result<()>,
    ) -> Result<(Lists, Lists)> {
        let (own, others, scale) =
            (self.asked(requests[0]), other.asked(requests[1]), self.grid.scale);
        let (mut own_filling, mut filling) = (Filling::new(own)?, Filling::new(others)?);
        fill(Pairing {
            visitors: own_filling.start(own, others, scale)?,
            rows: filling.start(others, own, scale)?,
            is_own: false,
        })?;
        Ok((own_filling.finish()?, filling.finish()?))
    }
}
