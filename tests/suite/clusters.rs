//! The clustering methods, on points and on saved results.

use mst_cluster::{Clustering, Hdbscan, Points, Selection};
use mst_cluster_arrays::mix;
use proptest::prelude::*;

use crate::points::weights_of;
use crate::results::SMALL;
use crate::support::{Backend, Folder, for_all};

on_cpu_and_gpu!([
    small_cases_that_other_tools_get_wrong,
    the_example_config_finds_its_blobs,
    the_order_of_the_rows_changes_no_cluster,
    every_method_verifies_on_tied_data,
    mst_knn_is_the_same_everywhere
]);

fn labels(folder: &Folder, arguments: &str) -> Vec<i64> {
    folder.summary(&format!("cluster {arguments} --verify -o out.h5"));
    let results = folder.results("out.h5");
    assert!(results.linkage.unwrap().as_flattened().iter().all(|value| !value.is_nan()));
    results.clusters.unwrap()
}

fn small_cases_that_other_tools_get_wrong(backend: Backend) {
    let of = |values: &str, flags: &str| {
        labels(
            &Folder::with("in.txt", values.replace(' ', "\n")),
            &format!("in.txt {flags} {}", backend.flags()),
        )
    };
    for order in ["0 1 2 3 4 5", "0 1 4 5 2 3"] {
        assert_eq!(of(order, "--min-cluster-size 2 --min-samples 1"), [-1; 6]);
        assert_eq!(
            of(order, "--min-cluster-size 2 --min-samples 1 --allow-single-cluster"),
            [0; 6]
        );
    }
    let groups = "0 10 11 12 20 21 30 31 32";
    assert_eq!(of(groups, "--height 1 --min-cluster-size 3"), [-1, 0, 0, 0, -1, -1, 1, 1, 1]);
    let copies = "0 0 0 0 1 2 50 50 50 50 51 53";
    assert_eq!(of(copies, "--min-cluster-size 3 --min-samples 2"), [[0; 6], [1; 6]].concat());
    assert_eq!(of(copies, "--min-cluster-size 13 --min-samples 2"), [-1; 12]);
    assert_eq!(of("4 4 4 4 4 4 9 9 9 9 9 9", "--min-cluster-size 2"), [[0; 6], [1; 6]].concat());
    assert_eq!(
        weights_of(backend, "0, 1, 3, 7, 15", "cluster --min-samples 2"),
        [1.0, 2.0, 4.0, 8.0]
    );
    assert_eq!(
        of("0 1 3 7 8.5 11.2 100 101.1 103.3", "--method mst-knn"),
        [0, 0, 0, 1, 1, 1, 2, 2, 2]
    );
    assert_eq!(of("0 1 3 100 101 103", "--clusters 2"), [0, 0, 0, 1, 1, 1]);
    assert_eq!(of("0 1 3 100 101 103", "--height 1"), [0, 0, 1, 2, 2, 3]);
    assert_eq!(
        [of("5", "--clusters 1"), of("5", "--method mst-knn"), of("5", "--min-samples 1")],
        [[0], [0], [-1]]
    );
}

/// Points on a small lattice, many of them copies.
fn tied_points() -> impl Strategy<Value = Vec<[f64; 2]>> {
    let of_side = |side: u8| {
        prop::collection::vec(prop::array::uniform2((0..side).prop_map(f64::from)), 8..300)
    };
    (3..40u8).prop_flat_map(of_side)
}

fn hdbscan_settings() -> impl Strategy<Value = Hdbscan> {
    let selections = prop::sample::select(&[Selection::Eom, Selection::Eom, Selection::Leaf]);
    let epsilons = prop::sample::select(&[0.0, 0.0, 1.5, 2.0]);
    (2..12u64, 1..8u64, selections, epsilons, any::<bool>(), prop::option::of(5..80u64)).prop_map(
        |(size, samples, selection, epsilon, single, most)| {
            Hdbscan::new(size)
                .min_samples(samples)
                .selection(selection)
                .epsilon(epsilon)
                .allow_single_cluster(single)
                .max_cluster_size(most)
        },
    )
}

