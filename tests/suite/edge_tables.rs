//! Edge lists and edge tables, as people save them.

use std::collections::BTreeSet;

use mst_cluster::{Graph, Labels};
use proptest::prelude::*;

use crate::reading::{assert_refused, label, read_graph, table_forms};
use crate::support::{Folder, for_all};

pub const CITIES: &str = "source,target,weight\nOslo,Bern,2.5\nBern,Kyiv,-1\nKyiv,Oslo,30\n";
const CITY_EDGES: &str = "Oslo-Bern:2.5 Bern-Kyiv:-1 Kyiv-Oslo:30";

/// The edges in the input's own terms.
pub fn edges(graph: &Graph) -> String {
    let edge = |(edge, weight): (usize, f64)| {
        let [u, v] = [graph.u(), graph.v()].map(|ends| label(graph.labels(), ends[edge]));
        format!("{u}-{v}:{weight}")
    };
    graph.weights().to_f64().into_iter().enumerate().map(edge).collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_reads(arguments: &str, content: impl AsRef<[u8]>, expected: &str) {
    let shown = String::from_utf8_lossy(content.as_ref()).into_owned();
    let graph = read_graph(arguments, content).unwrap_or_else(|error| panic!("{error}: {shown:?}"));
    assert_eq!(edges(&graph), expected, "{shown:?}");
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    for (text, expected) in [
        (CITIES, CITY_EDGES),
        ("Oslo,Bern,2.5\nBern,Kyiv,-1\nKyiv,Oslo,30\n", CITY_EDGES),
        ("Source,Target,Weight\n5,7,0.25\n7,1,3\n1,5,4\n", "5-7:0.25 7-1:3 1-5:4"),
        ("5,7,0.25\n7,1,3\n1,5,4\n", "5-7:0.25 7-1:3 1-5:4"),
        ("5,7\n7,1\n", "5-7:1 7-1:1"),
    ] {
        for form in table_forms(text) {
            assert_reads("G.CSV", form, expected);
        }
    }
}

#[test]
fn columns_go_by_name_or_by_position() {
    for (flags, text) in [
        ("", "WEIGHT,id,Target,note,source\n3,9,2,,1\n4,8,5,x y,2\n"),
        ("", "# weight source target\n3 1 2\n4 2 5\n"),
        ("", "1 2 3 1289241911.7\n2 5 4 1289241941.5\n"),
        ("", "1 2  3\t1289241911\n2 5  4\t1289241941\n"),
        ("", "1 2 3 # first\n#1 9 9\n2 5 4\n"),
        ("", ",source,target,weight\n0,1,2,3\n1,2,5,4\n"),
        ("", "\"from\" \"to\" \"weight\"\n\"1\" 1 2 3\n\"2\" 2 5 4\n"),
        ("--weight-column km", "source,target,weight,km\n1,2,0,3\n2,5,0,4\n"),
        ("--weight-column 3", "1,2,x,3\n2,5,y,4\n"),
        ("--ignore-columns 0", "0,1,2,3\n1,2,5,4\n"),
        ("--source-column b --target-column a --weight-column c", "a,b,c,d\n2,1,3,0\n5,2,4,0\n"),
        ("--skip-lines 1", "3 2\n1 2 3\n2 5 4\n"),
        ("--delimiter |", "1|2|3\n2|5|4\n"),
    ] {
        assert_reads(&format!("g.txt {flags}"), text, "1-2:3 2-5:4");
    }
    assert_reads("g.csv --weight-column none", CITIES, "Oslo-Bern:1 Bern-Kyiv:1 Kyiv-Oslo:1");
}

#[test]
fn names_stay_as_written() {
    assert_reads("g.txt", "007 7\n7 +7\n-0 0\n7.0 7\n", "007-7:1 7-+7:1 -0-0:1 7.0-7:1");
    assert_reads(
        "g.csv",
        "Route 66,Gate 1 A,5\nGate 1 A,NA,6\n",
        "Route 66-Gate 1 A:5 Gate 1 A-NA:6",
    );
    assert_reads(
        "g.tsv --source-column 0 --target-column 1 --weight-column 2",
        "Room 1\t5\t6\nRoom 2\t5\t7\n",
        "Room 1-5:6 Room 2-5:7",
    );
    assert_reads(
        "g.csv",
        "\"Doe, J\",\"a \"\"b\"\"\nc\",1\n5\" disk,x,2\n",
        "Doe, J-a \"b\"\nc:1 5\" disk-x:2",
    );
    assert_reads("g.csv", "a,b,1\nsource,target,2\n", "a-b:1 source-target:2");
    assert_reads("g.csv --comments none", "#rust,#go,3\n", "#rust-#go:3");
    assert_reads("g.csv --encoding latin1", b"K\xf6ln,Bern,3\n", "Köln-Bern:3");
    assert_reads("g.csv", "K\u{f6}ln,a,1\nKo\u{308}ln,b,2\n", "Köln-a:1 Köln-b:2");
}

#[test]
fn ids_of_any_size_are_numbered_in_order() {
    let labels = |text: &str| read_graph("g.txt", text).unwrap().labels().clone();
    assert_eq!(labels("5 1000000000000\n"), Labels::Integers(vec![5, 1_000_000_000_000]));
    assert_eq!(labels("4 3\n5 5\n"), Labels::Consecutive { first_id: 3 });
    assert_reads("g.txt", "18446744073709551615 1\n", "18446744073709551615-1:1");

    let lists = prop::sample::select(vec![0, 20, 32, 57]).prop_flat_map(|shift| {
        let id = || any::<u64>().prop_map(move |id| (id >> shift) as i64);
        prop::collection::vec((id(), id()), 1..40)
    });
    for_all(200, lists, |pairs| {
        let line = |(row, (u, v)): (usize, &(i64, i64))| format!("{u} {v} {row}\n");
        let text: String = pairs.iter().enumerate().map(line).collect();
        let input = read_graph("g.txt", &text).unwrap();
        let distinct: BTreeSet<i64> = pairs.iter().flat_map(|&(u, v)| [u, v]).collect();
        let labels = (0..input.vertex_count()).map(|it| label(input.labels(), it));
        assert!(labels.eq(distinct.iter().map(i64::to_string)));
        let proper = pairs.iter().enumerate().filter(|(_, (u, v))| u != v);
        let expected: Vec<_> = proper.map(|(row, (u, v))| format!("{u}-{v}:{row}")).collect();
        assert_eq!(edges(&input), expected.join(" "));
    });
}

#[test]
fn a_late_name_or_weight_changes_the_whole_table() {
    let rows: String = (0..200_000).map(|row| format!("{row},{},7\n,,\n", row + 1)).collect();
    for (last, vertices) in [("0,1,0.5", 200_001), ("0,-9,-1", 200_002), ("0,x,1", 200_002)] {
        let input = read_graph("g.csv", format!("{rows}{last}")).unwrap();
        assert_eq!(input.vertex_count(), vertices);
        let all = edges(&input);
        assert!(all.starts_with("0-1:7 1-2:7 ") && all.contains(" 199999-200000:7 0-"));
    }
    assert_refused(read_graph("g.csv", format!("{rows}1,2,x")), &["line 400001"]);
}

/// The shortcut for plain rows is never taken on a line without its end.
#[test]
fn a_row_reads_the_same_with_and_without_its_line_end() {
    let cell = "-?[0-9]{1,2}(|[0-9]{8}|[0-9]{18}|\\.5|e1|,5|x| |\t)";
    let rows = (prop::sample::select(vec![",", ";", "\t", " "]), prop::collection::vec(cell, 2..6));
    for_all(400, rows, |(delimiter, cells)| {
        let text =
            "source,target,weight,id\n1,2,3,4\n".replace(',', delimiter) + &cells.join(delimiter);
        let outcome = |end: &str| match read_graph("g.txt", text.clone() + end) {
            Ok(input) => Ok(input),
            Err(mst_cluster::Error::Input { line, cause, .. }) => Err((line, cause)),
            Err(other) => panic!("{other}"),
        };
        assert_eq!(outcome(""), outcome("\n"), "{text:?}");
    });
}

#[test]
fn what_was_once_a_guess_is_plain_or_stops() {
    for (text, expected) in [
        ("Roads\nsource,target\n1,2\n", "1-2:1"),
        ("from,to,cost\nx,y,3\n", "x-y:3"),
        ("Oslo,Bern,1\nBERN.,Kyiv,2\n", "Oslo-Bern:1 BERN.-Kyiv:2"),
        ("1,2.0\n2,3.0\n", "1-2:1 2-3:1"),
        ("9,1e+05\n100000,7\n", "9-100000:1 100000-7:1"),
        (",0,1,2\n0,5,6,0.5\n1,6,7,2\n", "5-6:0.5 6-7:2"),
    ] {
        assert_reads("g.csv", text, expected);
    }
    for (text, mention) in [
        ("1,2,5\n2,3,\n3,4\n", "line 2"),
        ("person,friend\nAnn,Bob\n", "--header yes"),
        ("1,2\n2,NA\n", "line 2"),
        ("3 2\n0 1\n1 2\n", "--skip-lines 1"),
        ("0.5,1.5\n", "--points"),
        ("a,b,score\n1,2,3\n", "--weight-column score"),
        ("Survey of 2020\n\na b 1\nb c 2\n", "--skip-lines 2"),
        ("the cat 1\n# cat 2\nof the 4\n", "--comments"),
        ("0,1,2\n5,6,0.5\n6,7,1.0\n", "--header yes"),
    ] {
        assert_refused(read_graph("g.csv", text), &[mention]);
    }
}

#[test]
fn what_is_ambiguous_or_broken_names_its_line_and_the_way_out() {
    for (text, mentions) in [
        ("source,target,time\n1,2,3\n", ["line 1", "--weight-column"]),
        ("a,b,c,d\n1,2,3,4\n", ["line 1", "--source-column"]),
        ("source,target,weight,Weight\n1,2,3,4\n", ["line 1", "--weight-column"]),
        ("target,weight\nBern,2\n", ["line 1", "two columns"]),
        ("1\n2\n", ["line 1", "two columns"]),
        ("Oslo,Bern,far\nBern,Kyiv,1\n", ["line 1", "--header"]),
        ("Oslo,Bern,n/a\nBern,Kyiv,1\n", ["line 1", "`n/a`"]),
        ("a,b,knows\n", ["`knows`", "--source-column SOURCE"]),
        ("3 2\n1 2 5\n2 3 6\n", ["line 1", "--skip-lines 1"]),
        ("0,2,3,4\n2,0,1,7\n3,1,0,9\n4,7,9,0\n", ["square matrix", "--metric precomputed"]),
        ("0,1,2\n0,1,1\n1,0,0\n1,0,0\n", ["square matrix", "--source-column"]),
        ("0 1 {'cost': 4, 'kind': 'road'}\n", ["cost", "--weight-column"]),
        ("a,b,1\n#c,b,2\n", ["line 2", "--comments none"]),
        ("1,2,3\n#REF!,2,4\n", ["line 2", "`#REF!`"]),
        ("#a,#b,1\n", ["line 1", "--comments none"]),
        ("a\tb\t1,234\n", ["thousands", "--decimal-comma"]),
        ("a;b;1.234\nb;c;2,5\n", ["line 2", "thousands"]),
        ("source,target,weight\na,b,2,5\n", ["decimals", "--weight-column"]),
        ("1 2 3\n2 3 4\n4\n", ["line 3", "has 1"]),
        ("a,b,1\nTotal,,1\n", ["line 2", "names no vertex"]),
        ("source,target\n1,2\nsource,target\n2,3\n", ["line 3", "header"]),
        ("a,b,1\n\"c,d,2\n\"e,f,3\n", ["line 2", "quote"]),
        ("a,b,1\nc,d,\"2", ["line 2", "quote"]),
        ("a\0,b,1\n", ["line 1", "NUL"]),
        ("# Nodes: 3 Edges: 3\n1\t2\n", ["3 edges", "has 1"]),
        ("% sym unweighted\n% 1 3 3\n1 2\n2 3\n", ["1 edges", "has 2"]),
    ] {
        assert_refused(read_graph("g.csv", text), &mentions);
    }
    assert_refused(read_graph("g.csv", b"a,b,1\nK\xf6ln,b,2\n"), &["line 2", "--encoding"]);
    assert_refused(read_graph("g.csv --weight-column km", CITIES), &["`km`", "`source`, `target`"]);
    assert_refused(
        read_graph("g.txt", format!("2 30\n{}", "0 1\n".repeat(30))),
        &["--skip-lines 1"],
    );
    assert_reads("g.tsv --decimal-comma", "a\tb\t1,234\n", "a-b:1.234");
}

#[test]
fn snap_and_konect_comments_are_understood() {
    assert_reads(
        "g.txt",
        "# Nodes: 2 Edges: 2\n# FromNodeId\tToNodeId\n1\t2\n2\t1\n2\t2\n",
        "1-2:1",
    );
    assert_reads(
        "out.g",
        "% bip unweighted\n% 2 1 2\n1 1\n1 2\n",
        "left:1-right:1:1 left:1-right:2:1",
    );
}

#[test]
fn networkx_attributes_give_the_weight() {
    for (text, expected) in [
        ("0 1 {'weight': 4}\n1 2 {'weight': 2.5}\n", "0-1:4 1-2:2.5"),
        ("New York\tBoston\t{'kind': 'a', 'weight': 5}\n", "New York-Boston:5"),
        ("1,2,{'weight': 1, 'kind': 'a'}\n", "1-2:1"),
        ("0 1 {}\r\n1 2 {}", "0-1:1 1-2:1"),
        (
            "a b {'kind': 'x, y', 'weight': np.float64(0.5)}\nb c {'weight': 3, 'kind': 'z'}\n",
            "a-b:0.5 b-c:3",
        ),
    ] {
        assert_reads("g.edgelist", text, expected);
    }
}

#[test]
fn another_programs_format_is_named() {
    let folder = Folder::with("in.ods", "PK\x03\x04");
    folder.write("in.gml", "graph [\n  node [\n    id 0\n  ]\n]\n");
    folder.write("in.net", "1 2 3\n");
    folder.assert_fails("mst in.ods --cpu", 1, &[".ods files", "CSV"]);
    folder.assert_fails("knn in.ods -k 1 --cpu", 1, &[".ods files", "CSV"]);
    folder.assert_fails("color in.gml --cpu", 1, &[".gml files", "write_graphml"]);
    assert_eq!(folder.summary("mst in.net --cpu")["total_weight"], 3);
}

#[test]
fn results_join_back_to_the_table_and_stay_text() {
    let table =
        "# x\nsource,target,weight\n=1+1,=1+1,0\n\n=1+1,'=1+1,5\n'=1+1,007,6\n007,\" @a\",7\n";
    let folder = Folder::with("in.csv", table);
    folder.summary("mst in.csv --cpu -o out.csv");
    assert_eq!(
        folder.text("out.csv"),
        "source,target,weight,edge\n\"'=1+1\",\"''=1+1\",5,1\n\"''=1+1\",\"007\",6,2\n\"007\",\"' @a\",7,3\n"
    );
}

#[test]
fn a_config_and_a_result_keep_the_input_flags() {
    let config = "[input]\rpath = 'in.txt'\rweight_column = 3\rignore_columns = ['2']\r[mst]\r";
    let folder = Folder::with("job.toml", format!("\u{feff}{config}"));
    folder.write("in.txt", "1 2 9 4\n2 3 9 5\n");
    assert_eq!(folder.summary("run job.toml --cpu -o out.h5")["total_weight"], 9);
    folder.summary("verify out.h5 in.txt");
}
