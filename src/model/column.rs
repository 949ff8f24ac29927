//! A large array that is either ours or lent, so that a caller's arrays need not be copied.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use rayon::prelude::*;

#[derive(Clone)]
pub enum Column<T> {
    Owned(Vec<T>),
    /// Copied only if it is written to.
    Lent(Arc<dyn Deref<Target = [T]> + Send + Sync>),
}

impl<T: Clone> Column<T> {
    #[inline]
    pub fn to_mut(&mut self) -> &mut Vec<T> {
        if let Self::Lent(values) = self {
            *self = Self::Owned(values.to_vec());
        }
        let Self::Owned(values) = self else { unreachable!("it was just copied") };
        values
    }

    pub fn into_vec(self) -> Vec<T> {
        match self {
            Self::Owned(values) => values,
            Self::Lent(values) => values.to_vec(),
        }
    }
}

impl<T> Deref for Column<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Owned(values) => values,
            Self::Lent(values) => values,
        }
    }
}

impl<T: Clone> DerefMut for Column<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        self.to_mut()
    }
}

impl<T> From<Vec<T>> for Column<T> {
    fn from(values: Vec<T>) -> Self {
        Self::Owned(values)
    }
}

impl<T> FromIterator<T> for Column<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self::Owned(values.into_iter().collect())
    }
}

impl<T: Send> FromParallelIterator<T> for Column<T> {
    fn from_par_iter<I: IntoParallelIterator<Item = T>>(values: I) -> Self {
        Self::Owned(values.into_par_iter().collect())
    }
}

impl<T: PartialEq> PartialEq for Column<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: fmt::Debug> fmt::Debug for Column<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
