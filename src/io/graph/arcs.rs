//! What every reader produces: the file's records, one for one.

use super::{mirrors, numbering};
use crate::model::{Bits, Graph, InputGraph, Labels, MAX_VERTICES, Records, Weight, Weights};
use crate::progress::{Amount, Progress};
use crate::{memory, with_weights};

/// What solving takes for a vertex, and the least that reading takes for an arc.
const VERTEX_BYTES: u128 = 24;
const ARC_BYTES: u128 = 12;

pub struct Arcs {
    pub vertex_count: u32,
    pub labels: Labels,
    pub u: Vec<u32>,
    pub v: Vec<u32>,
    pub weights: Weights,
}

impl Arcs {
    /// Refuses sizes that cannot be held. Readers call it before they allocate.
    pub fn check_sizes(vertices: u64, arcs: u64) -> Result<(), String> {
        memory::ensure_fits(
            &format!("{vertices} vertices and {arcs} arcs"),
            u128::from(vertices) * VERTEX_BYTES + u128::from(arcs) * ARC_BYTES,
        )?;
        if vertices > MAX_VERTICES.into() {
            return Err(format!("{vertices} vertices are more than the limit of {MAX_VERTICES}"));
        }
        Ok(())
    }

    /// The ends are ranks among `ids`, which ascend.
    pub fn between_ids(ids: Vec<i64>, u: Vec<u32>, v: Vec<u32>, weights: Weights) -> Self {
        Self { vertex_count: ids.len() as u32, labels: numbering::labels_of(ids), u, v, weights }
    }

    /// Drops self-loops and mirror copies.
    pub fn into_graph(self, progress: &dyn Progress) -> Result<InputGraph, String> {
        progress.begin("Dropping mirror copies", Amount::Unknown);
        let Self { vertex_count, labels, mut u, mut v, mut weights } = self;
        let kept = with_weights!(&weights, weights => mirrors::kept_arcs(&u, &v, weights));
        let mut records = Records::All;
        if kept.count() < u.len() {
            // One array at a time, so that each is freed before the next is copied.
            u = retain(u, &kept);
            v = retain(v, &kept);
            weights = with_weights!(weights, weights => Weight::wrap(retain(weights, &kept)));
            records = Records::Kept(kept);
        }
        Ok(InputGraph { graph: Graph::new(vertex_count, u, v, weights)?, labels, records })
    }
}

fn retain<T: bytemuck::Pod + Send + Sync>(values: Vec<T>, kept: &Bits) -> Vec<T> {
    kept.gather(|arc| values[arc])
}
