//! The commands as a user meets them.

use mst_cluster::Goal;

use crate::graphs::{generated, kruskal};
use crate::results::SMALL;
use crate::support::{Folder, assert_failed, summary_of};

#[test]
fn the_summary_has_the_documented_keys_and_nothing_else_is_printed() {
    let output = Folder::with("in.gr", SMALL).run("mst in.gr --cpu --repeat 2 --threads 1 --json");
    let summary = summary_of(&output);
    assert!(output.stderr.is_empty());
    for key in [
        "vertices",
        "edges",
        "components",
        "forest_edges",
        "parts",
        "cut_edges",
        "peak_device_bytes",
    ] {
        assert!(summary[key].is_u64(), "{key}");
    }
    for step in ["read", "partition", "upload", "solve", "download", "write", "total"] {
        assert!(summary["seconds"][step].is_f64(), "{step}");
    }
    assert_eq!(summary["read_as"], "dimacs: an edge for each record");
    assert_eq!([&summary["devices"][0], &summary["transport"]], ["cpu", "none"]);
}

#[test]
fn bad_input_names_the_file_the_line_and_the_cause() {
    for (text, mentions) in [
        ("p sp 3 2\na 1 2 NaN\na 2 3 1\n", ["line 2", "NaN"]),
        ("p sp 3 3\na 1 2 1\n", ["3", "1"]),
        ("p sp 3 1\n\na 1 4 1\n", ["line 3", "4"]),
        ("p sp 3 999999999999999\n", ["line 1", "memory"]),
    ] {
        let folder = Folder::with("bad.gr", text);
        folder.assert_fails("mst bad.gr --cpu -o out.h5", 1, &["bad.gr", mentions[0], mentions[1]]);
        assert_eq!(folder.names(), ["bad.gr"]);
    }
}

#[test]
fn wrong_usage_exits_with_2() {
    let folder = Folder::with("in.gr", SMALL);
    for flags in
        ["--gpus zero", "--gpus 0 --cpu", "--threads 0", "--device-memory much", "--nonsense"]
    {
        folder.assert_fails(&format!("mst in.gr {flags}"), 2, &["error"]);
    }
    folder.assert_fails("mst absent.gr --cpu", 1, &["absent.gr"]);
}

#[test]
fn without_a_gpu_the_cpu_is_used_unless_a_gpu_was_named() {
    let folder = Folder::with("in.gr", SMALL);
    let run =
        |arguments| folder.command(arguments).env("CUDA_VISIBLE_DEVICES", "").output().unwrap();
    // A small job would not use a GPU in any case.
    assert!(run("mst in.gr").stderr.is_empty());
    folder.summary("generate road --vertices 30000 -o large.gr");
    let output = run("mst large.gr --json");
    assert_eq!(summary_of(&output)["devices"][0], "cpu");
    let notice = String::from_utf8(output.stderr).unwrap();
    assert!(notice.starts_with("note: using the CPU: ") && notice.lines().count() == 1, "{notice}");
    assert_failed(&run("mst in.gr --gpus 0"), 1, &["error"]);
    assert!(summary_of(&run("devices --json"))["why_no_gpu"].is_string());
}

#[test]
fn generated_graphs_depend_on_the_seed_alone() {
    let folder = Folder::new();
    for kind in ["road", "mesh", "random", "rmat", "planted"] {
        let generate = |seed: u32, threads: &str| {
            let mut command =
                folder.command(&format!("generate {kind} --vertices 30011 --seed {seed} -o g.gr"));
            assert!(command.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
            folder.text("g.gr")
        };
        let first = generate(1, "1");
        assert!(first == generate(1, "3") && first != generate(2, "3"), "{kind}");
        for vertices in 1..=3 {
            assert_eq!(
                folder.summary(&format!("generate {kind} --vertices {vertices} g.gr"))["vertices"],
                vertices
            );
        }
    }
    folder.assert_fails(
        "generate random --vertices 9 --edges 99999999999999999 -o g.gr",
        1,
        &["memory"],
    );
}

#[test]
fn generated_graphs_have_the_promised_forests() {
    for kind in ["road", "mesh"] {
        assert_eq!(kruskal(&generated(kind, 1003), Goal::Minimum).len(), 1002);
    }
    let planted = kruskal(&generated("planted", 1003), Goal::Minimum);
    assert!(planted.into_iter().eq((0..1002).map(|edge| 4 * edge)));
}

#[test]
fn converting_keeps_the_forest() {
    let folder = Folder::new();
    folder.summary("generate rmat --vertices 2000 -o in.gr");
    let expected = folder.summary("mst in.gr --cpu");
    for name in ["a.egr", "b.egr.zst", "c.gr.gz", "d.gr.xz", "e.gr.bz2"] {
        folder.summary(&format!("convert in.gr -o {name}"));
        let summary = folder.summary(&format!("mst {name} --cpu --verify"));
        for key in ["vertices", "components", "total_weight"] {
            assert_eq!(summary[key], expected[key], "{name}");
        }
    }
}
