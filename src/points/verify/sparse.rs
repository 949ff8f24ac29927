//! What the checks need of points whose only known distances are the edges of a graph.

use std::collections::BTreeMap;

use crate::model::{Graph, Weights};

/// Each point's others, with the shortest distance that is given for each.
pub fn listed_distances(graph: &Graph) -> Vec<BTreeMap<u32, f64>> {
    let mut listed = vec![BTreeMap::<u32, f64>::new(); graph.vertex_count() as usize];
    let edges = graph.u().iter().zip(graph.v()).zip(graph.weights().to_f64());
    for ((&u, &v), distance) in edges.filter(|((u, v), _)| u != v) {
        for (point, other) in [(u, v), (v, u)] {
            let least = listed[point as usize].entry(other).or_insert(distance);
            *least = least.min(distance);
        }
    }
    listed
}

/// The graph of mutual reachability, for cores that have been checked.
pub fn raised_to_cores<'a>(graph: &'a Graph, cores: &[f64]) -> crate::Result<Graph<'a>> {
    let mut weights = graph.weights().to_f64();
    for ends in [graph.u(), graph.v()] {
        weights.iter_mut().zip(ends).for_each(|(it, &end)| *it = it.max(cores[end as usize]));
    }
    let weights = Some(Weights::F64(weights.into()));
    let edges = Graph::new(graph.vertex_count(), graph.u(), graph.v(), weights)?.edges;
    Ok(Graph { edges, ..graph.clone() })
}
