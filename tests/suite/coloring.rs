//! One conformance suite for the colouring solvers of both back ends.

use std::collections::BTreeSet;

use mst_cluster::{ColorOptions, ColorProblem, Coloring, Effort, Engine, Graph, PartsFrom, Theta};
use proptest::prelude::*;

use crate::graphs::{self, Case, Shape, Weighting, generated};
use crate::ranks::run_ranks;
use crate::support::{Backend, Folder, for_all};

on_cpu_and_gpu!([
    small_cases_that_other_tools_get_wrong,
    equals_plain_peeling_and_first_fit,
    large_graphs_get_the_colours_of_the_cpu,
    any_partition_gives_the_unsplit_colours,
    stencils_get_the_colours_of_natural_order,
    the_best_effort_never_loses_to_natural_order,
    a_cap_changes_no_colour,
    a_band_beside_cliques_is_peeled_by_the_rule,
    balancing_adds_no_colour,
    ranks_colour_their_shards,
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

pub fn neighbour_sets(graph: &Graph) -> Vec<BTreeSet<usize>> {
    let mut sets = vec![BTreeSet::new(); graph.vertex_count() as usize];
    for (&u, &v) in graph.u().iter().zip(graph.v()).filter(|(u, v)| u != v) {
        sets[u as usize].insert(v as usize);
        sets[v as usize].insert(u as usize);
    }
    sets
}

/// Each vertex's round, and its degree then.
pub fn plain_peeling<List>(neighbours: &[List], theta: usize) -> Vec<(usize, usize)>
where
    for<'a> &'a List: IntoIterator<Item = &'a usize>,
{
    let mut removed = vec![None; neighbours.len()];
    for round in 0.. {
        let degree =
            |v: usize| neighbours[v].into_iter().filter(|&&w| removed[w].is_none()).count();
        let left: Vec<_> =
            (0..removed.len()).filter(|&v| removed[v].is_none()).map(|v| (degree(v), v)).collect();
        let Some(&(least, _)) = left.iter().min() else { break };
        for &(degree, vertex) in left.iter().filter(|(degree, _)| *degree <= least + theta) {
            removed[vertex] = Some((round, degree));
        }
    }
    removed.into_iter().flatten().collect()
}

pub fn plain_first_fit(neighbours: &[BTreeSet<usize>], ranks: &[(usize, usize)]) -> Vec<u32> {
    let tie_break = |vertex: usize| {
        let x = (vertex as u32).wrapping_mul(0x9E37_79B1);
        let x = (x ^ x >> 15).wrapping_mul(0x85EB_CA6B);
        x ^ x >> 13
    };
    let mut order: Vec<usize> = (0..ranks.len()).collect();
    order.sort_by_key(|&vertex| std::cmp::Reverse((ranks[vertex], tie_break(vertex))));
    first_fit_in(neighbours, order)
}

pub fn first_fit_in(
    neighbours: &[BTreeSet<usize>],
    order: impl IntoIterator<Item = usize>,
) -> Vec<u32> {
    let mut colors = vec![u32::MAX; neighbours.len()];
    for vertex in order {
        let taken: BTreeSet<u32> = neighbours[vertex].iter().map(|&end| colors[end]).collect();
        colors[vertex] = (0..).find(|color| !taken.contains(color)).unwrap();
    }
    colors
}

/// A grid in natural order, whose points are joined if they differ by one in up to `axes` coordinates.
pub fn stencil(sides: [i64; 3], axes: usize) -> Graph<'static> {
    let place = |index: i64, sides: [i64; 3]| {
        [index % sides[0], index / sides[0] % sides[1], index / sides[0] / sides[1]]
    };
    let steps = (14..27).map(|index| place(index, [3; 3]).map(|it| it - 1));
    let steps =
        Vec::from_iter(steps.filter(|step| step.iter().filter(|&&it| it != 0).count() <= axes));
    let (count, mut edges) = (sides.iter().product(), Vec::new());
    for (from, step) in (0..count).flat_map(|from| steps.iter().map(move |step| (from, step))) {
        let to = [0, 1, 2].map(|axis| place(from, sides)[axis] + step[axis]);
        if (0..3).all(|axis| (0..sides[axis]).contains(&to[axis])) {
            edges.push((from as u32, (to[0] + sides[0] * (to[1] + sides[1] * to[2])) as u32, 1u32));
        }
    }
    Graph::from_edges(count as u32, &edges).unwrap()
}

/// The usual shapes, and crowded ones whose degrees lie on both sides of a warp's width.
pub fn cases(most_vertices: u32) -> impl Strategy<Value = Graph<'static>> {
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

pub fn color(engine: &Engine, graph: &Graph, options: &ColorOptions) -> Coloring {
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

fn whole_bytes(graph: &Graph) -> u64 {
    6144 + 161 * u64::from(graph.vertex_count()) / 4 + 30 * graph.edge_count() as u64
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
        let engine = backend.workers(1, whole_bytes(&graph));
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
        assert!(
            engine.take_statistics().unwrap().plan.unwrap().starts_with("1 part: the job needs")
        );
    }
    assert!(was_bumped);
}

fn any_partition_gives_the_unsplit_colours(backend: Backend) {
    let efforts = prop::sample::select(vec![Effort::Fast, Effort::Default, Effort::Default]);
    let caps = prop::sample::select(&[8 << 10, 96 << 10, 1 << 30, 1u64 << 30]);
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

fn stencils_get_the_colours_of_natural_order(backend: Backend) {
    let (one, three) = (backend.engine(), backend.workers(3, u64::MAX));
    for (sides, axes, colors) in [
        ([30, 30, 1], 1, 2),
        ([900, 900, 1], 1, 2),
        ([30, 30, 1], 2, 4),
        ([600, 500, 1], 2, 4),
        ([70, 70, 70], 1, 2),
        ([40, 40, 40], 3, 8),
        ([50, 50, 50], 3, 8),
        // Its waves are too narrow for a GPU.
        ([200_000, 2, 1], 2, 4),
    ] {
        let graph = stencil(sides, axes);
        let colored = color(&one, &graph, &Effort::Default.into());
        assert_eq!(colored.count(), colors, "{sides:?}");
        assert!(colored == color(&three, &graph, &Effort::Default.into()));
    }
}

fn the_best_effort_never_loses_to_natural_order(backend: Backend) {
    let engine = backend.engine();
    for_all(40, cases(600), |graph| {
        let natural = first_fit_in(&neighbour_sets(&graph), 0..graph.vertex_count() as usize);
        for options in
            [Effort::Default.into(), ColorOptions { passes: Some(0), ..Effort::Best.into() }]
        {
            assert!(color(&engine, &graph, &options).colors.iter().max() <= natural.iter().max());
        }
    });
}

fn a_cap_changes_no_colour(backend: Backend) {
    let best = ColorOptions { passes: Some(2), ..Effort::Best.into() };
    let balanced = ColorOptions { balance: true, ..Default::default() };
    for graph in [generated("road", 30_000), generated("rmat", 20_000), stencil([44; 3], 3)] {
        let (vertices, edges) = (u64::from(graph.vertex_count()), graph.edge_count() as u64);
        // The least that streams, and the least that keeps the lists' ends on the device.
        let least = 6144 + 49 * vertices / 4 + edges / 2;
        for options in [Effort::Fast.into(), best.clone(), balanced.clone()] {
            let whole = color(&Backend::Cpu.engine(), &graph, &options);
            for (workers, cap, plan) in [
                (1, least - 1, "the host colours it"),
                (1, least, "streamed"),
                (1, least + 8 * edges, "streamed"),
                (2, least + 6 * vertices, "streamed"),
            ] {
                let engine = backend.workers(workers, cap);
                assert!(color(&engine, &graph, &options) == whole);
                let statistics = engine.take_statistics().unwrap();
                assert_eq!(statistics.partitioner, PartsFrom::None);
                let stated = statistics.plan.unwrap();
                assert!(stated.contains(plan), "{stated}");
            }
        }
    }
}

/// The cliques are near the band's degree for so long that they are dropped from the list, and then needed.
fn a_band_beside_cliques_is_peeled_by_the_rule(backend: Backend) {
    let band = (0..600).flat_map(|i| (i + 1..600.min(i + 9)).map(move |j| (i, j, 1u32)));
    let cliques = (0..30)
        .flat_map(|it| pairs(10).map(move |(i, j)| (600 + 10 * it + i, 600 + 10 * it + j, 1)));
    let graph = Graph::from_edges(900, &Vec::from_iter(band.chain(cliques))).unwrap();
    let neighbours = neighbour_sets(&graph);
    let expected = plain_first_fit(&neighbours, &plain_peeling(&neighbours, 0));
    for workers in [1, 2] {
        assert_eq!(
            color(&backend.workers(workers, u64::MAX), &graph, &Effort::Exact.into()).colors,
            expected
        );
    }
    // A long band raises theta beyond its usual cap, and so needs fewer rounds than it has vertices.
    let band = (0..100_000).flat_map(|i| (i + 1..100_000.min(i + 9)).map(move |j| (i, j, 1u32)));
    let graph = Graph::from_edges(100_000, &Vec::from_iter(band)).unwrap();
    let bumped =
        ColorOptions { theta: Some(Theta::Fixed(0)), bumping: Some(true), ..Default::default() };
    let colored = color(&backend.engine(), &graph, &bumped);
    assert!(colored.ranking.highest_theta > 2);
    assert!(colored == color(&Backend::Cpu.engine(), &graph, &bumped));
    // By default it is not peeled at all.
    let colored = color(&backend.engine(), &graph, &Effort::Default.into());
    assert_eq!((colored.count(), colored.ranking.rounds), (9, 0));
}

fn balancing_adds_no_colour(backend: Backend) {
    // Half of the columns meet in one row, and the others are spread over their classes.
    let half_dense = Graph::from_matrix([1, 6000], vec![0; 3000], Vec::from_iter(0..3000)).unwrap();
    let options = ColorOptions { balance: true, ..ColorProblem::Columns.into() };
    assert_eq!(color(&backend.engine(), &half_dense, &options).class_sizes, [2; 3000]);
    let (engine, balanced) =
        (backend.engine(), ColorOptions { balance: true, ..Default::default() });
    let check = |graph: &Graph| {
        let (plain, even) =
            (color(&engine, graph, &Effort::Default.into()), color(&engine, graph, &balanced));
        graph.verify_colors(&even.colors).unwrap();
        assert!(
            even.count() == plain.count()
                && even.class_sizes.iter().max() <= plain.class_sizes.iter().max()
        );
        for (color, &size) in (0..).zip(&even.class_sizes) {
            assert!(
                size > 0 && size == even.colors.iter().filter(|&&it| it == color).count() as u64
            );
        }
        assert!(even == color(&Backend::Cpu.workers(2, u64::MAX), graph, &balanced));
        *even.class_sizes.iter().max().unwrap() as f64 * even.count() as f64
            / f64::from(graph.vertex_count())
    };
    for_all(40, cases(1000), |graph| _ = check(&graph));
    for kind in ["road", "mesh", "random", "rmat"] {
        let excess = check(&generated(kind, 50_000));
        assert!(excess <= 1.05, "{kind}: {excess}");
    }
}

fn ranks_colour_their_shards(backend: Backend) {
    let folder = Folder::new();
    for (kind, name, ranks) in
        [("road", "in.gr", 4), ("rmat", "in.csv", 2), ("mesh", "in.gr.gz", 3)]
    {
        folder.summary(&format!("generate {kind} --vertices 20000 -o {name}"));
        let whole = folder.summary(&format!("color {name} --cpu -o whole.h5"));
        let split =
            run_ranks(&folder, &format!("color {name} {} -o ranks.h5", backend.flags()), ranks);
        assert!(
            folder.results("ranks.h5") == folder.results("whole.h5") && split["verified"] == true
        );
        folder.summary(&format!("verify ranks.h5 {name}"));
        if ranks == 4 {
            let read = split["workers"][3]["bytes_read"].as_u64().unwrap();
            assert!(3 * read < whole["workers"][0]["bytes_read"].as_u64().unwrap());
        }
    }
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
