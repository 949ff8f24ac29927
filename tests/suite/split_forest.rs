//! A split job gives the forest of one device, whatever the workers, parts and memory.

use mst_cluster::{Goal, Graph, PartsFrom, Weights};
use mst_cluster_arrays::mix;
use proptest::prelude::*;

use crate::graphs::{self, Case, Shape, Weighting, assert_is_kruskals, generated};
use crate::support::{Backend, Folder, for_all, summary_of};

on_cpu_and_gpu!([
    any_partition_gives_kruskals_forest,
    graphs_with_no_small_cut_finish_under_the_cap,
    the_result_is_the_single_device_one,
    every_plan_gives_kruskals_forest,
    shares_send_about_one_forest_however_many_they_are,
    an_edge_that_follows_its_opposite_wins_only_by_its_weight,
    on_a_road_graph_metis_runs_and_what_is_sent_follows_the_cut,
    a_graph_with_no_small_cut_is_copied_once_and_never_partitioned,
    a_forest_that_stays_on_the_device_leaves_room_for_a_colouring,
]);

const MIB: u64 = 1 << 20;

fn any_partition_gives_kruskals_forest(backend: Backend) {
    let caps = prop::sample::select(&[MIB / 16, MIB / 4, MIB, 1 << 30]);
    let cases =
        (graphs::cases(8000), graphs::goals(), graphs::splittings(), 1..20u32, 1..=8usize, caps);
    let count = if backend == Backend::Cpu { 300 } else { 100 };
    for_all(count, cases, |(case, goal, splitting, parts, workers, cap)| {
        let (graph, engine) = (case.graph(), backend.workers(workers, cap));
        let loaded = engine.load(&graph).unwrap().split_by(splitting.of(&graph, parts)).unwrap();
        assert_is_kruskals(&graph, loaded.spanning_forest(goal).unwrap().into_host().unwrap());
        let statistics = engine.take_statistics().unwrap();
        assert_eq!((statistics.parts, statistics.devices.len()), (parts, workers));
    });
}

/// From caps that hold a few edges to those that hold the graph.
fn every_plan_gives_kruskals_forest(backend: Backend) {
    let cases = (graphs::cases(6000), graphs::goals(), 1..=8usize, 11.0..21.0);
    let plans = std::cell::RefCell::new(std::collections::BTreeSet::new());
    for_all(
        if backend == Backend::Cpu { 500 } else { 150 },
        cases,
        |(case, goal, workers, bits)| {
            let (graph, engine) = (case.graph(), backend.workers(workers, f64::exp2(bits) as u64));
            let forest = engine.load(&graph).unwrap().spanning_forest(goal).unwrap();
            assert_is_kruskals(&graph, forest.into_host().unwrap());
            let plan = engine.take_statistics().unwrap().plan.unwrap();
            plans.borrow_mut().extend(
                ["parts", "shares", "chunks", "windows"].into_iter().filter(|it| plan.contains(it)),
            );
        },
    );
    assert!(plans.borrow().len() >= 3, "{plans:?}");
}

/// Each clique's edges are lighter than all of the next one's, so a window settles few of them.
fn shares_send_about_one_forest_however_many_they_are(backend: Backend) {
    let pairs =
        |first: u32| (first..first + 100).flat_map(move |u| (first..u).map(move |v| (u, v)));
    let (u, v): (Vec<_>, Vec<_>) = (0..40).flat_map(|clique| pairs(100 * clique)).unzip();
    let shuffled = |ends: Vec<u32>| Vec::from_iter(ends.into_iter().map(|it| it * 1237 % 4000));
    let weights = Vec::from_iter(0..u.len() as u32);
    let cliques =
        Graph::new(4000, shuffled(u), shuffled(v), Some(Weights::U32(weights.into()))).unwrap();
    for (graph, most_bytes_a_vertex) in [(generated("rmat", 20_000), 80), (cliques, 400)] {
        let engine = backend.workers(8, u64::MAX);
        let forest = engine.load(&graph).unwrap().minimum_spanning_forest().unwrap();
        assert_is_kruskals(&graph, forest.into_host().unwrap());
        let statistics = engine.take_statistics().unwrap();
        assert!(statistics.plan.unwrap().contains("8 shares"));
        let sent: u64 = statistics.workers.iter().map(|it| it.bytes_sent).sum();
        assert!(sent < most_bytes_a_vertex * u64::from(graph.vertex_count()), "{sent}");
    }
}

