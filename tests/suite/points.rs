//! One conformance suite for neighbours and trees of points, on both back ends.

use mst_cluster::{Coordinates, Hdbscan, Metric, Points};
use mst_cluster_arrays::mix;
use proptest::prelude::*;

use crate::point_cases::{Pair, cases, teams};
use crate::ranks::run_ranks;
use crate::support::{Backend, Folder, for_all};

on_cpu_and_gpu!([
    small_cases_that_other_tools_get_wrong,
    a_value_for_no_data_swamps_no_distance,
    a_side_that_does_not_wrap_rounds_nothing,
    neighbours_equal_a_plain_sort,
    queries_find_what_a_plain_sort_does,
    trees_equal_prim,
    a_component_that_is_hard_to_search_from_is_reached_from_outside,
    larger_sets_give_the_result_of_the_cpu,
]);

/// What the least batch of visitors takes for each place of their lists, on three workers.
const BYTES_PER_PLACE: u64 = 512;

/// The tree's weights, ascending, for rows written as `a b, c d`.
pub fn weights_of(backend: Backend, rows: &str, command: &str) -> Vec<f64> {
    let folder = Folder::with("in.txt", rows.replace(", ", "\n"));
    folder.summary(&format!("{command} in.txt --verify -o out.h5 {}", backend.flags()));
    let mut weights = folder.results("out.h5").forest.unwrap().weights.to_f64();
    weights.sort_by(f64::total_cmp);
    weights
}

fn small_cases_that_other_tools_get_wrong(backend: Backend) {
    let tree =
        |rows: &str, flags: &str| weights_of(backend, rows, &format!("mst --points {flags}"));
    let assert_near = |found: f64, right: f64, within: f64| {
        assert!((found / right - 1.0).abs() < within, "{found}")
    };
    let tricky = "5 8, 11 2, 3 7, 3 10, 2 4, 0 4, 2 3";
    assert_near(tree(tricky, "-k 2").iter().sum(), 19.712054, 1e-7);
    assert_near(tree(tricky, "-k 2 --approximate").iter().sum(), 25.605162, 1e-7);
    assert_eq!(tree("0, 1, 3, 100, 101, 103", "-k 2"), [1.0, 1.0, 2.0, 2.0, 97.0]);
    assert_eq!(tree("0, 1, 3, 100, 101, 103", "-k 2 --approximate"), [1.0, 1.0, 2.0, 2.0]);
    assert_eq!(tree("10000, 10001, 10003, 10007", ""), [1.0, 2.0, 4.0]);
    for unit in [1e39, 1e300, 1e-300] {
        let weights = tree(&format!("0, {unit:e}, {:e}", 3.0 * unit), "-k 99");
        assert_near(weights[0], unit, 1e-15);
        assert_near(weights[1], 2.0 * unit, 1e-15);
    }
    assert_near(tree("3e-170, 0, 7e-170, 1e-170, 1e-10", "")[2], 4e-170, 1e-15);
    assert_eq!(tree("7 7", ""), [0.0; 0]);
    assert_eq!(tree("1 0, 5 0, 0 2", "--metric cosine"), [0.0, 1.0]);
    assert_eq!(tree("0 0, 1 2, 4 4", "--metric manhattan"), [3.0, 5.0]);
    assert_eq!(tree("0 5 2, 5 0 9, 2 9 0", "--metric precomputed"), [2.0, 5.0]);
    assert_near(tree("0 179, 0 -179", "--metric haversine")[0], 2f64.to_radians(), 1e-12);
    assert_near(tree("1 2 3, 1 3 2", "--metric pearson")[0], 0.5, 1e-12);
    assert_near(tree("1 2 2 90, 1 5 7 8", "--metric spearman")[0], 1.0 - 0.9f64.sqrt(), 1e-12);
}

