//! What the colours of a picture stand for: a result's own groups, or a column of the user's.

use std::path::Path;

use crate::io::attributes::{self, Attribute};
use crate::io::join::{first_repeated, naming_column, rows_by_name};
use crate::message::{Advise, quoted};
use crate::plot::Groups;
use crate::{Column, Error, Labels, Progress, Result, Results};

/// The vertices' names are looked for in so many of the metadata's first columns.
const MOST_NAME_COLUMNS: usize = 16;

/// One of a result's ways to group its vertices.
pub struct Grouping<'a> {
    /// As a table's heading.
    pub key: String,
    /// What one group is called.
    pub noun: &'static str,
    /// Negative for noise.
    pub numbers: Box<dyn Fn() -> Vec<i64> + 'a>,
}

/// Those that the result has, the most telling first.
pub fn groupings(results: &Results) -> Vec<Grouping<'_>> {
    let cuts = results.cuts.iter().map(|it| (format!("cluster_{}", it.name), &it.labels));
    let clusters = results.clusters.iter().map(|it| ("cluster".to_owned(), it)).chain(cuts);
    let clusters = clusters.map(|(key, labels)| Grouping {
        key,
        noun: "cluster",
        numbers: Box::new(|| labels.clone()),
    });
    let others = [
        ("part", "part", results.partition.as_ref().map(|it| &it.part)),
        ("color", "colour", results.colors.as_ref()),
        ("component", "component", results.forest.as_ref().map(|it| &it.components)),
    ];
    let others = others.into_iter().filter_map(|(key, noun, numbers)| {
        let numbers = numbers?;
        Some(Grouping {
            key: key.into(),
            noun,
            numbers: Box::new(|| numbers.iter().map(|&it| it.into()).collect()),
        })
    });
    clusters.chain(others).collect()
}

/// By the grouping or the kept column of this name, or else by the first grouping that tells anything.
pub fn of_result(results: &Results, key: Option<&str>) -> Result<Option<Groups>> {
    let colors = |Grouping { noun, .. }: &Grouping, numbers: &[i64]| {
        let names = results.cluster_names.as_deref().filter(|_| *noun == "cluster");
        Groups::numbered(noun, numbers, names, ["cluster", "component"].contains(noun))
    };
    let (all, kept) = (groupings(results), &results.kept.of_vertices);
    let Some(key) = key else {
        let mut numbered = all.iter().map(|it| (it, (it.numbers)()));
        let first = numbered.find(|(_, numbers)| numbers.iter().any(|&it| it != numbers[0]));
        return Ok(first.map(|(it, numbers)| colors(it, &numbers)));
    };
    if let Some(grouping) = all.iter().find(|it| it.key == key) {
        return Ok(Some(colors(grouping, &(grouping.numbers)())));
    } else if let Some(column) = kept.iter().find(|it| it.name == key) {
        return Ok(Some(of_column(column, (0..column.cells.len()).map(Some))));
    }
    let keys = Vec::from_iter(
        all.iter().map(|it| &it.key).chain(kept.iter().map(|it| &it.name)).map(quoted),
    );
    let cause = format!("this result has no {}, only [{}]", quoted(key), keys.join(", "));
    Err(Error::Refused(cause.advise("change", "color_by").give("metadata", ())))
}

fn of_column(column: &Attribute, rows: impl Iterator<Item = Option<usize>>) -> Groups {
    Groups::of_column(&column.name, &Vec::from_iter(rows.map(|row| column.value(row?))))
}

/// By a column of a table, whose rows go by their names, or by their places if the vertices have none.
pub fn of_metadata(
    path: &Path,
    (name_column, key): (Option<&Column>, &str),
    (results, vertices): (&Results, usize),
    progress: &dyn Progress,
) -> Result<Groups> {
    let choose = |headings: &[String]| {
        let names = name_column.map_or_else(
            || Ok(Vec::from_iter(0..headings.len().min(MOST_NAME_COLUMNS))),
            |it| attributes::find(std::slice::from_ref(it), headings),
        )?;
        Ok([&attributes::find(&[Column(key.into())], headings)?[..1], &names].concat())
    };
    let columns = attributes::read_aside(path, true, &choose, progress)?;
    // The values' own column may be among the first.
    let are_other = |it: &&Attribute| it.name != columns[0].name;
    let others = Vec::from_iter(columns[1..2].iter().chain(columns[2..].iter().filter(are_other)));
    let headed = Vec::from_iter(others.iter().map(|it| (it.heading(), &*it.cells)));
    let likely = others[naming_column(&headed, &results.labels, vertices)];
    let rest = columns[1..].iter().filter(|&it| !std::ptr::eq(it, likely));
    let joins = [likely].into_iter().chain(rest).map(|column| {
        let rows = rows_by_name(&column.cells, &results.labels, vertices);
        (rows.iter().filter(|it| it.is_none()).count(), column, rows)
    });
    // Numbers in a later column may meet the vertices' numbers by chance.
    let tried = if matches!(results.labels, Labels::Names(_)) { columns.len() } else { 1 };
    let (lacking, named_by, rows) =
        joins.take(tried).min_by_key(|it| it.0).expect("the table has a column");
    let (names, values) = (&named_by.cells, &columns[0]);
    let is_in_order =
        name_column.is_none() && results.labels.are_positions() && names.len() == vertices;
    if is_in_order && lacking > 0 {
        return Ok(of_column(values, (0..vertices).map(Some)));
    }
    let cause = match first_repeated(names) {
        _ if lacking == vertices => {
            format!("no vertex has a name in the column {}", quoted(&named_by.name))
        }
        Some(name) => format!("two rows are named {}", quoted(name)),
        None => {
            if lacking > 0 {
                progress.say(format!("{lacking} vertices have no row in {}", path.display()));
            }
            return Ok(of_column(values, rows.into_iter()));
        }
    };
    Err(Error::input(path, cause.give("name_column", ())))
}
