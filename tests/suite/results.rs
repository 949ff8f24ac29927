//! What is written, what survives a failed write, and what the verifier catches.

use std::os::unix::process::CommandExt;

use mst_cluster::{Forest, Goal, Graph, Labels, Weights};

use crate::graphs::{self, forest_of, kruskal};
use crate::support::{Folder, assert_failed, for_all, summary_of};

/// Two components, with a mirror copy and a self-loop among the records.
pub const SMALL: &str = "p sp 5 6\na 1 2 4\na 2 1 4\na 3 3 0\na 3 2 -1\na 1 3 9\na 4 5 2\n";

#[test]
fn every_format_holds_the_forest() {
    let folder = Folder::with("in.gr", SMALL);
    for name in ["out.h5", "out.csv", "out.mtx"] {
        let summary = folder.summary(&format!("mst in.gr --cpu -o {name}"));
        assert_eq!([&summary["vertices"], &summary["edges"], &summary["total_weight"]], [5, 4, 5]);
    }
    assert_eq!(folder.results("out.h5").forest.unwrap(), small_forest());
    assert_eq!(folder.text("out.csv"), "source,target,weight,edge\n1,2,4,0\n3,2,-1,3\n4,5,2,5\n");
    assert_eq!(
        folder.text("out.mtx"),
        "%%MatrixMarket matrix coordinate integer symmetric\n5 5 3\n2 1 4\n3 2 -1\n5 4 2\n"
    );
}

#[test]
fn a_forest_that_loses_its_names_says_so() {
    let folder = Folder::with("in.csv", "source,target\nOslo,Bern\n");
    let notices = folder.run("mst in.csv --cpu -o out.mtx").stderr;
    assert!(String::from_utf8_lossy(&notices).contains("keep the names"));
    assert!(folder.text("out.mtx").ends_with("2 2 1\n2 1 1\n"));
}

fn small_forest() -> Forest {
    Forest {
        goal: Goal::Minimum,
        u: vec![0, 2, 3],
        v: vec![1, 1, 4],
        weights: Weights::I64(vec![4, -1, 2].into()),
        records: vec![0, 3, 5],
        components: vec![0, 0, 0, 1, 1],
    }
}

#[test]
fn a_file_of_format_version_1_still_opens() {
    let folder = Folder::with("old.h5", include_bytes!("../data/format-1.h5"));
    folder.write("in.gr", SMALL);
    let results = folder.results("old.h5");
    assert_eq!(results.forest, Some(small_forest()));
    assert_eq!(results.labels, Labels::Consecutive { first_id: 1 });
    assert_eq!(folder.summary("show old.h5")["total_weight"], 5);
    assert_eq!(folder.summary("verify old.h5 in.gr")["verified"], true);
}

#[test]
fn verify_refuses_another_input_and_a_broken_file() {
    let folder = Folder::with("in.gr", SMALL);
    folder.summary("mst in.gr --cpu -o out.h5");
    folder.write("other.gr", SMALL.replace("a 1 3 9", "a 1 3 3"));
    folder.assert_fails(
        "verify out.h5 other.gr",
        1,
        &["record 4 (1 to 3, weight 3) should replace record 0"],
    );
    folder.assert_fails("verify in.gr in.gr", 1, &["in.gr", "not a readable"]);
    folder.write("cut.h5", &std::fs::read(folder.path("out.h5")).unwrap()[..900]);
    folder.assert_fails("show cut.h5", 1, &["cut.h5"]);
}

#[test]
fn the_verifier_accepts_only_the_one_forest() {
    for_all(300, (graphs::cases(200), graphs::goals(), 0..usize::MAX), |(case, goal, draw)| {
        let graph = case.graph();
        let (count, right) = (graph.edge_count(), kruskal(&graph, goal));
        let check = |flipped: &[usize]| {
            let edges = (0..count).filter(|edge| right.contains(edge) != flipped.contains(edge));
            graph.verify_forest(&forest_of(&graph, goal, &Vec::from_iter(edges)))
        };
        check(&[]).unwrap();
        if count > 0 {
            assert!(check(&[draw % count]).is_err());
            assert!(check(&[draw % count, draw / count % count]).is_err());
        }
    });
}