/// Each second edge is its predecessor reversed, and is lighter, heavier or a mirror copy.
fn an_edge_that_follows_its_opposite_wins_only_by_its_weight(backend: Backend) {
    let arcs = || 0..60_000;
    let ends = |side: u64| arcs().map(move |arc| (mix(arc ^ side) % 3000) as u32);
    let weights = || arcs().map(|arc| (mix(!(arc / 2)) % 50 + mix(arc << 32) % 3) as u32);
    let wide = Weights::F64(weights().map(f64::from).collect());
    for weights in [Weights::U32(weights().collect()), wide] {
        let [u, v] = [0, 1].map(|side| Vec::from_iter(ends(side)));
        let graph = Graph::new(3000, u, v, Some(weights)).unwrap();
        for (workers, cap, plan) in [(3, u64::MAX, "shares"), (1, MIB / 16, "windows")] {
            let engine = backend.workers(workers, cap);
            let forest = engine.load(&graph).unwrap().minimum_spanning_forest().unwrap();
            assert_is_kruskals(&graph, forest.into_host().unwrap());
            assert!(engine.take_statistics().unwrap().plan.unwrap().contains(plan));
        }
    }
}

fn on_a_road_graph_metis_runs_and_what_is_sent_follows_the_cut(backend: Backend) {
    let graph = generated("road", 1_000_000);
    for (workers, cap) in [(2, u64::MAX), (4, u64::MAX), (8, 8 * MIB), (1, 16 * MIB)] {
        let engine = backend.workers(workers, cap);
        let forest = engine.load(&graph).unwrap().minimum_spanning_forest().unwrap();
        assert_is_kruskals(&graph, forest.into_host().unwrap());
        let statistics = engine.take_statistics().unwrap();
        let (cut, sent) =
            (statistics.cut_edges, statistics.workers.iter().map(|it| it.bytes_sent).sum::<u64>());
        assert_eq!(statistics.partitioner, PartsFrom::Metis);
        assert!(
            cut < graph.edge_count() as u64 / 50 && statistics.merged_edges.unwrap() <= 3 * cut,
            "{statistics:?}"
        );
        // An edge takes 20 bytes, and passes through up to three steps of the reduction.
        assert!(sent <= 3 * 20 * 3 * cut && (sent > 0) == (workers > 1), "{statistics:?}");
    }
}

fn a_graph_with_no_small_cut_is_copied_once_and_never_partitioned(backend: Backend) {
    let graph = generated("rmat", 100_000);
    for workers in [1, 3] {
        let engine = backend.workers(workers, 12 * MIB);
        let forest = engine.load(&graph).unwrap().minimum_spanning_forest().unwrap();
        // Numbering the components then copies the ends of a shared forest to one worker.
        let statistics = engine.take_statistics().unwrap();
        assert_is_kruskals(&graph, forest.into_host().unwrap());
        assert_eq!((statistics.partitioner, statistics.seconds.partition), (PartsFrom::None, 0.0));
        let (up, each) = (
            statistics.workers.iter().map(|it| it.bytes_up),
            12 * graph.edge_count() as u64 / workers as u64,
        );
        assert!(
            backend == Backend::Cpu || { up }
                .all(|up| (each - each / 20..each + each / 20).contains(&up)),
            "{statistics:?}"
        );
        assert!(statistics.parts >= 3 && statistics.workers.iter().all(|it| it.busy_seconds > 0.0));
    }
}

fn a_forest_that_stays_on_the_device_leaves_room_for_a_colouring(backend: Backend) {
    let (graph, engine) = (generated("road", 50_000), backend.workers(1, 3 * MIB));
    let loaded = engine.load(&graph).unwrap();
    let forest = loaded.minimum_spanning_forest().unwrap();
    graph.verify_colors(&loaded.color(mst_cluster::Effort::Default).unwrap().colors).unwrap();
    assert_is_kruskals(&graph, forest.into_host().unwrap());
}

fn graphs_with_no_small_cut_finish_under_the_cap(backend: Backend) {
    let star = Case { shape: Shape::Star, weighting: Weighting::Equal, vertices: 300_000, seed: 1 };
    for graph in [generated("random", 200_000), generated("rmat", 60_000), star.graph()] {
        let engine = backend.workers(3, MIB);
        let forest = engine.load(&graph).unwrap().spanning_forest(Goal::Minimum).unwrap();
        assert_is_kruskals(&graph, forest.into_host().unwrap());
        assert!(engine.take_statistics().unwrap().peak_device_bytes > MIB / 4);
    }
}