fn the_order_of_the_rows_changes_no_cluster(backend: Backend) {
    let engine = backend.engine();
    for_all(300, (tied_points(), hdbscan_settings()), |(rows, settings)| {
        let cluster = |rows: &[[f64; 2]]| {
            engine
                .load(&Points::new(rows.as_flattened(), 2, None).unwrap())
                .unwrap()
                .hdbscan(settings)
                .unwrap()
        };
        let mut order = Vec::from_iter(0..rows.len());
        order.sort_by_key(|&row| mix((row * rows.len()) as u64));
        let (first, shuffled) =
            (cluster(&rows), cluster(&Vec::from_iter(order.iter().map(|&row| rows[row]))));
        let mut renamed = std::collections::HashMap::from([(-1, -1)]);
        for (place, &row) in order.iter().enumerate() {
            let next = renamed.len() as i64 - 1;
            assert_eq!(*renamed.entry(first.labels[row]).or_insert(next), shuffled.labels[place]);
            for (ours, theirs) in [
                (&first.probabilities, &shuffled.probabilities),
                (&first.outlier_scores, &shuffled.outlier_scores),
            ] {
                assert_eq!(ours.as_ref().unwrap()[row], theirs.as_ref().unwrap()[place]);
            }
        }
    });
}

fn flags_of(settings: Hdbscan) -> String {
    let Hdbscan { min_cluster_size, min_samples, epsilon, .. } = settings;
    let mut flags = format!(
        "--min-cluster-size {min_cluster_size} --min-samples {min_samples} --epsilon {epsilon}"
    );
    flags += if settings.selection == Selection::Leaf { " --selection leaf" } else { "" };
    flags += if settings.allow_single_cluster { " --allow-single-cluster" } else { "" };
    flags += &settings
        .max_cluster_size
        .map_or(String::new(), |most| format!(" --max-cluster-size {most}"));
    flags
}

/// Short lines of integers have ties, pieces and wide epsilons that the larger sets seldom have.
#[test]
fn hdbscan_verifies_under_any_settings() {
    let line = "7 10 11 12 19 24 30 31 35 39".replace(' ', "\n");
    let flags = "--min-cluster-size 4 --min-samples 1 --epsilon 4.5 --allow-single-cluster";
    let found = labels(&Folder::with("in.txt", line), &format!("in.txt --cpu {flags}"));
    assert_eq!(found, [0, 0, 0, 0, -1, -1, 0, 0, 0, 0]);

    let places = prop::collection::vec(0..40u32, 7..16);
    for_all(150, (places, hdbscan_settings(), 0..16u32), |(places, settings, halves)| {
        let size = 2 + settings.min_cluster_size % 3;
        let mut settings = settings.epsilon(f64::from(halves) / 2.0);
        (settings.min_cluster_size, settings.min_samples) = (size, 1 + settings.min_samples % 3);
        // The same numbers are points on a line, and the weights of a path with gaps.
        let edges = (1..).zip(&places).filter(|&(_, weight)| weight % 4 > 0);
        let edges = edges.map(|(end, weight)| format!("a {end} {} {}\n", end + 1, weight / 5));
        let edges = Vec::from_iter(edges);
        let graph = format!("p sp {} {}\n{}", places.len() + 1, edges.len(), edges.concat());
        let folder = Folder::with("in.gr", graph);
        folder.write("in.txt", String::from_iter(places.iter().map(|it| format!("{it}.5\n"))));
        for input in ["in.txt", "in.gr"] {
            labels(&folder, &format!("{input} --cpu {}", flags_of(settings)));
        }
    });
}

#[test]
fn pieces_that_no_edge_joins_are_no_cluster_together() {
    let folder = Folder::with("in.csv", "source,target,weight\n0,1,1\n2,3,1\n4,5,1\n");
    let of = |flags: &str| labels(&folder, &format!("in.csv --cpu --allow-single-cluster {flags}"));
    assert_eq!(of("--min-cluster-size 3"), [-1; 6]);
    assert_eq!(of("--min-cluster-size 3 --epsilon 5"), [-1; 6]);
    assert_eq!(of("--min-cluster-size 2"), [0, 0, 1, 1, 2, 2]);
}

#[test]
fn a_saved_setting_can_be_turned_off_again() {
    let folder = Folder::with("in.txt", "0\n1\n2\n3\n");
    folder.summary("cluster in.txt --cpu --min-cluster-size 2 --allow-single-cluster -o one.h5");
    assert_eq!(labels(&folder, "one.h5"), [0; 4]);
    assert_eq!(labels(&folder, "one.h5 --allow-single-cluster=no"), [-1; 4]);
}