fn a_value_for_no_data_swamps_no_distance(backend: Backend) {
    let stops = |value: f64, flags: &str| {
        let folder = Folder::with("in.csv", format!("name,x\na,0\nb,1\nc,5\nd,{value:e}\n"));
        let command = format!("mst in.csv --points {flags} {}", backend.flags());
        folder.assert_fails(&command, 1, &["row 3", "`d`", "no data"]);
    };
    for flags in ["", "--metric manhattan", "--metric chebyshev", "--box 10"] {
        [f64::MIN, f64::MAX, 1e300].into_iter().for_each(|value| stops(value, flags));
    }
    stops(f32::MIN.into(), "--box 10");

    // Lesser ones leave the other distances exact, in a k-d tree and in tiles.
    let engine = backend.engine();
    for (dimensions, value) in
        [(1, -9999.0), (3, f32::MIN.into()), (40, f32::MAX.into()), (40, 1e200)]
    {
        let mut values = vec![0.0; 400 * dimensions];
        (0..400).for_each(|row| values[row * dimensions] = (row * row) as f64);
        values[399 * dimensions] = value;
        let narrow = Vec::from_iter(values.iter().map(|&it| it as f32));
        let all = [Points::new(&values, dimensions, None), Points::new(narrow, dimensions, None)];
        for points in all.into_iter().flatten() {
            let tree = engine.load(&points).unwrap().minimum_spanning_tree().unwrap();
            points.verify_tree(&tree).unwrap();
            let mut weights = tree.weights.to_f64();
            weights.sort_by(f64::total_cmp);
            assert!(weights[..398].iter().copied().eq((0..398).map(|row| f64::from(2 * row + 1))));
        }
    }
}

fn a_side_that_does_not_wrap_rounds_nothing(backend: Backend) {
    for side in ["1e30", "1e12", "inf", "0"] {
        let flags = format!("mst --box 10,{side}");
        assert_eq!(weights_of(backend, "0 -1, 0 -3", &flags), [2.0]);
        assert_eq!(weights_of(backend, "-1 -0.1, 21 -0.1, 1 0.2", &flags), [0.2 + 0.1, 2.0]);
        let folder = Folder::with("in.txt", "0 -1\n9 -1\n0 -3\n");
        folder.summary(&format!("mst in.txt --box 10,{side} -o out.h5 {}", backend.flags()));
        assert_eq!(folder.summary("verify out.h5 in.txt")["verified"], true);
        let again = format!("cluster out.h5 --box 10,{side} --height 1");
        assert_eq!(folder.summary(&again)["clusters"], 2);
    }
    let values = Vec::from_iter((0..6000).map(|at| (mix(at) % 2000) as f32 / 100.0 - 10.0));
    let points = Points::new(values, 3, None).unwrap().in_box(&[7.0, 0.0, f64::INFINITY]);
    let tree = backend.engine().load(&points).unwrap().minimum_spanning_tree().unwrap();
    points.verify_tree(&tree).unwrap();
}

fn neighbours_equal_a_plain_sort(backend: Backend) {
    for_all(
        100,
        (cases(), prop::sample::select(&[1, 3, 16, 33, 64, 65, 256]), teams()),
        |(case, k, (workers, cap))| {
            let ((input, keys), k) = (case.build(), k.min(case.count - 1));
            let lists = case
                .engine(backend, workers, cap + BYTES_PER_PLACE * k as u64)
                .load(&input)
                .unwrap()
                .nearest_neighbours(k)
                .unwrap();
            for (point, keys) in keys.iter().enumerate() {
                let mut others: Vec<u32> =
                    (0..case.count as u32).filter(|&other| other as usize != point).collect();
                others.sort_by(|&a, &b| keys[a as usize].total_cmp(&keys[b as usize]));
                assert_eq!(lists.index[point * k..][..k], others[..k]);
                assert!(
                    others
                        .iter()
                        .zip(&lists.distance[point * k..][..k])
                        .all(|(&other, &key)| key == case.distance(keys[other as usize]))
                );
            }
        },
    );
}

fn queries_find_what_a_plain_sort_does(backend: Backend) {
    let cases =
        cases().prop_filter("a matrix has no queries", |case| case.metric != Metric::Precomputed);
    for_all(40, (cases, 1..20usize, teams()), |(case, k, (workers, cap))| {
        let ((input, keys), count) = (case.build(), case.count - case.count.div_ceil(10));
        let part = |rows: std::ops::Range<usize>| {
            let range = rows.start * case.dimensions..rows.end * case.dimensions;
            let values: Coordinates = match input.coordinates() {
                Coordinates::F32(all) if rows.start > 0 && k % 2 == 0 => {
                    Vec::from_iter(all[range].iter().map(|&it| f64::from(it))).into()
                }
                Coordinates::F32(all) => all[range].to_vec().into(),
                Coordinates::F64(all) => all[range].to_vec().into(),
                _ => unreachable!("no case has halves"),
            };
            case.points(values, case.dimensions)
        };
        let (engine, k) = (case.engine(backend, workers, cap), k.min(count));
        let found = engine
            .load(&part(0..count))
            .unwrap()
            .nearest_neighbours_of(&part(count..case.count), k)
            .unwrap();
        for (row, keys) in keys[count..].iter().enumerate() {
            let mut others = Vec::from_iter(0..count as u32);
            others.sort_by(|&a, &b| keys[a as usize].total_cmp(&keys[b as usize]));
            assert_eq!(found.index[row * k..][..k], others[..k]);
            assert_eq!(found.distance[row * k], case.distance(keys[others[0] as usize]));
        }
    });
}

