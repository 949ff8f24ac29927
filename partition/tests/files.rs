//! Reading partition files.

use mst_cluster_partition::parse_partition_file;

#[test]
fn line_endings_and_trailing_blanks_do_not_matter() {
    for text in ["0\n65535\n1\n", "0\r\n65535\r\n1\r\n\r\n \n", "\u{feff}0\n 65535\t\n1"] {
        assert_eq!(parse_partition_file(text, 3), Ok(vec![0, 65535, 1]), "{text:?}");
    }
    assert_eq!(parse_partition_file("\n", 0), Ok(vec![]));
}

#[test]
fn a_fault_names_its_line() {
    for (text, line, found) in [
        ("0\n-1\n1\n", 2, "\"-1\""),
        ("0\n1\n65536\n", 3, "\"65536\""),
        ("0 1\n1\n1\n", 1, "\"0 1\""),
        ("0\n\n1\n1\n", 2, "a blank line"),
        ("0\n1\n1\n0\n", 4, "3 vertices"),
    ] {
        let error = parse_partition_file(text, 3).unwrap_err();
        assert!(error.line == Some(line) && error.cause.ends_with(found), "{error}");
    }
}

#[test]
fn a_short_file_gives_both_counts() {
    let error = parse_partition_file("0\n1\n", u32::MAX - 1).unwrap_err();
    assert_eq!(error.to_string(), "2 part numbers, but the graph has 4294967294 vertices");
}
