//! Searches at one radius, on both back ends: pairs, friends-of-friends and DBSCAN.

use mst_cluster::{Clustering, Cut, Dbscan, Metric, NOISE, Points};
use mst_cluster_arrays::mix;
use proptest::prelude::*;

use crate::point_cases::{cases, teams};
use crate::ranks::run_ranks;
use crate::support::{Backend, Folder, for_all};

on_cpu_and_gpu!([
    pairs_and_groups_equal_a_plain_search,
    groups_are_those_of_the_trees_cut,
    a_tied_border_point_goes_the_same_way_in_any_order,
    a_hub_joins_all_its_spokes_across_borders,
    pairs_that_exceed_the_device_are_listed_in_turns,
]);

/// Each point's cluster by the definition. A border point has those of all its nearest core points.
fn plain_dbscan(distances: &[Vec<f64>], radius: f64, min_samples: usize) -> Vec<Vec<i64>> {
    let close =
        |point: usize| (0..distances.len()).filter(move |&it| distances[point][it] <= radius);
    let is_core = Vec::from_iter((0..distances.len()).map(|it| close(it).count() >= min_samples));
    let (mut labels, mut next) = (vec![NOISE; distances.len()], 0);
    for first in (0..distances.len()).filter(|&it| is_core[it]) {
        let mut reached = Vec::from_iter((labels[first] == NOISE).then_some(first));
        let label = next;
        next += reached.len() as i64;
        while let Some(point) = reached.pop() {
            if std::mem::replace(&mut labels[point], label) == NOISE {
                reached.extend(close(point).filter(|&it| is_core[it] && labels[it] == NOISE));
            }
        }
    }
    let choices = |point: usize| {
        let cores = || close(point).filter(|&it| is_core[it]);
        let least = cores().map(|it| distances[point][it]).fold(f64::INFINITY, f64::min);
        let nearest = cores().filter(|&it| distances[point][it] == least).map(|it| labels[it]);
        nearest.chain((least == f64::INFINITY).then_some(NOISE)).collect()
    };
    (0..distances.len()).map(choices).collect()
}

fn pairs_and_groups_equal_a_plain_search(backend: Backend) {
    let cases = cases().prop_filter("a plain search is slow", |case| case.count < 500);
    let (ranks, samples) = (prop::sample::select(&[0, 1, 2, 5, 20, 90, 999]), 1..12usize);
    for_all(70, (cases, ranks, samples, teams()), |(case, rank, min_samples, (workers, cap))| {
        let (input, keys) = case.build();
        let distances = Vec::from_iter(
            keys.iter().map(|row| Vec::from_iter(row.iter().map(|&it| case.distance(it)))),
        );
        // One of the distances, so that there is a tie at the radius.
        let mut first_row = distances[0].clone();
        first_row.sort_by(f64::total_cmp);
        let radius = first_row[rank.min(case.count - 1)].min(f64::MAX);
        let engine = case.engine(backend, workers, cap);
        let points = engine.load(&input).unwrap();

        let all = (0..case.count).flat_map(|u| (u + 1..case.count).map(move |v| (u, v)));
        let all = all.map(|(u, v)| (u as u32, v as u32, distances[u][v]));
        let pairs = points.pairs(radius).unwrap();
        assert!((pairs.u, pairs.v, pairs.distance) == all.filter(|it| it.2 <= radius).collect());

        let groups = points.labels(Clustering::SingleLinkage(Cut::Height(radius))).unwrap();
        assert!(groups.into_iter().eq(plain_dbscan(&distances, radius, 1).iter().map(|it| it[0])));

        let dbscan = Clustering::Dbscan(Dbscan::new(radius, min_samples as u64));
        let labels = points.labels(dbscan).unwrap();
        let choices = plain_dbscan(&distances, radius, min_samples);
        assert!(labels.iter().zip(choices).all(|(label, choices)| choices.contains(label)));
        let on_cpu = Backend::Cpu.engine();
        assert_eq!(labels, on_cpu.load(&input).unwrap().labels(dbscan).unwrap());
    });
}

/// Clumps of very uneven density, with copies, on a lattice so that many distances tie.
fn clumps(count: u64, dimensions: u64) -> Vec<f32> {
    let value = |at: u64| {
        let (clump, axis) = (mix(at / dimensions) % 9, at % dimensions);
        (mix(clump * 99 + axis) % 512 + mix(at + count) % (2 << clump)) as f32
    };
    (0..count * dimensions).map(value).collect()
}

