//! A file that is read in shards by ranks, or streamed under a cap on host memory, gives the result
//! of one that is read whole.

use mst_cluster_arrays::mix;
use serde_json::Value;

use crate::ranks::{outputs_of_ranks, run_ranks};
use crate::reading::gzip;
use crate::support::{Backend, Folder, assert_failed};

on_cpu_and_gpu!([each_rank_reads_its_share_of_every_seekable_format]);

fn of_workers(summary: &Value, key: &str) -> Vec<u64> {
    summary["workers"].as_array().unwrap().iter().map(|it| it[key].as_u64().unwrap()).collect()
}

#[track_caller]
fn assert_same_result(folder: &Folder, context: &str) {
    assert!(folder.results("split.h5") == folder.results("whole.h5"), "{context}");
    let [split, whole] =
        ["split.h5", "whole.h5"].map(|name| folder.summary(&format!("show {name}")));
    assert_eq!(split["read_as"], whole["read_as"]);
    let checksum = |name| {
        hdf5::File::open(folder.path(name))?
            .attr("input_checksum")?
            .read_scalar::<hdf5::types::VarLenUnicode>()
    };
    assert_eq!(checksum("split.h5").unwrap(), checksum("whole.h5").unwrap());
}

fn each_rank_reads_its_share_of_every_seekable_format(backend: Backend) {
    let folder = Folder::new();
    folder.summary("generate mesh --vertices 30000 -o in.egr");
    let names = ["in.egr", "in.gr", "in.mtx", "in.graph", "in.csv", "in.h5"];
    for name in &names[..if backend == Backend::Cpu { 6 } else { 2 }] {
        if *name != "in.egr" {
            folder.summary(&format!("convert in.egr {name}"));
        }
        folder.summary(&format!("mst {name} --cpu -o whole.h5"));
        let summary =
            run_ranks(&folder, &format!("mst {name} {} --verify -o split.h5", backend.flags()), 4);
        assert_same_result(&folder, name);
        let (size, read) =
            (folder.path(name).metadata().unwrap().len(), of_workers(&summary, "bytes_read"));
        assert!(
            read.iter().all(|bytes| (size / 5..=size * 3 / 10).contains(bytes)),
            "{name}: {read:?} of {size}"
        );
        assert!(summary["edges"].is_null() && summary["verified"] == true);
    }
}

/// Rows whose stretches differ in all that a reader could otherwise settle for itself.
fn uneven_tables(rows: u64) -> Vec<String> {
    let table = |head: &str, row: &dyn Fn(u64, u64, u64) -> String| {
        let row = |index| {
            row(index, 3 * (mix(index) % 400), 3 * (mix(!index) % (2 + index * 400 / rows)))
        };
        head.to_owned() + &String::from_iter((0..rows).map(row))
    };
    let is_late = |index| index > rows / 10 * 9;
    vec![
        table("# Directed\n", &|_, u, v| format!("{u}\t{v}\r\n")),
        table("from,to,cost\n", &|it, u, v| {
            format!("{u},{v},{}{}\n", it % 97, if is_late(it) { ".5" } else { "" })
        }),
        table("from,to,cost\n", &|it, u, v| {
            format!("{u},{v},{}{}\n", if is_late(it) { "-" } else { "" }, 1 + it % 97)
        }),
        table("from,to,cost\n", &|it, u, v| {
            format!("{}{u},{v},{}\n", if is_late(it) { "n" } else { "" }, it % 97)
        }),
        table("from,to,cost\n", &|it, u, v| {
            format!("{u}{},{v},{}\n", if is_late(it) { ".0" } else { "" }, it % 97)
        }),
        table("source,target\n", &|_, u, v| format!("\"a\n{u},b\n\",\"'@\n{v}\"\n")),
        table("from;to;cost\n", &|it, u, v| format!("{u}000000000;{v};{},25\n", it % 97)),
        table("% bip unweighted\n", &|_, u, v| format!("{u} {v}\n")),
    ]
}

#[test]
fn ranks_agree_on_names_and_weights() {
    for (index, table) in uneven_tables(3000).into_iter().enumerate() {
        let folder = Folder::with("in.txt", &table);
        folder.write("in.txt.gz", gzip(table.as_bytes()));
        for (name, ranks) in [("in.txt", 2 + index % 4), ("in.txt.gz", 2)] {
            folder.summary(&format!("mst {name} --cpu --maximum -o whole.h5"));
            run_ranks(&folder, &format!("mst {name} --cpu --maximum --verify -o split.h5"), ranks);
            assert_same_result(&folder, &table[..60]);
        }
    }
}

