//! What follows the labels: spreading, seeds, several cuts, kept names and kept columns.

use mst_cluster::{Forest, Goal, NOISE, Weights};
use proptest::prelude::*;

use crate::support::{Backend, Folder, for_all};

on_cpu_and_gpu!([
    noise_goes_to_the_cluster_that_the_tree_reaches_first,
    seeds_spread_as_one_edge_at_a_time_would,
    several_cuts_equal_as_many_runs
]);

fn line(values: &str) -> Folder {
    Folder::with("in.txt", values.replace(' ', "\n"))
}

fn noise_goes_to_the_cluster_that_the_tree_reaches_first(backend: Backend) {
    // 8 is nearer to the second cluster, but is chained to the first by shorter steps.
    let folder = line("0 1 2 4 6 8 11 12 13 40");
    for method in [
        "--height 1 --min-cluster-size 3",
        "--method dbscan --epsilon 1 --min-samples 2",
        "--height 1,0.5 --min-cluster-size 3",
    ] {
        let flags = format!("{method} --assign-noise --verify {}", backend.flags());
        let summary = folder.summary(&format!("cluster in.txt {flags} -o out.h5"));
        assert_eq!([&summary["noise"], &summary["assigned"]], [0, 4]);
        let results = folder.results("out.h5");
        assert_eq!(results.clusters.unwrap(), [0, 0, 0, 0, 0, 0, 1, 1, 1, 1]);
        let assigned = [0, 0, 0, 1, 1, 1, 0, 0, 0, 1].map(|it| it == 1);
        assert_eq!(results.is_assigned.unwrap(), assigned);
        folder.summary("verify out.h5 in.txt");
    }

    folder.summary("generate uniform --vertices 3000 -o in.npy");
    let hdbscan = "cluster in.npy --min-cluster-size 8 --assign-noise --verify";
    let summary = folder.summary(&format!("{hdbscan} --cpu -o cpu.csv"));
    assert!(summary["noise"] == 0 && summary["assigned"].as_u64() > Some(20));
    for workers in [1, 2] {
        folder.summary(&format!("{hdbscan} {} -o own.csv", backend.worker_flags(workers)));
        assert_eq!(folder.text("own.csv"), folder.text("cpu.csv"));
    }
}

#[test]
fn ranks_relabel_as_one_process_does() {
    let folder = Folder::new();
    folder.summary("generate uniform --vertices 1500 -o in.csv");
    for flags in [
        "--min-cluster-size 8",
        "--min-cluster-size 8,20 --keep-columns 0",
        "--method dbscan --epsilon 0.02",
    ] {
        let job = format!("cluster in.csv {flags} --assign-noise --cpu");
        folder.summary(&format!("{job} -o alone.csv"));
        crate::ranks::run_ranks(&folder, &format!("{job} -o ranks.csv"), 2);
        assert_eq!(folder.text("ranks.csv"), folder.text("alone.csv"));
    }
}

fn one_edge_at_a_time(forest: &Forest, seeds: &[i64]) -> Vec<i64> {
    let Weights::U32(weights) = &forest.weights else { panic!("the weights are small integers") };
    let mut edges = Vec::from_iter(0..weights.len());
    edges.sort_by_key(|&it| if forest.goal == Goal::Minimum { weights[it] } else { !weights[it] });
    let (mut groups, mut labels) = (Vec::from_iter(0..seeds.len()), seeds.to_vec());
    for [u, v] in edges.iter().map(|&it| [forest.u[it] as usize, forest.v[it] as usize]) {
        if labels[u] == NOISE || labels[v] == NOISE {
            let (joined, label) = ([groups[u], groups[v]], labels[u].max(labels[v]));
            for vertex in 0..seeds.len() {
                if joined.contains(&groups[vertex]) {
                    (groups[vertex], labels[vertex]) = (joined[0], label);
                }
            }
        }
    }
    labels
}

