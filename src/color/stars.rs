//! Star colouring in one order, by kernels/color/stars.h: in waves on a GPU, and in sequence on the host.

use std::cell::OnceCell;

use super::classes::Colors;
use super::conflicts::Share;
use super::kernels::{
    self, LISTED, SMALL_VERTICES, StarArgs, StarColorsArgs, StarSequenceArgs, StarVertex,
    StarWaveArgs, WINDOW,
};
use super::queues::QueueBuffers;
use super::waves::Outcome;
use super::{classes, tuning};
use crate::Result;
use crate::device::{Buffer, Device};
use crate::progress::Progress;

pub struct StarSolver<'a> {
    share: &'a Share,
    progress: &'a dyn Progress,
    pub highest_degree: u32,
    /// The copy of a GPU's share, once an order has needed it.
    on_host: OnceCell<Share>,
}

impl<'a> StarSolver<'a> {
    pub fn new(share: &'a Share, progress: &'a dyn Progress) -> Result<Self> {
        let highest_degree = classes::longest(&share.device, &share.lists, 0..share.lists.count())?;
        Ok(Self { share, progress, highest_degree, on_host: OnceCell::new() })
    }

    /// First-fit in this order of all vertices, unless that takes more than `most_colors`.
    pub fn solve(&self, order: &Buffer<u32>, most_colors: u32) -> Result<Option<Colors>> {
        let (share, device) = (self.share, &self.share.device);
        if device.is_gpu() && self.highest_degree <= tuning::HIGHEST_GPU_STAR_DEGREE {
            let most_waves = tuning::most_star_waves(share.size());
            match self.in_waves(order, most_colors, most_waves)? {
                Outcome::Colored(colors) => return Ok(Some(colors)),
                Outcome::TooManyColors => return Ok(None),
                Outcome::TooNarrow => {}
            }
        }
        if device.is_gpu() && self.on_host.get().is_none() {
            let copy = share.on_host()?;
            self.on_host.get_or_init(|| copy);
        }
        let on_host = self.on_host.get().unwrap_or(share);
        let open = on_host.device.copy_from(device, order.view())?;
        let Some(colors) = self.in_sequence(on_host, open, most_colors)? else { return Ok(None) };
        Ok(Some(Colors { values: device.take(colors.values, &on_host.device)?, ..colors }))
    }

    fn in_sequence(
        &self,
        share: &Share,
        mut open: Buffer<u32>,
        most_colors: u32,
    ) -> Result<Option<Colors>> {
        let device = &share.device;
        let mut vertices = device.zeros(open.len())?;
        let (mut repeats, mut tallies) =
            (device.zeros(share.lists.ends.len().div_ceil(64))?, device.zeros(2)?);
        let mut arguments = StarSequenceArgs {
            stars: StarArgs {
                lists: share.lists.csr(),
                vertices: vertices.view_mut(),
                repeats: repeats.view_mut(),
                window: 0,
            },
            open: open.view_mut(),
            tallies: tallies.view_mut(),
            ..Default::default()
        };
        let (mut left, mut count) = (arguments.open.len(), 0);
        while left > 0 {
            let mut skipped = 0;
            for first in (0..left).step_by(tuning::STARS_A_CALL) {
                self.progress.check()?;
                arguments.first = first as u32;
                arguments.end = left.min(first + tuning::STARS_A_CALL) as u32;
                device.run(kernels::color_stars_in_sequence, 1, arguments)?;
                let tallies = device.read(arguments.tallies)?;
                (skipped, count) = (tallies[0] as usize, tallies[1]);
                if count + u32::from(skipped > 0) > most_colors {
                    return Ok(None);
                }
            }
            left = skipped;
            device.run_in_tasks(kernels::flag_repeats, left, 256, arguments)?;
            device.clear(arguments.tallies.slice(0..1))?;
            arguments.stars.window += 1;
        }
        drop(open);
        colors_of(device, &vertices, count).map(Some)
    }