#[test]
fn settings_of_two_methods_get_advice_that_ends_the_matter() {
    let folder = Folder::with("in.txt", "0\n1\n3\n100\n101\n103\n");
    for (kept, others, advice) in [
        ("--height 0.1", "--min-samples 5", "--min-samples"),
        ("--clusters 2", "--min-cluster-size 3 --epsilon 1", "--min-cluster-size --epsilon"),
        ("--method hdbscan --min-samples 5", "--height 0.1", "--height"),
        ("--method mst-knn", "--clusters 2", "--clusters"),
    ] {
        let advice = format!("; leave out {advice}\n");
        folder.assert_fails(&format!("cluster in.txt {kept} {others}"), 2, &[&advice]);
        folder.summary(&format!("cluster in.txt --cpu {kept}"));
    }
}

fn every_method_verifies_on_tied_data(backend: Backend) {
    let runs = if backend == Backend::Cpu { 100 } else { 3 };
    for_all(runs, (tied_points(), hdbscan_settings()), |(rows, settings)| {
        let text = String::from_iter(rows.iter().map(|[x, y]| format!("{x}.5,{y}.5\n")));
        let flags = flags_of(settings);
        let (folder, metric) =
            (Folder::with("in.csv", text), ["euclidean", "manhattan", "cosine"][rows.len() % 3]);
        for flags in [&flags, "--method mst-knn"] {
            assert_eq!(
                labels(&folder, &format!("in.csv --metric {metric} {flags} {}", backend.flags()))
                    .len(),
                rows.len()
            );
        }
    });
}

fn mst_knn_is_the_same_everywhere(backend: Backend) {
    let values = Vec::from_iter(
        (0..40_000).map(|at| (mix(at) % 100_000) as f32 + (at / 2 % 3) as f32 * 1e6),
    );
    let input = Points::new(values, 2, None).unwrap();
    let on = |engine: mst_cluster::Engine| {
        engine.load(&input).unwrap().cluster(Clustering::MstKnn).unwrap()
    };
    let expected = on(Backend::Cpu.engine());
    assert!(
        expected.labels.contains(&2)
            && on(backend.engine()) == expected
            && on(backend.workers(2, 1 << 20)) == expected
    );
}

#[test]
fn a_result_whose_ties_were_removed_one_by_one_still_verifies() {
    let folder = Folder::with("old.h5", include_bytes!("../data/format-1-hdbscan.h5"));
    folder.write("tied.txt", "0\n1\n4\n5\n2\n3\n");
    assert_eq!(folder.summary("show old.h5")["clusters"], 2);
    assert!(
        folder.summary("verify old.h5 tied.txt")["checked"]
            .as_array()
            .unwrap()
            .contains(&"clusters".into())
    );
    assert_eq!(labels(&folder, "old.h5"), [-1; 6]);
}

fn the_example_config_finds_its_blobs(backend: Backend) {
    let folder = Folder::with("clusters.toml", include_str!("../../configs/clusters.toml"));
    let summary = folder.summary(&format!("run clusters.toml {}", backend.flags()));
    assert!(
        (10..=12).contains(&summary["clusters"].as_u64().unwrap()) && summary["verified"] == true
    );
}

#[test]
fn a_saved_tree_is_cut_again_as_the_points_would_be() {
    let folder = Folder::new();
    folder.summary("generate blobs --points 2000 --dimensions 3 -o in.csv");
    folder.summary("mst in.csv --points --cpu --metric manhattan -o tree.h5");
    folder.summary("cluster in.csv --cpu --min-samples 9 -o dense.h5");
    for (saved, made_with, cut) in [
        ("tree.h5", "--metric manhattan", "--clusters 7"),
        ("tree.h5", "--metric manhattan --min-samples 1", "--min-cluster-size 20"),
        ("dense.h5", "--min-samples 9", "--min-cluster-size 50"),
    ] {
        let fresh = labels(&folder, &format!("in.csv --cpu {made_with} {cut}"));
        assert_eq!(labels(&folder, &format!("{saved} {cut}")), fresh);
        assert_eq!(folder.summary("verify out.h5 in.csv")["verified"], true);
    }
    folder.assert_fails(
        "cluster dense.h5 --min-samples 4",
        1,
        &["9 minimum samples", "give the points"],
    );
    folder.assert_fails("cluster tree.h5 --method mst-knn", 1, &["give the points"]);
    folder.assert_fails("cluster tree.h5 --clusters 2 --metric cosine", 1, &["another metric"]);
    folder.assert_fails("cluster in.csv --cpu --min-cluster-size 2001", 1, &["2000 points"]);
    for flags in [
        "--method single",
        "--clusters 2 --height 1",
        "--method hdbscan --height 1",
        "--min-cluster-size 1",
        "--epsilon nan",
        "--max-cluster-size 0",
        "--clusters 2 --selection leaf",
    ] {
        folder.assert_fails(&format!("cluster in.csv {flags}"), 2, &["error"]);
    }
}

