//! The cells of an approximate search: k-means of sketches, in integers, and so alike on every device.

use rayon::prelude::*;

use super::shortlist::{Shortlist, Visit, stages};
use super::tuning;
use super::{Grid, Sketch};
use crate::Result;
use crate::device::{Buffer, Device, ViewMut};
use crate::model::{Groups, spread_sample};
use crate::points::Space;
use crate::points::kernels::{self, HomeArgs};
use crate::progress::Progress;

/// On the host.
pub struct Cells {
    pub(super) centres: Sketch,
    /// How many points of a sample each has.
    pub shares: Vec<u64>,
}

/// Which pairs an approximate search looks at: those in which one point probes the other's home. A query
/// that is not among the points has to do the probing itself.
pub struct Probing {
    pub cells: Cells,
    /// As [`HomeArgs`] has it.
    pub breadth: u64,
}

impl Cells {
    pub fn new(
        space: &Space,
        grid: &Grid,
        count: usize,
        device: &Device,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let size = (count * tuning::SAMPLES_PER_CELL).min(space.count() as usize);
        let sample =
            Vec::from_iter(spread_sample(space.count() as usize, size).map(|it| it as u32));
        let (sample, mut centres) = (Sketch::of_members(space, &sample, grid)?, Vec::new());
        // Neighbouring numbers go to cells that are far apart, even if the rows are sorted.
        let mut firsts = Vec::from_iter(spread_sample(size, count));
        firsts.sort_by_key(|&point| mst_cluster_arrays::mix(point as u64));
        firsts.into_iter().for_each(|point| centres.extend_from_slice(sample.row(point)));
        let mut cells =
            Self { centres: Sketch::of_bytes(&centres, sample.width)?, shares: Vec::new() };
        for _ in 0..tuning::CELL_ROUNDS {
            let homes = cells.homes_on_host(&sample, device, progress)?;
            let members = Groups::new(size, count, |point| homes[point] as u32);
            centres.par_chunks_mut(sample.width).enumerate().for_each(|(cell, centre)| {
                move_to_mean(centre, &sample, &members.gather(cell, |point| point));
            });
            let shares = (0..count).map(|cell| members.len(cell) as u64).collect();
            cells = Self { centres: Sketch::of_bytes(&centres, sample.width)?, shares };
        }
        Ok(cells)
    }

    pub fn len(&self) -> usize {
        self.centres.len()
    }

    /// Each one's home, as [`HomeArgs`] has it, on the sketches' device.
    pub fn homes(&self, points: &Sketch, progress: &dyn Progress) -> Result<Buffer<u64>> {
        let (device, count) = (&points.device, points.len());
        let (centres, order) =
            (self.centres.copied(0..self.len(), device)?, device.counting(count.max(self.len()))?);
        let (mut homes, mut limits) = (device.allocate(count)?, device.allocate(count)?);
        let arguments =
            HomeArgs { homes: homes.view_mut(), limits: limits.view_mut(), ..Default::default() };
        device.run(kernels::leave_homes, count, arguments)?;
        let sides = [
            points.side(order.view(), arguments.limits),
            centres.side(order.view(), ViewMut::default()),
        ];
        let mut shortlist = Shortlist::new(device, points.width, 16 * count, progress)?;
        for rows in stages(12, self.len()) {
            let visit = Visit { visitors: 0..count as u32, rows, is_triangle: false };
            shortlist.run(sides, &[visit], &mut |found| {
                let hits = found.hits;
                device.run(kernels::move_homes, hits.len(), HomeArgs { hits, ..arguments })
            })?;
        }
        Ok(homes)
    }

    /// The same for sketches on the host, which pass through `device`.
    pub fn homes_on_host(
        &self,
        points: &Sketch,
        device: &Device,
        progress: &dyn Progress,
    ) -> Result<Vec<u64>> {
        let batch = (device.budget().available() as usize / 4 / (points.width + 20)).max(1);
        let mut homes = Vec::new();
        for first in (0..points.len()).step_by(batch) {
            let batch = points.copied(first..points.len().min(first + batch), device)?;
            homes.extend(device.release(self.homes(&batch, progress)?)?);
        }
        Ok(homes)
    }

    /// The least breadth at which one of these points on the host probes a cell.
    pub fn breadth_for(&self, points: &Sketch, point: usize, home: u64, cell: u32) -> u64 {
        u64::from(points.gap(point, &self.centres, cell as usize)) - (home >> 32)
    }
}

/// A centre without members stays where it is.
fn move_to_mean(centre: &mut [i8], points: &Sketch, members: &[usize]) {
    let (count, mut sums) = (members.len() as i32, vec![0; centre.len()]);
    for &member in members {
        sums.iter_mut().zip(points.row(member)).for_each(|(sum, &value)| *sum += i32::from(value));
    }
    for (value, sum) in centre.iter_mut().zip(sums).filter(|_| count > 0) {
        *value = (f64::from(sum) / f64::from(count)).round() as i8;
    }
}