    /// More colours than one window has count as too narrow, since they take a sequence too.
    fn in_waves(&self, order: &Buffer<u32>, most_colors: u32, most_waves: u32) -> Result<Outcome> {
        let (device, count) = (&self.share.device, order.len());
        let (places, mut vertices) = (device.inverse(order)?, device.zeros(count)?);
        let (mut heads, mut waits, mut choices) =
            (device.allocate(count)?, device.allocate(count)?, device.allocate(count)?);
        let mut queues = QueueBuffers::new(self.share, true)?;
        let worklists = queues.worklists();
        let mut arguments = StarWaveArgs {
            stars: StarArgs {
                lists: self.share.lists.csr(),
                vertices: vertices.view_mut(),
                ..Default::default()
            },
            queues: worklists.queues,
            places: places.view(),
            heads: heads.view_mut(),
            waits: waits.view_mut(),
            choices: choices.view_mut(),
            wave: 1,
            ..Default::default()
        };
        device.run(kernels::open_stars, count, arguments)?;
        let colors = loop {
            self.progress.check()?;
            let counts = worklists.counts()?;
            let queue = if arguments.wave % 2 == 1 { SMALL_VERTICES } else { LISTED };
            let queued = counts.queued[queue] as usize;
            if counts.peak > most_colors {
                return Ok(Outcome::TooManyColors);
            } else if counts.peak > WINDOW as u32 || queued > 0 && arguments.wave > most_waves {
                return Ok(Outcome::TooNarrow);
            } else if queued == 0 {
                break counts.peak;
            }
            // The waves up to the next look may be wider than this one.
            let filling = (tuning::GPU_THREADS / queued).max(1).ilog2();
            arguments.shift = filling.min(worklists.least_shift() + 1);
            let items = ((2 * queued) << arguments.shift).clamp(1 << 12, 8 * tuning::GPU_THREADS);
            arguments.items = items as u32;
            for _ in 0..tuning::STAR_WAVES_A_LOOK {
                device.run(kernels::try_stars, items, arguments)?;
                device.run(kernels::settle_stars, items, arguments)?;
                arguments.wave += 1;
            }
        };
        drop(places);
        colors_of(device, &vertices, colors).map(Outcome::Colored)
    }
}

fn colors_of(device: &Device, vertices: &Buffer<StarVertex>, count: u32) -> Result<Colors> {
    let mut values = device.allocate(vertices.len())?;
    let arguments = StarColorsArgs { vertices: vertices.view(), colors: values.view_mut() };
    device.run(kernels::read_star_colors, vertices.len(), arguments)?;
    Ok(Colors { values, count })
}

#[cfg(test)]
mod tests {
    use super::super::ColorProblem;
    use super::super::conflicts::Source;
    use super::*;
    use crate::device::{EdgeView, View};
    use crate::model::mix;
    use crate::progress::Silent;

    /// Only a GPU takes waves by itself, so this runs them where there is none.
    #[test]
    fn waves_give_the_colours_of_the_sequence() {
        let host = Device::host();
        for (seed, (count, edges, reach)) in
            (0..).zip([(50, 120, 50), (400, 2500, 400), (3000, 9000, 8), (30_000, 90_000, 900)])
        {
            let u = Vec::from_iter((0..edges).map(|it| (mix(it ^ seed << 40) % count) as u32));
            let far = |(it, &u): (u64, &u32)| ((u64::from(u) + mix(!it) % reach) % count) as u32;
            let v = Vec::from_iter((0..).zip(&u).map(far));
            let ends = EdgeView::of_ends(count as u32, View::of(&u), View::of(&v));
            let source = Source::new(host, ends, [count as u32; 2], ColorProblem::Hessian);
            let share = source.build(None).unwrap();
            let solver = StarSolver::new(&share, &Silent).unwrap();
            let mut order = Vec::from_iter(0..count as u32);
            order.sort_by_key(|&it| if seed == 2 { it.into() } else { mix(it.into()) });
            let order = host.adopt(order).unwrap();

            let expected = solver.solve(&order, u32::MAX).unwrap().unwrap();
            assert!(source.are_valid(&share, expected.values.view()).unwrap());
            let Outcome::Colored(found) = solver.in_waves(&order, u32::MAX, u32::MAX).unwrap()
            else {
                panic!("the waves had no limit")
            };
            assert_eq!(found.count, expected.count);
            assert_eq!(found.values.view().on_host(), expected.values.view().on_host());
        }
    }
}
