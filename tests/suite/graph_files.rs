//! Reading and writing through real files.

use std::fmt::Write;

use mst_cluster::{Error, Graph, Labels, Weight, Weights};
use proptest::prelude::*;

use crate::reading::{put, read_graph};
use crate::support::Folder;

const PATH: &str = "c a path\np sp 3 4\na 1 2 7\na 2 1 7\nc between\na 3 3 1\na 3 2 5\n";

/// The file that `convert` makes, or its message.
fn written(name: &str, graph: &Graph) -> Result<Vec<u8>, String> {
    let folder = Folder::with(
        "in.h5",
        crate::reading::hdf5_file(|file| {
            let edges = [graph.edge_count()];
            put(file, "u", &edges, graph.u());
            put(file, "v", &edges, graph.v());
            match graph.weights() {
                Weights::U32(all) => put(file, "weight", &edges, all),
                Weights::I64(all) => put(file, "weight", &edges, all),
                Weights::F64(all) => put(file, "weight", &edges, all),
            }
        }),
    );
    let messages = folder.run(&format!("convert in.h5 -o {name}")).stderr;
    std::fs::read(folder.path(name)).map_err(|_| String::from_utf8(messages).unwrap())
}

/// Without its names and records.
fn bare(graph: Graph<'static>) -> Graph<'static> {
    Graph::new(
        graph.vertex_count(),
        graph.u().to_vec(),
        graph.v().to_vec(),
        Some(graph.weights().clone()),
    )
    .unwrap()
}

fn graph<W: Weight>(vertices: u32, edges: &[(u32, u32, W)]) -> Graph<'static> {
    Graph::from_edges(vertices, edges).unwrap()
}

