//! Graphs of known shape, and checks that every partition must pass.

#![allow(dead_code)]

use mst_cluster_partition::{Cost, EdgeList, Error, Quotient};

#[derive(Debug, PartialEq)]
pub struct Quality {
    pub cut_edges: u64,
    /// Bytes for each part, rounded up, and at most `u64::MAX`.
    pub loads: Vec<u64>,
    /// The heaviest load over the mean load, minus 1.
    pub imbalance: f64,
}

pub fn quality(graph: EdgeList, part: &[u32], parts: u32, cost: Cost) -> Quality {
    let mut halves = vec![0u128; parts as usize];
    part.iter().for_each(|&part| halves[part as usize] += 2 * u128::from(cost.per_vertex));
    let parts_of_edges = || {
        graph.u.iter().zip(graph.v).map(|(&u, &v)| [u, v].map(|end| part[end as usize] as usize))
    };
    parts_of_edges().flatten().for_each(|part| halves[part] += u128::from(cost.per_edge));
    let (heaviest, total) = (*halves.iter().max().unwrap(), halves.iter().sum::<u128>());
    Quality {
        cut_edges: parts_of_edges().filter(|[here, there]| here != there).count() as u64,
        loads: halves.iter().map(|it| it.div_ceil(2).try_into().unwrap_or(u64::MAX)).collect(),
        imbalance: (heaviest * u128::from(parts) - total) as f64 / total.max(1) as f64,
    }
}

pub const COST: Cost = Cost { per_vertex: 16, per_edge: 24 };
pub const VERTICES_ONLY: Cost = Cost { per_vertex: 1, per_edge: 0 };

#[derive(Clone, Debug)]
pub struct TestGraph {
    pub vertex_count: u32,
    pub u: Vec<u32>,
    pub v: Vec<u32>,
}

impl TestGraph {
    pub fn new(vertex_count: u32, edges: impl IntoIterator<Item = (u32, u32)>) -> Self {
        let (u, v) = edges.into_iter().unzip();
        Self { vertex_count, u, v }
    }

    pub fn edges(&self) -> EdgeList<'_> {
        EdgeList { vertex_count: self.vertex_count, u: &self.u, v: &self.v }
    }

    pub fn pairs(&self) -> impl Iterator<Item = (u32, u32)> {
        self.u.iter().copied().zip(self.v.iter().copied())
    }

    pub fn grid(side: u32) -> Self {
        let across = (0..side * side).filter(|v| v % side > 0).map(|v| (v - 1, v));
        Self::new(side * side, across.chain((side..side * side).map(|v| (v, v - side))))
    }

    pub fn path(vertex_count: u32) -> Self {
        Self::new(vertex_count, (1..vertex_count).map(|v| (v - 1, v)))
    }

    pub fn star(vertex_count: u32, hub: u32) -> Self {
        Self::new(vertex_count, (0..vertex_count).filter(|&v| v != hub).map(|v| (hub, v)))
    }

    pub fn random(vertex_count: u32, edge_count: usize) -> Self {
        let mut below = generator();
        Self::new(vertex_count, (0..edge_count).map(|_| (below(vertex_count), below(vertex_count))))
    }

    pub fn shuffled(&self) -> Self {
        let mut below = generator();
        let mut number: Vec<u32> = (0..self.vertex_count).collect();
        (0..self.vertex_count)
            .for_each(|last| number.swap(last as usize, below(last + 1) as usize));
        let renumber = |(u, v): (u32, u32)| (number[u as usize], number[v as usize]);
        Self::new(self.vertex_count, self.pairs().map(renumber))
    }

    pub fn vertex_loads(&self, cost: Cost) -> Vec<f64> {
        let mut loads = vec![cost.per_vertex as f64; self.vertex_count as usize];
        for &end in self.u.iter().chain(&self.v) {
            loads[end as usize] += cost.per_edge as f64 / 2.0;
        }
        loads
    }

    /// Worked out apart from the crate. Panics on a missing or out-of-range part number.
    pub fn heaviest_part(&self, part: &[u32], parts: u32, cost: Cost) -> f64 {
        assert_eq!(part.len(), self.vertex_count as usize);
        let mut loads = vec![0.0; parts as usize];
        part.iter().zip(self.vertex_loads(cost)).for_each(|(&p, load)| loads[p as usize] += load);
        loads.into_iter().fold(0.0, f64::max)
    }

    /// The graph as its own quotient.
    pub fn metis(&self, parts: u32, cost: Cost) -> Result<Vec<u32>, Error> {
        let loads = self.vertex_loads(cost);
        let scale = 2f64.powi(58) / loads.iter().sum::<f64>().max(1.0);
        let quotient = Quotient {
            edges: self.edges(),
            weights: &vec![1; self.u.len()],
            loads: loads.iter().map(|load| ((load * scale) as u64).max(1)).collect(),
            sizes: vec![1; loads.len()],
        };
        mst_cluster_partition::metis(quotient, parts)
    }

    /// Partitions with `metis`, and checks that no part is over the mean by more than 4% or one
    /// vertex.
    pub fn split(&self, parts: u32, cost: Cost) -> Quality {
        let part = self.metis(parts, cost).unwrap();
        let loads = self.vertex_loads(cost);
        let mean = loads.iter().sum::<f64>() / f64::from(parts);
        let limit = (1.04 * mean).max(mean + loads.into_iter().fold(0.0, f64::max));
        let heaviest = self.heaviest_part(&part, parts, cost);
        assert!(heaviest <= limit * (1.0 + 1e-9), "{heaviest} is over {limit} in {parts} parts");
        quality(self.edges(), &part, parts, cost)
    }
}

fn generator() -> impl FnMut(u32) -> u32 {
    let mut state = 1u64;
    move |bound| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (((state >> 32) * u64::from(bound)) >> 32) as u32
    }
}
