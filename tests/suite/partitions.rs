//! Balanced partitions, with small cuts where they exist.

use mst_cluster::{Graph, Partition, PartsFrom, Statistics};
use mst_cluster_arrays::mix;

use crate::graphs::generated;
use crate::support::Backend;

on_cpu_and_gpu!([
    a_grid_is_cut_within_twice_the_least_however_it_is_numbered,
    every_device_finds_the_same_parts,
    a_graph_that_exceeds_the_device_is_still_split_by_metis,
    awkward_graphs_are_balanced,
    known_small_cuts_are_found,
]);

fn graph_of(vertices: u32, edges: impl Iterator<Item = (u32, u32)>) -> Graph<'static> {
    let (u, v): (Vec<_>, Vec<_>) = edges.unzip();
    Graph::new(vertices, u, v, None).unwrap()
}

fn grid(side: u32, number: impl Fn(u32) -> u32) -> impl Iterator<Item = (u32, u32)> {
    let across = (0..side * side).filter(move |v| v % side > 0).map(|v| (v - 1, v));
    across
        .chain((side..side * side).map(move |v| (v, v - side)))
        .map(move |(u, v)| (number(u), number(v)))
}

fn shuffled(vertices: u32, edges: impl Iterator<Item = (u32, u32)>) -> Graph<'static> {
    let mut numbers = Vec::from_iter(0..vertices);
    numbers.sort_by_key(|&vertex| mix(vertex.into()));
    graph_of(vertices, edges.map(|(u, v)| (numbers[u as usize], numbers[v as usize])))
}

fn shuffled_grid(side: u32) -> Graph<'static> {
    shuffled(side * side, grid(side, |vertex| vertex))
}

fn random_edges(vertices: u32, count: u64) -> impl Iterator<Item = (u32, u32)> {
    let end = move |draw: u64| (mix(draw) % u64::from(vertices)) as u32;
    (0..count).map(move |edge| (end(2 * edge), end(2 * edge + 1)))
}

/// Also checks the statistics against the parts.
fn split(
    backend: Backend,
    (workers, cap): (usize, u64),
    graph: &Graph,
    parts: u32,
) -> (Partition, Statistics) {
    let engine = backend.workers(workers, cap);
    let (partition, statistics) =
        (engine.load(graph).unwrap().partition(parts).unwrap(), engine.take_statistics().unwrap());
    let (part, mut loads) =
        (|vertex: &u32| partition.part[*vertex as usize] as usize, vec![0.0; parts as usize]);
    (0..graph.vertex_count()).for_each(|vertex| loads[part(&vertex)] += 16.0);
    graph.u().iter().chain(graph.v()).for_each(|end| loads[part(end)] += 14.5);
    let imbalance = loads.iter().copied().fold(0.0, f64::max) * f64::from(parts)
        / loads.iter().sum::<f64>()
        - 1.0;
    let cut = graph.u().iter().zip(graph.v()).filter(|(u, v)| part(u) != part(v)).count();
    assert!(
        statistics.cut_edges == cut as u64
            && (statistics.imbalance.unwrap() - imbalance).abs() < 1e-4,
        "{statistics:?}"
    );
    (partition, statistics)
}

const UNCAPPED: (usize, u64) = (1, u64::MAX);

fn a_grid_is_cut_within_twice_the_least_however_it_is_numbered(backend: Backend) {
    for graph in [graph_of(490_000, grid(700, |vertex| vertex)), shuffled_grid(700)] {
        for (parts, straight_lines) in [(2, 1), (9, 4), (256, 30)] {
            let found = split(backend, UNCAPPED, &graph, parts).1;
            assert_eq!(found.partitioner, PartsFrom::Metis);
            assert!(
                found.cut_edges <= 700 * straight_lines * 2 && found.imbalance.unwrap() <= 0.04,
                "{found:?}"
            );
        }
    }
}

fn every_device_finds_the_same_parts(backend: Backend) {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for graph in [shuffled_grid(600), generated("road", 400_000), generated("rmat", 100_000)] {
        let expected = one_thread.install(|| split(Backend::Cpu, UNCAPPED, &graph, 7).0);
        assert!(split(backend, (3, u64::MAX), &graph, 7).0 == expected);
    }
}

