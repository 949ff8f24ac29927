//! Edge weights, kept in the type that holds the input's values exactly.

use std::fmt::{Debug, Display};

use super::Column;

pub trait Weight: bytemuck::Pod + PartialOrd + Display + Debug + Send + Sync {
    /// An integer that orders as the weight does, with -0 equal to 0.
    fn order_key(self) -> u64;

    /// The nearest f64.
    fn to_f64(self) -> f64;

    fn wrap(values: Vec<Self>) -> Weights;
}

const SIGN: u64 = 1 << 63;

impl Weight for u32 {
    #[inline]
    fn order_key(self) -> u64 {
        self.into()
    }

    #[inline]
    fn to_f64(self) -> f64 {
        self.into()
    }

    fn wrap(values: Vec<Self>) -> Weights {
        Weights::U32(values.into())
    }
}

impl Weight for i64 {
    #[inline]
    fn order_key(self) -> u64 {
        self as u64 ^ SIGN
    }

    #[inline]
    fn to_f64(self) -> f64 {
        self as f64
    }

    fn wrap(values: Vec<Self>) -> Weights {
        Weights::I64(values.into())
    }
}

impl Weight for f64 {
    #[inline]
    fn order_key(self) -> u64 {
        let bits = (self + 0.0).to_bits();
        if bits & SIGN == 0 { bits | SIGN } else { !bits }
    }

    #[inline]
    fn to_f64(self) -> f64 {
        self
    }

    fn wrap(values: Vec<Self>) -> Weights {
        Weights::F64(values.into())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Weights {
    U32(Column<u32>),
    I64(Column<i64>),
    /// Never NaN.
    F64(Column<f64>),
}

/// Evaluates `$body` with `$values` bound to the vector inside, whatever its type.
#[macro_export]
macro_rules! with_weights {
    ($weights:expr, $values:ident => $body:expr) => {
        match $weights {
            $crate::model::Weights::U32($values) => $body,
            $crate::model::Weights::I64($values) => $body,
            $crate::model::Weights::F64($values) => $body,
        }
    };
}

impl Weights {
    pub fn len(&self) -> usize {
        with_weights!(self, values => values.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn bytes_each(&self) -> usize {
        match self {
            Self::U32(_) => 4,
            Self::I64(_) | Self::F64(_) => 8,
        }
    }
}
