//! One conformance suite for the colouring solvers of both back ends.

use std::collections::BTreeSet;

use mst_cluster::{ColorOptions, Coloring, Effort, Engine, Graph, Theta};
use proptest::prelude::*;

use crate::graphs::{self, Case, Shape, Weighting, generated};
use crate::ranks::run_ranks;
use crate::support::{Backend, Folder, for_all};

on_cpu_and_gpu!([
    small_cases_that_other_tools_get_wrong,
    equals_plain_peeling_and_first_fit,
    large_graphs_get_the_colours_of_the_cpu,
    any_partition_gives_the_unsplit_colours,
    one_run_gives_forest_and_colours_on_workers_and_ranks,
]);

fn dimacs(vertices: u32, edges: &[(u32, u32)]) -> String {
    let lines: String = edges.iter().map(|(u, v)| format!("e {} {}\n", u + 1, v + 1)).collect();
    format!("p edge {vertices} {}\n{lines}", edges.len())
}

fn pairs(count: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..count).flat_map(move |i| (0..count).filter(move |&j| i != j).map(move |j| (i, j)))
}

fn small_cases_that_other_tools_get_wrong(backend: Backend) {
    let colors = |vertices, edges: &[(u32, u32)], effort: &str| {
        let folder = Folder::with("in.col", dimacs(vertices, edges));
        let summary =
            folder.summary(&format!("color in.col --effort {effort} {}", backend.flags()));
        let sizes = summary["class_sizes"].as_array().unwrap();
        assert_eq!(
            sizes.iter().map(|size| size.as_u64().unwrap()).sum::<u64>(),
            u64::from(vertices)
        );
        summary["colors"].as_u64().unwrap()
    };
    for effort in ["fast", "default", "exact", "best --passes 3"] {
        assert_eq!(colors(3, &[(0, 1), (1, 2), (2, 0), (1, 1)], effort), 3);
        assert_eq!(colors(0, &[], effort), 0);
        for size in [33, 65, 130] {
            assert_eq!(colors(size, &Vec::from_iter(pairs(size)), effort), u64::from(size));
        }
    }
    let crown: Vec<_> = pairs(4).map(|(i, j)| (2 * i, 2 * j + 1)).collect();
    assert!(colors(8, &crown, "exact") <= 4);
    assert_eq!(colors(8, &crown, "best"), 2);
}

fn neighbour_sets(graph: &Graph) -> Vec<BTreeSet<usize>> {
    let mut sets = vec![BTreeSet::new(); graph.vertex_count() as usize];
    for (&u, &v) in graph.u().iter().zip(graph.v()).filter(|(u, v)| u != v) {
        sets[u as usize].insert(v as usize);
        sets[v as usize].insert(u as usize);
    }
    sets
}

/// Each vertex's round, and its degree then.
fn plain_peeling(neighbours: &[BTreeSet<usize>], theta: usize) -> Vec<(usize, usize)> {
    let mut removed = vec![None; neighbours.len()];
    for round in 0.. {
        let degree = |v: usize| neighbours[v].iter().filter(|&&w| removed[w].is_none()).count();
        let left: Vec<_> =
            (0..removed.len()).filter(|&v| removed[v].is_none()).map(|v| (degree(v), v)).collect();
        let Some(&(least, _)) = left.iter().min() else { break };
        for &(degree, vertex) in left.iter().filter(|(degree, _)| *degree <= least + theta) {
            removed[vertex] = Some((round, degree));
        }
    }
    removed.into_iter().flatten().collect()
}

fn plain_first_fit(neighbours: &[BTreeSet<usize>], ranks: &[(usize, usize)]) -> Vec<u32> {
    let tie_break = |vertex: usize| {
        let x = (vertex as u32).wrapping_mul(0x9E37_79B1);
        let x = (x ^ x >> 15).wrapping_mul(0x85EB_CA6B);
        x ^ x >> 13
    };
    let mut order: Vec<usize> = (0..ranks.len()).collect();
    order.sort_by_key(|&vertex| (ranks[vertex], tie_break(vertex)));
    let mut colors = vec![u32::MAX; ranks.len()];
    for &vertex in order.iter().rev() {
        let taken: BTreeSet<u32> = neighbours[vertex].iter().map(|&end| colors[end]).collect();
        colors[vertex] = (0..).find(|color| !taken.contains(color)).unwrap();
    }
    colors
}

