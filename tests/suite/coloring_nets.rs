//! Colouring at distance 2, and of a matrix's columns and rows.

use std::collections::BTreeSet;

use mst_cluster::{ColorOptions, ColorProblem, Effort, Graph, Theta};
use mst_cluster_arrays::mix;
use proptest::prelude::*;

use crate::coloring::{
    cases, color, first_fit_in, neighbour_sets, plain_first_fit, plain_peeling, stencil,
};
use crate::graphs::generated;
use crate::support::{Backend, Folder, for_all};

on_cpu_and_gpu!([
    every_order_is_first_fit_on_the_graph_of_conflicts,
    stencils_and_dense_rows_get_their_lower_bound,
    a_grids_columns_get_as_many_colours_as_its_stencil_has_points,
    a_lattice_is_kept_only_if_it_holds_everywhere,
    large_problems_get_the_colours_of_the_cpu_under_any_cap,
]);

/// Each vertex's conflicts, once for each net that has both.
fn conflicts(
    graph: &Graph,
    problem: ColorProblem,
    [rows, columns]: [u32; 2],
) -> (Vec<Vec<usize>>, usize) {
    let (owners, members, count) = match problem {
        ColorProblem::Rows => (graph.v(), graph.u(), rows),
        _ => (graph.u(), graph.v(), columns),
    };
    let mut nets = vec![BTreeSet::new(); graph.vertex_count() as usize];
    if problem == ColorProblem::Distance2 {
        nets = neighbour_sets(graph);
        nets.iter_mut().enumerate().for_each(|(vertex, net)| _ = net.insert(vertex));
    } else {
        owners
            .iter()
            .zip(members)
            .for_each(|(&net, &member)| _ = nets[net as usize].insert(member as usize));
    }
    let mut lists = vec![Vec::new(); count as usize];
    for net in &nets {
        net.iter().for_each(|&member| lists[member].extend(net.iter().filter(|&&it| it != member)));
    }
    (lists, nets.iter().map(BTreeSet::len).max().unwrap_or(0).max(1))
}

/// With repeated entries, empty rows and columns, and a few that are nearly full.
pub fn matrix(shape: [u32; 2], entries: u64, seed: u64) -> Graph<'static> {
    let index = |entry: u64, side: usize| {
        let draw = mix(seed ^ mix(2 * entry + side as u64));
        (draw >> 8) as u32 % if draw.is_multiple_of(4) { shape[side].min(3) } else { shape[side] }
    };
    let [rows, columns] =
        [0, 1].map(|side| Vec::from_iter((0..entries).map(|entry| index(entry, side))));
    Graph::from_matrix(shape, rows, columns).unwrap()
}

fn every_order_is_first_fit_on_the_graph_of_conflicts(backend: Backend) {
    let sides = prop::sample::select(vec![ColorProblem::Columns, ColorProblem::Rows]);
    let problems = prop_oneof![
        cases(150)
            .prop_filter("the plain peeling is slow", |it| it.edge_count() < 1500)
            .prop_map(|it| ([it.vertex_count(); 2], it, ColorProblem::Distance2)),
        (1..400u32, 1..400u32, 0..3000u64, any::<u64>(), sides).prop_map(
            |(rows, columns, entries, seed, problem)| {
                ([rows, columns], matrix([rows, columns], entries, seed), problem)
            }
        )
    ];
    let engine = backend.engine();
    for_all(60, (problems, 0..9u16), |((shape, graph, problem), theta)| {
        let (lists, largest_net) = conflicts(&graph, problem, shape);
        let sets =
            Vec::from_iter(lists.iter().map(|list| BTreeSet::from_iter(list.iter().copied())));
        let with = |options: ColorOptions| {
            color(&engine, &graph, &ColorOptions { problem: Some(problem), ..options })
        };

        // Entries that are in order, as a CSR matrix's are, take a shorter way to the same lists.
        if problem != ColorProblem::Distance2 {
            let entries = BTreeSet::from_iter(graph.u().iter().zip(graph.v()));
            let (u, v): (Vec<u32>, Vec<u32>) = entries.into_iter().unzip();
            let in_order = Graph::from_matrix(shape, u, v).unwrap();
            assert_eq!(color(&engine, &in_order, &problem.into()), with(Effort::Default.into()));
        }
        let by_degree = Vec::from_iter(lists.iter().map(|list| (0, list.len())));
        assert_eq!(with(Effort::Fast.into()).colors, plain_first_fit(&sets, &by_degree));
        let peeled = with(ColorOptions { theta: Some(Theta::Fixed(theta)), ..Default::default() });
        assert_eq!(peeled.colors, plain_first_fit(&sets, &plain_peeling(&lists, theta.into())));
        assert_eq!(peeled.lower_bound, Some(largest_net as u32));

        let usual = with(Effort::Default.into());
        assert!(usual.colors.iter().max() <= first_fit_in(&sets, 0..sets.len()).iter().max());
        let even = with(ColorOptions { balance: true, passes: Some(2), ..Effort::Best.into() });
        for colors in [&usual.colors, &even.colors] {
            assert!(
                sets.iter().zip(colors).all(|(set, &own)| set.iter().all(|&it| colors[it] != own))
            );
            graph.verify_colors_for(problem, colors).unwrap();
        }
        assert_eq!(
            graph.verify_colors_for(problem, &vec![0; sets.len()]).is_ok(),
            largest_net == 1
        );
    });
}