fn egr(words: &[i32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Parallel edges with these weights, the first on line 2.
fn weighing(weights: &str) -> String {
    let arcs: Vec<_> = weights.split(' ').map(|weight| format!("a 1 2 {weight}\n")).collect();
    format!("p sp 2 {}\n{}", arcs.len(), arcs.concat())
}

#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, expected: &str) {
    let message = read_graph(name, bytes).expect_err(expected).to_string();
    assert!(message.contains(name) && message.contains(expected), "{message}");
}

#[test]
fn dimacs_reads_the_same_however_it_was_saved() {
    let expected = read_graph("g.gr", PATH).unwrap();
    assert_eq!(crate::edge_tables::edges(&expected), "1-2:7 3-2:5");
    let marked = format!("\u{feff}{PATH}");
    let forms = [
        PATH.into(),
        PATH.trim_end().into(),
        PATH.replace('\n', "\r\n").into(),
        PATH.replace('\n', "\r").into(),
        PATH.replace('\n', "\n\n").into(),
        PATH.replace('\n', " \t\n \n  ").into(),
        PATH.replace(' ', "\t  ").into(),
        PATH.replace("sp", "edge").replace("\na", "\nn 1 9\ne").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into_bytes(),
    ];
    for form in forms {
        assert_eq!(read_graph("g.GR", &form).unwrap(), expected);
        assert_eq!(read_graph("unnamed", &form).unwrap(), expected);
    }
}

#[test]
fn weights_are_one_only_if_none_is_given() {
    assert_refused("g.gr", "p sp 3 2\na 1 2 5\na 2 3\n", "line 3");
    assert_refused("g.gr", "p sp 3 2\na 2 3\na 1 2 5\n", "line 3");
    for text in ["p tw 3 1\n1 3", "p col 3 1\ne 1 3\n", "p sp 3 1\na 1 3 \n"] {
        assert_eq!(bare(read_graph("g.gr", text).unwrap()), graph(3, &[(0, 2, 1u32)]));
    }
}

#[test]
fn weights_take_the_narrowest_exact_type() {
    for (weights, expected) in [
        ("0 +3 4294967295", Weights::U32(vec![0, 3, u32::MAX].into())),
        ("1 4294967296", Weights::I64(vec![1, 1 << 32].into())),
        (
            "9007199254740993 -9223372036854775808",
            Weights::I64(vec![(1 << 53) + 1, i64::MIN].into()),
        ),
        ("1 -2 1e-9 -inf 0e5", Weights::F64(vec![1.0, -2.0, 1e-9, f64::NEG_INFINITY, 0.0].into())),
        ("9007199254740994 .5 5e-324", Weights::F64(vec![9007199254740994.0, 0.5, 5e-324].into())),
    ] {
        assert_eq!(read_graph("g.gr", weighing(weights)).unwrap().weights(), &expected);
    }
}

#[test]
fn weights_that_would_change_are_refused() {
    for (weights, expected) in [
        ("1 NaN", "line 3: the weight `NaN` is NaN"),
        ("1e999", "line 2: the weight `1e999` is too large"),
        ("-1e-999", "line 2: the weight `-1e-999` is too close to 0"),
        ("9223372036854775808", "line 2: the weight `9223372036854775808` is beyond"),
        ("9007199254740993 0.5", "line 2: the weight 9007199254740993 has no exact"),
        ("0.5 9223372036854775807", "line 3: the weight 9223372036854775807 has no exact"),
        ("1,5", "line 2: the weight `1,5` is not a number"),
    ] {
        assert_refused("g.gr", weighing(weights), expected);
    }
}

#[test]
fn broken_dimacs_is_refused_with_line_and_cause() {
    for (text, expected) in [
        ("", "empty"),
        ("c\na 1 2 3\n", "line 2: expected a header"),
        ("p max 2 1\n", "line 1: the problem `max`"),
        ("p sp 2\n", "line 1: the header must end in two counts"),
        ("p sp 2 999999999999999999\n", "arcs would need"),
        ("p sp 4294967295 0\n", "line 1: 4294967295 vertices"),
        ("p sp 2 3\na 1 2 3\n", "declares 3 records, but the file has 1; it is probably cut off"),
        ("p sp 2 3\na 1 2 3\na 1", "declares 3 records, but the file has 2"),
        ("p sp 2 1\na 1 2 3\nc\na 1 2 3\na 9\n", "line 4: too many records"),
        ("p sp 2 1\na 1 2 3\np sp 2 1\n", "line 3: expected `a SOURCE"),
        ("p sp 2 1\r\n\r\na 1 3 3\r\n", "line 3: the vertex id `3` is out of range"),
        ("p sp 2 1\r\ra 0 1 3\r", "line 3: the vertex id `0` is out of range"),
        ("p sp 2 1\na 1 18446744073709551617 3\n", "out of range"),
        ("p sp 2 1\na 1 2.0 3\n", "but found `2.0`"),
        ("p sp 2 1\na 1 2 3 4\n", "but found `4`"),
        ("p sp 2 1\na 1\n2 3\n", "line 2: expected"),
        ("p tw 2 1\n1 2 3\n", "but found `3`"),
    ] {
        assert_refused("g.gr", text, expected);
    }
}

#[test]
fn the_first_bad_line_of_many_chunks_is_named() {
    let mut text = "p sp 9 400000\r\n".to_owned();
    for line in 2..400_002 {
        let target = if line >= 150_000 && line % 1000 == 0 { 10 } else { 2 };
        write!(text, "a 1 {target} 5\r\n").unwrap();
    }
    assert_refused("g.gr", text, "line 150000:");
}

#[test]
fn only_a_whole_johnson_graph_may_declare_twice_its_edges() {
    let whole = "c FILE: DSJC4.5\np edge 4 6\ne 2 1\ne 3 1\ne 4 2\n";
    assert_eq!(read_graph("g.col", whole).unwrap().edge_count(), 3);
    for (from, to) in [("DSJC", "x"), ("e 4 2", "e 3 2"), ("e 3 1", "e 1 2"), ("4 6", "4 7")] {
        assert_refused("g.col", whole.replace(from, to), "cut off");
    }
}

#[test]
fn egr_weights_are_optional_and_signed() {
    let unweighted = [4, 3, 0, 1, 1, 3, 3, 2, 0, 3];
    let input = read_graph("unnamed", egr(&unweighted)).unwrap();
    assert_eq!(bare(input.clone()), graph(4, &[(0, 2, 1u32), (2, 3, 1)]));
    assert_eq!(*input.labels(), Labels::Consecutive { first_id: 0 });
    let input = read_graph("g.egr", [egr(&unweighted), egr(&[-5, -5, 6])].concat()).unwrap();
    assert_eq!(bare(input.clone()), graph(4, &[(0, 2, -5i64), (2, 3, 6)]));
}

#[test]
fn broken_egr_is_refused() {
    assert_refused("g.egr", egr(&[2]), "8 bytes");
    assert_refused("g.egr", egr(&[-2, 0]), "not an .egr file");
    assert_refused("g.egr", egr(&[2, 2, 0, 1, 2, 1]), "take 28 bytes, or 36 with weights");
    assert_refused("g.egr", egr(&[2, 2, 0, 1, 1, 1, 0]), "from 0 to 1, not from 0 to 2");
    assert_refused("g.egr", egr(&[2, 2, 0, 3, 2, 1, 0]), "decrease after vertex 1");
    assert_refused("g.egr", egr(&[2, 2, 0, 1, 2, 1, -1]), "target -1 of arc 1 is out of range");
}

#[test]
fn written_files_list_both_directions() {
    let graph = graph(3, &[(2, 0, 7i64), (0, 1, -3)]);
    assert_eq!(
        written("g.gr", &graph).unwrap(),
        b"p sp 3 4\na 3 1 7\na 1 3 7\na 1 2 -3\na 2 1 -3\n"
    );
    assert_eq!(
        written("g.egr", &graph).unwrap(),
        egr(&[3, 4, 0, 2, 3, 4, 1, 2, 0, 0, -3, 7, -3, 7])
    );
}

#[test]
fn graphs_survive_a_round_trip() {
    // Ordered as .egr orders them, with a hub and lone vertices that span several pieces.
    let hub = (1..70_000).map(|leaf| (0, leaf, leaf % 7));
    let edges: Vec<_> = hub.chain((150_000..160_000).map(|it| (it, it + 2, it))).collect();
    for (vertices, edges) in [(200_000, &edges[..]), (0, &[]), (1, &[])] {
        let arcs: String = edges
            .iter()
            .map(|(u, v, weight)| format!("a {} {} {weight}\n", u + 1, v + 1))
            .collect();
        let folder = Folder::with("in.gr", format!("p sp {vertices} {}\n{arcs}", edges.len()));
        for name in ["g.gr", "g.egr", "g.GR.GZ", "g.egr.xz", "g.dimacs.zst", "g.egr.bz2"] {
            folder.summary(&format!("convert in.gr {name}"));
            assert!(
                bare(Graph::read(folder.path(name), &Default::default()).unwrap())
                    == graph(vertices, edges)
            );
        }
    }
}

#[test]
fn dimacs_keeps_floats_exactly() {
    for weights in [&[1.0, 2.0][..], &[0.1 + 0.2, 1e300, 5e-324, 1e15, f64::INFINITY]] {
        let graph = graph(2, &weights.iter().map(|&weight| (0, 1, weight)).collect::<Vec<_>>());
        assert_eq!(bare(read_graph("g.gr", written("g.gr", &graph).unwrap()).unwrap()), graph);
    }
}

#[test]
fn egr_refuses_what_int32_cannot_hold() {
    let graphs =
        [graph(2, &[(0, 1, 1u32 << 31)]), graph(2, &[(0, 1, i64::MIN)]), graph(2, &[(0, 1, 0.5)])];
    for graph in graphs {
        assert!(written("g.egr", &graph).unwrap_err().contains("cannot hold"));
    }
}

#[test]
fn an_unknown_output_extension_is_wrong_usage() {
    for name in ["g.txt", "g.gz", "gr"] {
        Folder::with("in.gr", PATH).assert_fails(&format!("convert in.gr {name}"), 2, &[".egr"]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::with_cases(2000)
    })]

    /// The shortcut for plain lines is never taken near the end of the text.
    #[test]
    fn a_line_reads_the_same_at_the_end_and_before_it(
        header in "p (sp|edge|tw) 500 1",
        line in "([ae][ \t])?[0-9]{1,3}([ \t]{1,2}-?[0-9]{1,3}){1,2}(|[0-9]{6}|\\.5| |x)\r?",
    ) {
        let outcome = |padding: usize| {
            let text = format!("{header}\n{line}\n{}", " ".repeat(padding));
            read_graph("g.gr", text).map_err(|error| match error {
                Error::Input { line, cause, .. } => (line, cause),
                other => panic!("{other}"),
            })
        };
        prop_assert_eq!(outcome(0), outcome(64));
    }

    #[test]
    fn damaged_files_never_panic(
        edits in prop::collection::vec(
            (0..64usize, prop::sample::select(b"\0\x01\x03\xff\n\r\t -.019acenp".to_vec())),
            0..4,
        ),
        length in 0..200usize,
    ) {
        let csr = egr(&[3, 4, 0, 1, 3, 4, 1, 0, 2, 1, 7, 7, 5, 5]);
        for (name, mut bytes) in [("g.gr", PATH.as_bytes().to_vec()), ("g.egr", csr)] {
            let size = bytes.len();
            edits.iter().for_each(|&(at, byte)| bytes[at % size] = byte);
            bytes.truncate(length);
            assert!(matches!(read_graph(name, bytes), Ok(_) | Err(Error::Input { .. })));
        }
    }
}