fn groups_are_those_of_the_trees_cut(backend: Backend) {
    let (engine, large) =
        (backend.engine(), if backend == Backend::Gpu { 300_000 } else { 12_000 });
    let sets = [
        (large, 3, Metric::Euclidean, &[][..]),
        (large, 2, Metric::Chebyshev, &[500.0]),
        (large / 4, 3, Metric::Cosine, &[]),
        (large / 40, 20, Metric::Manhattan, &[]),
    ];
    for (count, dimensions, metric, sides) in sets {
        let input = Points::new(clumps(count, dimensions), dimensions as usize, metric).unwrap();
        let points = engine.load(&input.in_box(sides)).unwrap();
        let tree = points.minimum_spanning_tree().unwrap();
        let mut heights = tree.weights.to_f64();
        heights.sort_by(f64::total_cmp);
        let tied = [heights[heights.len() / 2], heights[heights.len() - 9]];
        for height in [-1.0, 0.0, tied[0], tied[1], tied[1].next_down(), 1e300] {
            let groups = Clustering::FriendsOfFriends { height, min_cluster_size: 3 };
            let cut = tree.clone().cluster(groups).unwrap().labels;
            assert!(points.labels(groups).unwrap() == cut, "{metric:?} at {height}");
        }
    }
}

fn a_tied_border_point_goes_the_same_way_in_any_order(backend: Backend) {
    let engine = backend.engine();
    // Twenty copies of each cluster's nearest core point tie for the point at 0.
    for (dimensions, metric) in [(1, Metric::Euclidean), (20, Metric::Manhattan)] {
        let mut places =
            [[-1.0; 20], [-1.5; 20], [-2.0; 20], [1.0; 20], [1.5; 20], [2.0; 20]].concat();
        places.push(0.0);
        for seed in 0..6 {
            let mut order = Vec::from_iter(0..places.len());
            order.sort_by_key(|&it| mix(seed << 32 | it as u64));
            let row = |&it: &usize| [places[it]].into_iter().chain(vec![0.0; dimensions - 1]);
            let input = Points::new(Vec::from_iter(order.iter().flat_map(row)), dimensions, metric);
            let points = engine.load(&input.unwrap()).unwrap();
            let labels = points.labels(Clustering::Dbscan(Dbscan::new(1.0, 50))).unwrap();
            let label = |point| labels[order.iter().position(|&it| it == point).unwrap()];
            assert!(label(120) == label(0) && label(0) + label(60) == 1);
        }
    }
}

/// A spoke is close to its hub and to no other spoke, so a hub that is a guest has many sets to join.
fn a_hub_joins_all_its_spokes_across_borders(backend: Backend) {
    const HUBS: usize = 30;
    for dimensions in [10, 40] {
        let count = HUBS * (2 * dimensions + 1);
        let value = |at: usize| {
            let (point, axis) = (at / dimensions, at % dimensions);
            let (hub, spoke) = (point % HUBS, point / HUBS);
            let is_along = spoke > 0 && (spoke - 1) / 2 == axis;
            let step = if is_along { [1.0, -1.0][spoke % 2] } else { 0.0 };
            step + 4.0 * (hub >> (axis % 5) & 1) as f32
        };
        let values = Vec::from_iter((0..count * dimensions).map(value));
        let input = Points::new(values, dimensions, None).unwrap();
        let hubs = Vec::from_iter((0..count).map(|point| (point % HUBS) as i64));
        for (workers, cap) in [(1, 128 << 10), (3, 128 << 10)] {
            let engine = backend.workers(workers, cap);
            let points = engine.load(&input).unwrap();
            let friends = Clustering::FriendsOfFriends { height: 1.0, min_cluster_size: 1 };
            assert_eq!(points.labels(friends).unwrap(), hubs);
            assert_eq!(points.labels(Clustering::Dbscan(Dbscan::new(1.0, 3))).unwrap(), hubs);
            assert_eq!(points.pairs(1.0).unwrap().u.len(), count - HUBS);
            assert!(engine.take_statistics().unwrap().parts > 1);
        }
    }
}

fn pairs_that_exceed_the_device_are_listed_in_turns(backend: Backend) {
    let input = Points::new(clumps(1500, 2), 2, None).unwrap();
    let [whole, capped] = [u64::MAX, 256 << 10]
        .map(|cap| backend.workers(1, cap).load(&input).unwrap().pairs(4.0).unwrap());
    assert!(whole.u.len() > 30_000 && whole == capped);
}

const TOWN: &str = "name,x\na,0\nb,1\nc,2\nd,3.25\ne,9\nf,20\ng,21\nh,22\n";

#[test]
fn pairs_are_written_exported_and_verified() {
    let folder = Folder::with("in.csv", TOWN);
    let summary = folder.summary("pairs in.csv --radius 1 --verify -o out.csv");
    assert_eq!((&summary["pairs"], &summary["radius"]), (&4.into(), &1.0.into()));
    let table = "source,target,distance\na,b,1.0\nb,c,1.0\nf,g,1.0\ng,h,1.0\n";
    assert_eq!(folder.text("out.csv").replace('"', ""), table);

    folder.write("job.toml", "[input]\npath = 'in.csv'\n[pairs]\nradius = 9\n");
    folder.summary("run job.toml --radius 1 -o out.h5");
    assert_eq!(folder.summary("verify out.h5 in.csv")["checked"][0], "pairs");
    folder.summary("export out.h5 -o again.csv");
    assert_eq!(folder.text("again.csv"), folder.text("out.csv"));
    folder.summary("export out.h5 -o out.graphml");
    assert_eq!(folder.text("out.graphml").matches("<node ").count(), 8);
    assert_eq!(folder.summary("pairs in.csv --radius 0.5 -o none.h5")["pairs"], 0);
    folder.summary("verify none.h5 in.csv");

    for (from, to, fault) in
        [("3.25", "2.75", "2 and 3 is missing"), ("a,0", "a,0.5", "not 1 apart")]
    {
        folder.write("moved.csv", TOWN.replace(from, to));
        folder.assert_fails("verify out.h5 moved.csv", 1, &[fault]);
    }
    for flags in ["", "--radius -1", "--radius nan", "--radius inf"] {
        folder.assert_fails(&format!("pairs in.csv {flags}"), 2, &["--radius"]);
    }
}