#[test]
fn the_verifier_checks_every_column() {
    let graph = Graph::from_edges(4, &[(0, 1, 5u32), (1, 2, 6)]).unwrap();
    let faults: [fn(&mut Forest); 6] = [
        |forest| forest.u[0] = 9,
        |forest| _ = forest.v.pop(),
        |forest| forest.weights = Weights::U32(vec![5, 7].into()),
        |forest| forest.records[1] = 2,
        |forest| forest.records.reverse(),
        |forest| forest.components[3] = 0,
    ];
    for fault in faults {
        let mut forest = forest_of(&graph, Goal::Minimum, &[0, 1]);
        fault(&mut forest);
        assert!(graph.verify_forest(&forest).is_err(), "{forest:?}");
    }
}

#[test]
fn an_output_that_is_the_input_is_refused() {
    let folder = Folder::with("in.csv", SMALL);
    folder.link("alias.csv", &folder.path("in.csv"));
    for output in ["in.csv", "./in.csv", "alias.csv"] {
        folder.assert_fails(
            &format!("mst in.csv --format dimacs -o {output}"),
            1,
            &["it is the input"],
        );
    }
    assert_eq!(folder.text("in.csv"), SMALL);
}

#[test]
fn no_writer_replaces_what_its_input_was_made_from() {
    const TABLE: &str = "source,target,weight\na,b,1\nb,c,2\na,c,3\n";
    let folder = Folder::with("g.csv", TABLE);
    folder.summary("mst g.csv --cpu -o g.h5");
    folder.summary("convert g.csv -o edges.h5");
    folder.summary("cluster g.h5 --clusters 2 -o cut.h5");
    folder.link("alias.svg", &folder.path("g.csv"));
    for command in [
        "convert g.h5 -o g.csv",
        "convert edges.h5 -o g.csv",
        "mst g.h5 -o g.csv",
        "color edges.h5 -o g.csv",
        "cluster cut.h5 -o g.csv",
        "plot g.h5 -o alias.svg",
    ] {
        folder.assert_fails(command, 1, &["what the input was made from"]);
    }
    std::fs::rename(folder.path("g.csv"), folder.path("moved.csv")).unwrap();
    folder.assert_fails("convert g.h5 -o moved.csv", 1, &["what the input was made from"]);
    assert_eq!(folder.text("moved.csv"), TABLE);
}

#[test]
fn no_writer_replaces_any_other_file_that_a_job_read() {
    let folder = Folder::with("job/s.csv", "x,y\n0,0.5\n3,4.5\n");
    folder.write("job/q.csv", "x,y\n1,1.5\n");
    folder.write("job/in.gr", SMALL);
    folder.write("job/parts.part", "0\n0\n1\n1\n1\n");
    folder.write("job/job.toml", "[input]\npath = 'in.gr'\n[mst]\n");
    folder.link("job/config.csv", &folder.path("job/job.toml"));
    for job in [
        "knn s.csv --queries q.csv -k 1 -o k.h5",
        "mst in.gr --partition-file parts.part -o split.h5",
        "run job.toml -o tree.h5",
        "cluster tree.h5 --clusters 3 -o cut.h5",
    ] {
        let mut command = folder.command(&format!("{job} --json"));
        summary_of(&command.current_dir(folder.path("job")).output().unwrap());
    }
    let assert_refused = |command: &str, name: &str| {
        let before = std::fs::read(folder.path(name)).unwrap();
        folder.assert_fails(&format!("{command} -o {name}"), 1, &["it is the input"]);
        assert_eq!(std::fs::read(folder.path(name)).unwrap(), before);
    };
    assert_refused("export job/k.h5", "job/q.csv");
    assert_refused("export job/split.h5 --table parts", "job/parts.part");
    assert_refused("run job/job.toml", "job/config.csv");
    assert_refused("export job/cut.h5", "job/config.csv");
    assert_refused("cluster job/cut.h5", "job/tree.h5");
    std::fs::rename(folder.path("job/q.csv"), folder.path("moved.csv")).unwrap();
    assert_refused("export job/k.h5", "moved.csv");
}

