//! A spanning forest, in the input's terms.

use rayon::prelude::*;

use super::{Bits, DisjointSets, InputGraph, Weight, Weights};

/// Which forest is wanted. Either way, ties go to the earlier edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    #[default]
    Minimum,
    Maximum,
}

impl Goal {
    /// An integer that is less for the preferred weight.
    #[inline]
    pub fn key(self, weight: impl Weight) -> u64 {
        match self {
            Self::Minimum => weight.order_key(),
            Self::Maximum => !weight.order_key(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Forest {
    pub u: Vec<u32>,
    pub v: Vec<u32>,
    pub weights: Weights,
    /// The position of each edge in the input, ascending.
    pub records: Vec<u64>,
    /// The component of each vertex, numbered in order of lowest vertex.
    pub components: Vec<u32>,
}

impl Forest {
    pub fn of(input: &InputGraph, chosen: &Bits) -> Self {
        let (u, v, weights) = input.graph.subgraph(chosen).into_columns();
        let components = components(input.graph.vertex_count(), &u, &v);
        Self { u, v, weights, records: input.records.numbers_of(chosen), components }
    }

    /// The pairs ascend, each with `u` below `v`. A pair's record is its place among all pairs in
    /// that order, as in SciPy's condensed distance matrix.
    pub fn of_points(count: u32, u: Vec<u32>, v: Vec<u32>, distances: Vec<f64>) -> Self {
        let record = |(&u, &v): (&u32, &u32)| {
            let (u, v) = (u64::from(u), u64::from(v));
            u * u64::from(count) - u * (u + 1) / 2 + (v - u - 1)
        };
        let (records, components) =
            (u.iter().zip(&v).map(record).collect(), components(count, &u, &v));
        Self { u, v, weights: Weights::F64(distances.into()), records, components }
    }

    /// Whether one that was read from a file is safe to work on: in range, and without a cycle.
    pub fn is_well_formed(&self) -> bool {
        let Ok(vertices) = u32::try_from(self.components.len()) else { return false };
        let sets = DisjointSets::new(vertices);
        let joins = |(&u, &v): (&u32, &u32)| u.max(v) < vertices && sets.join(u, v);
        [self.v.len(), self.weights.len(), self.records.len()] == [self.u.len(); 3]
            && !matches!(&self.weights, Weights::F64(all) if all.iter().any(|weight| weight.is_nan()))
            && self.u.par_iter().zip(&self.v).all(joins)
    }
}

/// Of a forest: one that lacks no edge is a single tree.
fn components(vertices: u32, u: &[u32], v: &[u32]) -> Vec<u32> {
    if u.len() + 1 == vertices as usize {
        return vec![0; vertices as usize];
    }
    let sets = DisjointSets::new(vertices);
    sets.join_all(u, v);
    sets.into_numbers()
}
