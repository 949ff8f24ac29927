//! One conformance suite for the forest solvers of both back ends.

use mst_cluster::generate::Kind;
use mst_cluster::model::{DisjointSets, Goal, Graph};
use mst_cluster::mst::{self, Footprint, Leftover, Question};

use crate::graphs::{self, Case, SHAPES, Shape, WEIGHTINGS, Weighting, generated, kruskal};
use crate::support::{Backend, Folder, for_all};

on_cpu_and_gpu!([
    small_cases_that_other_tools_get_wrong,
    equals_kruskal,
    equals_kruskal_on_large_graphs,
    long_chains_and_huge_stars,
    pinned_vertices_stay_apart,
    memory_stays_within_the_footprint,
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
fn assert_equals_kruskal(device: &mst_cluster::device::Device, graph: &Graph, goal: Goal) {
    let answer = mst::solve_on(device, graph, goal.into()).unwrap();
    assert!(answer.chosen.ones().eq(kruskal(graph, goal, 0)));
}

fn equals_kruskal(backend: Backend) {
    let device = backend.device();
    for_all(400, (graphs::cases(3000), graphs::goals()), |(case, goal)| {
        assert_equals_kruskal(&device, &case.graph(), goal);
    });
}

fn equals_kruskal_on_large_graphs(backend: Backend) {
    let device = backend.device();
    for (index, weighting) in WEIGHTINGS.into_iter().enumerate() {
        let goal = [Goal::Minimum, Goal::Maximum][index % 2];
        for shape in SHAPES {
            let case = Case { shape, weighting, vertices: 40_001, seed: 1 };
            assert_equals_kruskal(&device, &case.graph(), goal);
        }
    }
    for kind in [Kind::Road, Kind::Mesh, Kind::Random, Kind::Rmat, Kind::Planted] {
        assert_equals_kruskal(&device, &generated(kind, 300_000), Goal::Minimum);
    }
}

fn long_chains_and_huge_stars(backend: Backend) {
    let device = backend.device();
    for shape in [Shape::Chain, Shape::Star] {
        for weighting in [Weighting::Equal, Weighting::Falling, Weighting::CloseI64] {
            let case = Case { shape, weighting, vertices: 2_000_000, seed: 1 };
            assert_equals_kruskal(&device, &case.graph(), Goal::Minimum);
        }
    }
}

fn pinned_vertices_stay_apart(backend: Backend) {
    let device = backend.device();
    for_all(200, (graphs::cases(3000), graphs::goals(), 0..=100u32), |(case, goal, percent)| {
        let (graph, pinned) = (case.graph(), case.vertices * percent / 100);
        let answer = mst::solve_on(&device, &graph, Question { goal, pinned }).unwrap();
        assert!(answer.chosen.ones().eq(kruskal(&graph, goal, pinned)));

        let (sets, forest) = (DisjointSets::new(case.vertices), graph.subgraph(&answer.chosen));
        sets.join_all(forest.u(), forest.v());
        let contracted = (0..graph.edge_count()).map(|edge| Leftover {
            edge: edge as u32,
            u: sets.root(graph.u()[edge]),
            v: sets.root(graph.v()[edge]),
        });
        assert!(answer.leftover.into_iter().eq(contracted.filter(|edge| edge.u != edge.v)));
    });
}

fn memory_stays_within_the_footprint(backend: Backend) {
    for_all(40, graphs::cases(30_000), |case| {
        let (device, graph) = (backend.device(), case.graph());
        mst::solve_on(&device, &graph, Goal::Minimum.into()).unwrap();
        let (vertices, edges) = (case.vertices.into(), graph.edge_count() as u64);
        let footprint = Footprint::of(graph.weights());
        assert!(device.budget().peak() <= footprint.bytes(vertices, edges));
        assert!(footprint.per_edge < 40 && footprint.per_vertex < 40);
    });
}
