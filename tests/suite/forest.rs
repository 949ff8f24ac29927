//! One conformance suite for the forest solvers of both back ends.

use mst_cluster::{Engine, Goal, Graph};

use crate::graphs::{
    self, Case, SHAPES, Shape, WEIGHTINGS, Weighting, assert_is_kruskals, generated,
};
use crate::support::{Backend, Folder, for_all};

on_cpu_and_gpu!([
    small_cases_that_other_tools_get_wrong,
    equals_kruskal,
    equals_kruskal_on_large_graphs,
    long_chains_and_huge_stars,
    a_graph_that_is_planned_whole_fits,
]);

fn small_cases_that_other_tools_get_wrong(backend: Backend) {
    // Vertices, edges as `u v weight` from 0, flags; then records, total and components.
    type Small<'a> = (u32, &'a str, &'a str, &'a [u64], &'a str, &'a [u32]);
    let cases: [Small; _] = [
        (4, "0 1 7, 1 2 7, 2 3 7, 3 0 7, 0 2 7", "", &[0, 1, 2], "21", &[0; 4]),
        (4, "0 1 7, 1 2 7, 2 3 7, 3 0 7, 0 2 7", "--maximum", &[0, 1, 2], "21", &[0; 4]),
        (3, "0 1 0, 1 2 4, 0 2 5", "", &[0, 1], "4", &[0; 3]),
        (3, "0 1 1e-9, 1 2 2e-9, 0 2 1", "", &[0, 1], "3.0000000000000004e-9", &[0; 3]),
        (
            3,
            "0 1 9007199254740993, 0 2 9007199254740992, 1 2 9007199254740992",
            "",
            &[1, 2],
            "18014398509481984",
            &[0; 3],
        ),
        (
            4,
            "0 1 2000000000, 1 2 2000000000, 2 3 2000000000",
            "",
            &[0, 1, 2],
            "6000000000",
            &[0; 4],
        ),
        (3, "0 1 -2, 1 2 3, 0 2 -5", "", &[0, 2], "-7", &[0; 3]),
        (3, "0 1 -2, 1 2 3, 0 2 -5", "--maximum", &[0, 1], "1", &[0; 3]),
        (3, "0 1 3, 0 1 4, 1 2 5, 0 2 6", "", &[0, 2], "8", &[0; 3]),
        (6, "0 1 2, 1 2 1, 0 2 3, 3 4 9, 4 4 0", "", &[0, 1, 3], "12", &[0, 0, 0, 1, 1, 2]),
        (3, "0 1 0.0, 1 2 0.0, 0 2 -0.0", "", &[0, 1], "0.0", &[0; 3]),
        (0, "", "", &[], "0", &[]),
        (1, "", "", &[], "0", &[0]),
        (2, "0 0 1, 1 1 2", "", &[], "0", &[0, 1]),
    ];
    for (vertices, edges, flags, records, total, components) in cases {
        let arc = |edge: &str| {
            let fields: Vec<_> = edge.split_whitespace().collect();
            let id = |field: usize| fields[field].parse::<u32>().unwrap() + 1;
            format!("a {} {} {}\n", id(0), id(1), fields[2])
        };
        let arcs: Vec<_> = edges.split_terminator(',').map(arc).collect();
        let folder =
            Folder::with("in.gr", format!("p sp {vertices} {}\n{}", arcs.len(), arcs.concat()));
        let summary =
            folder.summary(&format!("mst in.gr --verify -o out.h5 {flags} {}", backend.flags()));
        let forest = folder.results("out.h5").forest.unwrap();
        assert_eq!((&forest.records[..], &forest.components[..]), (records, components), "{edges}");
        assert_eq!(summary["total_weight"].to_string(), total, "{edges}");
        assert_eq!(summary["components"], vertices as usize - records.len());
    }
}

#[track_caller]
fn assert_equals_kruskal(engine: &Engine, graph: &Graph, goal: Goal) {
    assert_is_kruskals(
        graph,
        engine.load(graph).unwrap().spanning_forest(goal).unwrap().into_host().unwrap(),
    );
}

fn equals_kruskal(backend: Backend) {
    let engine = backend.engine();
    for_all(400, (graphs::cases(3000), graphs::goals()), |(case, goal)| {
        assert_equals_kruskal(&engine, &case.graph(), goal);
    });
}

fn equals_kruskal_on_large_graphs(backend: Backend) {
    let engine = backend.engine();
    for (index, weighting) in WEIGHTINGS.into_iter().enumerate() {
        let goal = [Goal::Minimum, Goal::Maximum][index % 2];
        for shape in SHAPES {
            let case = Case { shape, weighting, vertices: 40_001, seed: 1 };
            assert_equals_kruskal(&engine, &case.graph(), goal);
        }
    }
    for kind in ["road", "mesh", "random", "rmat", "planted"] {
        assert_equals_kruskal(&engine, &generated(kind, 300_000), Goal::Minimum);
    }
}

fn long_chains_and_huge_stars(backend: Backend) {
    let engine = backend.engine();
    for shape in [Shape::Chain, Shape::Star] {
        for weighting in [Weighting::Equal, Weighting::Falling, Weighting::CloseI64] {
            let case = Case { shape, weighting, vertices: 2_000_000, seed: 1 };
            assert_equals_kruskal(&engine, &case.graph(), Goal::Minimum);
        }
    }
}

/// An allocation beyond the planner's formula would fail here.
fn a_graph_that_is_planned_whole_fits(backend: Backend) {
    for_all(40, graphs::cases(30_000), |case| {
        let graph = case.graph();
        let per_edge =
            if matches!(graph.weights(), mst_cluster::Weights::U32(_)) { 29 } else { 33 };
        let engine = backend.workers(
            1,
            1024 + 16 * u64::from(case.vertices) + per_edge * graph.edge_count() as u64,
        );
        assert_equals_kruskal(&engine, &graph, Goal::Minimum);
        assert_eq!(engine.take_statistics().unwrap().parts, 1);
    });
}
