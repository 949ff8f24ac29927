//! Numbers of any type and strides on a device, by kernels/device/numbers.h.

use bytemuck::{Pod, Zeroable};

use super::{ARRAYS, Device, Pointer, View, step};
use crate::Result;

const HAS_NEGATIVE: u64 = 1;
const HAS_FRACTION: u64 = 2;
const HAS_QUARTER: u64 = 4;
const IS_INEXACT: u64 = 8;

/// What the bits of a number mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum NumberKind {
    /// An integer in two's complement.
    Signed,
    /// An integer from 0.
    Unsigned,
    /// An IEEE float.
    Float,
    /// A `bfloat16`.
    Brain,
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
numbers!(u32: Unsigned, u64: Unsigned, i64: Signed, f32: Float, f64: Float);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Numbers {
    pub values: Pointer<u8>,
    pub count: u64,
    pub width: u64,
    pub row_stride: i64,
    pub column_stride: i64,
    pub kind: u32,
    pub size: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Findings {
    largest: u64,
    inverted_smallest: u64,
    inverted_first_nan: u64,
    inverted_first_infinite: u64,
    marks: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Surveying {
    numbers: Numbers,
    findings: Pointer<Findings>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Converting {
    numbers: Numbers,
    to: Pointer<u8>,
    kind: u32,
    size: u32,
}

impl Numbers {
    pub fn of<T: Number>(values: View<T>) -> Self {
        let count = values.len() as u64;
        Self {
            values: values.pointer().cast(),
            count,
            width: count,
            row_stride: 0,
            column_stride: 1,
            kind: T::KIND as u32,
            size: size_of::<T>() as u32,
        }
    }

    pub fn are_integers(self) -> bool {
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
        self.marks & HAS_NEGATIVE != 0
    }

    /// Whether an integer is beyond those that `f64` holds without gaps.
    pub fn is_inexact(self) -> bool {
        self.marks & IS_INEXACT != 0
    }

    /// 1 if the numbers are whole, 2 if their doubles are, and otherwise none.
    pub fn denominator(self) -> Option<f64> {
        (self.marks & HAS_QUARTER == 0).then_some(if self.marks & HAS_FRACTION == 0 {
            1.0
        } else {
            2.0
        })
    }
}

impl Device {
    /// # Safety
    /// The numbers are on this device.
    pub unsafe fn survey(&self, numbers: Numbers) -> Result<Findings> {
        let findings = self.zeros(1)?;
        let step = match numbers.are_integers() {
            true => step!(ARRAYS, survey_integers),
            false => step!(ARRAYS, survey_reals),
        };
        let arguments = Surveying { numbers, findings: findings.pointer() };
        unsafe { self.sweep(step, numbers.count as usize, arguments) }?;
        Ok(self.release(findings)?[0])
    }

    /// Floats become only floats.
    ///
    /// # Safety
    /// Both are on this device, and `to` is of a buffer that nothing else uses meanwhile.
    pub unsafe fn convert<T: Number>(&self, numbers: Numbers, to: View<T>) -> Result<()> {
        assert!(
            numbers.count == to.len() as u64
                && (numbers.are_integers() || T::KIND == NumberKind::Float || to.len() == 0)
        );
        let Numbers { values, kind, size, .. } = Numbers::of(to);
        let arguments = Converting { numbers, to: values, kind, size };
        unsafe { self.run(step!(ARRAYS, convert_numbers), to.len(), arguments) }
    }
}