#[test]
fn more_ranks_than_records_or_a_format_without_shards_change_nothing() {
    let utf16: Vec<u8> =
        "\u{feff}from,to\na,b\nb,c\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, content) in [
        ("in.gr", &b"p sp 3 1\na 1 2 5"[..]),
        ("in.gr", b"p sp 0 0\n"),
        ("in.csv", b"from,to\n"),
        ("in.csv", &utf16),
    ] {
        let folder = Folder::with(name, content);
        folder.summary(&format!("mst {name} --cpu -o whole.h5"));
        run_ranks(&folder, &format!("mst {name} --cpu --verify -o split.h5"), 5);
        assert_same_result(&folder, name);
    }
}

#[test]
fn a_fault_that_only_the_whole_file_shows_stops_every_rank() {
    let rows = |row: &dyn Fn(u32) -> String| String::from_iter((1..=400).map(row));
    for (name, content, mention) in [
        ("in.gr", format!("p sp 500 401\n{}", rows(&|it| format!("a {it} 1 5\n"))), "cut off"),
        ("in.gr", format!("p sp 500 399\n{}", rows(&|it| format!("a {it} 1 5\n"))), "too many"),
        ("in.gr", format!("p sp 399 400\n{}", rows(&|it| format!("a {it} 1 5\n"))), "line 401"),
        (
            "in.graph",
            format!("400 200\n{}", rows(&|it| format!("{}\n", it % 400 + 1))),
            "both its ends",
        ),
        (
            "in.txt",
            format!("# Nodes: 400 Edges: 500\n{}", rows(&|it| format!("{it} 1\n"))),
            "500 edges",
        ),
        ("in.txt", format!("400 400\n{}", rows(&|it| format!("{it} 1\n"))), "--skip-lines"),
        (
            "in.tsv",
            rows(&|it| format!("{it}\t1\t1{}5\n", if it < 390 { '.' } else { ',' })),
            "thousands",
        ),
    ] {
        let folder = Folder::with(name, content);
        for output in outputs_of_ranks(&folder, &[&*format!("mst {name} --cpu -o out.h5"); 3]) {
            assert_failed(&output, 1, &[mention]);
        }
    }
}

const CAP: u64 = 48 << 20;

#[test]
fn a_file_five_times_the_cap_is_solved_and_verified_within_it() {
    let folder = Folder::new();
    folder.summary("generate random --vertices 50000 --edges 7000000 -o in.gr");
    folder.summary("convert in.gr in.gr.zst");
    assert!(folder.path("in.gr").metadata().unwrap().len() > 5 * CAP);
    for name in ["in.gr", "in.gr.zst"] {
        folder.summary(&format!("mst {name} --cpu -o whole.h5"));
        let summary =
            folder.summary(&format!("mst {name} --cpu --host-memory {CAP} --verify -o split.h5"));
        assert_same_result(&folder, name);
        assert!(
            of_workers(&summary, "peak_host_bytes")[0] <= CAP && summary["edges"].is_null(),
            "{summary}"
        );
    }
    let summary =
        run_ranks(&folder, &format!("mst in.gr.zst --cpu --host-memory {CAP} -o split.h5"), 2);
    assert_same_result(&folder, "two ranks");
    assert!(of_workers(&summary, "peak_host_bytes").iter().all(|&peak| peak <= CAP), "{summary}");

    folder.summary(&format!("verify split.h5 in.gr --host-memory {CAP}"));
    let text = folder.text("in.gr");
    let last = text.trim_end().rfind(' ').unwrap();
    folder.write("lighter.gr", format!("{} 0\n", &text[..last]));
    folder.assert_fails(
        &format!("verify split.h5 lighter.gr --host-memory {CAP}"),
        1,
        &["record 13999999"],
    );
    folder.assert_fails(&format!("color in.gr --cpu --host-memory {CAP}"), 1, &["--host-memory"]);
}

#[test]
fn streamed_tables_keep_their_names_and_weights() {
    for (index, table) in uneven_tables(500_000).into_iter().enumerate() {
        let folder = Folder::with("in.txt", &table);
        folder.summary("mst in.txt --cpu -o whole.h5");
        let arguments = "mst in.txt --cpu --host-memory 36MiB --verify -o split.h5";
        let summary = if index % 3 == 0 {
            run_ranks(&folder, arguments, 2)
        } else {
            folder.summary(arguments)
        };
        assert!(summary["edges"].is_null());
        assert_same_result(&folder, &table[..60]);
    }
}

#[test]
fn vertices_that_exceed_the_cap_are_refused() {
    let folder = Folder::new();
    folder.summary("generate road --vertices 1000000 -o in.egr");
    folder.assert_fails(
        "mst in.egr --cpu --host-memory 40MiB",
        1,
        &["1000000 vertices", "--host-memory"],
    );
}