fn seeds_spread_as_one_edge_at_a_time_would(backend: Backend) {
    let graph = |vertices: u32| {
        let edges = prop::collection::vec((1..=vertices, 1..=vertices, 1..5u32), 1..400);
        let seed = prop_oneof![12 => Just(NOISE), 1 => 0..4i64];
        (edges, prop::collection::vec(seed, vertices as usize), any::<bool>())
    };
    for_all(12, (2..200u32).prop_flat_map(graph), |(edges, mut seeds, is_maximum)| {
        seeds[0] = 7;
        let arcs =
            String::from_iter(edges.iter().map(|(u, v, weight)| format!("a {u} {v} {weight}\n")));
        let folder = Folder::with("in.gr", format!("p sp {} {}\n{arcs}", seeds.len(), edges.len()));
        let rows = (1..).zip(&seeds).map(|(vertex, label)| format!("{vertex},{label}\n"));
        folder.write("seeds.csv", format!("vertex,label\n{}", String::from_iter(rows)));
        let job = format!(
            "[input]\npath = 'in.gr'\n[mst]\nmaximum = {is_maximum}\n[cluster]\nseeds = 'seeds.csv'"
        );
        folder.write("job.toml", job);
        folder.summary(&format!("run job.toml --verify -o out.h5 {}", backend.flags()));
        let results = folder.results("out.h5");
        let (forest, labels) = (results.forest.unwrap(), results.clusters.unwrap());
        assert_eq!(labels, one_edge_at_a_time(&forest, &seeds));
        assert_eq!(labels, forest.spread(&seeds).unwrap());
    });
}

#[test]
fn seeds_may_be_text_and_must_name_vertices() {
    let folder = Folder::with("in.csv", "source,target,weight\na,b,1\nb,c,5\nc,d,2\nx,y,1\n");
    let expected = "vertex,cluster,is_assigned\n\"a\",\"west\",0\n\"b\",\"west\",1\n\"c\",\"east\",1\n\
                    \"d\",\"east\",0\n\"x\",,0\n\"y\",,0\n";
    for seeds in [
        "a,west\nd,east\n",
        "Label,name\nwest,a\neast,d\n",
        "name,basin\nd,east\nb,\na,west\n",
        "id\tnote\tlabel\na\tx\twest\nd\ty\teast\n",
    ] {
        folder.write("seeds.txt", seeds);
        folder.summary("cluster in.csv --seeds seeds.txt --verify -o out.h5");
        folder.summary("export out.h5 -o out.csv");
        assert_eq!(folder.text("out.csv"), expected);
    }
    for (seeds, cause) in [
        ("a,1\nq,2\n", "`q`"),
        ("q,west\nd,east\n", "`q`"),
        ("a,1\na,2\n", "two labels"),
        ("1\n2\n", "6 vertices"),
    ] {
        folder.write("seeds.txt", seeds);
        folder.assert_fails("cluster in.csv --seeds seeds.txt", 1, &[cause]);
    }
    folder.assert_fails("cluster in.csv --seeds seeds.txt --height 1", 2, &["--height"]);
    folder.assert_fails("cluster in.csv --seeds out.csv -o out.csv", 1, &["out.csv"]);
}

fn several_cuts_equal_as_many_runs(backend: Backend) {
    let folder = Folder::new();
    folder.summary("generate uniform --vertices 600 -o in.npy");
    for (flag, values, rest) in [
        ("--min-cluster-size", ["20", "4", "9"], "--min-samples 4"),
        ("--height", ["0.01", "0.5", "2"], "--min-cluster-size 3"),
        ("--clusters", ["2", "7", "30"], ""),
    ] {
        let run = |values: &str| {
            let flags = format!("{flag} {values} {rest} {}", backend.flags());
            (
                folder.summary(&format!("cluster in.npy {flags} --verify -o out.h5")),
                folder.results("out.h5"),
            )
        };
        let (summary, all) = run(&values.join(","));
        folder.summary("verify out.h5 in.npy");
        folder.summary("export out.h5 -o out.csv");
        let headings = format!("vertex,cluster_{}\n", values.join(",cluster_"));
        assert!(folder.text("out.csv").starts_with(&headings));
        for (place, value) in values.into_iter().enumerate() {
            let ((alone, results), figures) = (run(value), &summary["cuts"][place]);
            assert_eq!(all.cuts[place].labels, results.clusters.unwrap());
            assert_eq!(
                [&figures["clusters"], &figures["noise"]],
                [&alone["clusters"], &alone["noise"]]
            );
            assert_eq!(figures["validity"].is_f64(), flag == "--min-cluster-size");
        }
    }
    folder.assert_fails("cluster in.npy --height 1,2 --min-cluster-size 2,3", 2, &["one setting"]);
    folder.assert_fails("cluster in.npy --height 1,1.0", 2, &["twice"]);
}

