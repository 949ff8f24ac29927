//! Partitions of graphs that are large enough to be coarsened on a device.

use mst_cluster::{Graph, Partition, PartsFrom, Statistics};
use mst_cluster_arrays::mix;

use crate::graphs::generated;
use crate::support::Backend;

on_cpu_and_gpu!([
    a_grid_is_cut_within_twice_the_least_however_it_is_numbered,
    every_device_finds_the_same_parts,
    a_graph_that_exceeds_the_device_is_still_split_by_metis,
    awkward_graphs_are_balanced,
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

fn shuffled_grid(side: u32) -> Graph<'static> {
    let mut numbers = Vec::from_iter(0..side * side);
    numbers.sort_by_key(|&vertex| mix(vertex.into()));
    graph_of(side * side, grid(side, |vertex| numbers[vertex as usize]))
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
