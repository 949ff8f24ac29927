//! Tables that are easy to misread, and ordinary ones that are easy to refuse. ` / ` ends a line.

use clap::ValueEnum;
use mst_cluster::Metric;
use serde_json::Value;

use crate::reading::{label, read_graph, read_under};
use crate::support::Folder;

fn folder(name: &str, rows: &str) -> Folder {
    Folder::with(name, rows.replace(" / ", "\n") + "\n")
}

#[track_caller]
fn summary(rows: &str, command: &str) -> Value {
    folder("in.csv", rows).summary(&format!("{command} in.csv --cpu --verify"))
}

#[track_caller]
fn assert_total(rows: &str, command: &str, right: f64) {
    let found = summary(rows, command)["total_weight"].as_f64().unwrap();
    assert!((found - right).abs() < 1e-5 * right, "{found} for {rows}");
}

#[track_caller]
fn assert_stops(rows: &str, command: &str, mentions: &[&str]) {
    let folder = folder("in.csv", rows);
    folder.assert_fails(&format!("{command} in.csv --cpu -o out.h5"), 1, mentions);
    assert_eq!(folder.names(), ["in.csv"]);
    // The readers' helpers paste the advice.
    let metric =
        command.split_once("--metric ").map(|(_, it)| Metric::from_str(it, false).unwrap());
    let content = folder.text("in.csv");
    let _ = (read_graph("in.csv", &content), read_under(metric, "in.csv", &content));
}

#[track_caller]
fn two_clusters(rows: &str) -> Vec<i64> {
    let folder = folder("in.csv", rows);
    folder.summary("cluster in.csv --cpu --clusters 2 --verify -o out.h5");
    folder.summary("verify out.h5 in.csv");
    folder.results("out.h5").clusters.unwrap()
}

#[test]
fn a_weight_is_never_dropped_or_made_up() {
    for weight in ["$#", "# km", "\"#,200.50\"", "#0%"] {
        let [a, b, c] = ["9", "8", "1"].map(|number| weight.replace('#', number));
        assert_stops(
            &format!("from,to,cost / A,B,{a} / B,C,{b} / A,C,{c}"),
            "mst",
            &["--weight-column"],
        );
    }
    assert_stops("from,to / A,B,9 / B,C,8 / A,C,1", "mst", &["--"]);
    let empty_at_first = format!("from,to,cost / {}A,C,5", "A,B, / ".repeat(100));
    assert_stops(&empty_at_first, "mst", &["--weight-column"]);
    assert_stops(
        "source,target,weight / a,b,9 / b,c,8 / a,c,",
        "mst",
        &["line 4", "--weight-column"],
    );
    assert_stops("p sp 3 2 / a 1 2 9 / a 2 3", "mst --format dimacs", &["line 3", "weight"]);
    assert_stops("from,to / 1,2 / 2,NA / NA,7 / 7,8", "mst", &["line 3", "`NA`"]);
}

#[test]
fn a_matrix_is_neither_edges_nor_points() {
    for rows in [
        "0,12,30 / 13,0,5 / 31,5,0",
        "0,8,0,3 / 0,0,2,5 / 0,0,0,6 / 0,0,0,0",
        "3 / A 0 12 30 / B 12 0 5 / C 30 5 0",
    ] {
        assert_stops(rows, "mst", &["--metric precomputed"]);
    }
    let distances = ",A,B,C,D / A,0,1,10,11 / B,1,0,9,10 / C,10,9,0,2 / D,11,10,2,0";
    assert_stops(distances, "mst --points", &["--metric precomputed"]);
    assert_total(distances, "mst --metric precomputed", 12.0);
    assert_total(distances, "mst --metric euclidean", 22.683_69);
    assert_stops(
        ",A,B,C / A,1,0.9,0.1 / B,0.9,1,0.2 / C,0.1,0.2,1",
        "mst --metric precomputed",
        &["diagonal"],
    );
}

#[test]
fn distances_are_read_as_people_save_them() {
    for (rows, total) in [
        ("0,-2.2e-16,0.5 / -2.2e-16,0,0.5 / 0.5,0.5,0", 0.5),
        ("0,2.54e-14,0.5 / 2.55e-14,0,0.5 / 0.5,0.5,0", 0.5),
        (",101,205,309 / 101,0,12,30 / 205,12,0,5 / 309,30,5,0", 17.0),
        (",A,B,C / A,0 / B,12,0 / C,30,5,0", 17.0),
        (",A,B,C / A,0,12,30 / B,,0,5 / C,,,0", 17.0),
        ("0,12,30 / 0,0,5 / 0,0,0", 17.0),
        ("3 / A / B 12 / C 30 5", 17.0),
        ("   3 / A  0 12 30 / B 12  0  5 / C 30  5  0", 17.0),
        ("0,12,30 / 13,0,5 / 31,5,0", 17.0),
        ("0,12,inf / 12,0,inf / inf,inf,0", 12.0),
    ] {
        assert_total(rows, "mst --metric precomputed", total);
    }
}

