//! `plot`, and the other conveniences of the command line.

use resvg::tiny_skia::Pixmap;

use crate::results::SMALL;
use crate::support::Folder;

fn count_of(folder: &Folder, name: &str, color: [u8; 3]) -> usize {
    let picture = Pixmap::decode_png(&std::fs::read(folder.path(name)).unwrap()).unwrap();
    let is_near =
        |pixel: [u8; 3]| pixel.iter().zip(color).all(|(value, wanted)| value.abs_diff(wanted) < 48);
    picture
        .pixels()
        .iter()
        .filter(|pixel| is_near([pixel.red(), pixel.green(), pixel.blue()]))
        .count()
}

const FIRST_COLOR: [u8; 3] = [0, 114, 178];
const SECOND_COLOR: [u8; 3] = [230, 159, 0];

#[test]
fn a_map_shows_the_groups_at_their_coordinates() {
    let folder = Folder::with("in.gr", SMALL);
    folder.write(
        "in.co",
        "c places\r\np aux sp co 5\r\nv 5 9 9\r\nv 1 -3 0\r\nv 2 0 0\r\nv 3 0 4\r\nv 4 9 2.5",
    );
    folder.summary("mst in.gr --cpu -o out.h5");
    assert_eq!(folder.summary("plot out.h5 --coordinates in.co -o map.png")["picture"], "map");
    // More than the legend's squares.
    assert!(
        [FIRST_COLOR, SECOND_COLOR].iter().all(|&color| count_of(&folder, "map.png", color) > 200)
    );
    assert_eq!(folder.summary("plot out.h5 -o other.png")["picture"], "tree");

    folder.write("short.co", "v 1 0 0\n");
    folder.write("wrong.co", "v 1 0 0\nv 6 0 0\n");
    folder.assert_fails("plot out.h5 --coordinates short.co -o map.png", 1, &["vertex 2 of 5"]);
    folder.assert_fails("plot out.h5 --coordinates wrong.co -o map.png", 1, &["wrong.co, line 2"]);
    folder.assert_fails("plot out.h5 --kind map -o map.png", 1, &["--coordinates"]);
    folder.assert_fails(
        "plot out.h5 --coordinates in.co --color-by part -o map.png",
        1,
        &["--color-by"],
    );
    folder.assert_fails("plot out.h5 -o map.gif", 2, &[".png"]);
}

#[test]
fn coordinates_with_names_go_by_them() {
    let folder = Folder::with("in.csv", "source,target\nb,a\na,c\n");
    folder.summary("mst in.csv --cpu -o out.h5");
    let picture = |rows: &str| {
        folder.write("places.csv", format!("name,x,y\n{rows}"));
        folder.summary("plot out.h5 --coordinates places.csv -o map.svg");
        folder.text("map.svg")
    };
    assert!(picture("a,0,0\nb,0,9\nc,9,1\n") == picture("c,9,1\nunused,5,5\nb,0,9\na,0,0\n"));
}

#[test]
fn every_kind_is_drawn_in_both_formats_even_for_one_point() {
    for points in [1, 3000] {
        let folder = Folder::new();
        folder.summary(&format!("generate blobs --points {points} --dimensions 5 -o in.csv"));
        folder.summary("cluster in.csv --cpu --clusters 1 -o out.h5");
        for kind in ["map", "tree", "classes", "dendrogram", "time"] {
            folder.summary(&format!("plot out.h5 --kind {kind} -o out.svg"));
            assert!(
                folder.text("out.svg").contains("in.csv")
                    && !folder.text("out.svg").contains("\"NaN")
            );
            folder.summary(&format!("plot out.h5 --kind {kind} -o out.PNG"));
            assert!(count_of(&folder, "out.PNG", [34; 3]) > 0, "{kind} has no text");
        }
    }
}

#[test]
fn names_stay_text_in_svg() {
    let folder = Folder::with("in.csv", "name,x\n<b>&amp;,0\nZürich,1\n007,3\n");
    folder.summary("cluster in.csv --cpu --clusters 2 -o out.h5");
    for kind in ["dendrogram", "tree", "map"] {
        folder.summary(&format!("plot out.h5 --kind {kind} -o out.svg"));
        for name in ["&lt;b&gt;&amp;amp;", "Zürich", "007"] {
            assert!(folder.text("out.svg").contains(name), "{kind}: {name}");
        }
    }
}

#[test]
fn a_small_tree_shows_weights_stacks_and_the_users_own_groups() {
    let folder = Folder::with("in.csv", "name,x\na,0\nb,0\nc,0\nd,37\ne,38\nf,99\n");
    folder.write(
        "meta.tsv",
        "id\tward\nf\t\ne\tsouth\nd\tsouth\nc\tsouth\nb\t<north>\na\t<north>\nz\twest\n",
    );
    folder.summary("cluster in.csv --height 1,40 -o out.h5");
    let texts = |flags: &str| {
        folder.summary(&format!("plot out.h5 --kind tree {flags} -o out.svg"));
        Vec::from_iter(folder.text("out.svg").lines().map(str::to_owned))
    };
    let has_all = |texts: Vec<String>, all: &[&str]| {
        all.iter().for_each(|it| assert!(texts.contains(&it.to_string()), "{it}"))
    };
    has_all(texts(""), &["a +2", "37", "61", "cluster 0 (3)", "alone (1)"]);
    has_all(texts("--color-by cluster_40"), &["cluster 0 (5)"]);
    has_all(
        texts("--metadata meta.tsv --color-by ward"),
        &["&lt;north&gt; (2)", "south (3)", "no value (1)"],
    );
    folder.assert_fails(
        "plot out.h5 --metadata meta.tsv --color-by bed -o out.svg",
        1,
        &["`ward`"],
    );
    folder.assert_fails(
        "plot out.h5 --metadata meta.tsv --color-by ward -o meta.tsv",
        1,
        &["meta.tsv"],
    );
}

