//! The queries of one or two blocks while their lists are filled from a shortlist.

use std::ops::Range;

use super::Sketch;
use super::shortlist::{Found, Shortlist, Visit};
use crate::Result;
use crate::device::{Buffer, Device, View, ViewMut};
use crate::points::Lists;
use crate::points::kernels::{self, OfferArgs, SeekArgs, Side, TO_ROWS, TO_VISITORS};
use crate::points::rows::HeldRows;
use crate::points::searcher::Request;
use crate::points::tuning::CPU_TASK;

/// Points with their sketches, and what is asked of them. A request without positions gives only a filter.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    pub points: &'a HeldRows<'a>,
    pub sketch: &'a Sketch,
    pub request: Request<'a>,
}

/// The lists of a request, and a limit for each point of its block.
pub struct Filling {
    lists: Lists,
    limits: Buffer<i32>,
}

impl Filling {
    pub fn new(Asked { points, request, .. }: Asked) -> Result<Self> {
        let (device, queries) = (&points.device, request.positions.len());
        let limits = device.allocate(points.len())?;
        Ok(Self { lists: Lists::new(device, queries, request.k)?, limits })
    }

    /// With empty lists, which are to take points of `other`. Both were sketched on a grid of this `scale`.
    pub fn start<'a>(
        &'a mut self,
        own: Asked<'a>,
        other: Asked<'a>,
        scale: f64,
    ) -> Result<Seekers<'a>> {
        let (device, request) = (&own.points.device, own.request);
        self.lists.start_empty(request.bounds)?;
        let arguments = SeekArgs {
            rows: own.points.rows(),
            other_rows: other.points.rows(),
            cores: request.filter.cores,
            other_cores: other.request.filter.cores,
            limits: self.limits.view_mut(),
            points: request.positions,
            keys: self.lists.keys.view_mut(),
            others: self.lists.others.view_mut(),
            scale,
            slack: own.sketch.error + other.sketch.error,
            k: request.k as u64,
            ..Default::default()
        };
        device.run(kernels::want_none, arguments.limits.len(), arguments)?;
        device.run(kernels::reset_limits, request.positions.len(), arguments)?;
        let side = Side {
            groups: request.filter.groups,
            ..own.sketch.side(View::default(), arguments.limits)
        };
        Ok(Seekers { device, arguments, side })
    }

    pub fn finish(mut self) -> Result<Lists> {
        self.lists.floor_empty_places().map(|()| self.lists)
    }
}

/// A block's points as one side of a shortlist. There may be no queries among them.
#[derive(Clone, Copy)]
pub struct Seekers<'a> {
    pub device: &'a Device,
    pub arguments: SeekArgs<'a>,
    /// Without an order.
    pub side: Side<'a>,
}

impl Seekers<'_> {
    pub fn queries(self) -> usize {
        self.arguments.points.len()
    }

    /// The same points, which only others are looking for.
    pub fn without_queries(self) -> Self {
        Self {
            arguments: SeekArgs::default(),
            side: Side { limits: ViewMut::default(), ..self.side },
            ..self
        }
    }

    fn take(self, found: &mut Found, takers: usize, is_own: bool) -> Result<()> {
        if self.queries() == 0 {
            return Ok(());
        }
        let (limits, takers, is_own) = (self.arguments.limits, takers as u32, is_own.into());
        let offers = found
            .offers(limits.len(), OfferArgs { limits, takers, is_own, ..Default::default() })?;
        let arguments = SeekArgs {
            ends: offers.ends.view(),
            offered: offers.others,
            gaps: offers.gaps,
            ..self.arguments
        };
        let chosen = self.device.select(kernels::flag_offered, self.queries(), arguments)?;
        let (count, arguments) = (
            chosen.len(),
            SeekArgs { chosen: chosen.view(), count: chosen.len() as u64, ..arguments },
        );
        match self.device {
            Device::Gpu(gpu) => {
                gpu.kernel(kernels::take_offers_in_warps)?.launch_threads(32 * count, arguments)
            }
            cpu => cpu.run_in_tasks(
                kernels::take_offers_on_cpu,
                count,
                (count / CPU_TASK).clamp(1, 64),
                arguments,
            ),
        }
    }
}

/// Visitors and rows. A pair that meets is offered to each of its ends that is a query.
#[derive(Clone, Copy)]
pub struct Pairing<'a> {
    /// They have limits.
    pub visitors: Seekers<'a>,
    pub rows: Seekers<'a>,
    /// Whether the two are of one block.
    pub is_own: bool,
}

impl Pairing<'_> {
    pub fn reversed(self) -> Self {
        Self { visitors: self.rows, rows: self.visitors, ..self }
    }

    /// The rows that a query meets before it has a limit.
    pub fn first_stage(self) -> usize {
        (self.visitors.arguments.k as usize + 1).next_multiple_of(32)
    }

    /// `orders` are those of the visitors and the rows, in which the visits count.
    pub fn meet(
        self,
        shortlist: &mut Shortlist,
        orders: [View<u32>; 2],
        visits: &[Visit],
    ) -> Result<()> {
        let sides = [
            Side { order: orders[0], ..self.visitors.side },
            Side { order: orders[1], ..self.rows.side },
        ];
        shortlist.run(sides, visits, &mut |mut found| {
            if self.is_own && self.rows.queries() > 0 {
                return self.visitors.take(&mut found, TO_VISITORS | TO_ROWS, true);
            }
            self.visitors.take(&mut found, TO_VISITORS, self.is_own)?;
            self.rows.take(&mut found, TO_ROWS, false)
        })
    }

    /// All visitors of an order meet these rows of another.
    pub fn meet_all(
        self,
        shortlist: &mut Shortlist,
        orders: [View<u32>; 2],
        rows: Range<u32>,
        is_triangle: bool,
    ) -> Result<()> {
        let visitors = if is_triangle { rows.start } else { 0 }..orders[0].len() as u32;
        self.meet(shortlist, orders, &[Visit { visitors, rows, is_triangle }])
    }
}