#[test]
fn a_tsv_file_has_tabs_and_reads_back() {
    let folder = Folder::with("in.csv", "source,target,weight\n\"a,b\",c,1\nc,d,2\n");
    folder.summary("mst in.csv --cpu -o out.tsv");
    let rows = "source\ttarget\tweight\tedge\n\"a,b\"\t\"c\"\t1\t0\n\"c\"\t\"d\"\t2\t1\n";
    assert_eq!(folder.text("out.tsv"), rows);
    folder.summary("convert in.csv -o edges.tsv.gz");
    assert_eq!(folder.summary("mst edges.tsv.gz --cpu")["total_weight"], 3);
    folder.summary("generate blobs --points 9 --dimensions 3 -o points.tsv");
    assert!(folder.text("points.tsv").starts_with("x0\tx1\tx2\n"));
}

#[test]
fn newick_has_one_tree_and_only_the_quotes_that_it_needs() {
    let folder = Folder::with("in.csv", "source,target,weight\n5299_1#12,a/b,1\na_b,c d,3\n");
    folder.summary("mst in.csv --cpu -o forest.nwk");
    let forest = "((5299_1#12:0,a/b:1):6.0,(a_b:0,'c d':3):6.0);\n";
    assert_eq!(folder.text("forest.nwk"), forest);
    folder.summary("cluster in.csv --cpu --height 1 -o merges.nwk");
    let merges = "((5299_1#12:1.0,a/b:1.0):5.0,(a_b:3.0,'c d':3.0):3.0);\n";
    assert_eq!(folder.text("merges.nwk"), merges);
}

#[test]
fn convert_replaces_a_file_only_if_a_flag_names_it() {
    let folder = Folder::with("a.csv", "1,2,3\n");
    folder.write("b.csv", "4,5,6\n");
    folder.assert_fails("convert a.csv b.csv", 1, &["b.csv exists", "--output"]);
    assert_eq!(folder.text("b.csv"), "4,5,6\n");
    folder.summary("convert a.csv c.csv");
    folder.summary("convert a.csv -o b.csv");
    assert_eq!(folder.text("b.csv"), folder.text("c.csv"));
}

#[test]
fn an_unwritable_output_is_reported_before_the_input_is_read() {
    let folder = Folder::with("broken.gr", "p sp 2 1\n");
    folder.assert_fails("mst broken.gr -o missing/out.h5", 1, &["cannot write missing/out.h5"]);
    folder.assert_fails("mst broken.gr -o out.xls", 2, &["out.xls", ".h5"]);
}

#[test]
fn a_write_that_runs_out_of_room_leaves_the_earlier_result() {
    let folder = Folder::new();
    folder.summary("generate mesh --vertices 20000 -o in.egr");
    for name in ["out.h5", "out.csv"] {
        for room in [100, 100_000] {
            folder.write(name, "earlier");
            let mut command = folder.command(&format!("mst in.egr --cpu -o {name}"));
            let limit = libc::rlimit { rlim_cur: room, rlim_max: room };
            // SAFETY: setrlimit may be called between fork and exec.
            unsafe {
                command.pre_exec(move || Ok(_ = libc::setrlimit(libc::RLIMIT_FSIZE, &limit)))
            };
            assert_failed(&command.output().unwrap(), 1, &["cannot write", name, "too large"]);
            assert_eq!(folder.text(name), "earlier");
        }
    }
    assert_eq!(folder.names(), ["in.egr", "out.csv", "out.h5"]);
}

#[test]
fn results_of_listed_distances_verify_against_those_distances_only() {
    let pairs = "a b 1\nb c 2\na c 9\nc d 3\nd a 7\nb d 4\nc b 6\n";
    let ends = "--metric precomputed --source-column 0 --target-column 1";
    for command in [
        "knn -k 2",
        "cluster --min-cluster-size 3",
        "cluster --height 1",
        "mst",
        "pairs --radius 2",
        "cluster --method dbscan --epsilon 2 --min-samples 3",
    ] {
        let folder = Folder::with("in.txt", pairs);
        folder.summary(&format!("{command} in.txt {ends} --cpu --verify -o out.h5"));
        assert_eq!(folder.summary("verify out.h5 in.txt")["verified"], true);
        folder.write("other.txt", pairs.replace("a c 9", "a c 0"));
        folder.assert_fails("verify out.h5 other.txt", 1, &["verification failed"]);
    }
}
