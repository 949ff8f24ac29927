//! The trees of the published point sets.

use crate::real_data::table;
use crate::support::Backend;

on_cpu_and_gpu!(
    #[ignore = "needs MST_CLUSTER_DATA"]
    [trees_on_one_device, trees_under_a_small_cap]
);

fn assert_published_weights(devices: &str) {
    let (folder, rows) = table("expected-points.tsv");
    for row in &rows {
        let mut reading =
            if row["points_in"] == "columns" { "--transpose".to_owned() } else { String::new() };
        if !row["label_columns"].is_empty() {
            reading += &format!(" --ignore-columns {}", row["label_columns"]);
        }
        for metric in row["metric"].split(',') {
            let summary = folder.summary(&format!(
                "mst data/{} --points --metric {metric} {reading} {devices}",
                row["path"]
            ));
            let right: f64 = row
                [if metric == "pearson" { "pearson_mst_weight" } else { "mst_weight" }]
            .parse()
            .unwrap();
            let found = summary["total_weight"].as_f64().unwrap();
            assert!((found / right - 1.0).abs() <= 1e-9, "{} {metric}: {found}", row["path"]);
        }
    }
}

fn trees_on_one_device(backend: Backend) {
    assert_published_weights(backend.flags());
}

fn trees_under_a_small_cap(backend: Backend) {
    assert_published_weights(&format!("{} --device-memory 1MiB", backend.worker_flags(3)));
}

#[test]
#[ignore = "needs MST_CLUSTER_DATA"]
fn tables_of_alleles_and_bits_stop_until_their_advice_is_taken() {
    let (folder, _) = table("expected-points.tsv");
    let [listeria, saureus, molecules] = [
        "Listeria_alleles.tsv.xz --metric hamming",
        "saureus.txt.gz --metric hamming",
        "wehi-morgan2048-packed.npy.xz --metric jaccard",
    ]
    .map(|input| format!("data/uses/{input} --cpu"));
    for (input, advice, right) in [
        (&listeria, "--missing 0", 64571.0),
        (&saureus, "--name-column ST", 12553.0),
        (&molecules, "--packed-bits yes", 5414.896771369),
    ] {
        folder.assert_fails(&format!("mst {input}"), 1, &[&format!("; give {advice} if")]);
        let found =
            folder.summary(&format!("mst {input} {advice}"))["total_weight"].as_f64().unwrap();
        assert!((found - right).abs() < 1e-6, "{input}: {found}");
    }
    assert_eq!(
        folder.summary(&format!("cluster {listeria} --missing 0 --height 7"))["clusters"],
        485
    );
}
