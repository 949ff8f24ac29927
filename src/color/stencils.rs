//! Colouring a matrix or a graph from a regular grid by a lattice. A sample of its lists suggests the
//! lattice, and all lists are then checked. The sample is the same under any split.

use super::classes::Colors;
use super::kernels::{self, LatticeArgs, MOST_LATTICE_COLORS, SampleArgs};
use super::lattice::{Grid, Net};
use super::lists::Lists;
use super::solver::Solver;
use crate::Result;
use crate::device::View;
use crate::model::mix;

// These decide the colours, so they are the same on every device.
const SAMPLED_LISTS: u64 = 96;
/// For each possible stride, so many more are sampled where its rows would begin.
const LISTS_A_STRIDE: u64 = 6;
const MOST_STRIDES: usize = 32;
/// The search takes about as many steps as the problem has vertices and arcs, within these bounds.
const LEAST_WORK: usize = 1 << 14;
const MOST_WORK: usize = 1 << 20;

/// Most lists are read whole at the first try.
const USUAL_WIDTH: usize = 32;

pub struct Stencil {
    pub colors: Colors,
    /// Whether so many vertices all conflict. With `neighbours_differ`, that is at distance 2.
    pub is_optimal: bool,
}

/// With `neighbours_differ`, a graph without nets is coloured at distance 2.
pub fn color(solver: &Solver, neighbours_differ: bool) -> Result<Option<Stencil>> {
    let (share, points) = (solver.share, solver.share.total_count as u64);
    let owners = share.nets().map_or(share.total_count, Lists::count) as u64;
    if points < 2 || owners == 0 || points > i32::MAX as u64 {
        return Ok(None);
    }
    let sampler = Sampler { solver, neighbours_differ };
    let work = solver.size.clamp(LEAST_WORK, MOST_WORK);
    // The corners have the offsets of a grid that wraps around.
    let spread = (0..SAMPLED_LISTS).map(|it| mix(it) % owners).chain([0, owners - 1]);
    let Some(mut sample) = sampler.read(spread)? else { return Ok(None) };
    let Some(mut strides) = Grid::possible_strides(&sampler.nets(&sample), points as u32, work)
    else {
        return Ok(None);
    };
    strides.truncate(MOST_STRIDES);
    let starts = strides.iter().map(|&it| u64::from(it)).flat_map(|stride| {
        (0..LISTS_A_STRIDE).map(move |it| mix(stride ^ mix(it)) % (points / stride) * stride)
    });
    let Some(more) = sampler.read(starts.map(|it| it * owners / points))? else { return Ok(None) };
    sample.extend(more);

    let nets = sampler.nets(&sample);
    let (owner, longest) = sample.iter().max_by_key(|it| it.1.len()).expect("there is a sample");
    let (least, most) = match sampler.has_nets() {
        true => {
            let least = nets.iter().map(|net| net.len() as u32).max().max(share.largest_net);
            least.map_or((0, 0), |least| (least, 2 * least))
        }
        // First-fit never needs more.
        false => (2, longest.len() as u32 + 1),
    };
    let grid = Grid::of(&nets, &strides);
    let Some(lattice) =
        grid.lattice(&nets, least.max(2)..=most.min(MOST_LATTICE_COLORS as u32), 4 * work)
    else {
        return Ok(None);
    };

    let (device, count) = (&share.device, lattice.colors);
    let mut values = device.allocate(share.lists.count())?;
    let arguments = LatticeArgs {
        graph: share.conflicts(),
        colors: values.view_mut(),
        strides: std::array::from_fn(|axis| grid.0.get(axis).copied().unwrap_or(1)),
        factors: lattice.factors,
        axes: grid.0.len() as u32,
        count,
        neighbours_differ: neighbours_differ.into(),
    };
    device.run(kernels::color_by_lattice, share.lists.count(), arguments)?;
    let lists = share.nets().map_or(share.own_count(), Lists::count);
    let clashes = device.flag(kernels::flag_lattice_clashes, lists, arguments)?.count(device)?;
    let colors = Colors { values, count };
    if solver.member.share(clashes > 0)?.contains(&true)
        || solver.class_sizes(&colors)?.contains(&0)
    {
        return Ok(None);
    }
    let is_optimal =
        count == least || !sampler.has_nets() && sampler.clique_size(*owner, longest)? == count;
    Ok(Some(Stencil { colors, is_optimal }))
}