fn stencils_and_dense_rows_get_their_lower_bound(backend: Backend) {
    let arrow = |size: u32| {
        let rows = Vec::from_iter((0..size).chain((0..size).map(|_| 0)));
        Graph::from_matrix([size; 2], rows, Vec::from_iter((0..size).chain(0..size))).unwrap()
    };
    for (graph, problem, colors) in [
        (stencil([40; 3], 3), ColorProblem::Distance2, 27),
        (stencil([50; 3], 3), ColorProblem::Distance2, 27),
        (stencil([600_000, 1, 1], 1), ColorProblem::Distance2, 3),
        (arrow(3000), ColorProblem::Columns, 3000),
        (arrow(300_000), ColorProblem::Columns, 300_000),
        (arrow(300_000), ColorProblem::Rows, 2),
        (Graph::from_matrix([0, 4], vec![], vec![]).unwrap(), ColorProblem::Columns, 1),
        (Graph::from_matrix([0, 4], vec![], vec![]).unwrap(), ColorProblem::Rows, 0),
    ] {
        let colored = color(&backend.engine(), &graph, &problem.into());
        assert_eq!((colored.count(), colored.lower_bound), (colors.into(), Some(colors)));
    }
}

/// The Jacobian of a stencil, with every unknown of a cell in the equations of all cells around it.
fn jacobian(grid: &Graph, unknowns: u32, is_interleaved: bool) -> Graph<'static> {
    let cells = grid.vertex_count();
    let number = |cell, it| if is_interleaved { cell * unknowns + it } else { it * cells + cell };
    let edges = grid.u().iter().zip(grid.v()).flat_map(|(&u, &v)| [(u, v), (v, u)]);
    let block = |(u, v)| {
        (0..unknowns.pow(2)).map(move |it| (number(u, it / unknowns), number(v, it % unknowns)))
    };
    let (rows, columns): (Vec<_>, Vec<_>) =
        edges.chain((0..cells).zip(0..)).flat_map(block).unzip();
    Graph::from_matrix([cells * unknowns; 2], rows, columns).unwrap()
}

fn a_grids_columns_get_as_many_colours_as_its_stencil_has_points(backend: Backend) {
    let engine = backend.engine();
    for (sides, axes, points, most_unknowns) in [
        ([37, 41, 1], 1, 5, 5),
        ([70, 70, 1], 1, 5, 2),
        ([300, 7, 1], 2, 9, 3),
        ([37, 41, 53], 1, 7, 1),
        ([14, 14, 14], 1, 7, 3),
        ([16, 8, 32], 1, 7, 2),
        ([19, 20, 23], 3, 27, 1),
        ([10, 10, 10], 3, 27, 2),
    ] {
        let grid = stencil(sides, axes);
        for (unknowns, is_interleaved) in
            (1..=most_unknowns).flat_map(|it| [(it, true), (it, false)])
        {
            let matrix = jacobian(&grid, unknowns, is_interleaved);
            let count = color(&engine, &matrix, &ColorProblem::Columns.into()).count();
            assert_eq!(
                count,
                u64::from(points * unknowns),
                "{sides:?} {unknowns} {is_interleaved}"
            );
        }
        assert!(color(&engine, &grid, &ColorProblem::Hessian.into()).count() <= points.into());
    }
}

#[test]
fn one_sided_and_wrapping_stencils_have_lattices_too() {
    let count = |sides: [u32; 2], steps: &[[i32; 2]], wraps: bool| {
        let mut entries = Vec::new();
        for (cell, step) in
            (0..sides[0] * sides[1]).flat_map(|it| steps.iter().map(move |step| (it, step)))
        {
            let place = [cell % sides[0], cell / sides[0]];
            let to = [0, 1].map(|axis| (place[axis] + sides[axis]).wrapping_add_signed(step[axis]));
            if wraps || (0..2).all(|axis| to[axis] / sides[axis] == 1) {
                entries.push((cell, to[0] % sides[0] + to[1] % sides[1] * sides[0]));
            }
        }
        let (u, v): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        let matrix = Graph::from_matrix([sides[0] * sides[1]; 2], u, v).unwrap();
        let colored = color(&Backend::Cpu.engine(), &matrix, &ColorProblem::Columns.into());
        assert_eq!(colored.ranking.rounds, 0);
        colored.count()
    };
    let five = [[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]];
    assert_eq!(count([45, 60], &five, true), 5);
    assert_eq!(count([48, 31], &[[0, 0], [-1, 0], [0, -1]], false), 3);
    let biharmonic = [[2, 0], [-2, 0], [0, 2], [0, -2], [1, 1], [1, -1], [-1, 1], [-1, -1]];
    assert_eq!(count([64, 64], &[&five[..], &biharmonic].concat(), false), 13);
}