#[test]
fn a_graphs_forest_is_cut_too() {
    let folder = Folder::with("in.gr", SMALL);
    folder.summary("mst in.gr --cpu -o least.h5");
    assert_eq!(labels(&folder, "least.h5 --height -1"), [0, 1, 1, 2, 3]);
    let rows = [
        [1.0, 2.0, -1.0, 2.0],
        [3.0, 4.0, 2.0, 2.0],
        [0.0, 5.0, 4.0, 3.0],
        [6.0, 7.0, f64::INFINITY, 5.0],
    ];
    assert_eq!(folder.results("out.h5").linkage.unwrap(), rows);
    folder.assert_fails("cluster least.h5 --clusters 1", 1, &["from 2 to 5"]);

    folder.summary("mst in.gr --cpu --maximum -o most.h5");
    assert_eq!(labels(&folder, "most.h5 --height 4"), [0, 0, 0, 1, 2]);
    assert_eq!(folder.summary("verify out.h5 in.gr")["verified"], true);
    folder.summary("cluster most.h5 --clusters 4 -o out.csv");
    assert_eq!(folder.text("out.csv"), "vertex,cluster\n1,0\n2,1\n3,0\n4,2\n5,3\n");
}

#[test]
fn cutting_again_spares_the_points_and_takes_no_reading_flags() {
    let folder = Folder::with("in.csv", "0\n1\n5\n");
    folder.summary("mst in.csv --points --cpu -o tree.h5");
    folder.assert_fails("cluster tree.h5 --clusters 2 -o in.csv", 1, &["it is the input"]);
    assert_eq!(folder.text("in.csv"), "0\n1\n5\n");
    folder.assert_fails("cluster tree.h5 --clusters 2 --transpose", 2, &["--transpose"]);
}

#[test]
fn a_saved_result_keeps_its_method_unless_told() {
    let folder = Folder::with("in.txt", "0\n1\n3\n100\n101\n103\n");
    folder.summary("cluster in.txt --cpu --clusters 2 -o single.h5");
    let again = folder.summary("cluster single.h5");
    assert!(again["method"] == "single" && again["clusters"] == 2);
    folder.assert_fails("cluster single.h5 --min-cluster-size 3", 2, &["--method hdbscan"]);
    assert_eq!(
        folder.summary("cluster single.h5 --method hdbscan --min-cluster-size 3")["method"],
        "hdbscan"
    );

    folder.summary("cluster in.txt --cpu --min-cluster-size 3 -o dense.h5");
    assert_eq!(folder.summary("cluster dense.h5")["clusters"], 2);
    folder.assert_fails(
        "cluster dense.h5 --clusters 3",
        1,
        &["mutual reachabilities", "--method single"],
    );
    assert_eq!(folder.summary("cluster dense.h5 --method single --clusters 3")["method"], "single");
}

#[test]
fn a_height_keeps_its_last_digit_in_a_config_and_a_result() {
    for height in [0.98f64.sqrt(), 0.989_949_493_661_166_5, 1.0 / 3.0, 2.225_073_858_507_201e-100] {
        let config = format!("[input]\npath = 'in.txt'\n[cluster]\nheight = {height:e}\n");
        let folder = Folder::with("in.txt", format!("0.0\n{height:e}\n"));
        folder.write("job.toml", config);
        assert_eq!(
            folder.summary("run job.toml --cpu --metric manhattan -o out.h5")["clusters"],
            1
        );
        assert_eq!(folder.summary("cluster out.h5")["clusters"], 1);
        folder.summary("verify out.h5 in.txt");
    }
}
