//! The numbers of dense points, in any precision.

use std::borrow::Cow;

use half::slice::HalfBitsSliceExt;
use half::{bf16, f16};

/// Coordinates, row after row. Make them with `into()` from a slice or vector of `f32` or `f64`, or of
/// the `half` crate's `f16` or `bf16`. Distances are always worked out in double precision.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Coordinates<'a> {
    /// Half precision.
    F16(Cow<'a, [f16]>),
    /// The upper half of single precision, which PyTorch calls `bfloat16`.
    BF16(Cow<'a, [bf16]>),
    /// Single precision.
    F32(Cow<'a, [f32]>),
    /// Double precision.
    F64(Cow<'a, [f64]>),
}

macro_rules! coordinates_from {
    ($([$($length:ident)?] $values:ty => $variant:ident),*) => {
        $(impl<'a $(, const $length: usize)?> From<$values> for Coordinates<'a> {
            fn from(values: $values) -> Self {
                Self::$variant(values.into())
            }
        })*
    };
}

coordinates_from!([] Vec<f16> => F16, [] &'a Vec<f16> => F16, [] &'a [f16] => F16, [N] &'a [f16; N] => F16);
coordinates_from!([] Vec<bf16> => BF16, [] &'a Vec<bf16> => BF16, [] &'a [bf16] => BF16, [N] &'a [bf16; N] => BF16);
coordinates_from!([] Vec<f32> => F32, [] &'a Vec<f32> => F32, [] &'a [f32] => F32, [N] &'a [f32; N] => F32);
coordinates_from!([] Vec<f64> => F64, [] &'a Vec<f64> => F64, [] &'a [f64] => F64, [N] &'a [f64; N] => F64);

/// Evaluates `$body` with `$values` bound to the vector inside, whatever its type.
macro_rules! with_coordinates {
    ($coordinates:expr, $values:ident => $body:expr) => {
        match $coordinates {
            $crate::Coordinates::F16($values) => $body,
            $crate::Coordinates::BF16($values) => $body,
            $crate::Coordinates::F32($values) => $body,
            $crate::Coordinates::F64($values) => $body,
        }
    };
}
pub(crate) use with_coordinates;

impl<'a> Coordinates<'a> {
    pub(crate) fn of_f16_bits(bits: Cow<'a, [u16]>) -> Self {
        match bits {
            Cow::Borrowed(bits) => bits.reinterpret_cast::<f16>().into(),
            Cow::Owned(bits) => Vec::from_iter(bits.into_iter().map(f16::from_bits)).into(),
        }
    }

    pub(crate) fn of_bf16_bits(bits: Cow<'a, [u16]>) -> Self {
        match bits {
            Cow::Borrowed(bits) => bits.reinterpret_cast::<bf16>().into(),
            Cow::Owned(bits) => Vec::from_iter(bits.into_iter().map(bf16::from_bits)).into(),
        }
    }

    /// In their own type if both have it, and otherwise as doubles.
    pub(crate) fn followed_by(&self, later: &Coordinates) -> Coordinates<'static> {
        match (self, later) {
            (Self::F16(first), Coordinates::F16(then)) => [&first[..], then].concat().into(),
            (Self::F32(first), Coordinates::F32(then)) => [&first[..], then].concat().into(),
            _ => [self.widened(), later.widened()].concat().into(),
        }
    }

    /// All of them, as doubles.
    pub(crate) fn widened(&self) -> Vec<f64> {
        with_coordinates!(self, all => all.iter().map(|&it| double(it)).collect())
    }
}

/// A coordinate of any type.
pub(crate) fn double(value: impl Into<f64>) -> f64 {
    value.into()
}
