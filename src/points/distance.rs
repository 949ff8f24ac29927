//! The keys that decide between neighbours, bit for bit as kernels/points/distance.h has them:
//! f64, no fused multiply-add, and dimension i in partial sum i % 8, with those added in pairs.

pub use super::kernels::Norm;

const LANES: usize = 8;

/// None if it surely exceeds `bound`. Sums only grow, so giving up early is exact.
#[inline(always)]
pub fn key_within<T: Copy + Into<f64>>(norm: Norm, a: &[T], b: &[T], bound: f64) -> Option<f64> {
    const STEPS_BETWEEN_LOOKS: usize = 8;
    let term = |a: T, b: T| {
        let difference = a.into() - b.into();
        if norm == Norm::Squares { difference * difference } else { difference.abs() }
    };
    let add = |sum: &mut f64, term: f64| match norm {
        Norm::Largest => *sum = if term > *sum { term } else { *sum },
        _ => *sum += term,
    };
    let total =
        |sums: &[f64; LANES]| if norm == Norm::Largest { largest(sums) } else { total(sums) };
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.chunks(STEPS_BETWEEN_LOOKS).zip(b.chunks(STEPS_BETWEEN_LOOKS)) {
        for (a, b) in a.iter().zip(b) {
            (0..LANES).for_each(|lane| add(&mut sums[lane], term(a[lane], b[lane])));
        }
        if total(&sums) > bound {
            return None;
        }
    }
    sums.iter_mut().zip(a_rest.iter().zip(b_rest)).for_each(|(sum, (&a, &b))| add(sum, term(a, b)));
    Some(total(&sums))
}

/// Out of line, so that its order of additions does not shape the loop's vectors.
#[inline(never)]
fn total(sums: &[f64; LANES]) -> f64 {
    ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]))
}

#[inline(never)]
fn largest(sums: &[f64; LANES]) -> f64 {
    sums.iter().copied().fold(0.0, f64::max)
}
