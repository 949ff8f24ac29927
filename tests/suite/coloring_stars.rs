//! Star colouring, for Hessians and for a matrix's columns and rows together.

use std::collections::BTreeSet;

use mst_cluster::{ColorOptions, ColorProblem, Effort, Graph};
use proptest::prelude::*;

use crate::coloring::{cases, color, neighbour_sets, stencil};
use crate::coloring_nets::{matrix, mtx};
use crate::graphs::generated;
use crate::support::{Backend, for_all};

on_cpu_and_gpu!([
    every_effort_gives_stars_and_the_default_never_loses_to_natural_order,
    dense_rows_of_a_hessian_cost_a_colour_each,
    both_sides_give_every_entry_and_never_lose_to_one,
    large_star_colourings_are_those_of_the_host,
]);

/// Whether a path of four vertices, or an edge, starts at `first` and has too few colours.
fn starts_a_fault(sets: &[BTreeSet<usize>], colors: &[u32], first: usize) -> bool {
    let step = |from: usize, before: usize| {
        sets[from].iter().filter(move |&&it| it != before && colors[it] == colors[before])
    };
    sets[first].iter().filter(|&&it| colors[it] != u32::MAX).any(|&second| {
        colors[second] == colors[first]
            || step(second, first).any(|&third| step(third, second).next().is_some())
    })
}

/// First-fit by the definition.
fn natural_star_count(sets: &[BTreeSet<usize>]) -> u64 {
    let mut colors = vec![u32::MAX; sets.len()];
    for vertex in 0..sets.len() {
        for color in 0.. {
            colors[vertex] = color;
            let mut near = sets[vertex].iter().filter(|&&it| colors[it] != u32::MAX);
            if !starts_a_fault(sets, &colors, vertex)
                && !near.any(|&it| starts_a_fault(sets, &colors, it))
            {
                break;
            }
        }
    }
    colors.iter().max().map_or(0, |&most| u64::from(most) + 1)
}

fn with(problem: ColorProblem, effort: Effort) -> ColorOptions {
    ColorOptions {
        problem: Some(problem),
        passes: (effort == Effort::Best).then_some(3),
        ..effort.into()
    }
}

fn every_effort_gives_stars_and_the_default_never_loses_to_natural_order(backend: Backend) {
    let (engine, problem) = (backend.engine(), ColorProblem::Hessian);
    for_all(25, cases(120), |graph| {
        let sets = neighbour_sets(&graph);
        let has_fault =
            |colors: &[u32]| (0..sets.len()).any(|it| starts_a_fault(&sets, colors, it));
        for effort in [Effort::Fast, Effort::Exact, Effort::Best, Effort::Default] {
            let colored = color(&engine, &graph, &with(problem, effort));
            assert!(!has_fault(&colored.colors) && !colored.class_sizes.contains(&0));
            graph.verify_colors_for(problem, &colored.colors).unwrap();
            if effort == Effort::Default && colored.count() < 64 {
                assert!(colored.count() <= natural_star_count(&sets));
            }
        }
        let plain = color(&engine, &graph, &Effort::Default.into()).colors;
        assert_eq!(graph.verify_colors_for(problem, &plain).is_err(), has_fault(&plain));
    });
}

/// A diagonal, or a path, and dense rows and columns at `hubs`, which have no entries in common.
fn arrowhead(size: u32, hubs: &[u32], has_path: bool) -> Graph<'static> {
    let others = Vec::from_iter((0..size).filter(|it| !hubs.contains(it)));
    let spokes = hubs.iter().flat_map(|&hub| others.iter().map(move |&it| (hub, it)));
    let path = others.windows(2).filter(|_| has_path).map(|two| (two[0], two[1]));
    let entries = spokes.chain(path).flat_map(|(u, v)| [(u, v), (v, u)]);
    let (u, v): (Vec<_>, Vec<_>) = entries.chain((0..size).zip(0..)).unzip();
    Graph::from_matrix([size; 2], u, v).unwrap()
}

fn dense_rows_of_a_hessian_cost_a_colour_each(backend: Backend) {
    for (size, hubs, has_path, colors, products) in [
        (1000, &[0][..], false, 2, 3),
        (1000, &[999], true, 4, 5),
        (1000, &[0, 1, 500], false, 4, 7),
        (20_000, &[0, 1], true, 5, 7),
    ] {
        let graph = arrowhead(size, hubs, has_path);
        let count =
            |problem: ColorProblem| color(&backend.engine(), &graph, &problem.into()).count();
        assert_eq!(count(ColorProblem::Hessian), colors, "{hubs:?}");
        assert_eq!(count(ColorProblem::Both), products, "{hubs:?}");
    }
    // Every vertex of a clique needs a colour of its own, over several windows.
    let (u, v): (Vec<_>, Vec<_>) = (0..200).flat_map(|u| (0..u).map(move |v| (u, v))).unzip();
    let clique = Graph::new(200, u, v, None).unwrap();
    assert_eq!(color(&backend.engine(), &clique, &ColorProblem::Hessian.into()).count(), 200);
}