#[test]
fn a_graph_is_clustered_by_its_forest() {
    let snap = "# Nodes: 5 Edges: 4 / # FromNodeId\tToNodeId / 1\t2 / 2\t3 / 4\t5 / 1\t3";
    for rows in ["from,to,weight / 1,2,5 / 2,3,1 / 3,4,9 / 4,5,1", snap] {
        assert_eq!(two_clusters(rows), [0, 0, 0, 1, 1]);
    }
    assert_stops(
        "1,2,5 / 2,3,1 / 3,4,9 / 4,5,1 / 1,3,7",
        "cluster --clusters 2",
        &["--source-column", "--metric"],
    );
    for name in ["in.sif", "in.txt"] {
        let summary =
            folder(name, "1 pp 2 / 2 pp 3 / 3 pp 1").summary(&format!("color {name} --cpu"));
        assert_eq!([&summary["vertices"], &summary["colors"]], [3, 3]);
    }
}

#[test]
fn an_id_is_no_coordinate() {
    for heading in ["CustomerID", "stop_id", "OBJECTID", "#Strain"] {
        assert_eq!(
            two_clusters(&format!("{heading},x,y / 1001,0,0 / 1002,5,5 / 2001,0,0.1 / 2002,5,5.1")),
            [0, 1, 0, 1]
        );
    }
    assert_eq!(
        two_clusters("x,y,id / 0,0,1001 / 5,5,1002 / 0,0.1,2001 / 5,5.1,2002"),
        [0, 1, 0, 1]
    );
    let counted = "1,0,0 / 2,5,5 / 3,0,0.1 / 4,5,5.1 / 5,0,0.2 / 6,5,5.2";
    for rows in [counted.into(), format!("step,x,y / {counted}")] {
        assert_stops(&rows, "cluster --clusters 2", &["count the rows", "--columns"]);
        assert_total(&rows, "mst --points --name-column 0", 0.4 + 4.8f64.hypot(5.0));
        assert_eq!(summary(&rows, "mst --points --columns 0,1,2")["dimensions"], 3);
    }
}

#[test]
fn latitude_and_longitude_go_by_their_headings() {
    for headings in ["X,Y", "POINT_X,POINT_Y", "startLon,startLat", "longitud,latitud"] {
        assert_total(&format!("{headings} / 10,60 / 11,60"), "mst --metric haversine", 0.008_726_6);
    }
    assert_stops("a,b / 10,60 / 11,60", "mst --metric haversine", &["--columns"]);
    let stops = folder(
        "in.txt",
        "stop_id,stop_code,stop_name,stop_lat,stop_lon / 22,901,North,60,10 / 57,902,South,60,11",
    );
    let read_as =
        stops.summary("mst in.txt --cpu --metric haversine -o out.csv")["read_as"].to_string();
    assert!(["stop_id", "stop_lat", "stop_lon"].iter().all(|it| read_as.contains(it)), "{read_as}");
    assert!(stops.text("out.csv").contains("\n22,57,0.0087265"));
}

#[test]
fn no_first_row_is_lost() {
    assert_eq!(summary("\u{2212}1.5,\u{2212}2.5 / 1,2 / 3,4", "mst --points")["vertices"], 3);
    assert_eq!(
        summary("#Strain\tg1\tg2 / a\t1\t2 / b\t3\t5", "mst --points --header yes")["vertices"],
        2
    );
}

#[test]
fn names_come_back_distinct_and_unchanged() {
    let repeated = folder("in.csv", "name,x,y / S,0,0 / T,0,1 / S,9,9");
    repeated.summary("mst in.csv --points --cpu -o out.csv");
    assert_eq!(repeated.summary("mst out.csv --cpu")["vertices"], 3);

    let guarded = folder("a.csv", "source,target / @bob,=1+1 / 'tis,-x");
    guarded.summary("convert a.csv b.csv");
    guarded.summary("convert b.csv c.csv");
    assert_eq!(guarded.text("b.csv"), guarded.text("c.csv"));
    guarded.summary("mst c.csv --cpu -o out.h5");
    let labels = guarded.results("out.h5").labels;
    assert_eq!([0, 1, 2, 3].map(|vertex| label(&labels, vertex)), ["'tis", "-x", "=1+1", "@bob"]);
}

#[test]
fn names_that_look_alike_stay_apart_with_a_notice() {
    let output = folder("in.csv", "from,to / Oslo,Bern / OSLO,Kyiv").run("mst in.csv --cpu --json");
    assert_eq!(crate::support::summary_of(&output)["vertices"], 4);
    assert!(String::from_utf8_lossy(&output.stderr).contains("`OSLO` and `Oslo`"));
}

#[test]
fn every_job_has_the_same_edges_where_the_weights_can_be_read() {
    for command in ["mst", "color", "partition --parts 2"] {
        assert_eq!(summary("from,to,cost / a,b,1 / b,a,2", command)["edges"], 2);
    }
}

#[test]
fn a_job_asks_once_and_only_about_the_columns_that_it_uses() {
    assert_total("u,v,key,length / 1,2,0,5.5 / 2,3,0,4 / 1,3,0,20", "mst", 9.5);
    assert_total(
        "fromNode,toNode,weight,direction / a,b,0.5,undirected / b,c,0.25,undirected",
        "mst",
        0.75,
    );
    let several = "source,target,time,price / 1,2,5,6 / 2,3,7,8";
    assert_stops(several, "mst", &["`time`", "`price`", "--weight-column"]);
    assert_eq!(summary(several, "color")["colors"], 2);
    let mixed = "name,x,class,y,date / a,1,cat,2,2020-01-01 / b,3,dog,5,2020-01-02";
    assert_stops(mixed, "mst --points", &["`class`", "`date`", "--columns x,y"]);
    assert_total(mixed, "mst --points --columns x,y", 13f64.sqrt());
}
