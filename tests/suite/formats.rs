//! Matrix Market, METIS, .npz and HDF5 graphs, standard input, and conversion.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;

use bytemuck::cast_slice;

use crate::edge_tables::{CITIES, assert_reads};
use crate::reading::{assert_refused, hdf5_file, npy, put, read_graph, saved_forms};
use crate::support::{Folder, assert_failed, summary_of};

pub const MATRIX: &str =
    "%%MatrixMarket matrix coordinate real general\n% note\n4 4 3\n2 1 -1.5\n3 3 9\n2 3 0\n";
pub const METIS: &str = "% note\n4 2 11\n7 3 5\n7\n% note\n7 1 5 4 6\n7 3 6\n";

/// A CSR matrix with the entries (0, 2) and (2, 1).
pub fn npz(changed: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let members = [
        ("format", npy("|S3", "()", false, b"csr")),
        ("shape", npy("<i8", "(2,)", false, cast_slice(&[3i64, 3]))),
        ("indptr", npy("<i4", "(4,)", false, cast_slice(&[0, 1, 1, 2]))),
        ("indices", npy("<i4", "(2,)", false, cast_slice(&[2, 1]))),
        ("data", npy("<f4", "(2,)", false, cast_slice(&[0.5f32, 0.0]))),
    ];
    let mut bytes = Vec::new();
    let mut archive = rawzip::ZipArchiveWriter::new(&mut bytes);
    let kept = members.iter().filter(|(name, _)| changed.iter().all(|(other, _)| other != name));
    for (name, content) in kept.chain(changed) {
        let (mut entry, config) = archive.new_file(format!("{name}.npy")).start().unwrap();
        let mut writer = config.wrap(&mut entry);
        writer.write_all(content).unwrap();
        let descriptor = writer.finish().unwrap().1;
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

#[test]
fn matrix_market_of_every_kind() {
    for form in saved_forms(MATRIX) {
        assert_reads("g.MTX", &form, "2-1:-1.5 2-3:0");
        assert_reads("unnamed", &form, "2-1:-1.5 2-3:0");
    }
    for (kind, entries, expected) in [
        ("pattern symmetric", "2 1\n3 2", "2-1:1 3-2:1"),
        ("INTEGER General", "2 1 4\n1 2 4", "2-1:4"),
        ("integer skew-symmetric", "2 1 4\n3 2 5", "2-1:-4 3-2:-5"),
        ("real skew-symmetric", "2 1 -.5\n3 2 5", "2-1:-0.5 3-2:-5"),
    ] {
        let text = format!("%%MatrixMarket matrix coordinate {kind}\n3 3 2\n{entries}\n");
        assert_reads("g.mtx", text, expected);
    }
    for (from, to, mentions) in [
        ("4 4 3", "4 4 5", ["declares 5", "has 3"]),
        ("4 4 3", "4 4 2", ["line 6", "too many"]),
        ("4 4 3", "4 5 3", ["line 3", "square"]),
        ("4 4 3", "4 4 99999999999999999", ["line 3", "memory"]),
        ("3 3 9", "3 3", ["line 5", "ROW COLUMN VALUE"]),
        ("3 3 9", "3 0 9", ["line 5", "out of range"]),
        ("real", "complex", ["line 1", "`complex`"]),
        ("real", "pattern", ["line 4", "`-1.5`"]),
        ("coordinate", "array", ["line 1", "`array`"]),
        ("%%Matrix", "%", ["line 1", "--format table"]),
    ] {
        assert_refused(read_graph("g.mtx", MATRIX.replace(from, to)), &mentions);
    }
}

#[test]
fn both_signs_of_a_skew_entry_compete() {
    let matrix = |field, last| {
        format!(
            "%%MatrixMarket matrix coordinate {field} skew-symmetric\n3 3 3\n2 1 4\n3 2 1\n3 1 {last}\n"
        )
    };
    for (field, last, total) in
        [("integer", "5", 9.0), ("integer", "-5", 9.0), ("real", "-5.5", 9.5)]
    {
        let folder = Folder::with("in.mtx", matrix(field, last));
        for (flag, total) in [("", -total), ("--maximum", total)] {
            let summary = folder.summary(&format!("mst in.mtx --cpu {flag} -o out.h5"));
            assert_eq!(summary["total_weight"].as_f64(), Some(total));
            assert_eq!(folder.results("out.h5").forest.unwrap().records, [0, 2]);
            folder.summary("verify out.h5 in.mtx");
        }
    }
    let folder = Folder::with("in.mtx", matrix("integer", "-9223372036854775808"));
    folder.assert_fails("mst in.mtx --cpu --maximum", 1, &["in.mtx", "opposite"]);
}

#[test]
fn metis_with_every_fmt_code() {
    for form in saved_forms(METIS) {
        assert_reads("g.GRAPH", form, "1-3:5 3-4:6");
    }
    for (code, leading) in [("", ""), ("00", ""), ("01", "7 "), ("10", "9 "), ("11", "9 7 ")] {
        for (digit, weight, expected) in [("0", "", "1-3:1"), ("1", " 5", "1-3:5")] {
            let text =
                format!("3 1 {code}{digit}\n{leading}3{weight}\n{leading}\n{leading}1{weight}\n");
            assert_reads("g --format metis", text, expected);
        }
    }
    assert_reads("g.graph", "2 1 010 3\n7 8 9 2\n7 8 9 1\n", "1-2:1");
    assert_eq!(read_graph("g.graph", "3 1\n2\n1\n").unwrap().vertex_count(), 3);
    for (text, mentions) in [
        ("5 1\n2\n1\n", ["5 vertices", "for 2"]),
        ("2 2\n2\n1\n", ["2 edges", "lists 2"]),
        ("2 1\n\n2\n1\n", ["line 4", "blank line"]),
        ("3 1\n2\n3\n\n", ["line 2", "2 does not list 1"]),
        ("2 1 1\n2 5\n1 6\n", ["line 2", "same weight"]),
        ("2 1 1\n2 5\n1\n", ["line 3", "no weight"]),
        ("2 1\n0\n1\n", ["line 2", "from 1 to 2"]),
        ("2 1 7\n2\n1\n", ["line 1", "FMT"]),
    ] {
        assert_refused(read_graph("g.graph", text), &mentions);
    }
}

#[test]
fn blank_metis_lines_count_across_chunks() {
    let text = format!("1500002 1\r\n1500002\r\n{}1\r\n", "\r\n".repeat(1_500_000));
    for shift in ["", "%\n", "%%\n"] {
        assert_reads("g.graph", text.replacen("2\r\n", &format!("2\r\n{shift}"), 1), "1-1500002:1");
    }
}

#[test]
fn sparse_npz_is_checked() {
    assert_reads("unnamed", npz(&[]), "0-2:0.5 2-1:0");
    let integers =
        |values: &[i32]| npy("<i4", &format!("({},)", values.len()), false, cast_slice(values));
    for (name, content, mention) in [
        ("format", npy("|S3", "()", false, b"dia"), "`dia`"),
        ("format", npy("|S3", "()", false, b"coo"), "no row.npy"),
        ("shape", integers(&[3, 4]), "square"),
        ("indptr", integers(&[0, 2, 1, 2]), "`indptr`"),
        ("indices", integers(&[2, 3]), "`indices`[1] is 3"),
        ("data", integers(&[1]), "1 weights"),
        ("data", npy("<f8", "(2,)", false, cast_slice(&[1.0, f64::NAN])), "`data`[1] is NaN"),
    ] {
        assert_refused(read_graph("g.npz", npz(&[(name, content)])), &[mention]);
    }
    assert_refused(read_graph("g.npz", &npz(&[])[..200]), &["cut off"]);
}

#[test]
fn hdf5_edge_arrays_are_found_in_any_group() {
    let file = |groups: &[&str]| {
        hdf5_file(|file| {
            for group in groups {
                put(file, &format!("{group}/u"), &[2], &[5i64, 1 << 40]);
                put(file, &format!("{group}/v"), &[2], &[7u8, 5]);
            }
            put(file, "a/b/weight", &[2], &[0.5f32, -2.0]);
        })
    };
    assert_reads("g.h5", file(&[""]), "5-7:1 1099511627776-5:1");
    assert_reads("g.h5", file(&["a/b"]), "5-7:0.5 1099511627776-5:-2");
    assert_reads("g.h5 --dataset c", file(&["a/b", "c"]), "5-7:1 1099511627776-5:1");
    assert_refused(read_graph("g.h5", file(&["a/b", "c"])), &["--dataset", "/a/b, /c"]);
    assert_refused(read_graph("g.h5", file(&[])), &["u and v"]);
    assert_refused(read_graph("g.h5", &file(&[""])[..999]), &["cut off"]);
}

#[test]
fn a_result_reads_as_its_forest() {
    let folder = Folder::with("in.csv", format!("{CITIES}Lone,Lone,0\n"));
    folder.write("in.mtx", MATRIX);
    for (input, forest) in [("in.csv", "Oslo-Bern:2.5 Bern-Kyiv:-1"), ("in.mtx", "2-1:-1.5 2-3:0")]
    {
        folder.summary(&format!("mst {input} --cpu -o out.h5"));
        assert_reads("out.h5", std::fs::read(folder.path("out.h5")).unwrap(), forest);
        assert_eq!(folder.summary("mst out.h5 --cpu")["vertices"], 4);
    }
}

#[test]
fn standard_input_may_be_a_pipe_or_a_file() {
    let folder = Folder::with("in.csv", CITIES);
    folder.summary("convert in.csv -o in.h5");
    let (top, rest) = CITIES.as_bytes().split_at(25);
    let members = [top, rest].map(|part| liblzma::encode_all(part, 1).unwrap());
    folder.write("in.xz", members.concat());
    for name in ["in.csv", "in.h5", "in.xz"] {
        let mut command = folder.command("mst - --cpu --json");
        let redirected = command.stdin(File::open(folder.path(name)).unwrap()).output().unwrap();
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&std::fs::read(folder.path(name)).unwrap()).unwrap();
        for output in [redirected, child.wait_with_output().unwrap()] {
            assert_eq!(summary_of(&output)["total_weight"], 1.5, "{name}");
        }
    }
    let mut overwrite = folder.command("mst - --cpu -o in.csv");
    overwrite.stdin(File::open(folder.path("in.csv")).unwrap());
    assert_failed(&overwrite.output().unwrap(), 1, &["it is the input"]);
    folder.assert_fails("mst - --cpu", 1, &["standard input", "empty"]);
}

#[test]
fn every_written_format_keeps_the_forest_or_refuses() {
    let (exact, int32) = (["gr", "mtx", "csv", "h5", "CSV.gz"], ["egr", "graph"]);
    for (text, refusing) in [
        ("a,b,3\nb,c,4\nc,a,9\nlone,lone,1\n\"#x,\",-y,2\na,b,3\n", &[][..]),
        ("1 2\n2 9\n7 7\n", &[]),
        ("# no edges\n", &[]),
        ("1 2 0\n2 3 -4\n", &["graph"]),
        ("1 2 3\n1 2 4\n", &["graph"]),
        ("1 2 9007199254740993\n2 3 1\n", &int32),
        ("1 2 0.1\n2 3 1e-300\n5 5 1\n", &int32),
    ] {
        let folder = Folder::with("in.txt", text);
        let expected = folder.summary("mst in.txt --cpu");
        for extension in exact.iter().chain(&int32) {
            let convert = format!("convert in.txt -o out.{extension}");
            if refusing.contains(extension) {
                folder.assert_fails(&convert, 1, &["cannot hold", ".mtx"]);
                continue;
            }
            folder.summary(&convert);
            let summary = folder.summary(&format!("mst out.{extension} --cpu"));
            for key in ["vertices", "components", "total_weight"] {
                assert_eq!(summary[key], expected[key], "{key} as {extension}: {text}");
            }
        }
    }
}

#[test]
fn the_forest_cases_hold_from_an_edge_list() {
    for (rows, flags, records, total, vertices) in [
        ("0 1 7,1 2 7,2 3 7,3 0 7,0 2 7", "", &[0, 1, 2][..], "21", 4),
        ("0 1 0,1 2 4,0 2 5", "", &[0, 1], "4", 3),
        ("0 1 1e-9,1 2 2e-9,0 2 1", "", &[0, 1], "3.0000000000000004e-9", 3),
        (
            "0 1 9007199254740993,0 2 9007199254740992,1 2 9007199254740992",
            "",
            &[1, 2],
            "18014398509481984",
            3,
        ),
        ("0 1 2000000000,1 2 2000000000,2 3 2000000000", "", &[0, 1, 2], "6000000000", 4),
        ("0 1 -2,1 2 3,0 2 -5", "", &[0, 2], "-7", 3),
        ("0 1 -2,1 2 3,0 2 -5", "--maximum", &[0, 1], "1", 3),
        ("0 1 3,0 1 4,1 2 5,0 2 6", "", &[0, 2], "8", 3),
        ("0 1 2,1 2 1,0 2 3,3 4 9,4 4 0,5 5 0", "", &[0, 1, 3], "12", 6),
        ("source target", "", &[], "0", 0),
        ("4 4 1", "", &[], "0", 1),
        ("Oslo Bern 2,Bern Kyiv 1", "", &[0, 1], "3", 3),
        ("5 1000000000000 2", "", &[0], "2", 2),
    ] {
        let folder = Folder::with("in.txt", rows.replace(',', "\n"));
        let summary = folder.summary(&format!("mst in.txt --cpu --verify -o out.h5 {flags}"));
        assert_eq!(folder.results("out.h5").forest.unwrap().records, records, "{rows}");
        assert_eq!(
            (&*summary["total_weight"].to_string(), &summary["vertices"]),
            (total, &vertices.into())
        );
    }
    assert_refused(read_graph("g.txt", "0 1 NaN\n1 2 1\n"), &["line 1", "NaN"]);
}

#[test]
fn sizes_past_the_limits_are_refused() {
    let repeated = |byte: u8, members: usize| {
        zstd::encode_all(&vec![byte; 1 << 20][..], 1).unwrap().repeat(members)
    };
    assert_refused(read_graph("g.csv.zst", repeated(b'\n', 10_000)), &["expand past the limit"]);
    assert_refused(
        read_graph("g.zst --delimiter comma", repeated(b',', 5)),
        &["line 1", "4194304 columns"],
    );
    assert_refused(read_graph("g.csv.zst", repeated(b'x', 2)), &["line 1", "limit of 1.0 MiB"]);
    let folder = Folder::with("zeros.txt", "1 2\n");
    File::options().write(true).open(folder.path("zeros.txt")).unwrap().set_len(1 << 30).unwrap();
    folder.assert_fails("mst zeros.txt --cpu", 1, &["line 2", "limit of 256.0 MiB"]);
}