fn a_graph_that_exceeds_the_device_is_still_split_by_metis(backend: Backend) {
    for graph in [generated("mesh", 490_000), shuffled_grid(700)] {
        let found = split(backend, (2, 4 << 20), &graph, 4).1;
        assert_eq!(found.partitioner, PartsFrom::Metis);
        assert!(found.cut_edges <= 700 * 8 && found.imbalance.unwrap() <= 0.04, "{found:?}");
    }
}

fn awkward_graphs_are_balanced(backend: Backend) {
    let count = 300_000;
    let star = graph_of(count, (1..count).map(|leaf| (0, leaf)));
    let beside_hubs = graph_of(
        count,
        grid(300, |it| it).chain((90_000..count).map(|leaf| (90_000 + leaf % 50, leaf))),
    );
    let path = graph_of(count, (1..count).map(|it| (it - 1, it)));
    for graph in [beside_hubs, path, graph_of(count, [].into_iter()), generated("random", count)] {
        assert!(split(backend, UNCAPPED, &graph, 8).1.imbalance.unwrap() <= 0.04);
    }
    assert_eq!(
        split(backend, UNCAPPED, &generated("random", count), 8).1.partitioner,
        PartsFrom::Range
    );
    // The hub alone is a third of the load.
    assert!(split(backend, UNCAPPED, &star, 2).1.imbalance.unwrap() <= 0.04);
}

fn known_small_cuts_are_found(backend: Backend) {
    let town = 150 * 150;
    let streets = (0..8).flat_map(|it| grid(150, move |vertex| it * town + vertex));
    let towns = shuffled(8 * town, streets.chain((1..8).map(|it| (it * town - 1, it * town))));
    let ring = (0..4000).flat_map(|u| (1..=100).map(move |step| (u, (u + step) % 4000)));
    let blocks = (0..4).flat_map(|it| {
        random_edges(20_000, 200_000).map(move |(u, v)| (it * 20_000 + u, it * 20_000 + v))
    });
    // Each of 16 hubs has its own leaves, which are numbered anywhere.
    let stars =
        shuffled(160_000, (1..160_000).map(|it| (it, it - if it < 16 { 1 } else { it - it % 16 })));
    for (name, graph, parts, most) in [
        ("towns", towns, 8, 14),
        ("a dense ring", shuffled(4000, ring), 4, 4 * 100 * 101),
        ("a path", graph_of(300_000, (1..300_000).map(|it| (it - 1, it))), 8, 14),
        ("dense blocks in order", graph_of(80_000, blocks), 4, 0),
        ("pairs", shuffled(400_000, (0..100_000).map(|it| (2 * it, 2 * it + 1))), 8, 8),
        ("stars", stars, 4, 1000),
    ] {
        let found = split(backend, UNCAPPED, &graph, parts).1;
        assert!(found.cut_edges <= most && found.imbalance.unwrap() <= 0.04, "{name}: {found:?}");
    }
}

#[test]
fn vertex_counts_stay_even_where_density_varies() {
    let diagonals = (0..300 * 100).filter(|v| v % 300 > 0).map(|v| (v, v + 299));
    let graph = graph_of(300 * 300, grid(300, |it| it).chain(diagonals));
    let (partition, found) = split(Backend::Cpu, UNCAPPED, &graph, 8);
    let size = |part| partition.part.iter().filter(|&&it| it == part).count();
    let largest = (0..8).map(size).max().unwrap();
    assert!(found.imbalance.unwrap() <= 0.04 && largest <= 300 * 300 / 8 * 108 / 100, "{largest}");
}

/// The coarsest vertices are then too heavy for the parts, and finer levels must even them out.
#[test]
fn a_dense_graph_in_many_parts_is_balanced() {
    let graph = graph_of(2000, random_edges(2000, 400_000));
    assert!(split(Backend::Cpu, UNCAPPED, &graph, 50).1.imbalance.unwrap() <= 0.04);
}
