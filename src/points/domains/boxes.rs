//! Cutting space into domains by a k-d split of a sample.

use std::ops::Range;

use crate::Result;
use crate::device::{Device, View};
use crate::engine::Member;
use crate::model::spread_sample;
use crate::points::distance::Norm;
use crate::points::kernels::Cut;
use crate::points::{Space, tuning};

/// Every worker has the same.
pub struct Domains {
    /// Those that bound a domain. In many dimensions a box rules nothing out, so there are none, and
    /// a domain is a range of ids.
    pub axes: usize,
    pub cuts: Vec<Cut>,
    /// Each domain's low and high on each axis.
    boxes: Vec<Vec<f64>>,
}

impl Domains {
    /// Cuts `count` points into so many domains. All workers call this together, each with its own rows.
    pub fn new(
        member: &Member,
        (rows, first_id): (&Space, usize),
        count: usize,
        domains: usize,
    ) -> Result<Self> {
        let (axes, own) =
            (if rows.has_few_axes() { rows.axes() } else { 0 }, rows.count() as usize);
        let samples = (own * domains * tuning::SAMPLES_PER_DOMAIN).div_ceil(count);
        let chosen = match samples < own {
            true => Vec::from_iter(spread_sample(own, samples)),
            false => Vec::from_iter(0..own),
        };
        // A sampled point is its values and then its id. Adding 0 makes -0 sort as 0.
        let point = |&row: &usize| {
            let values = (0..axes).map(move |axis| rows.value(row as u32, axis) + 0.0);
            values.chain([(first_id + row) as f64])
        };
        let sample = Vec::from_iter(chosen.iter().flat_map(point));
        let sample = member.all_gather(Device::host(), View::of(&sample), ())?.0;

        // Where the sample has no point, the first domain takes any that there are.
        let cuts = vec![Cut { value: f64::INFINITY, id: 0, axis: 0 }; domains - 1];
        let uncut = [f64::NEG_INFINITY, f64::INFINITY].repeat(axes);
        let mut all = Self { axes, cuts, boxes: vec![uncut; domains] };
        let mut sample = Vec::from_iter(sample.view().on_host().chunks(axes + 1));
        all.divide(0..domains, &mut sample, rows);
        Ok(all)
    }

    /// Cuts the box that these domains share, which holds the `sample`.
    fn divide(&mut self, domains: Range<usize>, sample: &mut [&[f64]], space: &Space) {
        if domains.len() == 1 || sample.is_empty() {
            return;
        }
        let (axes, middle) = (self.axes, domains.start.midpoint(domains.end));
        let axis = self.widest_axis(sample);
        let below = sample.len() * (middle - domains.start) / domains.len();
        let by_place =
            |a: &&[f64], b: &&[f64]| a[axis].total_cmp(&b[axis]).then(a[axes].total_cmp(&b[axes]));
        let point = *sample.select_nth_unstable_by(below, by_place).1;
        let (value, id) = (if axes == 0 { 0.0 } else { point[axis] }, point[axes] as u32);
        self.cuts[middle - 1] = Cut { value, id, axis: axis as u32 };
        for domain in domains.clone().filter(|_| axes > 0) {
            let faces = &mut self.boxes[domain][2 * axis..2 * axis + 2];
            faces[usize::from(domain < middle)] = value;
            // Once a periodic axis is cut, the box's own sides are borders too.
            if let Some(side) = space.sides.get(axis).filter(|side| side.length.is_finite()) {
                faces.iter_mut().for_each(|face| *face = face.clamp(0.0, side.length));
            }
        }
        let (lower, upper) = sample.split_at_mut(below);
        self.divide(domains.start..middle, lower, space);
        self.divide(middle..domains.end, upper, space);
    }

    /// By the range of the middle three quarters, which outliers do not sway.
    fn widest_axis(&self, sample: &[&[f64]]) -> usize {
        let width = |axis: usize| {
            let few = spread_sample(sample.len(), sample.len().min(tuning::SAMPLES));
            let mut values = Vec::from_iter(few.map(|it| sample[it][axis]));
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

    /// Whether one axis alone puts all points of two domains more than a key apart.
    pub fn are_apart(&self, space: &Space, [one, other]: [usize; 2], key: f64) -> bool {
        let faces = self.boxes[one].chunks(2).zip(self.boxes[other].chunks(2));
        faces.enumerate().any(|(axis, (a, b))| {
            let length = space.sides.get(axis).map(|side| side.length).filter(|it| it.is_finite());
            let around = length.map_or(f64::INFINITY, |it| it - a[1].max(b[1]) + a[0].min(b[0]));
            let gap = (a[0] - b[1]).max(b[0] - a[1]).min(around).max(0.0);
            (if space.norm() == Norm::Squares { gap * gap } else { gap }) > key
        })
    }
}
