//! Finding self-loops, and the second copies of edges that a file lists both ways.
//!
//! Arcs (u, v, w) and (v, u, w) are paired off until no two opposite ones are left, and the later
//! of each pair is dropped. Neighbours in the file are paired first, in one cheap pass. In a
//! sorted two-way listing, the copies are simply the arcs of one direction. Anything else is sifted
//! and joined by hash, at the same cost in any order and with any degrees.

mod filter;
mod join;
mod keys;

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use rayon::prelude::*;

use crate::model::{Bits, Weight, mix};
use keys::{BLOCK, BLOCK_WORDS, Columns, Key, count_flags};

/// Flags the arcs that are neither self-loops nor mirror copies.
pub fn kept_arcs<W: Weight>(u: &[u32], v: &[u32], weights: &[W]) -> Bits {
    let arcs = Columns { u, v, weights };
    // The last two flag the arcs still unpaired: those with u < v, and those with u > v.
    let [mut kept, mut ascending, mut descending] = [(); 3].map(|()| vec![0; u.len().div_ceil(64)]);
    let blocks =
        [&mut kept, &mut ascending, &mut descending].map(|it| it.par_chunks_mut(BLOCK_WORDS));
    <(_, _, _)>::from(blocks).into_par_iter().enumerate().for_each(|(block, flags)| {
        pair_neighbours(arcs.block(block), flags.into());
    });

    let counts = [count_flags(&ascending), count_flags(&descending)];
    if counts.contains(&0) {
        return Bits::from_words(kept);
    }
    if counts[0] != counts[1] {
        filter::keep_candidates(arcs, &mut ascending, &mut descending);
    } else if let Some(later) = [(u, &descending), (v, &ascending)]
        .into_iter()
        .find_map(|(ends, later)| ends.is_sorted().then_some(later))
        && is_two_way(u, v, weights)
    {
        kept.iter_mut().zip(later).for_each(|(kept, later)| *kept &= !later);
        return Bits::from_words(kept);
    }
    let mut unpaired = ascending;
    unpaired.iter_mut().zip(descending).for_each(|(flags, more)| *flags |= more);
    join::drop_mirrors(arcs, &unpaired, count_flags(&unpaired), &mut kept);
    Bits::from_words(kept)
}

/// Whether each arc has a mirror of its own: then the arcs' hashes and their mirrors' have one sum.
/// The hashes have 128 bits and a fresh key, so no file can be made to pass by design or by luck.
pub fn is_two_way<W: Weight>(u: &[u32], v: &[u32], weights: &[W]) -> bool {
    let arcs = Columns { u, v, weights };
    let keys = RandomState::new();
    let keys = [0, 1].map(|lane| keys.hash_one(lane));
    let add = |a: [u64; 2], b: [u64; 2]| [a[0].wrapping_add(b[0]), a[1].wrapping_add(b[1])];
    let balance = |block: usize| {
        let arcs = arcs.block(block);
        let signed_hashes = |arc: usize| {
            let (Key { ends, weight }, sign) =
                (arcs.key(arc), arcs.u[arc].cmp(&arcs.v[arc]) as u64);
            keys.map(|key| mix(mix(ends ^ key) ^ weight.order_key()).wrapping_mul(sign))
        };
        (0..arcs.u.len()).map(signed_hashes).fold([0; 2], add)
    };
    (0..u.len().div_ceil(BLOCK)).into_par_iter().map(balance).reduce(|| [0; 2], add) == [0; 2]
}

/// The first arc that has no mirror of its own.
pub fn first_one_way<W: Weight>(u: &[u32], v: &[u32], weights: &[W]) -> Option<usize> {
    if is_two_way(u, v, weights) {
        return None;
    }
    let arcs = Columns { u, v, weights };
    let key = |arc: usize| (arcs.key(arc).ends, weights[arc].order_key());
    let direction = |arc: usize| u[arc].cmp(&v[arc]) as i64;
    let mut balances = HashMap::<_, i64>::new();
    (0..u.len()).for_each(|arc| *balances.entry(key(arc)).or_default() += direction(arc));
    (0..u.len()).find(|&arc| balances[&key(arc)] * direction(arc) > 0)
}

/// Fills in the block's flags: the arcs kept, and the unpaired ones of each direction.
fn pair_neighbours<W: Weight>(Columns { u, v, weights }: Columns<W>, flags: [&mut [u64]; 3]) {
    let [kept, unpaired_ascending, unpaired_descending] = flags;
    let mut last_was_paired = 0;
    for (word, kept) in kept.iter_mut().enumerate() {
        let (start, end) = (word * 64, u.len().min(word * 64 + 64));
        let ends = || u[start..end].iter().zip(&v[start..end]);
        let ascending = pack(ends().map(|(u, v)| u < v));
        let proper = ascending | pack(ends().map(|(u, v)| u > v));
        let next = (u[start + 1..].iter().zip(&v[start + 1..])).zip(&weights[start + 1..]);
        let mirrored_by_next = ends().zip(&weights[start..end]).zip(next).map(
            |(((u, v), weight), ((next_u, next_v), next_weight))| {
                (u == next_v) & (v == next_u) & (weight == next_weight)
            },
        );
        let firsts = alternate_bits(pack(mirrored_by_next) & proper & !last_was_paired);
        *kept = proper & !(firsts << 1 | last_was_paired);
        unpaired_ascending[word] = *kept & !firsts & ascending;
        unpaired_descending[word] = *kept & !firsts & !ascending;
        last_was_paired = firsts >> 63;
    }
}