/// Nets or vertices, each with its list in ascending order.
type Sample = Vec<(u32, Vec<u32>)>;

struct Sampler<'a, 'm> {
    solver: &'a Solver<'a, 'm>,
    neighbours_differ: bool,
}

impl Sampler<'_, '_> {
    fn has_nets(&self) -> bool {
        self.neighbours_differ || self.solver.share.nets().is_some()
    }

    /// None if a list is too long for a stencil.
    fn read(&self, owners: impl Iterator<Item = u64>) -> Result<Option<Sample>> {
        let mut sample = Vec::from_iter(owners.map(|owner| (owner as u32, Vec::new())));
        let mut longest = self.read_own(&mut sample, USUAL_WIDTH)?;
        if (USUAL_WIDTH + 1..MOST_LATTICE_COLORS).contains(&longest) {
            longest = self.read_own(&mut sample, longest)?;
        }
        let own = (longest < MOST_LATTICE_COLORS).then_some(sample);
        let mut all = self.solver.member.share(own)?.into_iter();
        let merged = all.try_fold(Sample::new(), |mut merged, own| {
            let own = own?;
            merged.resize(own.len(), Default::default());
            merged.iter_mut().zip(own).for_each(|(best, it)| {
                if best.1.is_empty() {
                    *best = it;
                }
            });
            Some(merged)
        });
        Ok(merged)
    }

    /// Fills in the first `width` of each list that this worker has. Returns the longest length.
    fn read_own(&self, sample: &mut Sample, width: usize) -> Result<usize> {
        let (share, device) = (self.solver.share, &self.solver.share.device);
        let at_once = (device.budget().available() / 2 / (4 * width as u64 + 8)).max(1);
        let mut longest = 0;
        for batch in sample.chunks_mut(at_once as usize) {
            let owners = device.copy_of(View::of(&Vec::from_iter(batch.iter().map(|it| it.0))))?;
            let mut rows = device.allocate(batch.len() * (width + 1))?;
            let arguments = SampleArgs {
                graph: share.conflicts(),
                owners: owners.view(),
                rows: rows.view_mut(),
                width: width as u32,
            };
            device.run(kernels::sample_lists, batch.len(), arguments)?;
            for ((_, list), row) in batch.iter_mut().zip(device.release(rows)?.chunks(width + 1)) {
                longest = longest.max(row[0] as usize);
                *list = row[1..=width.min(row[0] as usize)].to_vec();
                list.sort_unstable();
            }
        }
        Ok(longest)
    }

    fn nets(&self, sample: &Sample) -> Vec<Net> {
        let mut nets = Vec::new();
        for (owner, list) in sample {
            if !self.has_nets() {
                nets.extend(list.iter().map(|&end| vec![end.min(*owner), end.max(*owner)]));
                continue;
            }
            let mut net = list.clone();
            if self.neighbours_differ {
                net.insert(list.partition_point(|end| end < owner), *owner);
            }
            nets.push(net);
        }
        nets
    }

    /// Of a clique that is grown from a vertex with these neighbours.
    fn clique_size(&self, vertex: u32, neighbours: &[u32]) -> Result<u32> {
        let mut clique = vec![vertex];
        for (other, list) in self.read(neighbours.iter().map(|&it| it.into()))?.unwrap_or_default()
        {
            if clique.iter().all(|member| list.binary_search(member).is_ok()) {
                clique.push(other);
            }
        }
        Ok(clique.len() as u32)
    }
}
