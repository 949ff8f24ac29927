//! Point sets, in every format and as people save them.

use bytemuck::cast_slice;
use mst_cluster::{Coordinates, Labels, Metric, Points};

use crate::reading::{assert_refused, hdf5_file, npy, put, read_points, saved_forms, table_forms};
use crate::real_data::table;
use crate::results::SMALL;
use crate::support::Folder;

const UNNAMED: Labels = Labels::Consecutive { first_id: 0 };
const VALUES: [f64; 6] = [1.5, -2.0, 3.0, 4.25, 5.0, 6.0];
pub const NAMED: &str = "gene,x,y\na,1.5,-2\nb,3,4.25\nc,5,6\n";
pub const ARFF: &str = "% made up\n@RELATION r\n@attribute 'the name' string\n@attribute x REAL\n\
    @attribute y numeric\n@attribute class {0, 1}\n@data\na,1.5,-2,0\n'b',3,4.25,1\nc,5,6,1\n";
pub const TSPLIB: &str =
    "NAME: t\nDIMENSION : 3\nNODE_COORD_SECTION\n1 1.5 -2\n2 3 4.25\n3 5e0 6\nEOF\n";

fn names(names: &[&str]) -> Labels {
    Labels::Names(names.iter().map(ToString::to_string).collect())
}

