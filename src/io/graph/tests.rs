//! Reading and writing through real files.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use proptest::prelude::*;

use super::*;
use crate::model::{Bits, Graph, Labels, Records, Weight, Weights};
use crate::progress::Silent;

const PATH: &str = "c a path\np sp 3 4\na 1 2 7\na 2 1 7\nc between\na 3 3 1\na 3 2 5\n";

fn read_named(name: &str, bytes: impl AsRef<[u8]>) -> Result<InputGraph> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    read(&Source::open(&path, &Silent)?, &InputSettings::default(), Goal::Minimum, &Silent)
}

fn written(name: &str, graph: &Graph) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let labels = Labels::Consecutive { first_id: 0 };
    let input = InputGraph { graph: graph.clone(), labels, records: Records::All };
    write(&input, Format::of_output(&path)?, &Destination::check(&path, &[])?, &Silent)?;
    Ok(fs::read(path).unwrap())
}

fn graph<W: Weight>(vertices: u32, edges: &[(u32, u32, W)]) -> Graph {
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
    let message = read_named(name, bytes).expect_err(expected).to_string();
    assert!(message.contains(name) && message.contains(expected), "{message}");
}

#[test]
fn dimacs_reads_the_same_however_it_was_saved() {
    let expected = InputGraph {
        graph: graph(3, &[(0, 1, 7u32), (2, 1, 5)]),
        labels: Labels::Consecutive { first_id: 1 },
        records: Records::Kept(Bits::from_words(vec![0b1001])),
    };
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
        assert_eq!(read_named("g.GR", &form).unwrap(), expected);
        assert_eq!(read_named("unnamed", &form).unwrap(), expected);
    }
}

#[test]
fn a_missing_weight_is_one() {
    for text in ["p tw 3 1\n1 3", "p col 3 1\ne 1 3\n", "p sp 3 1\na 1 3 \n"] {
        assert_eq!(read_named("g.gr", text).unwrap().graph, graph(3, &[(0, 2, 1u32)]));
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
        assert_eq!(read_named("g.gr", weighing(weights)).unwrap().graph.weights(), &expected);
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
    assert_eq!(read_named("g.col", whole).unwrap().graph.edge_count(), 3);
    for (from, to) in [("DSJC", "x"), ("e 4 2", "e 3 2"), ("e 3 1", "e 1 2"), ("4 6", "4 7")] {
        assert_refused("g.col", whole.replace(from, to), "cut off");
    }
}

#[test]
fn egr_weights_are_optional_and_signed() {
    let unweighted = [4, 3, 0, 1, 1, 3, 3, 2, 0, 3];
    let input = read_named("unnamed", egr(&unweighted)).unwrap();
    assert_eq!(input.graph, graph(4, &[(0, 2, 1u32), (2, 3, 1)]));
    assert_eq!(input.labels, Labels::Consecutive { first_id: 0 });
    let input = read_named("g.egr", [egr(&unweighted), egr(&[-5, -5, 6])].concat()).unwrap();
    assert_eq!(input.graph, graph(4, &[(0, 2, -5i64), (2, 3, 6)]));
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
    let graph = graph(4, &[(2, 0, 7i64), (0, 1, -3)]);
    assert_eq!(
        written("g.gr", &graph).unwrap(),
        b"p sp 4 4\na 3 1 7\na 1 3 7\na 1 2 -3\na 2 1 -3\n"
    );
    let words = [4, 4, 0, 2, 3, 4, 4, 1, 2, 0, 0, -3, 7, -3, 7];
    assert_eq!(written("g.egr", &graph).unwrap(), egr(&words));
}

#[test]
fn graphs_survive_a_round_trip() {
    // Ordered as .egr orders them, with a hub and lone vertices that span several pieces.
    let hub = (1..70_000).map(|leaf| (0, leaf, leaf % 7));
    let edges: Vec<_> = hub.chain((150_000..160_000).map(|it| (it, it + 2, it))).collect();
    for graph in [graph(200_000, &edges), graph::<u32>(0, &[]), graph::<u32>(1, &[])] {
        for name in ["g.gr", "g.egr", "g.GR.GZ", "g.egr.xz", "g.dimacs.zst", "g.egr.bz2"] {
            assert!(read_named(name, written(name, &graph).unwrap()).unwrap().graph == graph);
        }
    }
}

#[test]
fn dimacs_keeps_floats_exactly() {
    for weights in [&[1.0, 2.0][..], &[0.1 + 0.2, 1e300, 5e-324, 1e15, f64::INFINITY]] {
        let graph = graph(2, &weights.iter().map(|&weight| (0, 1, weight)).collect::<Vec<_>>());
        assert_eq!(read_named("g.gr", written("g.gr", &graph).unwrap()).unwrap().graph, graph);
    }
}

#[test]
fn egr_refuses_what_int32_cannot_hold() {
    let graphs = [
        graph(2, &[(0, 1, 1u32 << 31)]),
        graph(2, &[(0, 1, i64::MIN)]),
        graph(2, &[(0, 1, 0.5)]),
        graph::<u32>(1 << 31, &[]),
    ];
    for graph in graphs {
        assert!(written("g.egr", &graph).unwrap_err().to_string().contains("cannot hold"));
    }
}

#[test]
fn an_unknown_output_extension_is_wrong_usage() {
    for name in ["g.txt", "g.gz", "gr"] {
        let error = Format::of_output(Path::new(name)).unwrap_err();
        assert!(matches!(error, Error::Usage(message) if message.contains(".egr")));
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
            read_named("g.gr", text).map_err(|error| match error {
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
            assert!(matches!(read_named(name, bytes), Ok(_) | Err(Error::Input { .. })));
        }
    }
}
