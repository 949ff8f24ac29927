//! A spanning forest, in the input's terms.

use rayon::prelude::*;

use super::{DisjointSets, Total, Weight, Weights};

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

    /// The pairs ascend, each with `u` below `v`.
    pub(crate) fn of_points(count: u32, u: Vec<u32>, v: Vec<u32>, distances: Vec<f64>) -> Self {
        let record = |(&u, &v): (&u32, &u32)| {
            let (u, v) = (u64::from(u), u64::from(v));
            u * u64::from(count) - u * (u + 1) / 2 + (v - u - 1)
        };
        let (records, components) =
            (u.iter().zip(&v).map(record).collect(), Self::components_of(count, &u, &v));
        Self {
            goal: Goal::Minimum,
            u,
            v,
            weights: Weights::F64(distances.into()),
            records,
            components,
        }
    }

    /// Whether one from outside is safe to work on: in range, and without a cycle.
    pub(crate) fn is_well_formed(&self) -> bool {
        let Ok(vertices) = u32::try_from(self.components.len()) else { return false };
        let sets = DisjointSets::new(vertices);
        let joins = |(&u, &v): (&u32, &u32)| u.max(v) < vertices && sets.join(u, v);
        [self.v.len(), self.weights.len(), self.records.len()] == [self.u.len(); 3]
            && !matches!(&self.weights, Weights::F64(all) if all.iter().any(|weight| weight.is_nan()))
            && self.u.par_iter().zip(&self.v).all(joins)
    }

    /// Of a forest: one that lacks no edge is a single tree.
    pub(crate) fn components_of(vertices: u32, u: &[u32], v: &[u32]) -> Vec<u32> {
        if u.len() + 1 == vertices as usize {
            return vec![0; vertices as usize];
        }
        let sets = DisjointSets::new(vertices);
        sets.join_all(u, v);
        sets.into_numbers()
    }
}
