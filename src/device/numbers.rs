//! Numbers of any type and strides on a device, by kernels/device/numbers.h.

use bytemuck::Pod;

use super::kernels::{self, ConvertArgs, Findings, Numbers, SurveyArgs};
use super::{Device, View, ViewMut};
use crate::Result;

/// What the bits of a number mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum NumberKind {
    /// An integer in two's complement.
    Signed = kernels::SIGNED as u32,
    /// An integer from 0.
    Unsigned = kernels::UNSIGNED as u32,
    /// An IEEE float.
    Float = kernels::FLOAT as u32,
    /// A `bfloat16`.
    Brain = kernels::BRAIN as u32,
}

/// A type that numbers can be converted to.
pub trait Number: Pod + Send + Sync {
    const KIND: NumberKind;
}

macro_rules! numbers {
    ($($type:ty: $kind:ident),*) => {
        $(impl Number for $type {
            const KIND: NumberKind = NumberKind::$kind;
        })*
    };
}
numbers!(u8: Unsigned, u16: Unsigned, u32: Unsigned, u64: Unsigned, i64: Signed, f32: Float, f64: Float);

impl<'a> Numbers<'a> {
    pub(super) fn of<T: Number>(values: View<'a, T>) -> Self {
        let count = values.len() as u64;
        Self {
            values: values.bytes(),
            count,
            width: count,
            row_stride: 0,
            column_stride: 1,
            kind: T::KIND as u32,
            size: size_of::<T>() as u32,
        }
    }

    pub(super) fn are_integers(self) -> bool {
        self.kind < NumberKind::Float as u32
    }
}

impl Findings {
    /// The largest magnitude, NaN apart.
    pub fn largest(self) -> f64 {
        f64::from_bits(self.largest)
    }

    /// The smallest magnitude of a float above 0.
    pub fn smallest(self) -> Option<f64> {
        (self.inverted_smallest != 0).then(|| f64::from_bits(!self.inverted_smallest))
    }

    pub fn first_nan(self) -> Option<u64> {
        (self.inverted_first_nan != 0).then_some(!self.inverted_first_nan)
    }

    pub fn first_infinite(self) -> Option<u64> {
        (self.inverted_first_infinite != 0).then_some(!self.inverted_first_infinite)
    }

    pub fn has_negative(self) -> bool {
        self.marks & kernels::HAS_NEGATIVE as u64 != 0
    }

    /// Whether an integer is beyond those that `f64` holds without gaps.
    pub fn is_inexact(self) -> bool {
        self.marks & kernels::IS_INEXACT as u64 != 0
    }

    /// 1 if the numbers are whole, 2 if their doubles are, and otherwise none.
    pub fn denominator(self) -> Option<f64> {
        (self.marks & kernels::HAS_QUARTER as u64 == 0)
            .then_some(if self.marks & kernels::HAS_FRACTION as u64 == 0 { 1.0 } else { 2.0 })
    }
}

impl Device {
    /// The range of the values, and any that are not finite. This waits for the device.
    pub fn survey<T: Number>(&self, values: View<T>) -> Result<Findings> {
        self.survey_strided(Numbers::of(values))
    }

    /// Of the first number in `values`, and each that is `stride` after another. They have this kind and size.
    pub fn survey_every(
        &self,
        values: View<u8>,
        (kind, size): (NumberKind, usize),
        stride: usize,
    ) -> Result<Findings> {
        assert!([1, 2, 4, 8].contains(&size) && values.address().is_multiple_of(size as u64));
        assert!(size > 1 || matches!(kind, NumberKind::Signed | NumberKind::Unsigned));
        let (count, kind, size) =
            ((values.len() / size).div_ceil(stride) as u64, kind as u32, size as u32);
        let column_stride = stride as i64;
        self.survey_strided(Numbers {
            values,
            count,
            width: count,
            row_stride: 0,
            column_stride,
            kind,
            size,
        })
    }

    pub(super) fn survey_strided(&self, numbers: Numbers) -> Result<Findings> {
        let mut findings = self.zeros(1)?;
        let step =
            if numbers.are_integers() { kernels::survey_integers } else { kernels::survey_reals };
        self.sweep(
            step,
            numbers.count as usize,
            SurveyArgs { numbers, findings: findings.view_mut() },
        )?;
        Ok(self.release(findings)?[0])
    }

    /// `T` must be a float if the numbers are.
    pub(super) fn convert<T: Number>(&self, numbers: Numbers, to: ViewMut<T>) -> Result<()> {
        assert!(
            numbers.count == to.len() as u64
                && (numbers.are_integers() || T::KIND == NumberKind::Float || to.len() == 0)
        );
        let (kind, size) = (T::KIND as u32, size_of::<T>() as u32);
        self.run(
            kernels::convert_numbers,
            to.len(),
            ConvertArgs { numbers, to: to.bytes(), kind, size },
        )
    }
}
