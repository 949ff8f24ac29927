//! Inputs that make plain METIS crash, print or lose its balance.

mod common;

use std::process::Command;

use common::{COST, TestGraph, VERTICES_ONLY};
use mst_cluster_partition::{Cost, EdgeList, Error, MAX_PARTS, Quotient, metis, ranges};
use proptest::prelude::*;

const COSTS: [Cost; 6] = [
    COST,
    VERTICES_ONLY,
    Cost { per_vertex: 0, per_edge: 1 },
    Cost { per_vertex: 0, per_edge: 0 },
    Cost { per_vertex: 1, per_edge: 1 << 40 },
    Cost { per_vertex: u64::MAX, per_edge: u64::MAX },
];

/// The test harness cannot capture what C prints, so the `quiet` tests run in a child.
#[test]
fn nothing_crashes_or_prints() {
    let child = Command::new(std::env::current_exe().unwrap())
        .args(["--ignored", "--format=terse", "quiet::"])
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&[child.stdout, child.stderr].concat()).into_owned();
    assert!(child.status.success() && !printed.contains(" 0 passed"), "{printed}");
    let is_from_harness = |line: &str| {
        line.chars().all(|c| ". /".contains(c) || c.is_ascii_digit())
            || ["running ", "test result: ", "test quiet::"].iter().any(|s| line.contains(s))
    };
    assert!(printed.lines().all(is_from_harness), "{printed}");
}

mod quiet {
    use super::*;

    #[test]
    #[ignore = "run by nothing_crashes_or_prints"]
    fn small_shapes() {
        for size in [0, 1, 2, 3, 4, 9, 40, 300] {
            let graphs = [
                TestGraph::new(size, []),
                TestGraph::new(size, (0..size).map(|v| (v, v))),
                TestGraph::new(size, (0..size / 2).map(|v| (2 * v, 2 * v + 1))),
                TestGraph::new(size, (0..size.min(40)).flat_map(|v| (0..v).map(move |u| (u, v)))),
                TestGraph::path(size),
                TestGraph::star(size, size / 2),
            ];
            for graph in &graphs {
                for parts in [1, 2, 3, 8, 39, 299, 1000] {
                    for cost in COSTS {
                        graph.split(parts, cost);
                    }
                }
            }
        }
    }

    #[test]
    #[ignore = "run by nothing_crashes_or_prints"]
    fn a_heavy_hub_has_little_company_and_its_leaves_are_spread() {
        for size in [30, 1000, 8000] {
            let mut loads = TestGraph::star(size, size / 3).split(8, COST).loads;
            loads.sort_unstable();
            let (leaves, leaf) = (u64::from(size - 1), COST.per_vertex + COST.per_edge / 2);
            let hub = COST.per_vertex + leaves * COST.per_edge / 2;
            assert!((hub..=hub + hub / 50).contains(&loads[7]), "{loads:?}");
            assert!(loads[6] <= (leaves * 104).div_ceil(700) * leaf, "{loads:?}");
        }
    }

    #[test]
    #[ignore = "run by nothing_crashes_or_prints"]
    fn a_star_whose_hub_fits_a_part_is_balanced() {
        assert!(TestGraph::star(8000, 777).split(3, COST).imbalance <= 0.04);
    }

    #[test]
    #[ignore = "run by nothing_crashes_or_prints"]
    fn isolated_vertices_and_tiny_components_are_not_cut() {
        let pairs = TestGraph::new(8000, (0..2000).map(|v| (2 * v, 2 * v + 1)));
        for graph in [TestGraph::new(8000, []), pairs.shuffled(), pairs] {
            assert!(graph.split(8, COST).cut_edges <= 8);
        }
    }

    #[test]
    #[ignore = "run by nothing_crashes_or_prints"]
    fn very_many_parallel_edges() {
        let grid = TestGraph::grid(90);
        let edges = grid.pairs().chain(std::iter::repeat_n((5, 3000), 600_000));
        let graph = TestGraph::new(grid.vertex_count, edges);
        assert!(graph.split(4, VERTICES_ONLY).cut_edges < 1000);
        graph.split(4, COST);
    }

    #[test]
    #[ignore = "run by nothing_crashes_or_prints"]
    fn thousands_of_parts() {
        TestGraph::grid(300).split(5000, COST);
        TestGraph::random(20_000, 60_000).split(3000, COST);
        TestGraph::star(70_000, 0).split(MAX_PARTS, COST);
    }

    /// Powers of a uniform draw give hubs, isolated vertices, self-loops and parallel edges.
    fn any_graph() -> impl Strategy<Value = TestGraph> {
        let draws = prop::collection::vec((0.0..1.0f64, 0.0..1.0f64), 0..600);
        (1..300u32, 1..=3, 1..=3, draws).prop_map(|(size, u_power, v_power, draws)| {
            let vertex = |draw: f64, power| (draw.powi(power) * f64::from(size)) as u32;
            let edge = |(u, v)| (vertex(u, u_power), vertex(v, v_power));
            TestGraph::new(size, draws.into_iter().map(edge))
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        #[ignore = "run by nothing_crashes_or_prints"]
        fn any_graph_is_balanced_and_repeatable(
            graph in any_graph(),
            parts in prop_oneof![1..10u32, 1..400u32],
            cost in prop::sample::select(&COSTS),
        ) {
            prop_assert_eq!(graph.split(parts, cost), graph.split(parts, cost));
        }
    }
}

#[test]
fn malformed_requests_are_errors() {
    let graph = EdgeList { vertex_count: 3, u: &[0, 1], v: &[1, 2] };
    let metis: fn(EdgeList, u32, Cost) -> _ = |edges, parts, _| {
        metis(Quotient { edges, weights: &[1; 2], loads: vec![1; 3], sizes: vec![1; 3] }, parts)
    };
    for method in [metis, ranges] {
        for parts in [0, MAX_PARTS + 1] {
            assert_eq!(method(graph, parts, COST), Err(Error::PartCount(parts)));
        }
        assert_eq!(
            method(EdgeList { v: &[1], ..graph }, 2, COST),
            Err(Error::UnpairedEnds { u: 2, v: 1 })
        );
        assert_eq!(
            method(EdgeList { v: &[1, 3], ..graph }, 2, COST),
            Err(Error::NoSuchVertex { vertex: 3, vertex_count: 3 })
        );
    }
}