type Content = (usize, Coordinates<'static>, Labels);

fn points(dimensions: usize, values: &[f64], labels: Labels) -> Content {
    (dimensions, values.to_vec().into(), labels)
}

fn content_of(points: Points<'static>) -> Content {
    (points.dimensions(), points.coordinates().clone(), points.labels().clone())
}

#[track_caller]
fn assert_reads(arguments: &str, content: impl AsRef<[u8]>, expected: &Content) {
    let shown = String::from_utf8_lossy(content.as_ref()).into_owned();
    let read = read_points(arguments, content).unwrap_or_else(|it| panic!("{it}: {shown:?}"));
    assert_eq!(&content_of(read), expected, "{shown:?}");
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    for (text, labels) in [
        (NAMED, names(&["a", "b", "c"])),
        ("a,1.5,-2\nb,3,4.25\nc,5,6\n", names(&["a", "b", "c"])),
        ("x,y\n1.5,-2\n3,4.25\n5,6\n", UNNAMED),
        ("1.5,-2\n3,4.25\n5,6\n", UNNAMED),
    ] {
        for form in table_forms(text) {
            assert_reads("P.CSV", form, &points(2, &VALUES, labels.clone()));
        }
    }
}

#[test]
fn row_names_are_told_from_coordinates() {
    for (text, labels) in [
        (",0,1\n0,1.5,-2\n1,3,4.25\n2,5,6\n", UNNAMED),
        ("\tx\ty\n9\t1.5\t-2\n7\t3\t4.25\n8\t5\t6\n", Labels::Integers(vec![9, 7, 8])),
        ("\"x\" \"y\"\n\"4\" 1.5 -2\n\"5\" 3 4.25\n\"6\" 5 6", Labels::Consecutive { first_id: 4 }),
        ("ID,2019,2020\n007,1.5,-2\n7,3,4.25\n8,5,6\n", names(&["007", "7", "8"])),
        ("x,y\n\"a,\"\"\n\",1.5,-2\nNA,3,4.25\nc,5,6\n", names(&["a,\"\n", "NA", "c"])),
    ] {
        assert_reads("p.txt", text, &points(2, &VALUES, labels));
    }
    assert_reads("p.csv", "x\n1.5\n-2\n", &points(1, &VALUES[..2], UNNAMED));
    assert_refused(read_points("p.csv", format!("{NAMED}Total,9.5,8.25")), &["`Total`"]);
    assert_reads("p.csv", "1.5,-2", &points(2, &VALUES[..2], UNNAMED));
}

#[test]
fn one_column_keeps_its_row_names_apart() {
    for (text, first_id) in [
        (",x\n0,1.5\n1,-2\n", 0),
        (",0\n0,1.5\n1,-2\n", 0),
        ("\"\",\"x\"\n\"1\",1.5\n\"2\",-2\n", 1),
        ("\"x\"\n\"1\" 1.5\n\"2\" -2\n", 1),
    ] {
        assert_reads("p.csv", text, &points(1, &VALUES[..2], Labels::Consecutive { first_id }));
    }
    for title in ["\"Title\"\n\"1.5\",\"-2\"\n\"3\",\"4.25\"\n", ",Title\n1.5,-2\n3,4.25\n"] {
        assert_reads("p.csv", title, &points(2, &VALUES[..4], UNNAMED));
    }
}

#[test]
fn a_row_is_plainly_a_point_or_the_run_stops() {
    for (text, count) in [
        ("country,2019,2020\nFR,5.5,7\nUK,9,9\n", 2),
        ("x,y\nA,2019,1820\nB,10,20\nnode,7,9\n", 3),
        ("1,2,3\n4,5,6\n", 2),
        (",0,1,2\n0,1.5,2,3\n1,4,5.5,6\n", 2),
        ("FR,1958,2002\nUK,1973,2020\n", 2),
        ("x,y\n1,2\n3,4\n,\n", 2),
    ] {
        assert_eq!(read_points("p.csv", text).unwrap().count(), count, "{text}");
    }
    for (text, mention) in [
        ("time,0,10,20\na,5,1,2\nb,7,7,7\n", "--header"),
        ("0\n5.5\n6.5\n7.5\n8.5\n", "--header"),
        ("x,y\n1,2\n,\n3,4\n", "line 3"),
        ("name,x,y\na,1,2\n# of cats,3,4\nc,5,5\n", "--comments"),
    ] {
        assert_refused(read_points("p.csv", text), &[mention]);
    }
}

#[test]
fn haversine_follows_a_header_that_puts_longitude_first() {
    for text in [
        "lat,lon\n60,10\n60,11\n",
        "name,Longitude,Latitude\na,10,60\nb,11,60\n",
        "colony_lon,colony_lat\n10,60\n11,60\n",
        "# lon lat\n10 60\n11 60\n",
    ] {
        let folder = Folder::with("in.csv", text);
        let summary = folder.summary("mst in.csv --points --metric haversine --cpu -o out.h5");
        assert!((summary["total_weight"].as_f64().unwrap() - 0.008_726_563).abs() < 1e-8);
        folder.summary("verify out.h5 in.csv");
    }
}

#[test]
fn columns_are_left_out_before_transposing() {
    let rows = points(2, &VALUES, names(&["a", "b", "c"]));
    let columns = points(3, &[1.5, 3.0, 5.0, -2.0, 4.25, 6.0], names(&["x", "y"]));
    for ignored in ["", "--ignore-columns 0", "--ignore-columns Gene"] {
        assert_reads(&format!("p.csv {ignored}"), NAMED, &rows);
        assert_reads(&format!("p.csv {ignored} --transpose"), NAMED, &columns);
    }
    let doses = points(1, &[1.0, 2.0], names(&["5%", "10%"]));
    assert_reads("p.csv --ignore-columns 0", "dose,x\n5%,1\n10%,2\n", &doses);
    let flags = "p.csv --ignore-columns source,target";
    assert_reads(flags, "x,source,target\n1.5,3,0\n", &points(1, &[1.5], UNNAMED));
    let timed = "time,x,kind,y\n10,1.5,u,-2\n20,3,,4.25\n30,5,v,6\n";
    assert_reads("p.csv --transpose --ignore-columns time,2", timed, &columns);
    assert_reads("p.txt --ignore-columns z", "# x z\n1.5 7\n", &points(1, &[1.5], UNNAMED));
}

#[test]
fn a_bad_cell_is_named_with_the_way_out() {
    for (text, mentions) in [
        ("x,y\n1,2\n3,\n", ["line 3", "row 1 (from 0), `y`", "missing"]),
        ("1,NA\n3,4\n", ["line 1", "row 0 (from 0), column 1", "missing"]),
        (",2.5\n3,4\n", ["line 1", "row 0 (from 0), column 0", "missing"]),
        ("1,2\nnan,4\n", ["row 1 (from 0), column 0", "`nan`", "--ignore-columns 0"]),
        ("1,2\n3,-inf\n", ["row 1 (from 0), column 1", "not finite", "remove the row"]),
        ("1,2,setosa\n3,4,virginica\n", ["column 2", "`setosa`", "--columns 0,1"]),
        ("1.O,2\n3,4\n5,6\n", ["line 1", "--header yes", "--header no"]),
        ("1,2\n3,4\n5\n", ["line 3", "2 columns", "has 1"]),
        ("x,y\n1,2\n3,4,5\n6,7\n", ["line 3", "2 columns", "has 3"]),
        ("x,y\n1,2,3\n4,5,6\n", ["column 2", "no heading", "--columns x,y"]),
        ("1,9007199254740993\n", ["column 1", "no exact", "round"]),
        ("0,1\n.5,1\n.5,2\n.5,3\n", ["line 1", "--header yes", "--header no"]),
        ("nm,400,410,420\na,5,1,2\nb,7,7,7\n", ["line 1", "--header yes", "--header no"]),
        ("400,410,420\n0.1,0.2,0.4\n0.2,0.2,0.3\n", ["line 1", "--header yes", "--header no"]),
        ("nm,400.5,410.5,420.5\na,5,1,2\n", ["line 1", "--header yes", "--header no"]),
        ("price,y\n\"1,200.50\",1\n\"3,400.00\",5\n", ["`price`", "`1,200.50`", "plain numbers"]),
        ("share,y\n10%,1\n25%,5\n", ["`share`", "`10%`", "--columns y"]),
        ("TRUE,1\nFALSE,5\n", ["line 1", "`TRUE`", "--columns 1"]),
        ("source,target,weight\n1,2,5\n", ["line 1", "table of edges", "--columns"]),
        ("#DIV/0!,2\n3,4\n", ["line 1", "`#DIV/0!`", "remove the row"]),
        ("x\n1\n#N/A\n", ["line 3", "`#N/A`", "remove the row"]),
        ("a,1\n#b,2\nc,3\n", ["line 2", "`#b`", "--comments none"]),
        ("1\t1,234\n2\t5\n", ["line 1", "thousands", "--decimal-comma"]),
    ] {
        assert_refused(read_points("p.csv", text), &mentions);
    }
    assert_refused(read_points("p.csv", "# nothing\n"), &["no points"]);
    assert_refused(read_points("p.csv --ignore-columns z", NAMED), &["`z`", "`gene`, `x`"]);
    assert_refused(read_points("p.csv --ignore-columns 1,2", NAMED), &["no column of numbers"]);
    assert_refused(read_points("p.csv --weight-column 1", NAMED), &["does not apply"]);
    assert_refused(read_points("g.gr", SMALL), &["holds a graph"]);
}

#[test]
fn rows_keep_their_order_and_numbers_across_chunks() {
    let row = |index: u32| format!("\"point\n{index}\",{index}\n,\n");
    let text: String = (0..150_000).map(row).collect();
    let values: Vec<f64> = (0..150_000).map(f64::from).collect();
    let labels = Labels::Names((0..150_000).map(|index| format!("point\n{index}")).collect());
    assert!(content_of(read_points("p.csv", &text).unwrap()) == points(1, &values, labels));
    assert_refused(read_points("p.csv", text + "z,?"), &["line 450001", "row 150000"]);
}

#[test]
fn arff_and_tsplib_declare_their_columns() {
    for name in ["p.arff", "unnamed", "p.arff --ignore-columns class"] {
        for form in saved_forms(ARFF) {
            assert_reads(name, form, &points(2, &VALUES, names(&["a", "b", "c"])));
        }
    }
    for name in ["p.tsp", "unnamed", "p.tsp --ignore-columns 0"] {
        for form in saved_forms(TSPLIB) {
            assert_reads(name, form, &points(2, &VALUES, Labels::Consecutive { first_id: 1 }));
        }
    }
    for (from, to, mention) in [
        ("4.25", "?", "row 1 (from 0), `y`"),
        ("REAL", "{3, 5}", "--columns y"),
        ("a,1.5", "{1 1.5", "sparse"),
        ("@data", "", "line 8"),
    ] {
        assert_refused(read_points("p.arff", ARFF.replace(from, to)), &[mention]);
    }
    assert_refused(read_points("p.tsp", TSPLIB.replace(": 3", ": 4")), &["4 points", "has 3"]);
    assert_refused(read_points("p.tsp", TSPLIB.replace("NODE", "X")), &["NODE_COORD_SECTION"]);
}

#[test]
fn tsplib_distances_that_are_not_euclidean_are_not_taken_for_it() {
    for kind in ["MAN_2D", "MAX_2D", "ATT", "GEO"] {
        let folder = Folder::with("p.tsp", format!("EDGE_WEIGHT_TYPE: {kind}\n{TSPLIB}"));
        folder.assert_fails("mst p.tsp --points --cpu", 1, &[kind, "--metric"]);
        assert_eq!(folder.summary("mst p.tsp --metric manhattan --cpu")["total_weight"], 11.5);
    }
}

#[test]
fn arrays_keep_their_precision() {
    let narrow = VALUES.map(|value| value as f32);
    let in_f32 = (2, narrow.to_vec().into(), UNNAMED);
    assert_reads("p.npy", npy("<f4", "(3, 2)", false, cast_slice(&narrow)), &in_f32);
    let vectors = narrow.chunks(2).flat_map(|row| [2, row[0].to_bits(), row[1].to_bits()]);
    assert_reads("p.fvecs", cast_slice(&vectors.collect::<Vec<u32>>()), &in_f32);
    let file = hdf5_file(|file| put(file, "deep/x", &[3, 2], &narrow));
    assert_reads("p.h5", &file, &in_f32);
    assert_reads("p.h5.gz", crate::reading::gzip(&file), &in_f32);

    assert_reads("p.npy", npy("<f4", "(3L, 2L)", false, cast_slice(&narrow)), &in_f32);
    let halves = narrow.map(half::f16::from_f32);
    let file = npy("<f2", "(3, 2)", false, cast_slice(&halves.map(half::f16::to_bits)));
    assert_reads("p.npy", file, &(2, halves.to_vec().into(), UNNAMED));

    let stored = npy("<f8", "(2, 3)", true, cast_slice(&VALUES));
    assert_reads("unnamed --transpose", stored, &points(2, &VALUES, UNNAMED));
    let integers = npy(">i2", "(2,)", false, &[0, 3, 255, 254]);
    assert_reads("p.npy", integers, &points(1, &[3.0, -2.0], UNNAMED));
}

#[test]
fn broken_arrays_are_refused() {
    let with_nan = npy("<f8", "(2, 2)", false, cast_slice(&[1.0, 2.0, 3.0, f64::NAN]));
    assert_refused(
        read_points("p.npy --transpose --ignore-columns 0", &with_nan),
        &["row 1, column 1"],
    );
    assert_reads("p.npy --ignore-columns 1", &with_nan, &points(1, &[1.0, 3.0], UNNAMED));
    for (file, mention) in [
        (npy("<i8", "(1,)", false, cast_slice(&[(1i64 << 53) + 1])), "no exact"),
        (npy("<u8", "(1,)", false, &[255; 8]), "18446744073709551615"),
        (npy("<f8", "(9999999999, 9999999999)", false, &[0; 8]), "cut off"),
        (npy("<f4", "(1, 1, 2)", false, &[0; 8]), "reshape"),
        (npy("<f4", "(0, 99999999999)", false, &[]), "no points"),
        (npy("|O", "(1,)", false, &[0; 8]), "`|O`"),
        (npy("<c8", "(1,)", false, &[0; 8]), "`<c8`"),
    ] {
        assert_refused(read_points("p.npy", file), &[mention]);
    }
    assert_refused(read_points("p.fvecs", cast_slice(&[1, 0, 2, 0])), &["row 1", "2 values"]);
    assert_refused(read_points("p.fvecs", cast_slice(&[2, 0, 0, 2, 0])), &["cut off in row 1"]);
}

#[test]
fn a_dataset_is_named_only_among_several() {
    let file = hdf5_file(|file| {
        put(file, "train", &[3, 2], &VALUES);
        put(file, "test", &[1, 2], &[7u8, 8]);
        file.new_dataset::<f64>().chunk([9, 9]).shape([1 << 20, 1 << 8]).create("vast").unwrap();
    });
    assert_refused(read_points("p.h5", &file), &["--dataset", "/test, /train"]);
    assert_refused(read_points("p.h5 --dataset other", &file), &["`other`"]);
    assert_refused(read_points("p.h5 --dataset vast", &file), &["limit"]);
    assert_reads("p.h5 --dataset test", &file, &points(2, &[7.0, 8.0], UNNAMED));
}

#[test]
#[ignore = "needs MST_CLUSTER_DATA"]
fn real_data_has_its_published_sizes() {
    let (folder, rows) = table("expected-points.tsv");
    for row in rows {
        let (path, labels) = (&row["path"], &row["label_columns"]);
        let content = std::fs::read(folder.path(&format!("data/{path}"))).unwrap();
        let is_transposed = row["points_in"] == "columns";
        let transpose = if is_transposed { "--transpose" } else { "" };
        let flag = if labels.is_empty() { "" } else { "--ignore-columns" };
        let mut ways = vec![format!("{path} {transpose} {flag} {labels}")];
        if !is_transposed && (labels == "0" || row["format"] == "arff") {
            ways.push(path.clone());
        }
        for arguments in ways {
            let metric = (row["metric"] == "precomputed").then_some(Metric::Precomputed);
            let points = crate::reading::read_under(metric, &arguments, &content).unwrap();
            let sizes = [points.count().to_string(), points.dimensions().to_string()];
            assert_eq!(sizes, [&*row["n"], &*row["d"]], "{arguments}");
        }
    }
}
