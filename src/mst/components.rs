//! The components of a forest on the host.

use rayon::prelude::*;

use crate::device::{Device, EdgeView, UnionFind, View};
use crate::model::{Forest, Goal, Weights};

const UNCAPPED: &str = "the host's steps do not fail";

fn joined(vertices: u32, u: &[u32], v: &[u32]) -> UnionFind<'static> {
    let mut sets = UnionFind::new(Device::host(), vertices).expect(UNCAPPED);
    sets.join(EdgeView::of_ends(vertices, View::of(u), View::of(v))).expect(UNCAPPED);
    sets
}

impl Forest {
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
        let (Ok(vertices), edges) = (u32::try_from(self.components.len()), self.u.len()) else {
            return false;
        };
        [self.v.len(), self.weights.len(), self.records.len()] == [edges; 3]
            && !matches!(&self.weights, Weights::F64(all) if all.iter().any(|weight| weight.is_nan()))
            && self.u.par_iter().chain(&self.v).all(|&end| end < vertices)
            && joined(vertices, &self.u, &self.v).count().expect(UNCAPPED) + edges
                == vertices as usize
    }

    /// Of a forest: one that lacks no edge is a single tree.
    pub(crate) fn components_of(vertices: u32, u: &[u32], v: &[u32]) -> Vec<u32> {
        if u.len() + 1 == vertices as usize {
            return vec![0; vertices as usize];
        }
        let numbers = joined(vertices, u, v).into_numbers();
        numbers.and_then(|numbers| Device::host().release(numbers)).expect(UNCAPPED)
    }
}