#[test]
fn clusters_keep_their_numbers_as_rows_are_added() {
    let folder = Folder::new();
    let run = |rows: &str, flags: &str| {
        folder.write("in.csv", format!("name,x\n{}\n", rows.replace(' ', "\n")));
        folder.summary(&format!("cluster in.csv --height 1,2 --verify {flags}"));
        folder.results(flags.rsplit(' ').next().unwrap()).cuts.remove(0).labels
    };
    assert_eq!(run("a,0 b,10 c,20 d,22", "-o 1.h5"), [0, 1, 2, 3]);
    assert_eq!(run("e,21 a,0 b,10 c,20 d,22", "--keep-names 1.h5 -o 2.h5"), [2, 0, 1, 2, 2]);
    // The number of the cluster that merged is not used again.
    let labels = run("f,50 e,21 a,0 b,10 c,20 d,22 g,11", "--keep-names 2.h5 -o 3.h5");
    assert_eq!(labels, [4, 2, 0, 1, 2, 2, 1]);
    folder.summary("verify 3.h5 in.csv");
    folder.assert_fails(
        "cluster in.csv --height 5,6 --keep-names 3.h5",
        1,
        &["none of these cuts"],
    );

    folder.write("bare.txt", "0\n10\n");
    folder.summary("cluster bare.txt --height 1 -o bare.h5");
    folder.write("bare.txt", "20\n0\n10\n");
    folder.assert_fails("cluster bare.txt --height 1 --keep-names bare.h5", 1, &["--name-column"]);
}

#[test]
fn outputs_keep_the_columns_of_their_rows() {
    let edges = "source,target,weight,street name,code\na,a,1,Loop,1\na,b,9,Long,2\nb,c,1,=Mill,007\nc,b,1,Mill,4\na,c,2,,5\n";
    let folder = Folder::with("edges.csv", edges);
    folder.summary("mst edges.csv --keep-columns 3,code -o out.h5");
    folder.summary("export out.h5 -o out.csv");
    let expected = "source,target,weight,edge,\"street name\",code\n\"b\",\"c\",1,2,\"'=Mill\",\"007\"\n\"a\",\"c\",2,4,,\"5\"\n";
    assert_eq!(folder.text("out.csv"), expected);
    folder.summary("export out.h5 -o out.graphml");
    folder.summary(
        "mst out.graphml --weight-column weight --keep-columns code,component -o again.csv",
    );
    assert!(folder.text("again.csv").starts_with("source,target,weight,edge,code,source_component,target_component\n\"b\",\"c\",1,0,\"007\",0,0\n"));

    folder.write("points.csv", "id,x,cluster\np,0,\"one, two\"\nq,1,old\nr,9,\n");
    let points = "cluster points.csv --columns x --name-column id --height 1";
    folder.summary(&format!("{points} --keep-columns cluster,x -o points.h5"));
    folder.summary("cluster points.h5 --clusters 1 -o out.csv");
    let expected =
        "vertex,cluster,input_cluster,x\n\"p\",0,\"one, two\",0\n\"q\",0,\"old\",1\n\"r\",0,,9\n";
    assert_eq!(folder.text("out.csv"), expected);
    folder.assert_fails(&format!("{points} --keep-columns y -o out.csv"), 1, &["no column `y`"]);
    folder.assert_fails("color edges.csv --keep-columns code -o out.csv", 2, &["no forest"]);
}
