//! A point set, one point a row.

use std::borrow::Cow;
use std::sync::OnceLock;

use half::slice::HalfBitsSliceExt;
use half::{bf16, f16};

use super::{BitRows, MAX_VERTICES, Metric, SparseRows, first_where};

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

/// At least one point and one dimension, and every value finite. Hamming's distance takes NaN as missing.
#[derive(Clone, Debug, PartialEq)]
pub struct PointArray<'a> {
    count: u32,
    dimensions: usize,
    storage: Storage<'a>,
}

/// Rows that do not take a number for each column.
#[derive(Clone, Debug, PartialEq)]
pub enum Compact {
    Bits(BitRows),
    Sparse(SparseRows),
}

#[derive(Clone, Debug)]
enum Storage<'a> {
    Plain(Coordinates<'a>),
    /// With its coordinates, once someone has asked for them.
    Compact(Compact, OnceLock<Coordinates<'static>>),
}

impl PartialEq for Storage<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Plain(own), Self::Plain(other)) => own == other,
            (Self::Compact(own, _), Self::Compact(other, _)) => own == other,
            _ => false,
        }
    }
}

impl<'a> PointArray<'a> {
    pub fn of_compact(rows: Compact) -> Result<Self, String> {
        let (count, dimensions) = match &rows {
            Compact::Bits(bits) => (bits.count(), bits.columns),
            Compact::Sparse(rows) => (rows.count(), rows.columns),
        };
        let count = Self::count_of(count, dimensions.min(1))?;
        Ok(Self { count, dimensions, storage: Storage::Compact(rows, OnceLock::new()) })
    }

    pub fn new(
        dimensions: usize,
        coordinates: Coordinates<'a>,
        metric: Metric,
    ) -> Result<Self, String> {
        let len = with_coordinates!(&coordinates, values => values.len());
        let count = Self::count_of(len, dimensions)?;
        let bad = with_coordinates!(&coordinates, values => match metric {
            Metric::Hamming => first_where(values, |value| value.is_infinite()),
            _ => first_where(values, |value| !value.is_finite()),
        }.map(|index| (index, values[index].to_string())));
        match bad {
            Some((index, value)) => Err(not_finite(index, dimensions, &value)),
            None => Ok(Self { count, dimensions, storage: Storage::Plain(coordinates) }),
        }
    }

    /// The points that so many values make.
    pub fn count_of(len: usize, dimensions: usize) -> Result<u32, String> {
        if len == 0 || dimensions == 0 {
            return Err("there are no points".into());
        }
        if !len.is_multiple_of(dimensions) {
            return Err(format!("{len} values do not make rows of {dimensions}"));
        }
        if len / dimensions > MAX_VERTICES as usize {
            return Err(format!("a point set has at most {MAX_VERTICES} points"));
        }
        Ok((len / dimensions) as u32)
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// Compact rows are expanded for this, so no search asks for them.
    pub fn coordinates(&self) -> &Coordinates<'a> {
        match &self.storage {
            Storage::Plain(coordinates) => coordinates,
            Storage::Compact(Compact::Bits(bits), all) => all.get_or_init(|| bits.expanded()),
            Storage::Compact(Compact::Sparse(rows), all) => all.get_or_init(|| rows.expanded()),
        }
    }

    pub fn bits(&self) -> Option<&BitRows> {
        if let Storage::Compact(Compact::Bits(bits), _) = &self.storage { Some(bits) } else { None }
    }

    pub fn sparse(&self) -> Option<&SparseRows> {
        if let Storage::Compact(Compact::Sparse(rows), _) = &self.storage {
            Some(rows)
        } else {
            None
        }
    }
}

fn not_finite(index: usize, dimensions: usize, value: &str) -> String {
    let (row, column) = (index / dimensions, index % dimensions);
    format!(
        "row {row}, column {column} (both from 0) is {value}; fill it in, or leave out its row or column"
    )
}
