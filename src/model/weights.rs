//! Edge weights, kept in the type that holds the input's values exactly.

use std::borrow::Cow;
use std::fmt::{Debug, Display};

/// The type of a weight: `u32`, `i64` or `f64`.
pub trait Weight: bytemuck::Pod + PartialOrd + Display + Debug + Send + Sync {
    /// An integer that orders as the weight does, with -0 equal to 0.
    fn order_key(self) -> u64;

    /// The nearest `f64`.
    fn to_f64(self) -> f64;

    /// Weights that own these values.
    fn wrap(values: Vec<Self>) -> Weights<'static>;

    /// Weights that borrow these values.
    fn lend(values: &[Self]) -> Weights<'_>;
}

const SIGN: u64 = 1 << 63;

macro_rules! weight {
    ($type:ty, $variant:ident, $order_key:expr) => {
        impl Weight for $type {
            #[inline]
            fn order_key(self) -> u64 {
                $order_key(self)
            }

            #[inline]
            fn to_f64(self) -> f64 {
                self as _
            }

            fn wrap(values: Vec<Self>) -> Weights<'static> {
                Weights::$variant(values.into())
            }

            fn lend(values: &[Self]) -> Weights<'_> {
                Weights::$variant(values.into())
            }
        }
    };
}

weight!(u32, U32, u64::from);
weight!(i64, I64, |weight| weight as u64 ^ SIGN);
weight!(f64, F64, |weight: f64| {
    let bits = (weight + 0.0).to_bits();
    if bits & SIGN == 0 { bits | SIGN } else { !bits }
});

/// A weight for each edge, in a type that holds the input's values exactly.
#[derive(Clone, Debug, PartialEq)]
pub enum Weights<'a> {
    /// The quickest to solve.
    U32(Cow<'a, [u32]>),
    /// Negative or large integers.
    I64(Cow<'a, [i64]>),
    /// Decimals, which may be infinite.
    F64(Cow<'a, [f64]>),
}

/// Evaluates `$body` with `$values` bound to the array inside, whatever its type.
macro_rules! with_weights {
    ($weights:expr, $values:ident => $body:expr) => {
        match $weights {
            $crate::Weights::U32($values) => $body,
            $crate::Weights::I64($values) => $body,
            $crate::Weights::F64($values) => $body,
        }
    };
}
pub(crate) use with_weights;

impl Weights<'_> {
    /// How wide their type is. A wider type holds a narrower one's values, if they are exact.
    pub(crate) fn width(&self) -> u8 {
        match self {
            Self::U32(_) => 0,
            Self::I64(_) => 1,
            Self::F64(_) => 2,
        }
    }

    pub(crate) fn none_of_width(width: u8) -> Self {
        match width {
            0 => Self::U32(Vec::new().into()),
            1 => Self::I64(Vec::new().into()),
            _ => Self::F64(Vec::new().into()),
        }
    }

    /// A copy of the weights, each as the nearest `f64`.
    pub fn to_f64(&self) -> Vec<f64> {
        with_weights!(self, values => values.iter().map(|value| value.to_f64()).collect())
    }

    pub(crate) fn len(&self) -> usize {
        with_weights!(self, values => values.len())
    }
}
