//! The grid behind a stencil's offsets, and the fewest colours that repeat on it as a lattice (Goldfarb
//! and Toint 1984). A point's colour is a weighted sum of its coordinates, modulo the number of colours.

use std::ops::RangeInclusive;

use super::kernels::MOST_AXES;

// These decide the colours, so they are the same on every device.
/// A stencil has at most so many offsets for each member of its largest net.
const OFFSETS_A_MEMBER: usize = 16;
/// A stride is false if it adds more than one step in so many, since offsets then straddle its rows' ends.
const ADDED_ONE_IN: usize = 4;

/// From one point to another, along each axis.
type Step = [i32; MOST_AXES];

/// Vertices that conflict, in ascending order.
pub type Net = Vec<u32>;

/// The distance in numbers between neighbours along each axis. Each stride divides the next, and the first is 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid(pub Vec<u32>);

pub struct Lattice {
    pub colors: u32,
    pub factors: [u32; MOST_AXES],
}

fn distinct<T: Ord>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut values = Vec::from_iter(values);
    values.sort_unstable();
    values.dedup();
    values
}

impl Grid {
    fn line() -> Self {
        Self(vec![1])
    }

    /// The offsets that could be strides of a grid of so many points. None if these nets are no stencil's,
    /// or have more than `most_pairs` of members to compare.
    pub fn possible_strides(nets: &[Net], points: u32, most_pairs: usize) -> Option<Vec<u32>> {
        let most = OFFSETS_A_MEMBER * nets.iter().map(Vec::len).max()?;
        let to_either_end = |net: &Net, member: u32| [member - net[0], net[net.len() - 1] - member];
        let offsets =
            distinct(nets.iter().flat_map(|net| net.iter().flat_map(|&it| to_either_end(net, it))));
        let pairs = || Self::line().shapes(nets).iter().map(|it| it.len().pow(2) / 2).sum();
        (offsets.len() <= most && most_pairs >= pairs()).then(|| {
            offsets.into_iter().filter(|&it| it > 1 && points.is_multiple_of(it)).collect()
        })
    }

    /// The grid of those `strides` that are true. The nets include some at multiples of each.
    pub fn of(nets: &[Net], strides: &[u32]) -> Self {
        let mut grid = Self::line();
        let count_steps = |grid: &Self| distinct(grid.shapes(nets).into_iter().flatten()).len();
        let offsets = count_steps(&grid);
        let steps_with = |&stride: &u32| (count_steps(&Self(vec![1, stride])), stride);
        for (steps, stride) in distinct(strides.iter().map(steps_with)) {
            let fits = |&other: &u32| stride.max(other).is_multiple_of(stride.min(other));
            if steps <= offsets + offsets / ADDED_ONE_IN
                && grid.0.len() < MOST_AXES
                && grid.0.iter().all(fits)
            {
                grid.0.push(stride);
            }
        }
        grid.0.sort_unstable();
        grid
    }

    fn step(&self, mut from: u32, mut to: u32) -> Step {
        let mut step = Step::default();
        for (axis, &stride) in self.0.iter().enumerate().rev() {
            step[axis] = (to / stride).wrapping_sub(from / stride) as i32;
            (from, to) = (from % stride, to % stride);
        }
        step
    }

    /// The different nets, each as the steps from its first member to all of them.
    fn shapes(&self, nets: &[Net]) -> Vec<Vec<Step>> {
        let shape_of = |net: &Net| Vec::from_iter(net.iter().map(|&it| self.step(net[0], it)));
        distinct(nets.iter().map(shape_of))
    }

    /// The different steps from a net's member to a later one.
    fn steps(&self, nets: &[Net]) -> Vec<Step> {
        let mut steps = Vec::new();
        for shape in self.shapes(nets) {
            for (index, to) in shape.iter().enumerate() {
                let between =
                    |from: &Step| std::array::from_fn(|axis| to[axis].wrapping_sub(from[axis]));
                steps.extend(shape[..index].iter().map(between));
            }
        }
        distinct(steps.into_iter())
    }

    /// The lattice with the fewest of these colours under which each net's members differ. The search
    /// gives up after so many `checks` of a step.
    pub fn lattice(
        &self,
        nets: &[Net],
        mut colors: RangeInclusive<u32>,
        mut checks: usize,
    ) -> Option<Lattice> {
        let mut by_last_axis = vec![Vec::new(); self.0.len()];
        for step in self.steps(nets) {
            by_last_axis[step.iter().rposition(|&it| it != 0)?].push(step);
        }
        colors.find_map(|colors| {
            let mut lattice = Lattice { colors, factors: [0; MOST_AXES] };
            lattice.choose_factors(&by_last_axis, 0, &mut checks).then_some(lattice)
        })
    }
}

impl Lattice {
    /// Looks for factors of this axis and the later ones under which every step changes the colour.
    fn choose_factors(&mut self, steps: &[Vec<Step>], axis: usize, checks: &mut usize) -> bool {
        let (Some(own), colors) = (steps.get(axis), self.colors) else { return true };
        // Multiplying all factors alike only renames the colours, so the first may as well be a divisor.
        (1..=colors).filter(|&factor| axis > 0 || colors.is_multiple_of(factor)).any(|factor| {
            self.factors[axis] = factor % colors;
            let changes_color = |step: &Step| {
                *checks = checks.saturating_sub(1);
                let terms = step.iter().zip(self.factors);
                let sum: i64 = terms.map(|(&along, it)| i64::from(along) * i64::from(it)).sum();
                *checks > 0 && sum % i64::from(colors) != 0
            };
            own.iter().all(changes_color) && self.choose_factors(steps, axis + 1, checks)
        })
    }
}
