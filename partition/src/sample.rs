//! The finest level: all of the input's edges, or an even sample if it is large and dense.

use rayon::prelude::*;

use crate::graph::{Adjacency, Edge, Graph};
use crate::hash::hash;
use crate::load::Scale;
use crate::tuning::{
    AFFORDABLE_SAMPLE_EDGES, SAMPLE_ABOVE_EDGES, SAMPLE_EDGES_PER_VERTEX, SPARSEST_LARGE_SAMPLE,
    TASK_ITEMS,
};
use crate::{Cost, EdgeList};
use mst_cluster_arrays::tasks;

/// How many edges to work from. None if a useful number would take too much memory.
pub fn size(vertex_count: usize, edge_count: usize) -> Option<usize> {
    let wanted = SAMPLE_ABOVE_EDGES.max(SAMPLE_EDGES_PER_VERTEX * vertex_count);
    if edge_count <= wanted {
        return Some(edge_count);
    }
    (wanted <= AFFORDABLE_SAMPLE_EDGES.max(edge_count / SPARSEST_LARGE_SAMPLE)).then_some(wanted)
}

/// A graph of `size` of the edges, with loads estimated from those.
pub fn take(graph: EdgeList, size: usize, cost: Cost) -> Graph {
    let edge_count = graph.u.len();
    if size == edge_count {
        return build(graph, size, cost, |index| index);
    }
    // One edge from each stretch, at a varying place lest a regular input line up with the stride.
    let stride = ((edge_count as u128) << 32) / size as u128;
    build(graph, size, cost, |index| {
        let place = (index as u128) << 32 | u128::from(hash(index as u64));
        ((place * stride) >> 64) as usize
    })
}

fn build(
    graph: EdgeList,
    size: usize,
    cost: Cost,
    position: impl Fn(usize) -> usize + Sync,
) -> Graph {
    let edge = |index| {
        let position = position(index);
        (graph.u[position], graph.v[position])
    };
    let adjacency = Adjacency::build(graph.vertex_count as usize, &tasks(size), |indices| {
        indices.clone().map(edge).map(|(from, to)| Edge { from, to, weight: 1 })
    });

    let scale = Scale::new(graph, cost, size);
    let mut loads = vec![0; graph.vertex_count as usize];
    loads.par_chunks_mut(TASK_ITEMS).enumerate().for_each(|(task, loads)| {
        let first = task * TASK_ITEMS;
        loads.fill(scale.load(1, 0));
        adjacency.for_each_batch(first..first + loads.len(), |arcs| {
            for arc in arcs {
                loads[arc.from as usize - first] += scale.load(0, arc.weight.into());
            }
        });
    });
    let self_loops: Vec<u32> =
        (0..size).into_par_iter().map(edge).filter(|(u, v)| u == v).map(|(u, _)| u).collect();
    for vertex in self_loops {
        loads[vertex as usize] += scale.load(0, 2);
    }
    Graph { adjacency, loads, sizes: None }
}

#[cfg(test)]
mod tests {
    use super::size;

    #[test]
    fn only_large_dense_graphs_lose_edges() {
        assert_eq!(size(1000, 400_000), Some(400_000));
        assert_eq!(size(1 << 31, 5 << 30), Some(5 << 30));
        assert_eq!(size(1 << 20, 1 << 30), Some(1 << 26));
        assert_eq!(size(1 << 28, 1 << 34), Some(1 << 30));
        assert_eq!(size(1 << 28, 4_400_000_000), None);
    }
}
