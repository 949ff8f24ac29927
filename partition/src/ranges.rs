//! Contiguous ranges of equal load.

use rayon::prelude::*;

use crate::load::Scale;
use crate::tuning::{BLOCKS_PER_PART, RANGE_BLOCKS};
use crate::{Cost, EdgeList, degrees};

/// Counting every vertex's degree costs a cache miss for each end of each edge. So vertices are
/// counted in blocks, and one by one only in blocks too heavy to be kept whole.
pub fn of_vertices(graph: EdgeList, parts: u32, cost: Cost) -> Vec<u32> {
    let vertex_count = graph.vertex_count as usize;
    let scale = Scale::new(graph, cost);
    let block_size = vertex_count.div_ceil(RANGE_BLOCKS).next_power_of_two();
    let block_bits = block_size.ilog2();
    let size_of = |block: usize| block_size.min(vertex_count - block * block_size);
    let block_loads: Vec<u64> = (degrees::of_blocks(graph, block_bits).into_iter().enumerate())
        .map(|(block, degree)| scale.load(size_of(block) as u64, degree))
        .collect();

    // A unit is a light block, or one vertex of a heavy block.
    let heavy = block_loads.iter().sum::<u64>() / (u64::from(parts) * BLOCKS_PER_PART);
    let is_split = |block: usize| block_size > 1 && block_loads[block] > heavy;
    let mut first_unit = vec![0];
    for block in 0..block_loads.len() {
        first_unit.push(first_unit[block] + if is_split(block) { size_of(block) } else { 1 });
    }
    let unit_count = first_unit[block_loads.len()];

    let mut unit_loads = if unit_count == block_loads.len() {
        block_loads.clone()
    } else {
        degrees::of_chosen(graph, unit_count, |vertex| {
            let block = (vertex >> block_bits) as usize;
            is_split(block).then(|| first_unit[block] + (vertex as usize & (block_size - 1)))
        })
    };
    for (block, &load) in block_loads.iter().enumerate() {
        match &mut unit_loads[first_unit[block]..first_unit[block + 1]] {
            [whole] => *whole = load,
            degrees => degrees.iter_mut().for_each(|unit| *unit = scale.load(1, *unit)),
        }
    }

    let unit_part = of_loads(&unit_loads, parts);
    let mut part = vec![0; vertex_count];
    part.par_chunks_mut(block_size).enumerate().for_each(|(block, part)| {
        match &unit_part[first_unit[block]..first_unit[block + 1]] {
            [whole] => part.fill(*whole),
            each => part.copy_from_slice(each),
        }
    });
    part
}

/// The part of each item, such that the heaviest range is as light as possible and the others
/// are about even.
pub fn of_loads(loads: &[u64], parts: u32) -> Vec<u32> {
    let chain = Chain::new(loads);
    let limit = chain.least_limit(parts);

    // If `k` parts are still to come, this one must reach at least `least_end[k]`.
    let least_end: Vec<usize> =
        std::iter::successors(Some(loads.len()), |&end| Some(chain.earliest_start(end, limit)))
            .take(parts as usize)
            .collect();

    let mut part = Vec::with_capacity(loads.len());
    for number in 0..parts {
        let (start, parts_left) = (part.len(), parts - number);
        let even_share = (chain.total() - chain.before[start]) / u64::from(parts_left);
        let end = (chain.nearest_end(start, even_share).max(start + 1))
            .max(least_end[parts_left as usize - 1])
            .min(chain.latest_end(start, limit));
        part.resize(end, number);
    }
    part
}

/// Positive loads in a row.
struct Chain {
    /// The load before each item, then the total.
    before: Vec<u64>,
    heaviest: u64,
}

impl Chain {
    fn new(loads: &[u64]) -> Self {
        let mut before = Vec::with_capacity(loads.len() + 1);
        let (mut total, mut heaviest) = (0, 0);
        for &load in loads {
            before.push(total);
            total += load;
            heaviest = load.max(heaviest);
        }
        before.push(total);
        Self { before, heaviest }
    }

    fn total(&self) -> u64 {
        self.before[self.before.len() - 1]
    }

    fn latest_end(&self, start: usize, limit: u64) -> usize {
        self.before.partition_point(|&load| load <= self.before[start] + limit) - 1
    }

    fn earliest_start(&self, end: usize, limit: u64) -> usize {
        self.before.partition_point(|&load| load + limit < self.before[end])
    }

    fn nearest_end(&self, start: usize, load: u64) -> usize {
        let (end, goal) = (self.latest_end(start, load), self.before[start] + load);
        let next_is_nearer = |&next: &u64| next - goal < goal - self.before[end];
        end + usize::from(self.before.get(end + 1).is_some_and(next_is_nearer))
    }

    /// The least load a range that lets `parts` ranges cover the chain.
    fn least_limit(&self, parts: u32) -> u64 {
        let mean = self.total().div_ceil(parts.into());
        let (mut low, mut high) = (mean.max(self.heaviest), mean + self.heaviest);
        while low < high {
            let limit = low.midpoint(high);
            let reach = (0..parts).fold(0, |start, _| self.latest_end(start, limit));
            if reach + 1 == self.before.len() { high = limit } else { low = limit + 1 }
        }
        low
    }
}