fn a_component_that_is_hard_to_search_from_is_reached_from_outside(backend: Backend) {
    let place = |point: u32| match f64::from(point).sin_cos() {
        (y, x) if point.is_multiple_of(3) => [x, y].map(|it| it * f64::from(point) * 1e-10),
        (y, x) => [x, y],
    };
    let input = Points::new(Vec::from_iter((0..9000).flat_map(place)), 2, None).unwrap();
    for (workers, cap) in [(1, u64::MAX), (2, 1 << 20)] {
        input
            .verify_tree(
                &backend
                    .workers(workers, cap)
                    .load(&input)
                    .unwrap()
                    .minimum_spanning_tree()
                    .unwrap(),
            )
            .unwrap();
    }
}

fn prim(keys: &[Vec<f64>], cores: &[f64]) -> Vec<Pair> {
    let pair =
        |a: usize, b: usize| (keys[a][b].max(cores[a]).max(cores[b]).to_bits(), a.min(b), a.max(b));
    let mut outside: Vec<(Pair, usize)> =
        (1..keys.len()).map(|point| (pair(0, point), point)).collect();
    let mut tree = Vec::new();
    while let Some(&(edge, joined)) = outside.iter().min() {
        tree.push(edge);
        outside.retain(|&(_, point)| point != joined);
        outside.iter_mut().for_each(|(best, point)| *best = pair(joined, *point).min(*best));
    }
    tree
}

fn trees_equal_prim(backend: Backend) {
    let min_samples = prop::sample::select(&[1usize, 1, 2, 6, 66, 70, 300]);
    for_all(
        150,
        (cases(), 1..8usize, min_samples, teams()),
        |(case, k, min_samples, (workers, cap))| {
            let ((input, keys), min_samples) = (case.build(), min_samples.min(case.count));
            let core = |keys: &Vec<f64>| {
                *keys.clone().select_nth_unstable_by(min_samples - 1, f64::total_cmp).1
            };
            let cores: Vec<f64> = keys.iter().map(core).collect();
            let engine = case.engine(backend, workers, cap + BYTES_PER_PLACE * min_samples as u64);
            let points = engine.load(&input).unwrap().starting_from(k);
            let clusters = points.hdbscan(Hdbscan::new(2).min_samples(min_samples as u64)).unwrap();
            assert_eq!(clusters.forest, case.forest(prim(&keys, &cores)));
            let distances = cores.iter().map(|&key| case.distance(key));
            assert_eq!(clusters.core_distances, (min_samples > 1).then(|| distances.collect()));
        },
    );
}

fn larger_sets_give_the_result_of_the_cpu(backend: Backend) {
    for (count, dimensions) in [(60_000, 2), (30_000, 3), (10_000, 9), (5000, 70)] {
        let recipe = format!(
            "[input.generate]\nkind = 'blobs'\npoints = {count}\ndimensions = {dimensions}\n"
        );
        let folder = Folder::with(
            "job.toml",
            format!("{recipe}[points]\nk = 7\n[knn]\n[cluster]\nmin_samples = {dimensions}\n"),
        );
        folder.summary("run job.toml --cpu --verify -o cpu.h5");
        folder.summary(&format!("run job.toml {} -o whole.h5", backend.flags()));
        let capped = folder.summary(&format!(
            "run job.toml {} --device-memory 1MiB -o capped.h5",
            backend.worker_flags(3)
        ));
        assert!(capped["parts"].as_u64() > Some(1));
        run_ranks(&folder, &format!("run job.toml {} -o ranks.h5", backend.flags()), 2);
        for name in ["whole.h5", "capped.h5", "ranks.h5"] {
            assert!(
                folder.results(name) == folder.results("cpu.h5"),
                "{name} in {dimensions} dimensions"
            );
        }
    }
}

#[test]
fn the_verifier_finds_a_tree_that_is_not_the_minimum() {
    for_all(60, cases(), |case| {
        let (input, keys) = case.build();
        let check = |pairs| input.verify_tree(&case.forest(pairs));
        let right = prim(&keys, &vec![0.0; case.count]);
        check(right.clone()).unwrap();

        // The best tree without one of its edges is heavier, unless an equal edge stands in.
        let (mut others, barred) = (keys.clone(), right[case.seed as usize % right.len()]);
        others[barred.1][barred.2] = f64::MAX;
        others[barred.2][barred.1] = f64::MAX;
        let worse = prim(&others, &vec![0.0; case.count]);
        let stand_in = f64::from_bits(worse.iter().find(|pair| !right.contains(pair)).unwrap().0);
        assert!(stand_in <= f64::from_bits(barred.0) * (1.0 + 1e-6) || check(worse).is_err());
    });
}