fn the_result_is_the_single_device_one(backend: Backend) {
    let folder = Folder::new();
    folder.summary("generate road --vertices 100000 -o in.egr");
    folder.summary("mst in.egr --cpu -o whole.h5");
    folder.summary("partition in.egr --parts 5 -o five.part");
    let plans = ["--device-memory 1MiB", "", "--partitioner range", "--partition-file five.part"];
    for workers in 1..=8 {
        let (devices, plan) = (backend.worker_flags(workers), plans[(workers - 1) % 4]);
        let output = folder.run(&format!("mst in.egr {devices} {plan} -o split.h5 --json"));
        let summary = summary_of(&output);
        assert!(String::from_utf8_lossy(&output.stderr).contains("note: splitting into"));
        assert_eq!(folder.results("split.h5").forest, folder.results("whole.h5").forest);
        assert_eq!(summary["transport"], if workers == 1 { "none" } else { "channel" });
        let figure = |key: &str| summary[key].as_u64().unwrap();
        assert!(figure("parts") > 1 && figure("merged_edges") <= 3 * figure("cut_edges"));
    }
}

#[test]
fn a_partition_is_reusable_from_every_format() {
    let folder = Folder::new();
    folder.summary("generate mesh --vertices 10000 -o in.egr");
    for name in ["parts.h5", "parts.csv", "parts.part"] {
        let made = folder.summary(&format!("partition in.egr --parts 4 -o {name}"));
        assert!(
            made["imbalance"].as_f64().unwrap() <= 0.05
                && made["cut_edges"].as_u64().unwrap() < 800
        );
        let used = folder.summary(&format!("mst in.egr --cpu --verify --partition-file {name}"));
        assert_eq!([&used["parts"], &used["cut_edges"]], [&made["parts"], &made["cut_edges"]]);
    }
}

#[test]
fn mistakes_about_parts_are_named() {
    let folder = Folder::with("in.gr", crate::results::SMALL);
    folder.write("short.txt", "0\n1\n");
    folder.write("word.txt", "0\n1\nx\n0\n1\n");
    folder.assert_fails("mst in.gr --cpu --partition-file short.txt", 1, &["short.txt", "2", "5"]);
    folder.assert_fails("mst in.gr --cpu --partition-file word.txt", 1, &["word.txt, line 3"]);
    folder.assert_fails("mst in.gr --cpu --device-memory 1KiB", 1, &["--device-memory"]);
    folder.assert_fails("mst in.gr --cpu --transport nccl", 1, &["NCCL", "CPU"]);
    folder.assert_fails("mst in.gr --parts 0", 2, &["--parts"]);
    folder.assert_fails("partition in.gr", 2, &["--parts"]);
    folder.assert_fails("partition in.gr --parts 2 -o out.mtx", 2, &[".h5"]);
    let output = folder.run("partition in.gr --parts 100 --json");
    assert!(summary_of(&output)["parts"] == 100 && output.stderr.is_empty());
}

#[test]
fn a_partition_file_may_be_saved_by_a_spreadsheet_or_with_any_line_end() {
    let folder = Folder::with("in.gr", crate::results::SMALL);
    folder.write("bare.txt", "0\r1\r0\r1\r1");
    folder.write("excel.csv", "\u{feff}Vertex;Part\r\n1;0\r\n2;1\r\n3;0\r\n4;1\r\n5;1\r\n;\r\n");
    for name in ["bare.txt", "excel.csv"] {
        assert_eq!(
            folder.summary(&format!("mst in.gr --cpu --partition-file {name}"))["cut_edges"],
            2
        );
    }
}

#[test]
fn a_partition_with_names_goes_by_them() {
    let folder = Folder::with("in.csv", "source,target\n=a,b\nb,c\nc,d\n");
    folder.write("parts.csv", "vertex,part\nd,1\n'=a,0\nb,0\nc,1\n");
    folder.write("other.csv", "vertex,part\nd,1\n=a,0\nx,0\nc,1\n");
    folder.summary("mst in.csv --cpu --partition-file parts.csv -o out.h5");
    assert_eq!(folder.results("out.h5").partition.unwrap().part, [0, 0, 1, 1]);
    folder.assert_fails("mst in.csv --cpu --partition-file other.csv", 1, &["other.csv", "`b`"]);

    // Converting numbers the vertices by position.
    folder.summary("convert in.csv -o in.gr");
    assert_eq!(folder.summary("mst in.gr --cpu --partition-file out.h5")["cut_edges"], 1);

    folder.write("gaps.txt", "0 2\n2 4\n");
    folder.write("all.csv", "id,part\n0,1\n1,1\n2,0\n3,1\n4,0\n");
    folder.summary("mst gaps.txt --cpu --partition-file all.csv -o gaps.h5");
    assert_eq!(folder.results("gaps.h5").partition.unwrap().part, [1, 0, 0]);
}
