//! An undirected graph as a list of edges.

use std::borrow::Cow;

use super::{Weights, first_where};

pub const MAX_VERTICES: u32 = u32::MAX - 1;

/// Edges keep the input's order, which breaks ties. Every end is below the vertex count and no
/// weight is NaN: kernels index with these numbers unchecked.
#[derive(Clone, Debug, PartialEq)]
pub struct Edges<'a> {
    vertex_count: u32,
    u: Cow<'a, [u32]>,
    v: Cow<'a, [u32]>,
    weights: Weights<'a>,
}

impl<'a> Edges<'a> {
    pub fn new(
        vertex_count: u32,
        u: impl Into<Cow<'a, [u32]>>,
        v: impl Into<Cow<'a, [u32]>>,
        weights: Weights<'a>,
    ) -> Result<Self, String> {
        let (u, v) = (u.into(), v.into());
        if vertex_count > MAX_VERTICES {
            return Err(format!("a graph has at most {MAX_VERTICES} vertices"));
        }
        check_lengths([u.len(), v.len(), weights.len()])?;
        for ends in [&u, &v] {
            if let Some(edge) = first_where(ends, |end| end >= vertex_count) {
                return Err(format!(
                    "edge {edge} ends at vertex index {}, but there are {vertex_count} vertices",
                    ends[edge]
                ));
            }
        }
        if let Weights::F64(values) = &weights
            && let Some(edge) = first_where(values, f64::is_nan)
        {
            return Err(format!("the weight of edge {edge} is NaN"));
        }
        Ok(Self { vertex_count, u, v, weights })
    }

    pub fn vertex_count(&self) -> u32 {
        self.vertex_count
    }

    pub fn edge_count(&self) -> usize {
        self.u.len()
    }

    pub fn u(&self) -> &[u32] {
        &self.u
    }

    pub fn v(&self) -> &[u32] {
        &self.v
    }

    pub fn weights(&self) -> &Weights<'a> {
        &self.weights
    }
}

pub fn check_lengths([u, v, weights]: [usize; 3]) -> Result<(), String> {
    if u == v && u == weights {
        return Ok(());
    }
    Err(format!(
        "there are {u} sources, {v} targets and {weights} weights; the counts must be equal"
    ))
}