#[test]
fn what_a_metric_cannot_take_is_named() {
    for (rows, flags, mentions) in [
        ("name,x,y\na,1,2\nb,0,0\n", "--metric cosine", ["row 1", "`b`", "another metric"]),
        ("1,2,3\n4,4,4\n", "--metric pearson", ["row 1", "constant", "remove the row"]),
        ("10,20\n120,30\n", "--metric haversine", ["row 1", "column 0", "latitude"]),
        ("0,1,2\n1,0,3\n", "--metric precomputed", ["2 rows", "3 columns", "square"]),
    ] {
        Folder::with("in.csv", rows).assert_fails(
            &format!("mst in.csv --points --cpu {flags}"),
            1,
            &mentions,
        );
    }
    let folder = Folder::with("in.csv", "1,2\n3,4\n");
    folder.assert_fails("knn in.csv --cpu -k 2", 1, &["only 1 others"]);
    for command in
        ["knn", "knn -k 0", "mst -k 1", "mst --points --maximum", "mst --points --parts 2"]
    {
        folder.assert_fails(&format!("{command} in.csv"), 2, &["error"]);
    }
}

#[test]
fn neighbours_and_approximate_forests_say_what_they_are() {
    let folder = Folder::with("in.csv", "name,x\na,0\nb,1\nc,3\n");
    folder.summary("knn in.csv --cpu -k 1 --verify -o out.csv");
    assert_eq!(
        folder.text("out.csv").replace('"', ""),
        "source,target,distance,rank\na,b,1.0,1\nb,a,1.0,1\nc,b,2.0,1\n"
    );
    folder.summary("mst in.csv --points --cpu --approximate -o out.h5");
    assert_eq!(folder.summary("show out.h5")["approximate"], true);
    assert_eq!(folder.results("out.h5").forest.unwrap().records, [0, 2]);
    folder.summary("knn in.csv --cpu -k 1 -o out.h5");
    folder.write("moved.csv", "name,x\na,0\nb,1\nc,-0.5\n");
    folder.assert_fails("verify out.h5 moved.csv", 1, &["verification failed"]);
}

#[test]
fn queries_keep_their_names_and_their_file() {
    let folder = Folder::with("in.csv", "name,x,y\na,0,0\nb,3,0\nc,0,8\n");
    folder.write("new.csv", "name,x,y\np,3,4\nq,0,0\n");
    assert_eq!(
        folder.summary("knn in.csv --queries new.csv --cpu -k 2 --verify -o out.csv")["queries"],
        2
    );
    assert_eq!(
        folder.text("out.csv").replace('"', ""),
        "source,target,distance,rank\np,b,4.0,1\np,a,5.0,2\nq,a,0.0,1\nq,b,3.0,2\n"
    );
    folder.write(
        "job.toml",
        "[input]\npath = 'in.csv'\n[points]\nk = 3\n[knn]\nqueries = 'new.csv'\n",
    );
    folder.summary("run job.toml --cpu -o out.h5");
    assert_eq!(
        folder.results("out.h5").query_labels,
        Some(mst_cluster::Labels::Names(vec!["p".into(), "q".into()]))
    );
    assert_eq!(folder.summary("verify out.h5 in.csv")["verified"], true);

    folder.write("other.csv", "name,x,y\np,3,5\nq,0,0\n");
    folder.assert_fails("verify out.h5 in.csv --queries other.csv", 1, &["verification failed"]);
    folder.assert_fails("knn in.csv --queries new.csv -k 1 -o new.csv", 1, &["it is the input"]);
    folder.assert_fails("knn in.csv --queries new.csv --cpu -k 4", 1, &["only 3 points"]);
    folder.write("swapped.csv", "name,y,x\np,4,3\n");
    folder.assert_fails("knn in.csv --queries swapped.csv --cpu -k 1", 1, &["`y`", "--columns"]);
    folder.summary("knn in.csv --queries swapped.csv --columns x,y --cpu -k 1 -o out.csv");
    assert!(folder.text("out.csv").replace('"', "").ends_with("p,b,4.0,1\n"));
    folder.write("wide.csv", "1.5,2,3\n");
    folder.assert_fails("knn in.csv --queries wide.csv --cpu -k 1", 1, &["3 coordinates"]);
}
