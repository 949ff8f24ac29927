//! Small cuts where they exist, and the same answer every time.

mod common;

use common::{COST, TestGraph, VERTICES_ONLY, quality};
use mst_cluster_partition::{Cost, metis, ranges};

#[test]
fn a_grid_is_cut_within_twice_straight_lines_however_it_is_numbered() {
    let grid = TestGraph::grid(500);
    for graph in [grid.shuffled(), grid] {
        for (parts, straight_lines) in [(2, 1), (9, 4), (256, 30)] {
            let found = graph.split(parts, COST);
            assert!(found.cut_edges <= 2 * 500 * straight_lines, "{parts}: {}", found.cut_edges);
        }
    }
}

#[test]
fn bridges_between_towns_are_found() {
    let town = TestGraph::grid(150);
    let size = town.vertex_count;
    let streets = (0..8).flat_map(|t| town.pairs().map(move |(u, v)| (t * size + u, t * size + v)));
    let bridges = (1..8).map(|t| (t * size - 1, t * size));
    let found = TestGraph::new(8 * size, streets.chain(bridges)).shuffled().split(8, COST);
    assert!(found.cut_edges <= 14, "{found:?}");
}

#[test]
fn a_small_dense_ring_is_cut_into_arcs() {
    let (size, reach) = (4000, 100);
    let edges = (0..size).flat_map(|u| (1..=reach).map(move |step| (u, (u + step) % size)));
    let found = TestGraph::new(size, edges).shuffled().split(4, COST);
    assert!(found.cut_edges <= u64::from(4 * reach * (reach + 1)), "{found:?}");
}

#[test]
fn a_long_path_is_cut_in_few_places() {
    assert!(TestGraph::path(300_000).split(8, COST).cut_edges <= 14);
}

#[test]
fn vertex_counts_stay_even_where_density_varies() {
    let grid = TestGraph::grid(300);
    let diagonals = (0..300 * 100).filter(|v| v % 300 > 0).map(|v| (v, v + 299));
    let graph = TestGraph::new(grid.vertex_count, grid.pairs().chain(diagonals));
    let part = metis(graph.edges(), 8, COST).unwrap().part;
    for cost in [COST, VERTICES_ONLY] {
        assert!(quality(graph.edges(), &part, 8, cost).imbalance <= 0.05);
    }
}

#[test]
fn a_random_graph_is_balanced_and_cut_no_worse_than_by_ranges() {
    let graph = TestGraph::random(100_000, 800_000);
    let by_ranges = quality(graph.edges(), &ranges(graph.edges(), 8, COST).unwrap(), 8, COST);
    assert!(graph.split(8, COST).cut_edges <= by_ranges.cut_edges);
}

#[test]
fn dense_blocks_numbered_in_order_stay_whole() {
    let block = TestGraph::random(50_000, 500_000);
    let edges =
        (0..4).flat_map(|b| block.pairs().map(move |(u, v)| (b * 50_000 + u, b * 50_000 + v)));
    assert_eq!(TestGraph::new(200_000, edges).split(4, COST).cut_edges, 0);
}

#[test]
fn thread_counts_and_concurrent_calls_change_nothing() {
    let cost = Cost { per_vertex: 5, per_edge: 12 };
    let graphs = [
        TestGraph::grid(400).shuffled(),
        TestGraph::random(60_000, 400_000),
        TestGraph::star(300_000, 1234),
    ];
    for graph in &graphs {
        let both =
            || (metis(graph.edges(), 7, cost).unwrap(), ranges(graph.edges(), 7, cost).unwrap());
        let expected = both();
        std::thread::scope(|scope| {
            for threads in [1, 3, 16] {
                let (both, expected) = (&both, &expected);
                scope.spawn(move || {
                    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
                    assert!(pool.unwrap().install(both) == *expected, "{threads} threads");
                });
            }
        });
    }
}
