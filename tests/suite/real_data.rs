//! Published data sets with reference answers, in the folder that `MST_CLUSTER_DATA` names.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::support::{Backend, Folder};

on_cpu_and_gpu!(
    #[ignore = "needs MST_CLUSTER_DATA"]
    [forests_of_published_graphs]
);

pub type Row = HashMap<String, String>;

/// A scratch folder in which the data is `data/`, and the rows of one of its tables.
pub fn table(name: &str) -> (Folder, Vec<Row>) {
    let data =
        PathBuf::from(std::env::var_os("MST_CLUSTER_DATA").expect("MST_CLUSTER_DATA is set"));
    let folder = Folder::new();
    folder.link("data", &data.canonicalize().unwrap());
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .flexible(true)
        .from_path(data.join(name))
        .unwrap();
    let rows: Vec<Row> = reader.deserialize().map(Result::unwrap).collect();
    assert!(!rows.is_empty());
    (folder, rows)
}

fn forests_of_published_graphs(backend: Backend) {
    let (folder, rows) = table("expected.tsv");
    for row in &rows {
        let path = &row["path"];
        let summary = folder.summary(&format!("mst data/{path} --verify {}", backend.flags()));
        for (key, column) in [
            ("vertices", "vertices"),
            ("components", "components"),
            ("forest_edges", "msf_edges"),
            ("total_weight", "msf_weight"),
        ] {
            assert_eq!(
                summary[key].as_f64().unwrap(),
                row[column].parse::<f64>().unwrap(),
                "{key} of {path}"
            );
        }
    }
}
