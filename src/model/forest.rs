//! A spanning forest, in the input's terms.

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
        let sets = DisjointSets::new(input.graph.vertex_count());
        sets.join_all(&u, &v);
        let components = sets.into_numbers();
        Self { u, v, weights, records: input.records.numbers_of(chosen), components }
    }
}
