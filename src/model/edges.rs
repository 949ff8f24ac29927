//! An undirected graph as a list of edges.

use std::borrow::Cow;

use rayon::prelude::*;

use super::{Bits, Weight, Weights, first_where};
use crate::with_weights;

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
        if u.len() != v.len() || u.len() != weights.len() {
            return Err(format!(
                "there are {} sources, {} targets and {} weights; the counts must be equal",
                u.len(),
                v.len(),
                weights.len()
            ));
        }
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

    pub fn into_columns(self) -> (Vec<u32>, Vec<u32>, Weights<'a>) {
        (self.u.into_owned(), self.v.into_owned(), self.weights)
    }

    /// A graph of some of these edges with new ends. `edge` gives, for each new edge, the index of
    /// the one whose weight it has, and its ends.
    pub fn rebuilt(
        &self,
        vertex_count: u32,
        edge_count: usize,
        edge: &(dyn Fn(usize) -> (usize, u32, u32) + Sync),
    ) -> Result<Edges<'static>, String> {
        let (mut u, mut v) = (vec![0; edge_count], vec![0; edge_count]);
        let ends = u.par_iter_mut().zip(&mut v).enumerate().with_min_len(1 << 14);
        let sources: Vec<usize> = ends
            .map(|(index, (u, v))| {
                let source;
                (source, *u, *v) = edge(index);
                source
            })
            .collect();
        let sources = sources.par_iter().with_min_len(1 << 14);
        let weights = with_weights!(&self.weights, all => {
            Weight::wrap(sources.map(|&edge| all[edge]).collect())
        });
        Edges::new(vertex_count, u, v, weights)
    }

    /// The same vertices with only the flagged edges.
    pub fn subgraph(&self, edges: &Bits) -> Edges<'static> {
        Edges {
            vertex_count: self.vertex_count,
            u: edges.gather(|edge| self.u[edge]).into(),
            v: edges.gather(|edge| self.v[edge]).into(),
            weights: with_weights!(&self.weights, w => Weight::wrap(edges.gather(|edge| w[edge]))),
        }
    }
}
