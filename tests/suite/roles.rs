//! Tables with known roles, saved in many forms: each is read right, or the run stops.

use std::cell::Cell;

use mst_cluster::{Coordinates, Error, Metric, Result};
use mst_cluster_arrays::mix;
use proptest::prelude::*;
use proptest::sample::select;

use crate::edge_tables::edges;
use crate::reading::{label, read_graph, read_under, saved_forms};
use crate::support::for_all;

/// A heading, and a cell for each row.
type Column = (&'static str, Vec<String>);

#[derive(Clone, Copy, Debug)]
struct Form {
    seed: u64,
    rows: usize,
    delimiter: &'static str,
    has_header: bool,
    /// What stands before the other columns: nothing, pandas' index or R's row names.
    index: usize,
    is_quoted: bool,
    above: &'static str,
    encoding: usize,
}

fn forms() -> impl Strategy<Value = Form> {
    let above = select(&["", "", "# exported\n", "Survey of 2020\n\n"]);
    (
        any::<u64>(),
        6..60usize,
        select(&[",", ";", "\t", " ", "|"]),
        prop::bool::weighted(0.7),
        0..3usize,
        any::<bool>(),
        above,
        0..9usize,
    )
        .prop_map(|(seed, rows, delimiter, has_header, index, is_quoted, above, encoding)| {
            Form { seed, rows, delimiter, has_header, index, is_quoted, above, encoding }
        })
}

impl Form {
    fn draw(self, stream: u64, row: usize, below: usize) -> usize {
        (mix(mix(self.seed ^ stream) ^ row as u64) % below as u64) as usize
    }

    fn pick<T: Copy>(self, stream: u64, choices: &[T]) -> T {
        choices[self.draw(stream, 0, choices.len())]
    }

    fn column(self, heading: &'static str, cell: impl Fn(usize) -> String) -> Column {
        (heading, (0..self.rows).map(cell).collect())
    }

    fn decimals(self, heading: &'static str, stream: u64) -> Column {
        self.column(heading, |row| {
            format!("{}.{}5", self.draw(stream, row, 90), self.draw(stream + 50, row, 10))
        })
    }

    /// Columns are shuffled, and have others among them, only where there are headings.
    fn save(self, mut columns: Vec<Column>, others: Vec<Column>) -> Vec<u8> {
        if self.has_header {
            for (stream, other) in
                (70..).zip(others).filter(|(stream, _)| self.pick(*stream, &[true, false]))
            {
                columns.insert(self.draw(stream, 1, columns.len() + 1), other);
            }
            if self.index > 0 && (self.is_quoted || self.delimiter != " ") {
                columns.insert(0, self.column("", |row| (row + self.index - 1).to_string()));
            }
        }
        let line = |cells: Vec<&str>| {
            let cell = |text: &str| match text.parse::<f64>() {
                Ok(_) if self.delimiter == ";" => text.replace('.', ","),
                Err(_) if self.is_quoted => format!("\"{text}\""),
                _ => text.to_owned(),
            };
            cells.into_iter().map(cell).collect::<Vec<_>>().join(self.delimiter) + "\n"
        };
        let header = self.has_header.then(|| line(columns.iter().map(|it| it.0).collect()));
        let rows = (0..self.rows).map(|row| line(columns.iter().map(|it| &*it.1[row]).collect()));
        let text: String = [self.above.to_owned()].into_iter().chain(header).chain(rows).collect();
        saved_forms(&text).swap_remove(self.encoding)
    }
}

/// `read` gives a file, what was read from it and what is right. A share of the files must be read.
fn assert_right_or_stopped(
    least_share: f64,
    read: impl Fn(Form) -> (Vec<u8>, Result<String>, String),
) {
    const CASES: u32 = 3000;
    let accepted = Cell::new(0);
    for_all(CASES, forms(), |form| match read(form) {
        (file, Ok(found), right) => {
            assert_eq!(found, right, "{}", String::from_utf8_lossy(&file));
            accepted.set(accepted.get() + 1);
        }
        (_, Err(error), _) => assert!(matches!(error, Error::Input { .. }), "{error}"),
    });
    println!("{} of {CASES} were read", accepted.get());
    assert!(f64::from(accepted.get()) > least_share * f64::from(CASES));
}

#[test]
fn edge_tables() {
    assert_right_or_stopped(0.6, |form| {
        let (from, to) = form.pick(
            1,
            &[
                ("source", "target"),
                ("From", "To"),
                ("u", "v"),
                ("node1", "node2"),
                ("gene_a", "gene_b"),
                ("origin", "destination"),
            ],
        );
        let prefix = form.pick(2, &["", "", "n", "ENSG00"]);
        let source = form.column(from, |row| format!("{prefix}{}", 1 + form.draw(3, row, 20)));
        let target = form.column(to, |row| format!("{prefix}{}", 21 + form.draw(4, row, 20)));
        let weight =
            form.decimals(form.pick(5, &["weight", "Cost", "length", "distance_km", "rating"]), 6);
        let edge = |row: usize| format!("{}-{}:{}", source.1[row], target.1[row], weight.1[row]);
        let right = Vec::from_iter((0..form.rows).map(edge)).join(" ");
        let others = vec![
            form.column("edge_id", |row| (500 + row).to_string()),
            form.column("kind", |row| ["road", "rail"][row % 2].into()),
            form.column("year", |row| (1990 + form.draw(7, row, 30)).to_string()),
        ];
        let file = form.save(vec![source, target, weight], others);
        (file.clone(), read_graph("in.csv", file).map(|graph| edges(&graph)), right)
    });
}

fn shown(points: mst_cluster::Points, with_names: bool) -> String {
    let Coordinates::F64(values) = points.coordinates() else { panic!("text gives f64") };
    let names = (0..points.count()).filter(|_| with_names).map(|it| label(points.labels(), it));
    Vec::from_iter(values.iter().map(f64::to_string).chain(names)).join(" ")
}

#[test]
fn point_tables() {
    assert_right_or_stopped(0.3, |form| {
        let headings = form.pick(
            1,
            &[&["x", "y"][..], &["PC1", "PC2", "PC3"], &["height", "width", "depth", "mass"]],
        );
        let mut columns =
            Vec::from_iter((10..).zip(headings).map(|(stream, it)| form.decimals(it, stream)));
        let mut right = Vec::from_iter(
            (0..form.rows).flat_map(|row| columns.iter().map(move |it| it.1[row].clone())),
        );
        let names = match form.draw(2, 0, 4) {
            0 => Some(
                form.column(form.pick(3, &["name", "gene", "Sample"]), |row| format!("s{row}")),
            ),
            1 if form.has_header => {
                Some(form.column(form.pick(3, &["id", "CustomerID", "sample_id"]), |row| {
                    (1000 + 7 * row).to_string()
                }))
            }
            2 => {
                Some(form.column(form.pick(3, &["index", "no", "t"]), |row| (row + 1).to_string()))
            }
            _ => None,
        };
        let has_names = names.is_some() && form.index == 0;
        right.extend(names.iter().filter(|_| has_names).flat_map(|it| it.1.clone()));
        columns.splice(..0, names);
        let file =
            form.save(columns, vec![form.column("species", |row| ["cat", "dog"][row % 2].into())]);
        (
            file.clone(),
            read_under(None, "in.csv", file).map(|it| shown(it, has_names)),
            right.join(" "),
        )
    });
}

#[test]
fn distance_matrices() {
    const NAMES: [&str; 6] = ["Ape", "Bee", "Cat", "Dog", "Eel", "Fox"];
    const NUMBERS: [&str; 6] = ["101", "205", "309", "412", "517", "620"];
    assert_right_or_stopped(0.6, |form| {
        let form = Form { rows: 3 + form.rows % 4, index: 0, ..form };
        let distance = |a: usize, b: usize| match a == b {
            true => "0".to_owned(),
            false => format!("{}.5", 1 + form.draw(1, a.min(b) * 9 + a.max(b), 50)),
        };
        let (names, shape) = (form.pick(2, &[NAMES, NUMBERS]), form.draw(3, 0, 4));
        let blank = if form.delimiter == " " { "NA" } else { form.pick(4, &["", "0", "NA"]) };
        let cell = |row: usize, column: usize| match shape {
            0 if column > row => blank.to_owned(),
            1 if column < row => blank.to_owned(),
            _ => distance(row, column),
        };
        let mut columns =
            Vec::from_iter((0..form.rows).map(|it| form.column(names[it], |row| cell(row, it))));
        if form.pick(5, &[true, false]) {
            columns.insert(0, form.column(form.pick(6, &["", "taxon"]), |row| names[row].into()));
        }
        let right = Vec::from_iter(
            (0..form.rows * form.rows).map(|it| distance(it / form.rows, it % form.rows)),
        );
        let file = form.save(columns, Vec::new());
        let read = read_under(Some(Metric::Precomputed), "in.csv", &file);
        (file, read.map(|it| shown(it, false)), right.join(" "))
    });
}
