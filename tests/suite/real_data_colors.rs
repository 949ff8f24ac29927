//! The colours of the published graphs.

use crate::real_data::{Row, table};
use crate::support::{Backend, Folder};

on_cpu_and_gpu!(
    #[ignore = "needs MST_CLUSTER_DATA"]
    [
        every_graph_is_coloured_within_its_bound,
        default_and_best_compare_with_smallest_last,
        splitting_costs_no_colour,
    ]
);

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

fn color(folder: &Folder, row: &Row, flags: &str) -> (serde_json::Value, Vec<u32>) {
    let summary = folder.summary(&format!("color data/{} {flags} -o out.h5", row["path"]));
    (summary, folder.results("out.h5").colors.unwrap())
}

fn in_folders<'a>(rows: &'a [Row], folders: &'a [&str]) -> impl Iterator<Item = &'a Row> {
    rows.iter().filter(|row| folders.iter().any(|folder| row["path"].starts_with(folder)))
}

fn every_graph_is_coloured_within_its_bound(backend: Backend) {
    let (folder, rows) = table("expected.tsv");
    for row in &rows {
        for effort in ["exact", "default"] {
            let (summary, colors) =
                color(&folder, row, &format!("--effort {effort} {}", backend.flags()));
            assert!(
                colors == color(&folder, row, &format!("--effort {effort} --cpu --threads 1")).1
            );
            let is_within = summary["colors"].as_f64().unwrap() <= number(row, "degeneracy") + 1.0;
            assert!(is_within || effort != "exact", "{}", row["path"]);
        }
    }
}

fn default_and_best_compare_with_smallest_last(backend: Backend) {
    let (folder, rows) = table("expected.tsv");
    let mean_ratio = |folders: &[&str], effort: &str| {
        let ratio = |row: &Row| {
            let summary = color(&folder, row, &format!("--effort {effort} {}", backend.flags())).0;
            (summary["colors"].as_f64().unwrap() / number(row, "smallest_last_colours")).ln()
        };
        let logs: Vec<f64> = in_folders(&rows, folders).map(ratio).collect();
        (logs.iter().sum::<f64>() / logs.len() as f64).exp()
    };
    let (default, best) =
        (mean_ratio(&["coloring/", "graphs/"], "default"), mean_ratio(&["coloring/"], "best"));
    println!("colours over smallest-last's: default {default:.4}, best {best:.4}");
    assert!(default <= 1.02 && best <= 0.9);
}

fn splitting_costs_no_colour(backend: Backend) {
    let (folder, rows) = table("expected.tsv");
    for row in in_folders(&rows, &["coloring/", "graphs/"]) {
        let (summary, whole) = color(&folder, row, "--cpu");
        // A quarter of what the tiniest graphs need would be refused as a mistake.
        let quarter = (summary["peak_device_bytes"].as_u64().unwrap() / 4).max(1024);
        let capped = format!("{} --device-memory {quarter}", backend.flags());
        for flags in
            [2, 4, 8].map(|workers| backend.worker_flags(workers)).into_iter().chain([capped])
        {
            let (summary, colors) = color(&folder, row, &flags);
            let is_whole = summary["plan"].as_str().unwrap().starts_with("1 part: the job needs");
            assert!(!is_whole && colors == whole, "{} {flags}", row["path"]);
        }
    }
}
