//! A spanning forest, in the input's terms.

use super::{Total, Weight, Weights};

/// Which forest is wanted. Either way, ties go to the earlier edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    /// The least total weight.
    #[default]
    Minimum,
    /// The greatest.
    Maximum,
}

impl Goal {
    /// An integer that is less for the preferred weight.
    #[inline]
    pub(crate) fn key(self, weight: impl Weight) -> u64 {
        match self {
            Self::Minimum => weight.order_key(),
            Self::Maximum => !weight.order_key(),
        }
    }
}

/// A spanning forest, as a column for each property of its edges.
#[derive(Clone, Debug, PartialEq)]
pub struct Forest {
    /// Whether it is the lightest or the heaviest.
    pub goal: Goal,
    /// Each edge's first end.
    pub u: Vec<u32>,
    /// Each edge's second end.
    pub v: Vec<u32>,
    /// Each edge's weight, or the distance between its points.
    pub weights: Weights<'static>,
    /// The position of each edge in the input, ascending. For points it is the pair's position
    /// in SciPy's condensed distance matrix.
    pub records: Vec<u64>,
    /// The component of each vertex, numbered in order of lowest vertex.
    pub components: Vec<u32>,
}

impl Forest {
    /// The sum of the weights.
    pub fn total_weight(&self) -> Total {
        self.weights.total()
    }
}