/// The usual shapes, and crowded ones whose degrees lie on both sides of a warp's width.
fn cases(most_vertices: u32) -> impl Strategy<Value = Graph<'static>> {
    let crowd = |(vertices, percent, seed): (u32, u64, u64)| {
        let draw =
            |&(i, j): &(u32, u32)| mst_cluster_arrays::mix(seed ^ u64::from(i << 16 | j)) % 100;
        let is_edge =
            |pair: &(u32, u32)| pair.0 < pair.1 && draw(pair) * u64::from(1 + pair.0 % 5) < percent;
        Graph::from_edges(
            vertices,
            &Vec::from_iter(pairs(vertices).filter(is_edge).map(|(u, v)| (u, v, 1u32))),
        )
        .unwrap()
    };
    prop_oneof![
        graphs::cases(most_vertices).prop_map(Case::graph),
        (2..300u32, 1..200u64, any::<u64>()).prop_map(crowd)
    ]
}

fn color(engine: &Engine, graph: &Graph, options: &ColorOptions) -> Coloring {
    engine.load(graph).unwrap().color(options.clone()).unwrap()
}

fn equals_plain_peeling_and_first_fit(backend: Backend) {
    let engine = backend.engine();
    for_all(120, (cases(1200), 0..5u16, any::<bool>()), |(graph, theta, adaptive)| {
        let neighbours = neighbour_sets(&graph);
        let by_degree: Vec<_> = neighbours.iter().map(|set| (0, set.len())).collect();
        assert_eq!(
            color(&engine, &graph, &Effort::Fast.into()).colors,
            plain_first_fit(&neighbours, &by_degree)
        );

        let options = ColorOptions {
            theta: Some(Theta::Fixed(theta)),
            adaptive_decrement: Some(adaptive),
            ..Default::default()
        };
        let (colored, peeled) =
            (color(&engine, &graph, &options), plain_peeling(&neighbours, theta.into()));
        assert_eq!(colored.colors, plain_first_fit(&neighbours, &peeled));
        assert_eq!(colored.ranking.rounds as usize, peeled.iter().max().unwrap().0 + 1);

        let best = ColorOptions { passes: Some(2), ..Effort::Best.into() };
        let recolored = color(&engine, &graph, &best);
        graph.verify_colors(&recolored.colors).unwrap();
        assert_eq!(recolored, color(&Backend::Cpu.workers(2, 1 << 30), &graph, &best));
    });
}

fn large_graphs_get_the_colours_of_the_cpu(backend: Backend) {
    let star = Case { shape: Shape::Star, weighting: Weighting::Equal, vertices: 200_000, seed: 1 };
    let clique =
        Graph::from_edges(1100, &Vec::from_iter(pairs(1100).map(|(u, v)| (u, v, 1u32)))).unwrap();
    let kinds = ["road", "mesh", "random", "rmat"].map(|kind| generated(kind, 100_000));
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let mut was_bumped = false;
    for graph in kinds.into_iter().chain([star.graph(), clique]) {
        // Exactly what the planner allows, so that an allocation beyond its formula fails.
        let engine = backend.workers(
            1,
            2688 + 32 * u64::from(graph.vertex_count()) + 18 * graph.edge_count() as u64,
        );
        let aggressive = ColorOptions { theta: Some(Theta::Aggressive), ..Default::default() };
        for options in
            [Effort::Exact.into(), Effort::Default.into(), aggressive, Effort::Fast.into()]
        {
            let colored = color(&engine, &graph, &options);
            assert!(
                colored == one_thread.install(|| color(&Backend::Cpu.engine(), &graph, &options))
            );
            graph.verify_colors(&colored.colors).unwrap();
            was_bumped |= colored.ranking.highest_theta > colored.ranking.theta;
        }
        assert_eq!(engine.take_statistics().unwrap().parts, 1);
    }
    assert!(was_bumped);
}