#[test]
fn a_large_tree_fills_the_page_and_its_places_can_be_saved() {
    let folder = Folder::new();
    folder.summary("generate uniform --points 600 --dimensions 12 -o in.csv");
    folder.summary("mst in.csv --points --cpu -o out.h5");
    folder.summary("plot out.h5 --kind tree -o places.csv");
    let table = folder.text("places.csv");
    let places = table
        .lines()
        .skip(1)
        .map(|row| Vec::from_iter(row.split(',').skip(1).map(|it| it.parse::<f64>().unwrap())));
    let places = Vec::from_iter(places);
    let reach = places.iter().flatten().fold(0f64, |most, it| most.max(it.abs()));
    let cells = places.iter().map(|it| [0, 1].map(|axis| (it[axis] / reach * 4.0).floor() as i64));
    // A disc touches 60 of the 64 cells.
    assert!(places.len() == 600 && std::collections::HashSet::<_>::from_iter(cells).len() > 40);
    folder.summary("plot out.h5 --coordinates places.csv -o map.svg");
    assert!(folder.text("map.svg").contains("599 forest edges"));
    folder.summary("plot out.h5 -o projection.svg");
    assert!(!folder.text("projection.svg").contains("forest edges"));
}

#[test]
fn graphml_has_its_own_places() {
    let node = |id: u8, x: u8, y: u8| {
        format!("<node id='{id}'><data key='y'>{y}</data><data key='x'>{x}</data></node>")
    };
    let nodes = [node(7, 1, 2), node(3, 5, 6)].concat();
    let keys = "<key id='y' for='node'/><key id='x' for='node'/>";
    let folder = Folder::with(
        "in.graphml",
        format!("<graphml>{keys}<graph>{nodes}<edge source='7' target='3'/></graph></graphml>"),
    );
    folder.summary("mst in.graphml -o out.h5");
    assert_eq!(folder.summary("plot out.h5 -o places.csv")["picture"], "map");
    assert_eq!(folder.text("places.csv"), "vertex,x,y\n3,5.0,6.0\n7,1.0,2.0\n");
}

#[test]
fn the_printed_summary_leaves_out_what_says_nothing() {
    let folder = Folder::with("in.txt", "0\n1\n2\n10\n11\n50\n");
    let command = "cluster in.txt --height 1 --min-cluster-size 2 -o out.h5";
    let text = String::from_utf8(folder.run(command).stdout).unwrap();
    assert!(text.contains("sizes          3, 2\nnoise          1 (16.7%)\n"), "{text}");
    assert!(["transport", "parts", "verified", "total weight"].iter().all(|it| !text.contains(it)));
    assert_eq!(folder.summary(command)["transport"], "none");
    let help = String::from_utf8(folder.run("cluster --help").stdout).unwrap();
    assert!(help.find("--assign-noise") < help.find("--delimiter"));
}

#[test]
fn only_hdbscan_has_a_condensed_tree() {
    let folder = Folder::new();
    folder.summary("generate blobs --points 2000 --clusters 4 -o in.csv");
    folder.summary("cluster in.csv --cpu --min-cluster-size 50 -o out.h5");
    folder.summary("plot out.h5 --kind condensed -o out.png");
    assert!([FIRST_COLOR, SECOND_COLOR].iter().all(|&it| count_of(&folder, "out.png", it) > 200));
    folder.summary("cluster in.csv --cpu --clusters 4 -o out.h5");
    folder.assert_fails("plot out.h5 --kind condensed -o out.png", 1, &["HDBSCAN"]);
}

#[test]
fn help_offers_only_what_applies() {
    let folder = Folder::new();
    let offers = |command: &str, flag: &str| {
        let help = folder.run(&format!("{command} --help")).stdout;
        String::from_utf8(help).unwrap().contains(&format!("  {flag} "))
    };
    assert!(offers("mst", "--weight-column") && offers("mst", "--columns"));
    assert!(!offers("knn", "--weight-column") && !offers("knn", "--parts"));
    assert!(offers("mst", "- dimacs:") && !offers("knn", "- dimacs:"));
    assert!(!offers("color", "--columns") && !offers("convert", "--missing"));
}

#[test]
fn every_command_has_an_example_and_completions() {
    let folder = Folder::new();
    let output = |arguments: &str| String::from_utf8(folder.run(arguments).stdout).unwrap();
    let (help, completions) = (output("--help"), output("completions bash"));
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").take_while(|line| !line.is_empty());
    let commands = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let commands: Vec<_> = commands.filter(|command| !["", "help"].contains(command)).collect();
    assert_eq!(commands.len(), 16);
    for command in commands {
        let help = output(&format!("{command} --help"));
        assert!(help.split_once("Example:").unwrap().1.contains(&format!("mst-cluster {command}")));
        assert!(completions.contains(command));
    }
}
