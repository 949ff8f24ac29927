//! Sums of weights that depend on no order: exact for integers, correctly rounded for decimals.

use rayon::prelude::*;

use super::Weights;

/// A sum of weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Total {
    /// Exact.
    Integer(i128),
    /// Correctly rounded.
    Decimal(f64),
}

impl std::fmt::Display for Total {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Integer(sum) => sum.fmt(f),
            Self::Decimal(sum) => sum.fmt(f),
        }
    }
}

/// JSON has no infinity, so such a total is text.
impl serde::Serialize for Total {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Integer(sum) => serializer.serialize_i128(sum),
            Self::Decimal(sum) if sum.is_finite() => serializer.serialize_f64(sum),
            Self::Decimal(sum) if sum.is_nan() => serializer.serialize_str("undefined"),
            Self::Decimal(sum) => serializer.collect_str(&sum),
        }
    }
}

const TASK: usize = 1 << 16;

impl Weights<'_> {
    /// Their sum.
    pub fn total(&self) -> Total {
        Total::of(self)
    }
}

impl Total {
    pub(crate) fn of(weights: &Weights) -> Self {
        fn integers<W: Copy + Sync + Into<i128>>(values: &[W]) -> Total {
            let sum = |chunk: &[W]| chunk.iter().map(|&value| value.into()).sum::<i128>();
            Total::Integer(values.par_chunks(TASK).map(sum).sum())
        }
        match weights {
            Weights::U32(values) => integers(values),
            Weights::I64(values) => integers(values),
            Weights::F64(values) => Self::Decimal(rounded_sum(values)),
        }
    }
}

/// A fixed-point number in base 2^32 whose unit is the least f64, with room for every sum.
type Digits = [i128; 68];

fn rounded_sum(values: &[f64]) -> f64 {
    let infinite: f64 = values.par_iter().with_min_len(TASK).filter(|x| x.is_infinite()).sum();
    if infinite != 0.0 {
        return infinite;
    }
    let add_all = |chunk: &[f64]| {
        let mut digits: Digits = [0; _];
        for value in chunk {
            let (exponent, fraction) =
                (value.to_bits() >> 52 & 0x7ff, value.to_bits() & ((1 << 52) - 1));
            let mantissa = i128::from(fraction | u64::from(exponent > 0) << 52);
            let position = exponent.saturating_sub(1) as usize;
            digits[position / 32] +=
                if *value < 0.0 { -mantissa } else { mantissa } << (position % 32);
        }
        digits
    };
    let add = |a: Digits, b: Digits| std::array::from_fn(|index| a[index] + b[index]);
    let digits = values.par_chunks(TASK).map(add_all).reduce(|| [0; _], add);
    match round(digits) {
        Some(sum) => sum,
        None => -round(digits.map(|digit| -digit)).unwrap_or_default(),
    }
}

/// The nearest f64, or nothing for a negative number.
fn round(mut digits: Digits) -> Option<f64> {
    let mut carry = 0;
    for digit in &mut digits {
        (carry, *digit) = ((*digit + carry) >> 32, (*digit + carry) & 0xffff_ffff);
    }
    if carry < 0 {
        return None;
    }
    // The top three digits hold every bit that counts; those below can only break a tie.
    let lowest = digits.iter().rposition(|&digit| digit != 0).unwrap_or(0).saturating_sub(2);
    let top = digits[lowest..lowest + 3].iter().rev().fold(0, |top, digit| top << 32 | digit);
    let rest = digits[..lowest].iter().any(|&digit| digit != 0);
    let in_least_units = (top | i128::from(rest)) as f64 * f64::from_bits(1);
    Some((0..lowest).fold(in_least_units, |sum, _| sum * 2f64.powi(32)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimal_sums_are_correctly_rounded() {
        let half_step = f64::EPSILON / 2.0;
        for (values, sum) in [
            (vec![], 0.0),
            (vec![0.1; 10], 1.0),
            (vec![1e100, 1.0, -1e100], 1.0),
            (vec![-2.5, 0.25], -2.25),
            (vec![1.0, half_step], 1.0),
            (vec![1.0, half_step, 1e-300], 1.0 + f64::EPSILON),
            (vec![5e-324, 5e-324], 1e-323),
            (vec![f64::MAX, f64::MAX, -f64::MAX], f64::MAX),
            (vec![f64::MAX, f64::MAX], f64::INFINITY),
            (vec![3.0, f64::NEG_INFINITY], f64::NEG_INFINITY),
        ] {
            assert_eq!(rounded_sum(&values), sum, "{values:?}");
        }
    }

    #[test]
    fn integer_sums_pass_64_bits() {
        let total = Total::of(&Weights::I64(vec![i64::MAX; 4].into()));
        assert_eq!(total, Total::Integer(4 * i128::from(i64::MAX)));
    }
}