/// Up to 64 flags as a word. Going through bytes lets the comparisons vectorise.
#[inline(always)]
fn pack(flags: impl Iterator<Item = bool>) -> u64 {
    let mut bytes = [0u8; 64];
    bytes.iter_mut().zip(flags).for_each(|(byte, flag)| *byte = flag.into());
    bytes.as_chunks().0.iter().rev().fold(0, |word, &eight| {
        word << 8 | u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56
    })
}

/// The first, third, fifth... bit of each run of set bits, so that no arc is in two pairs.
fn alternate_bits(bits: u64) -> u64 {
    const EVEN: u64 = 0x5555_5555_5555_5555;
    let run_starts = bits & !(bits << 1);
    // Adding a run's first bit to it clears the run.
    let runs_from_even = bits & !bits.wrapping_add(run_starts & EVEN);
    runs_from_even & EVEN | bits & !runs_from_even & !EVEN
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn kept_of<W: Weight>(arcs: &[(u32, u32, W)]) -> Bits {
        let (u, v, weights): (Vec<_>, Vec<_>, Vec<_>) = arcs.iter().copied().collect();
        kept_arcs(&u, &v, &weights)
    }

    /// Each dropped arc has its own earlier kept mirror, and no more could be dropped.
    fn check<W: Weight>(arcs: &[(u32, u32, W)]) {
        let kept = kept_of(arcs);
        let mut uncancelled: HashMap<_, usize> = HashMap::new();
        for (arc, &(u, v, weight)) in arcs.iter().enumerate() {
            if u == v {
                assert!(!kept.get(arc), "self-loop {arc} is kept");
            } else if kept.get(arc) {
                *uncancelled.entry((u, v, weight.order_key())).or_default() += 1;
            } else {
                let mirrors = uncancelled.entry((v, u, weight.order_key())).or_default();
                *mirrors = mirrors.checked_sub(1).expect("a dropped arc has a mirror");
            }
        }
        uncancelled.retain(|_, count| *count > 0);
        assert!(uncancelled.keys().all(|&(u, v, key)| !uncancelled.contains_key(&(v, u, key))));
        assert!(kept.ones().all(|arc| arc < arcs.len()));
    }

    #[test]
    fn parallel_edges_and_one_way_arcs_are_kept() {
        let arcs = [(0, 1, 3u32), (0, 1, 3), (2, 2, 0), (1, 0, 4), (1, 0, 3), (2, 1, 3)];
        assert!(kept_of(&arcs).ones().eq([0, 1, 3, 5]));
    }

    #[test]
    fn mirrors_are_found_across_blocks_in_any_order_by_any_number_of_threads() {
        let scramble =
            |i: u32| i.wrapping_mul(0x9e37_79b9).rotate_left(13).wrapping_mul(0x85eb_ca6b);
        let edges = (0..BLOCK as u32 + 99).map(|i| (i % 3 * (i % 999), scramble(i) >> 16, i % 2));
        let both_ways = edges.flat_map(|(u, v, weight)| [(u, v, weight), (v, u, weight)]);
        // The first arc puts a pair across every boundary.
        let adjacent: Vec<_> = std::iter::once((5, 6, 7)).chain(both_ways).collect();
        let (mut sorted, mut shuffled) = (adjacent.clone(), adjacent.clone());
        sorted.sort_unstable();
        shuffled.sort_unstable_by_key(|&(u, v, _)| scramble(scramble(u) ^ v));
        let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        let two_way: Vec<_> = sorted.iter().copied().filter(|arc| arc.2 != 7).collect();
        let by_target: Vec<_> = two_way.iter().map(|&(u, v, weight)| (v, u, weight)).collect();
        let mut nearly_two_way = two_way.clone();
        nearly_two_way[BLOCK].2 = 9;
        let few_mirrors =
            shuffled.iter().copied().filter(|arc| scramble(arc.0 + 3 * arc.1) >> 29 == 0);
        let few_mirrors = few_mirrors.collect();
        for arcs in [adjacent, sorted, shuffled, two_way, by_target, nearly_two_way, few_mirrors] {
            check(&arcs);
            assert!(one_thread.install(|| kept_of(&arcs)) == kept_of(&arcs));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn exactly_the_mirror_copies_are_dropped(
            arcs in prop::collection::vec((0..3u32, 0..3u32, 0..3usize), 0..300),
        ) {
            check(&arcs.iter().map(|&(u, v, w)| (u, v, [0.0, -0.0, 1.5][w])).collect::<Vec<_>>());
            check(&arcs.iter().map(|&(u, v, w)| (u, v, (w as i64) << 40)).collect::<Vec<_>>());
            check(&arcs.iter().map(|&(u, v, _)| (u % 2, 1 - u % 2, v / 2)).collect::<Vec<_>>());
        }
    }
}
