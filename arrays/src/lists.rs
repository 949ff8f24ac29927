//! Sorted neighbour lists (CSR), from arcs in any order.

use bytemuck::Zeroable;
use rayon::prelude::*;

use crate::{Buckets, split_by_counts, starts};

/// A hub's list is sorted by all threads.
const LONG_LIST: usize = 1 << 14;

/// Merging parallel arcs leaves a gap at the end of each bucket of vertices.
pub struct Lists<A> {
    vertex_count: usize,
    arc_count: usize,
    arcs: Vec<A>,
    /// For each bucket, where each of its lists starts and then where the last ends.
    offsets: Vec<usize>,
    bucket_bits: u32,
}

impl<A: Zeroable + Copy + Ord + Send + Sync> Lists<A> {
    /// `produce` gives one task's arcs with their sources, the same whenever it is asked. `source`
    /// recovers at least the low [`BUCKET_BITS`](crate::BUCKET_BITS) of one. `merge` copies what
    /// it keeps of a sorted list to the start of a slice, and returns how much that is.
    pub fn build<'a, Task: Sync, Arcs: Iterator<Item = (u32, A)>>(
        vertex_count: usize,
        tasks: &'a [Task],
        produce: impl Fn(&'a Task) -> Arcs + Sync,
        source: impl Fn(A) -> u32 + Sync,
        merge: impl Fn(&[A], &mut [A]) -> usize + Sync,
    ) -> Self {
        let mut buckets = Buckets::gather(vertex_count, tasks, produce);
        let offsets_each = (1 << buckets.bits) + 1;
        let mut offsets = vec![0; buckets.sizes.len() * offsets_each];
        let firsts = starts(buckets.sizes.clone());
        let finish =
            |sorted: &mut Vec<A>, (arcs, offsets, first): (&mut [A], &mut [usize], usize)| {
                sort_by_source(arcs, &source, offsets, sorted);
                let (mut start, mut kept) = (0, 0);
                for offset in offsets {
                    let end = std::mem::replace(offset, first + kept);
                    let list = &mut sorted[std::mem::replace(&mut start, end)..end];
                    if list.len() > LONG_LIST {
                        list.par_sort_unstable()
                    } else {
                        list.sort_unstable()
                    }
                    kept += merge(list, &mut arcs[kept..]);
                }
                kept
            };
        let each = (buckets.each_mut(), offsets.par_chunks_mut(offsets_each), firsts);
        let arc_count = each.into_par_iter().map_init(Vec::new, finish).sum();
        Self { vertex_count, arc_count, arcs: buckets.records, offsets, bucket_bits: buckets.bits }
    }

    pub fn vertex_count(&self) -> usize {
        self.vertex_count
    }

    pub fn arc_count(&self) -> usize {
        self.arc_count
    }

    #[inline]
    pub fn of(&self, vertex: u32) -> &[A] {
        self.stretch(vertex as usize, 1).1
    }

    fn bucket_len(&self) -> usize {
        1 << self.bucket_bits
    }

    /// The offsets and the arcs of `count` vertices of one bucket.
    #[inline]
    fn stretch(&self, first: usize, count: usize) -> (&[usize], &[A]) {
        let offsets = &self.offsets[first + (first >> self.bucket_bits)..][..=count];
        (offsets, &self.arcs[offsets[0]..offsets[count]])
    }

    /// Without gaps: where each list starts and the last ends, and `value` of every arc.
    pub fn packed<T: Zeroable + Send>(
        &self,
        value: impl Fn(A) -> T + Sync,
    ) -> (Vec<usize>, Vec<T>) {
        let (vertices, len) = (self.vertex_count, self.bucket_len());
        let buckets = (0..vertices).step_by(len).map(|it| self.stretch(it, len.min(vertices - it)));
        let buckets = Vec::from_iter(buckets);
        let sizes = Vec::from_iter(buckets.iter().map(|(_, arcs)| arcs.len()));
        let (mut offsets, mut values) =
            (vec![0; vertices + 1], bytemuck::zeroed_vec(self.arc_count));
        let targets = (offsets[1..].par_chunks_mut(len), split_by_counts(&mut values, &sizes));
        (buckets, targets, starts(sizes)).into_par_iter().for_each(
            |((gapped, arcs), (ends, values), first)| {
                ends.iter_mut()
                    .zip(&gapped[1..])
                    .for_each(|(to, end)| *to = end - gapped[0] + first);
                values.iter_mut().zip(arcs).for_each(|(to, &arc)| *to = value(arc));
            },
        );
        (offsets, values)
    }
}

/// Counting sort of one bucket. Leaves the end of each list in `ends`, which start as zeros.
fn sort_by_source<A: Zeroable + Copy>(
    arcs: &[A],
    source: impl Fn(A) -> u32,
    ends: &mut [usize],
    sorted: &mut Vec<A>,
) {
    let mask = ends.len() - 2;
    arcs.iter().for_each(|&arc| ends[source(arc) as usize & mask] += 1);
    ends.iter_mut().fold(0, |before, end| before + std::mem::replace(end, before));
    sorted.resize(arcs.len(), A::zeroed());
    for &arc in arcs {
        let end = &mut ends[source(arc) as usize & mask];
        sorted[*end] = arc;
        *end += 1;
    }
}
