//! Cutting space into domains by a k-d split of a sample, and dealing the points out.

use std::ops::Range;

use rayon::prelude::*;

use crate::Result;
use crate::device::{Buffer, Device, View};
use crate::model::{Groups, spread_sample};
use crate::points::kernels::{self, Cut, LocateArgs};
use crate::points::{Space, tuning};

pub struct Domains<'a> {
    /// All the points, on the host.
    pub space: &'a Space<'a>,
    /// Those that bound a domain. In many dimensions a box rules nothing out, so there are none, and
    /// a domain is a range of ids.
    pub axes: usize,
    cuts: Vec<Cut>,
    /// Each domain's low and high on each axis.
    boxes: Vec<Vec<f64>>,
    /// Each domain's ids, ascending. There may be none.
    pub members: Vec<Vec<u32>>,
}

impl<'a> Domains<'a> {
    /// A multiple of `workers` domains, none of which has more than `capacity` points.
    pub fn new(space: &'a Space, workers: usize, capacity: usize) -> Result<Self> {
        let count = space.count() as usize;
        let aim = capacity - capacity / tuning::DOMAIN_HEADROOM_ONE_IN;
        let mut turns = count.div_ceil(aim * workers);
        loop {
            let domains = Self::of(space, turns * workers)?;
            if domains.members.iter().all(|members| members.len() <= capacity) {
                return Ok(domains);
            }
            turns += turns.div_ceil(4);
        }
    }

    fn of(space: &'a Space, domains: usize) -> Result<Self> {
        let count = space.count() as usize;
        let axes = if space.has_few_axes() { space.axes() } else { 0 };
        let side = |axis: usize| match space.sides.get(axis) {
            Some(side) if side.length.is_finite() => [0.0, side.length],
            _ => [f64::NEG_INFINITY, f64::INFINITY],
        };
        let mut all = Self {
            space,
            axes,
            cuts: vec![bytemuck::Zeroable::zeroed(); domains - 1],
            boxes: vec![(0..axes).flat_map(side).collect(); domains],
            members: Vec::new(),
        };
        let mut sample = match domains * tuning::SAMPLES_PER_DOMAIN {
            samples if samples < count => {
                spread_sample(count, samples).map(|it| it as u32).collect()
            }
            _ => Vec::from_iter(0..count as u32),
        };
        all.divide(0..domains, &mut sample);
        all.members = deal(all.homes_of(space)?.view().on_host(), domains);
        Ok(all)
    }

    /// Cuts the box that these domains share, which holds the `sample`.
    fn divide(&mut self, domains: Range<usize>, sample: &mut [u32]) {
        if domains.len() == 1 || sample.is_empty() {
            return;
        }
        let (space, axes, middle) = (self.space, self.axes, domains.start.midpoint(domains.end));
        let axis = self.widest_axis(sample);
        // Adding 0 makes -0 sort as 0.
        let value = |id: u32| if axes == 0 { 0.0 } else { space.value(id, axis) + 0.0 };
        let below = sample.len() * (middle - domains.start) / domains.len();
        let by_place = |&a: &u32, &b: &u32| value(a).total_cmp(&value(b)).then(a.cmp(&b));
        let id = *sample.select_nth_unstable_by(below, by_place).1;
        self.cuts[middle - 1] = Cut { value: value(id), id, axis: axis as u32 };
        for domain in domains.clone().filter(|_| axes > 0) {
            self.boxes[domain][2 * axis + usize::from(domain < middle)] = value(id);
        }
        let (lower, upper) = sample.split_at_mut(below);
        self.divide(domains.start..middle, lower);
        self.divide(middle..domains.end, upper);
    }

    /// By the range of the middle three quarters, which outliers do not sway.
    fn widest_axis(&self, sample: &[u32]) -> usize {
        let width = |axis: usize| {
            let few = spread_sample(sample.len(), sample.len().min(tuning::SAMPLES));
            let mut values = Vec::from_iter(few.map(|it| self.space.value(sample[it], axis)));
            values.sort_unstable_by(f64::total_cmp);
            let outer = values.len() / 8;
            (values[values.len() - 1 - outer] - values[outer]).abs().to_bits()
        };
        (0..self.axes).max_by_key(|&axis| width(axis)).unwrap_or(0)
    }

    pub fn len(&self) -> usize {
        self.boxes.len()
    }

    pub fn box_of(&self, domain: usize) -> View<'_, f64> {
        View::of(&self.boxes[domain])
    }

    /// The domain of each of these points on the host, which have the form of ours.
    pub fn homes_of(&self, points: &Space) -> Result<Buffer<u32>> {
        let (host, count) = (Device::host(), points.count() as usize);
        let mut homes = host.allocate(count)?;
        let arguments = LocateArgs {
            rows: points.array.rows(points.norm()),
            cuts: View::of(&self.cuts),
            homes: homes.view_mut(),
            axes: self.axes as u64,
            domains: self.len() as u64,
        };
        host.run(kernels::locate_points, count, arguments).map(|()| homes)
    }
}

/// The ids that have each home, ascending.
fn deal(homes: &[u32], domains: usize) -> Vec<Vec<u32>> {
    let by_home = Groups::new(homes.len(), domains, |id| homes[id]);
    (0..domains).into_par_iter().map(|domain| by_home.gather(domain, |id| id as u32)).collect()
}
