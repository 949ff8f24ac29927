//! Ranges against the best that ranges can do.

mod common;

use common::{COST, TestGraph, VERTICES_ONLY, quality};
use mst_cluster_partition::{Cost, ranges};
use proptest::prelude::*;

/// Whether `parts` ranges of at most `limit` each can cover the loads.
fn ranges_can_fit(loads: &[f64], parts: u32, limit: f64) -> bool {
    let (mut used, mut open) = (1, 0.0);
    for &load in loads {
        if open + load > limit {
            (used, open) = (used + 1, 0.0);
        }
        open += load;
    }
    used <= parts && loads.iter().all(|&load| load <= limit)
}

fn check_ranges(graph: &TestGraph, parts: u32, cost: Cost, within: f64) {
    let part = ranges(graph.edges(), parts, cost).unwrap();
    assert!(part.is_sorted());
    let heaviest = graph.heaviest_part(&part, parts, cost);
    let loads = graph.vertex_loads(cost);
    assert!(heaviest == 0.0 || !ranges_can_fit(&loads, parts, heaviest / (1.0 + within)));
}

fn any_graph() -> impl Strategy<Value = TestGraph> {
    (1..60u32).prop_flat_map(|size| {
        let edges = prop::collection::vec((0..size, 0..size.div_ceil(4)), 0..100);
        edges.prop_map(move |edges| TestGraph::new(size, edges))
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn small_ranges_are_optimal(
        graph in any_graph(),
        parts in 1..70u32,
        (per_vertex, per_edge) in (0..20u64, 0..20u64),
    ) {
        check_ranges(&graph, parts, Cost { per_vertex, per_edge }, 1e-9);
    }
}

#[test]
fn large_ranges_are_nearly_optimal() {
    for graph in [TestGraph::star(1_100_001, 500_003), TestGraph::random(600_001, 900_000)] {
        for parts in [2, 7, 5000] {
            check_ranges(&graph, parts, COST, 0.01);
        }
    }
}

#[test]
fn equal_vertices_are_dealt_evenly() {
    let graph = TestGraph::new(10, []);
    let part = ranges(graph.edges(), 4, VERTICES_ONLY).unwrap();
    let loads = quality(graph.edges(), &part, 4, VERTICES_ONLY).loads;
    assert!(loads.iter().all(|load| (2..=3).contains(load)), "{loads:?}");
}

#[test]
fn an_empty_graph_has_no_parts() {
    assert_eq!(ranges(TestGraph::new(0, []).edges(), 2, COST), Ok(Vec::new()));
}
