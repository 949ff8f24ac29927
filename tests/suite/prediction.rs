//! `predict`, and the summary of a result's clusters.

use crate::support::{Backend, Folder};

on_cpu_and_gpu!([fitted_points_get_their_own_clusters_again, new_points_join_by_each_methods_rule]);

/// The cells below this heading, in a table without quoted commas.
fn column(folder: &Folder, name: &str, heading: &str) -> Vec<String> {
    let text = folder.text(name);
    let place = text.lines().next().unwrap().split(',').position(|it| it == heading).unwrap();
    text.lines().skip(1).map(|row| row.split(',').nth(place).unwrap().replace('"', "")).collect()
}

fn fitted_points_get_their_own_clusters_again(backend: Backend) {
    let folder = Folder::new();
    folder.summary("generate blobs --vertices 800 -o in.csv");
    for method in [
        "--min-cluster-size 10",
        "--min-cluster-size 10 --min-samples 3 --assign-noise",
        "--method dbscan --epsilon 0.02",
        "--height 0.01 --min-cluster-size 4",
        "--clusters 5",
    ] {
        folder.summary(&format!("cluster in.csv {method} --cpu -o out.h5"));
        folder.summary("export out.h5 -o fitted.csv");
        folder.summary(&format!("predict out.h5 in.csv -o again.csv {}", backend.flags()));
        assert_eq!(
            column(&folder, "again.csv", "cluster"),
            column(&folder, "fitted.csv", "cluster"),
            "{method}"
        );
    }
}

fn new_points_join_by_each_methods_rule(backend: Backend) {
    let folder = Folder::with("in.csv", "name,x\na,0\nb,1\nc,2\nd,3.5\ne,10\nf,11\ng,12\n");
    folder.write("new.csv", "name,x\np,2.9\nq,7\nr,12.5\n");
    let predicted = |method: &str, heading: &str| {
        folder.summary(&format!("cluster in.csv {method} -o out.h5"));
        folder.summary(&format!("predict out.h5 new.csv -o out.csv {}", backend.flags()));
        column(&folder, "out.csv", heading).join(" ")
    };
    // The nearest point of p is noise, and the next is within the height.
    assert_eq!(predicted("--height 1 --min-cluster-size 3", "cluster"), "0 -1 1");
    assert_eq!(predicted("--height 1 --min-cluster-size 3 --assign-noise", "cluster"), "0 1 1");
    assert_eq!(predicted("--height 1,3", "cluster_3"), "0 1 1");
    assert_eq!(predicted("--height 1,3", "nearest"), "d e g");
    // Only b and f are core points.
    assert_eq!(predicted("--method dbscan --epsilon 1.4 --min-samples 3", "cluster"), "-1 -1 -1");
    assert_eq!(predicted("--method dbscan --epsilon 1.5 --min-samples 3", "cluster"), "0 -1 1");
}

#[test]
fn predict_says_what_it_lacks() {
    let folder = Folder::with("in.csv", "x,y\n0,0\n1,0\n9,9\n");
    folder.write("new.csv", "x,y\n0,1\n");
    folder.summary("cluster in.csv --height 2 -o out.h5");
    folder.assert_fails("predict out.h5 new.csv -o in.csv", 1, &["in.csv"]);
    folder.assert_fails("predict out.h5 new.csv -o new.h5", 2, &[".csv"]);
    folder.write("moved.csv", "x,y\n0.0,0\n1,0\n9,9\n");
    folder.write("in.csv", "x,y\n9,9\n0,0\n1,0\n");
    folder.assert_fails("predict out.h5 new.csv", 1, &["moved or changed", "--points"]);
    folder.assert_fails("predict out.h5 new.csv --points in.csv", 1, &["not the points"]);
    assert_eq!(folder.summary("predict out.h5 new.csv --points moved.csv")["in_clusters"], 1);
    folder.summary("mst in.csv --points -o tree.h5");
    folder.assert_fails("predict tree.h5 new.csv", 1, &["no clusters"]);
}

#[test]
fn centres_are_right_in_a_box_and_on_the_sphere() {
    let summarise = |table: &str, flags: &str| {
        let folder = Folder::with("in.csv", table.replace(' ', "\n"));
        folder.summary(&format!("cluster in.csv {flags} -o out.h5"));
        folder.summary("export out.h5 --table cluster-summary -o out.csv");
        move |heading: &str| column(&folder, "out.csv", heading)
    };
    let is_near = |cells: Vec<String>, right: &[f64]| {
        cells.len() == right.len()
            && cells
                .iter()
                .zip(right)
                .all(|(it, right)| (it.parse::<f64>().unwrap() - right).abs() < 1e-9)
    };
    let boxed = summarise("name,x,y a,9,1 b,9.5,1 c,0.25,1 d,5,7", "--box 10,0 --height 1");
    assert_eq!([boxed("size"), boxed("exemplar")], [["3", "1"], ["b", "d"]]);
    assert!(
        is_near(boxed("center_x"), &[28.75 / 3.0, 5.0]) && is_near(boxed("center_y"), &[1.0, 7.0])
    );
    assert!(is_near(boxed("persistence"), &[52f64.sqrt() - 0.75, 52f64.sqrt()]));

    let globe =
        summarise("name,lat,lon a,0,178 b,0,-179 c,0,-176", "--metric haversine --clusters 1");
    assert!(
        is_near(globe("center_latitude"), &[0.0]) && is_near(globe("center_longitude"), &[-179.0])
    );
    assert_eq!(globe("exemplar"), ["b"]);

    // Without coordinates, the exemplar is the middle of the cluster's tree.
    let graph = summarise("source,target,weight a,b,1 b,c,1 c,d,1 d,e,1 e,x,9", "--height 1,9");
    assert_eq!([graph("cut"), graph("exemplar")], [["1", "1", "9"], ["c", "x", "c"]]);
}

#[test]
fn a_result_of_the_first_release_is_summed_up_and_says_what_predict_lacks() {
    let folder = Folder::with("old.h5", include_bytes!("../data/format-1-hdbscan.h5"));
    folder.summary("export old.h5 --table cluster-summary -o out.csv");
    assert_eq!(column(&folder, "out.csv", "size").len(), 2);
    folder.write("new.txt", "2.5\n");
    folder.assert_fails("predict old.h5 new.txt", 1, &["tied.txt has moved", "--points"]);
    folder.write("tied.txt", "0\n1\n4\n5\n2\n3\n");
    folder.assert_fails("predict old.h5 new.txt", 1, &["earlier release", "cut it again"]);
    folder.summary("cluster old.h5 --allow-single-cluster -o new.h5");
    assert_eq!(folder.summary("predict new.h5 new.txt")["in_clusters"], 1);
}