fn both_sides_give_every_entry_and_never_lose_to_one(backend: Backend) {
    let engine = backend.engine();
    for_all(
        25,
        (1..200u32, 1..200u32, 0..1500u64, any::<u64>()),
        |(rows, columns, count, seed)| {
            let graph = matrix([rows, columns], count, seed);
            let both = color(&engine, &graph, &ColorProblem::Both.into());
            let (of_columns, of_rows) = both.colors.split_at(columns as usize);
            let entries = BTreeSet::from_iter(
                graph.u().iter().zip(graph.v()).map(|(&u, &v)| [u as usize, v as usize]),
            );
            let gives = |entry: &[usize; 2], side: usize, colors: &[u32]| {
                let is_alike = |it: &&[usize; 2]| {
                    it[1 - side] == entry[1 - side] && colors[it[side]] == colors[entry[side]]
                };
                colors[entry[side]] > 0 && entries.iter().filter(is_alike).count() == 1
            };
            assert!(entries.iter().all(|it| gives(it, 0, of_rows) || gives(it, 1, of_columns)));
            assert!(of_rows.iter().all(|color| *color == 0 || !of_columns.contains(color)));
            assert_eq!(both.count(), u64::from(*both.colors.iter().max().unwrap()));
            graph.verify_colors_for(ColorProblem::Both, &both.colors).unwrap();
            for problem in [ColorProblem::Columns, ColorProblem::Rows] {
                assert!(both.count() <= color(&engine, &graph, &problem.into()).count());
            }
        },
    );
    let empty = Graph::from_matrix([0, 0], vec![], vec![]).unwrap();
    for problem in [ColorProblem::Both, ColorProblem::Hessian] {
        assert_eq!(color(&engine, &empty, &problem.into()).count(), 0);
    }
}

/// These are large enough for a GPU's waves. The strip's are too narrow, and the hubs are left to the host.
fn large_star_colourings_are_those_of_the_host(backend: Backend) {
    let (hessian, both) = (ColorProblem::Hessian, ColorProblem::Both);
    let mut problems = vec![(generated("random", 250_000), with(hessian, Effort::Exact))];
    if backend == Backend::Gpu {
        problems.extend([
            (generated("road", 700_000), hessian.into()),
            (generated("mesh", 400_000), with(hessian, Effort::Fast)),
            (stencil([400_000, 2, 1], 2), with(hessian, Effort::Fast)),
            (generated("rmat", 100_000), hessian.into()),
            (matrix([300_000, 200_000], 1_200_000, 1), both.into()),
        ]);
    }
    for (graph, options) in problems {
        let colored = color(&backend.engine(), &graph, &options);
        assert!(colored == color(&Backend::Cpu.workers(2, 1 << 20), &graph, &options));
    }
}

#[test]
fn a_saved_star_colouring_is_checked_against_its_matrix() {
    let folder = mtx("real symmetric", "4 4 4\n1 1 1\n2 1 0\n3 1 1\n4 1 -2\n");
    folder.write(
        "full.mtx",
        "%%MatrixMarket matrix coordinate pattern symmetric\n4 4 3\n3 2\n4 2\n4 3\n",
    );
    for (problem, colors, cause) in
        [("hessian", 2, "are adjacent"), ("both", 2, "no product gives")]
    {
        let command = format!("color in.mtx --cpu --problem {problem}");
        assert_eq!(folder.summary(&format!("{command} --verify -o out.h5"))["colors"], colors);
        assert_eq!(folder.summary("verify out.h5 in.mtx")["checked"][0], "coloring");
        folder.assert_fails("verify out.h5 full.mtx", 1, &[cause]);
        folder.assert_fails(&format!("{command} --balance"), 2, &["--balance"]);
    }
    let path = Graph::new(4, vec![0, 1, 2], vec![1, 2, 3], None).unwrap();
    let error = path.verify_colors_for(ColorProblem::Hessian, &[0, 1, 0, 1]).unwrap_err();
    assert!(error.to_string().contains("has only two colours"));
}
