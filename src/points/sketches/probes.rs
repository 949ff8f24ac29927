//! The approximate search, in which a point meets only the members of the cells that it probes.

use std::ops::Range;

use super::Probing;
use super::pairing::Pairing;
use super::shortlist::{Shortlist, Visit, stages};
use super::tuning;
use crate::Result;
use crate::device::{Buffer, Device, View, ViewMut};
use crate::model::starts;
use crate::points::kd_order::bits_for;
use crate::points::kernels::{self, HomeArgs, OfferArgs, Side, TO_ROWS};

/// Some points of a block, by their homes.
pub struct Residents<'a> {
    /// Those of all the block's points.
    homes: View<'a, u64>,
    order: Buffer<u32>,
    /// Where each cell starts in the order, and where the last one ends.
    starts: Vec<usize>,
}

impl<'a> Residents<'a> {
    pub fn new(
        device: &Device,
        homes: View<'a, u64>,
        points: View<u32>,
        cells: usize,
    ) -> Result<Self> {
        let (mut own_cells, mut sizes) = (device.gather(homes, points)?, device.zeros(cells)?);
        let arguments =
            HomeArgs { homes: own_cells.view_mut(), sizes: sizes.view_mut(), ..Default::default() };
        device.run(kernels::count_homes, points.len(), arguments)?;
        let order = device.gather(points, device.sort(&mut own_cells, bits_for(cells))?.view())?;
        let starts =
            starts(Vec::from_iter(device.release(sizes)?.into_iter().map(|it| it as usize)));
        Ok(Self { homes, order, starts })
    }

    fn of(&self, cell: usize) -> Range<u32> {
        self.starts[cell] as u32..self.starts[cell + 1] as u32
    }
}

/// Each of the `visitors` meets the `rows` in the cells that it probes, those at home first.
pub fn probe(
    pairing: Pairing,
    [visitors, rows]: [&Residents; 2],
    probing: &Probing,
    shortlist: &mut Shortlist,
) -> Result<()> {
    let (device, centres) = (pairing.visitors.device, &probing.cells.centres);
    let cells = Vec::from_iter((0..centres.len()).filter(|&cell| !rows.of(cell).is_empty()));
    let largest = cells.iter().map(|&cell| rows.of(cell).len()).max().unwrap_or(0);
    let is_triangle = std::ptr::eq(visitors, rows);
    for stage in stages(pairing.first_stage(), largest) {
        let visits = Vec::from_iter(cells.iter().map(|&cell| {
            let Range { start, end } = rows.of(cell);
            let rows = end.min(start + stage.start)..end.min(start + stage.end);
            Visit { visitors: visitors.of(cell), rows, is_triangle }
        }));
        pairing.meet(shortlist, [visitors.order.view(), rows.order.view()], &visits)?;
    }

    let (homes, mut limits) = (visitors.homes, device.allocate(visitors.homes.len())?);
    let (limits, breadth) = (limits.view_mut(), probing.breadth);
    device.run(
        kernels::limit_probes,
        homes.len(),
        HomeArgs { settled: homes, limits, breadth, ..Default::default() },
    )?;
    let (centres, order) = (
        centres.copied(0..centres.len(), device)?,
        device.adopt(cells.iter().map(|&it| it as u32).collect())?,
    );
    let sides = [
        Side {
            order: visitors.order.view(),
            limits,
            groups: View::default(),
            ..pairing.visitors.side
        },
        centres.side(order.view(), ViewMut::default()),
    ];
    let all = Visit {
        visitors: 0..visitors.order.len() as u32,
        rows: 0..cells.len() as u32,
        is_triangle: false,
    };
    let expected = visitors.order.len() * tuning::EXPECTED_PROBES;
    Shortlist::new(device, centres.width, expected, shortlist.progress)?.run(
        sides,
        &[all],
        &mut |mut probes| {
            let rule = OfferArgs { homes, takers: TO_ROWS as u32, ..Default::default() };
            let guests = probes.offers(centres.len(), rule)?;
            let ends = [vec![0], device.release(guests.ends)?].concat();
            let visit = |&cell: &usize| Visit {
                visitors: ends[cell]..ends[cell + 1],
                rows: rows.of(cell),
                is_triangle: false,
            };
            pairing.meet(
                shortlist,
                [guests.others, rows.order.view()],
                &Vec::from_iter(cells.iter().map(visit)),
            )
        },
    )
}