fn a_lattice_is_kept_only_if_it_holds_everywhere(backend: Backend) {
    let grid = stencil([60, 50, 1], 1);
    for (problem, colors) in [(ColorProblem::Vertices, 2), (ColorProblem::Distance2, 5)] {
        let on_lattice = color(&backend.workers(3, u64::MAX), &grid, &problem.into());
        assert_eq!(on_lattice.count(), colors);
        // No sample has this edge, whose ends have one colour on the lattice.
        let (u, v) = ([grid.u(), &[1234]].concat(), [grid.v(), &[1244]].concat());
        assert_eq!(on_lattice.colors[1234], on_lattice.colors[1244]);
        let linked = Graph::new(3000, u, v, None).unwrap();
        let colored = color(&backend.workers(3, u64::MAX), &linked, &problem.into());
        linked.verify_colors_for(problem, &colored.colors).unwrap();
    }
}

fn large_problems_get_the_colours_of_the_cpu_under_any_cap(backend: Backend) {
    let graphs = [("road", 500_000), ("mesh", 50_000), ("random", 300_000), ("rmat", 8000)];
    let graphs =
        graphs.map(|(kind, vertices)| (generated(kind, vertices), ColorProblem::Distance2));
    for (graph, problem) in
        graphs.into_iter().chain([(matrix([50_000, 2000], 300_000, 1), ColorProblem::Columns)])
    {
        let (vertices, edges) = (u64::from(graph.vertex_count()), graph.edge_count() as u64);
        // Exactly what the planner allows, so that an allocation beyond its formula fails.
        let whole = 6144
            + match problem {
                ColorProblem::Distance2 => 365 * vertices / 4 + 30 * edges,
                _ => 40 * vertices + 161 * 2000 / 4 + 23 * edges,
            };
        for options in [ColorOptions { balance: true, ..Default::default() }, Effort::Fast.into()] {
            let options = ColorOptions { problem: Some(problem), ..options };
            let engine = backend.workers(1, whole);
            let colored = color(&engine, &graph, &options);
            assert!(
                engine
                    .take_statistics()
                    .unwrap()
                    .plan
                    .unwrap()
                    .starts_with("1 part: the job needs")
            );
            assert!(colored == color(&backend.workers(2, whole / 4), &graph, &options));
            graph.verify_colors_for(problem, &colored.colors).unwrap();
        }
    }
}

pub fn mtx(kind: &str, body: &str) -> Folder {
    Folder::with("in.mtx", format!("%%MatrixMarket matrix coordinate {kind}\n{body}"))
}

#[test]
fn every_stored_entry_of_a_file_counts() {
    for (kind, body, columns, rows) in [
        ("real general", "2 3 4\n1 1 0\n1 2 nan\n1 3 -1e3\n2 3 7\n", 3, 2),
        ("pattern general", "3 1 3\n1 1\n2 1\n3 1\n", 1, 3),
        ("integer symmetric", "3 3 3\n1 1 4\n2 1 1\n3 1 1\n", 3, 3),
        ("complex hermitian", "3 3 2\n2 1 1 -1\n3 1 0 2\n", 2, 2),
    ] {
        let folder = mtx(kind, body);
        for (problem, colors) in [("columns", columns), ("rows", rows)] {
            let summary = folder
                .summary(&format!("color in.mtx --cpu --problem {problem} --verify -o out.h5"));
            assert!(summary["colors"] == colors && summary["lower_bound"] == colors, "{kind}");
            assert_eq!(folder.summary("verify out.h5 in.mtx")["checked"][0], "coloring");
            folder.summary("show out.h5");
        }
    }
}

#[test]
fn what_is_no_matrix_or_no_colouring_of_it_is_refused() {
    let columns = "color in.mtx --cpu --problem columns";
    mtx("pattern general", "2 3 1\n3 1\n").assert_fails(columns, 1, &["there are 2 rows"]);
    mtx("pattern symmetric", "2 3 1\n1 1\n").assert_fails(columns, 1, &["cannot be symmetric"]);
    mtx("real general", "2 3 1\n1 1\n").assert_fails(columns, 1, &["ROW COLUMN VALUE"]);
    let folder = mtx("pattern general", "2 2 2\n1 1\n2 2\n");
    folder.assert_fails(&format!("{columns} --parts 2"), 2, &["without parts"]);
    folder.summary(&format!("{columns} -o out.h5"));
    folder.write("full.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 2 2\n2 1\n2 2\n");
    folder.assert_fails("verify out.h5 full.mtx", 1, &["columns 1 and 2 meet in row 2"]);
    folder.write("edges.csv", "source,target\n1,2\n");
    folder.assert_fails("color edges.csv --cpu --problem rows", 1, &["Matrix Market"]);
    let graph = Graph::from_edges(2, &[(0, 1, 1u32)]).unwrap();
    assert!(Backend::Cpu.engine().load(&graph).unwrap().color(ColorProblem::Rows).is_err());
}