fn any_partition_gives_the_unsplit_colours(backend: Backend) {
    let efforts = prop::sample::select(vec![Effort::Fast, Effort::Default]);
    let caps = prop::sample::select(&[8 << 10, 64 << 10, 1u64 << 30]);
    let all = (cases(4000), efforts, graphs::splittings(), 1..12u32, 1..=8usize, caps);
    for_all(80, all, |(graph, effort, splitting, parts, workers, cap)| {
        let engine = backend.workers(workers, cap);
        let loaded = engine.load(&graph).unwrap().split_by(splitting.of(&graph, parts)).unwrap();
        assert_eq!(
            loaded.color(effort).unwrap(),
            color(&Backend::Cpu.engine(), &graph, &effort.into())
        );
    });
}

fn one_run_gives_forest_and_colours_on_workers_and_ranks(backend: Backend) {
    let folder = Folder::with("usa.toml", include_str!("../../configs/usa.toml"));
    folder.summary("generate road --vertices 30000 -o in.gr");
    folder.summary("run usa.toml --input in.gr --cpu -o whole.h5");
    let whole = folder.results("whole.h5");
    assert!(whole.forest.is_some() && whole.colors.is_some());
    folder
        .summary(&format!("run usa.toml --input in.gr {} -o workers.h5", backend.worker_flags(2)));
    run_ranks(&folder, &format!("run usa.toml --input in.gr {} -o ranks.h5", backend.flags()), 2);
    for name in ["workers.h5", "ranks.h5"] {
        let split = folder.results(name);
        assert!(split.forest == whole.forest && split.colors == whole.colors);
    }
    assert_eq!(
        folder.summary("verify ranks.h5 in.gr")["checked"],
        serde_json::json!(["forest", "coloring", "partition"])
    );
    folder.assert_fails("run usa.toml --input in.gr -o both.csv", 2, &[".h5"]);
}

#[test]
fn a_saved_colouring_is_checked_against_the_graph() {
    let folder = Folder::with("path.col", dimacs(3, &[(0, 1), (1, 2)]));
    folder.write("triangle.col", dimacs(3, &[(0, 1), (1, 2), (0, 2)]));
    folder.summary("color path.col --cpu -o out.h5");
    folder.assert_fails("verify out.h5 triangle.col", 1, &["1 and 3 are adjacent"]);
    folder.summary("color path.col --cpu --effort fast -o out.csv");
    assert_eq!(folder.text("out.csv"), "vertex,color\n1,1\n2,0\n3,1\n");
}

#[test]
fn recolouring_never_adds_a_colour() {
    let folder = Folder::new();
    folder.summary("generate random --vertices 200 --edges 8000 -o in.gr");
    let colors = |flags: String| {
        folder.summary(&format!("color in.gr --cpu {flags}"))["colors"].as_u64().unwrap()
    };
    let counts =
        [0, 1, 5, 50, 500].map(|passes| colors(format!("--effort best --passes {passes}")));
    assert!(counts.is_sorted_by(|a, b| a >= b) && counts[4] < counts[0], "{counts:?}");
    assert!(
        ["fast", "default", "exact"]
            .iter()
            .all(|effort| colors(format!("--effort {effort}")) >= counts[0])
    );
}

#[test]
fn settings_that_contradict_the_effort_are_refused() {
    let folder = Folder::with("in.col", dimacs(1, &[]));
    for flags in
        ["--effort exact --theta 3", "--passes 3", "--theta -1", "--theta many", "-o out.mtx"]
    {
        folder.assert_fails(&format!("color in.col {flags}"), 2, &["error"]);
    }
}

#[test]
fn a_hub_with_more_neighbours_than_a_worker_holds_is_coloured() {
    let folder =
        Folder::with("star.col", dimacs(5000, &Vec::from_iter((1..5000).map(|leaf| (0, leaf)))));
    assert_eq!(
        folder.summary("color star.col --cpu --effort best --device-memory 16KiB")["colors"],
        2
    );
}
