//! A graph in its input's own terms.

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Bits, Edges, Labels, Weight, Weights, first_where};
use crate::{Error, Result};

/// An undirected, weighted graph. Its vertices are numbered from 0, and its edges keep their
/// order, which breaks ties. A clone shares the arrays.
#[derive(Clone, Debug, PartialEq)]
pub struct Graph<'a> {
    pub(crate) edges: Arc<Edges<'a>>,
    pub(crate) labels: Arc<Labels>,
    pub(crate) records: Arc<Records>,
    /// The rows and columns of the matrix, if the edges are all its entries.
    pub(crate) shape: Option<[u32; 2]>,
}

impl<'a> Graph<'a> {
    /// Edge `i` joins `u[i]` and `v[i]`. The arrays are borrowed, not copied.
    pub fn from_slices<W: Weight>(
        vertices: u32,
        u: &'a [u32],
        v: &'a [u32],
        weights: &'a [W],
    ) -> Result<Self> {
        Self::new(vertices, u, v, Some(W::lend(weights)))
    }

    /// Copies edges that are given as two ends and a weight.
    pub fn from_edges<W: Weight>(vertices: u32, edges: &[(u32, u32, W)]) -> Result<Self> {
        let (u, v, weights): (Vec<_>, Vec<_>, _) = edges.iter().copied().collect();
        Self::new(vertices, u, v, Some(W::wrap(weights)))
    }

    /// Takes arrays that are owned or borrowed. Without weights, every edge weighs 1. Fails if the
    /// lengths differ, an end is not below `vertices`, or a weight is NaN.
    pub fn new(
        vertices: u32,
        u: impl Into<Cow<'a, [u32]>>,
        v: impl Into<Cow<'a, [u32]>>,
        weights: Option<Weights<'a>>,
    ) -> Result<Self> {
        let u = u.into();
        let weights =
            weights.unwrap_or_else(|| u32::wrap(rayon::iter::repeat_n(1, u.len()).collect()));
        let edges = Edges::new(vertices, u, v, weights).map_err(Error::refused)?;
        Ok(Self::of(edges, Labels::Consecutive { first_id: 0 }, Records::All))
    }

    /// A sparse matrix whose entry `i` is in row `u[i]` and column `v[i]`, for colouring its columns or rows.
    /// For any other job, each entry is an edge of weight 0.
    pub fn from_matrix(
        [rows, columns]: [u32; 2],
        u: impl Into<Cow<'a, [u32]>>,
        v: impl Into<Cow<'a, [u32]>>,
    ) -> Result<Self> {
        let (u, v) = (u.into(), v.into());
        for (indices, count, name) in [(&u, rows, "row"), (&v, columns, "column")] {
            if let Some(entry) = first_where(indices, |index| index >= count) {
                let index = indices[entry];
                return Err(Error::refused(format!(
                    "entry {entry} is at {name} index {index}, but there are {count} {name}s"
                )));
            }
        }
        let weights = Some(u32::wrap(vec![0; u.len()]));
        Ok(Self { shape: Some([rows, columns]), ..Self::new(rows.max(columns), u, v, weights)? })
    }

    pub(crate) fn of(edges: Edges<'a>, labels: Labels, records: Records) -> Self {
        Self { edges: edges.into(), labels: labels.into(), records: records.into(), shape: None }
    }

    /// The number of vertices, those without an edge included.
    pub fn vertex_count(&self) -> u32 {
        self.edges.vertex_count()
    }

    /// The number of edges.
    pub fn edge_count(&self) -> usize {
        self.edges.edge_count()
    }

    /// Each edge's first end.
    pub fn u(&self) -> &[u32] {
        self.edges.u()
    }

    /// Each edge's second end.
    pub fn v(&self) -> &[u32] {
        self.edges.v()
    }

    /// Each edge's weight.
    pub fn weights(&self) -> &Weights<'a> {
        self.edges.weights()
    }

    /// What the input called the vertices.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }
}

/// Which of the input's arcs, entries or rows became edges.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Records {
    /// Edge `i` is record `i`.
    All,
    /// Edge `i` is the `i`-th flagged record; the others were self-loops or mirror copies.
    Kept(Bits),
    /// Edge `i` is the record that stands at `i`. They ascend.
    Listed(Vec<u64>),
}

impl Records {
    /// Replaces edges, which ascend, by their records.
    pub fn look_up(&self, edges: &mut [u64]) {
        match self {
            Self::All => {}
            Self::Kept(kept) => kept.select(edges),
            Self::Listed(records) => edges
                .par_iter_mut()
                .with_min_len(1 << 14)
                .for_each(|edge| *edge = records[*edge as usize]),
        }
    }
}
