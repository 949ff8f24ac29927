//! The finest level, from a plain graph or from one that a caller has already coarsened.

use mst_cluster_arrays::tasks;

use crate::graph::{Adjacency, Edge, Graph};
use crate::load::Scale;
use crate::{Cost, EdgeList, Quotient, degrees};

pub fn of_edges(graph: EdgeList, cost: Cost) -> Graph {
    let scale = Scale::new(graph, cost);
    let loads =
        degrees::of_blocks(graph, 0).into_iter().map(|degree| scale.load(1, degree)).collect();
    Graph { adjacency: adjacency(graph, |_| 1), loads, sizes: None }
}

pub fn of_quotient(Quotient { edges, weights, loads, sizes }: Quotient) -> Graph {
    let adjacency = adjacency(edges, |edge| weights[edge].try_into().unwrap_or(u32::MAX));
    Graph { adjacency, loads, sizes: Some(sizes) }
}

fn adjacency(graph: EdgeList, weight: impl Fn(usize) -> u32 + Sync) -> Adjacency {
    let edge = |edge: usize| Edge { from: graph.u[edge], to: graph.v[edge], weight: weight(edge) };
    Adjacency::build(graph.vertex_count as usize, &tasks(graph.u.len()), |edges| {
        edges.clone().map(edge)
    })
}