#[test]
fn dbscan_keeps_its_tree_and_is_verified() {
    let folder = Folder::with("in.csv", TOWN);
    let job = "cluster in.csv --method dbscan --epsilon 1.5 --min-samples 3 --verify";
    let summary = folder.summary(&format!("{job} -o out.csv"));
    assert!(summary["core_points"] == 3 && summary["forest_edges"].is_null());
    folder.summary(&format!("{job} -o out.h5"));
    let results = folder.results("out.h5");
    assert_eq!(results.clusters.unwrap(), [0, 0, 0, 0, -1, 1, 1, 1]);
    assert_eq!(results.is_core.unwrap(), [0, 1, 1, 0, 0, 0, 1, 0].map(|it| it == 1));
    folder.summary("verify out.h5 in.csv");
    let moves = [
        ("e,9", "e,4.5", "3 should be a core point"),
        ("h,22", "h,23", "6 should not be a core point"),
        ("e,9", "e,-1", "0 should be a core point"),
        ("d,3.25\ne,9", "d,9\ne,3.25", "nearest core point"),
    ];
    for (from, to, fault) in moves {
        folder.write("moved.csv", TOWN.replace(from, to));
        folder.assert_fails("verify out.h5 moved.csv", 1, &[fault]);
    }

    assert_eq!(folder.summary("cluster out.h5 --method single --height 8")["clusters"], 2);
    folder.summary("cluster out.h5 --method hdbscan --min-cluster-size 3 -o again.h5");
    folder.summary("verify again.h5 in.csv");
    folder.assert_fails("cluster out.h5 --epsilon 2", 1, &["takes the points", "--height"]);
    folder.write("graph.gr", "p sp 2 1\na 1 2 1\n");
    folder.assert_fails("cluster graph.gr --method dbscan --epsilon 2", 1, &["takes the points"]);
    for (flags, setting) in [
        ("", "--epsilon"),
        ("--epsilon inf", "--epsilon"),
        ("--epsilon 1 --min-samples 0", "--min-samples"),
        ("--epsilon 1 --selection leaf", "--selection"),
    ] {
        folder.assert_fails(&format!("cluster in.csv --method dbscan {flags}"), 2, &[setting]);
    }
}

#[test]
fn the_verifier_finds_clusters_that_should_be_joined_or_parted() {
    let folder = Folder::with("in.txt", "0\n1\n2\n3\n10\n11\n");
    folder.summary("cluster in.txt --method dbscan --epsilon 1 --min-samples 2 -o out.h5");
    for (moved, fault) in [("0 1 2 3 3.5 4", "share a cluster"), ("0 1 5 6 10 11", "not connected")]
    {
        folder.write("moved.txt", moved.replace(' ', "\n"));
        folder.assert_fails("verify out.h5 moved.txt", 1, &[fault]);
    }
}

#[test]
fn rows_that_are_set_aside_are_noise_and_in_no_pair() {
    let rows = "id,p,q,r,s\na,1,1,1,1\nb,1,1,1,2\nc,1,-,-,-\nd,3,3,3,3\n";
    let (folder, input) =
        (Folder::with("in.csv", rows), "in.csv --metric hamming --min-present 0.5");
    for method in ["--height 1", "--method dbscan --epsilon 1 --min-samples 1 --verify"] {
        folder.summary(&format!("cluster {input} {method} -o out.csv"));
        assert_eq!(
            folder.text("out.csv").replace('"', ""),
            "vertex,cluster\na,0\nb,0\nc,-1\nd,1\n"
        );
    }
    assert_eq!(folder.summary(&format!("pairs {input} --radius 99 --verify"))["pairs"], 3);
}

#[test]
fn ranks_find_what_one_process_does() {
    let folder = Folder::new();
    folder.summary("generate uniform --points 2500 --dimensions 2 -o in.npy");
    for job in ["pairs in.npy --radius 0.02", "cluster in.npy --method dbscan --epsilon 0.02"] {
        folder.summary(&format!("{job} --cpu -o whole.csv"));
        run_ranks(&folder, &format!("{job} --cpu -o split.csv"), 2);
        assert!(folder.text("split.csv") == folder.text("whole.csv"));
    }
}
