//! A file that gives some vertices a label.

use std::collections::HashMap;
use std::path::Path;

use super::attributes::{self, Attribute};
use super::join::{naming_column, rows_by_name};
use super::table::{cells, names_rows};
use crate::message::{Message, quoted};
use crate::model::Labels;
use crate::progress::Progress;
use crate::{Error, NOISE, Result};

/// The headings by which the labels are found among more than two columns.
const HEADINGS: [&str; 3] = ["seed", "label", "cluster"];

/// The rows of a file of seeds, of which the first may be a header.
pub struct SeedTable<'a> {
    path: &'a Path,
    columns: Vec<Attribute>,
}

pub struct Seeds {
    /// One for each vertex. Those without a seed have [`NOISE`].
    pub labels: Vec<i64>,
    /// What the file calls each label, unless it has numbers.
    pub names: Option<Vec<String>>,
}

impl<'a> SeedTable<'a> {
    pub fn read(path: &'a Path, progress: &dyn Progress) -> Result<Self> {
        let all = |headings: &[String]| Ok(Vec::from_iter(0..headings.len()));
        let mut columns = attributes::read_aside(path, false, &all, progress)?;
        // A row with nothing but its first cell is a title, or a name without a label.
        if let [_, others @ ..] = &columns[..] {
            let filled =
                others.iter().filter_map(|it| it.cells.iter().position(|it| !it.is_empty()));
            let titles = filled.min().unwrap_or(0);
            columns.iter_mut().for_each(|it| _ = it.cells.drain(..titles));
        }
        Ok(Self { path, columns })
    }

    /// `most` is the highest number that a label may keep.
    pub fn seeds(&self, names: &Labels, vertices: usize, most: i64) -> Result<Seeds> {
        let given = match &self.columns[..] {
            [] => Err("it has no seeds".into()),
            [only] => by_position(only, vertices),
            _ => self.by_name(names, vertices),
        };
        let given = given.map_err(|cause| Error::input(self.path, cause))?;
        let is_mark = |cell: &&str| cells::is_missing(cell.as_bytes());
        if given.iter().flatten().any(|it| cells::is_text(it.as_bytes())) {
            let may_be_label =
                |it: &&str| !it.is_empty() && !cells::is_surely_missing(it.as_bytes());
            if let Some(mark) = given.iter().flatten().copied().filter(is_mark).find(may_be_label) {
                let cause = format!(
                    "{} may be a label or stand for none; spell the label out, or leave its cell empty",
                    quoted(mark)
                );
                return Err(Error::input(self.path, cause));
            }
        }
        let mut filled = given.iter().flatten().filter(|it| !is_mark(it));
        let checked = filled.try_for_each(|it| cells::name(it.as_bytes()).map(drop));
        checked.map_err(|cause| Error::input(self.path, cause))?;
        // pandas makes floats of the integers in a column with gaps.
        let number = |cell: &str| cells::id(cell.strip_suffix(".0").unwrap_or(cell).as_bytes());
        let is_label = |cell: &&str| !is_mark(cell) && number(cell) != Some(NOISE);
        let given = Vec::from_iter(given.iter().map(|it| it.filter(is_label)));
        let as_number = |cell: &Option<&str>| match cell {
            Some(cell) => number(cell).filter(|it| (0..=most).contains(it)),
            None => Some(NOISE),
        };
        if given.iter().all(Option::is_none) {
            return Err(Error::input(self.path, "it gives no vertex a label"));
        } else if let Some(labels) = given.iter().map(as_number).collect() {
            return Ok(Seeds { labels, names: None });
        }
        let mut names = Vec::from_iter(given.iter().flatten().copied());
        names.sort_unstable();
        names.dedup();
        let label = |it: &Option<&str>| {
            it.map_or(NOISE, |it| names.partition_point(|&name| name < it) as i64)
        };
        let labels = given.iter().map(label).collect();
        Ok(Seeds { labels, names: Some(names.into_iter().map(str::to_owned).collect()) })
    }

    fn by_name(&self, names: &Labels, vertices: usize) -> Result<Vec<Option<&str>>, Message> {
        let place = match self.columns.iter().position(is_headed_as_labels) {
            Some(place) => place,
            None if self.columns.len() == 2 => 1,
            None => return Err(
                "it has more than names and labels; give the labels' column the heading `label`"
                    .into(),
            ),
        };
        let mut others = Vec::from_iter(&self.columns);
        let labels = others.remove(place);
        let headed = Vec::from_iter(others.iter().map(|it| headed(it)));
        let keys = others[naming_column(&headed, names, vertices)];
        let (mut first_rows, mut is_found) = (HashMap::new(), vec![false; keys.cells.len()]);
        for (row, name) in keys.cells.iter().enumerate() {
            if labels.cells[*first_rows.entry(name).or_insert(row)] != labels.cells[row] {
                return Err(format!("{} has two labels", quoted(name)).into());
            }
        }
        let rows = rows_by_name(&keys.cells, names, vertices);
        rows.iter().flatten().for_each(|&row| is_found[row] = true);
        // A misspelt name in the first row must not pass for a header.
        let has_header = !keys.has_heading()
            && (is_headed_as_labels(labels)
                || keys.cells.first().is_some_and(|it| names_rows(it))
                || [keys, labels].iter().any(|it| is_word_above_numbers(&it.cells)));
        let is_unknown = |&row: &usize| !is_found[first_rows[&keys.cells[row]]];
        let Some(row) = (usize::from(has_header)..keys.cells.len()).find(is_unknown) else {
            return Ok(rows.into_iter().map(|row| Some(&*labels.cells[row?])).collect());
        };
        let may_be_heading = row == 0 && !keys.has_heading();
        let hint = if may_be_heading {
            "; if that is a heading, call the columns `name` and `label`"
        } else {
            ""
        };
        Err(format!("no vertex is named {}{hint}", quoted(&keys.cells[row])).into())
    }
}

/// The heading and the cells below it, if the table has a header.
fn headed(column: &Attribute) -> (&str, &[String]) {
    match &column.cells[..] {
        [first, rest @ ..] if !column.has_heading() => (first, rest),
        cells => (column.heading(), cells),
    }
}

fn is_headed_as_labels(column: &Attribute) -> bool {
    HEADINGS.iter().any(|it| it.eq_ignore_ascii_case(headed(column).0))
}

fn is_word_above_numbers(cells: &[String]) -> bool {
    matches!(cells, [first, rest @ ..] if !rest.is_empty()
        && cells::is_text(first.as_bytes())
        && !rest.iter().any(|it| cells::is_text(it.as_bytes())))
}

fn by_position(labels: &Attribute, vertices: usize) -> Result<Vec<Option<&str>>, Message> {
    let has_header = !labels.has_heading()
        && (is_headed_as_labels(labels) || is_word_above_numbers(&labels.cells));
    match labels.cells.len().checked_sub(vertices) {
        Some(more) if more == usize::from(has_header) => {
            Ok(labels.cells[more..].iter().map(|it| Some(&**it)).collect())
        }
        _ => Err(format!(
            "a column of labels alone needs a row for each of the {vertices} vertices, with -1 and not \
             an empty line for no label; or else add the vertices' names as the first column"
        )
        .into()),
    }
}
