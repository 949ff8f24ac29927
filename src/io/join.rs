//! Matching a file's rows to a graph's vertices.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use rayon::prelude::*;

use super::table::{cells, is_blank, names_rows};
use crate::model::Labels;
use crate::{Error, Result};

/// A value for each row of a file, and the rows' names.
pub struct Rows<'a, T> {
    pub path: &'a Path,
    pub names: Labels,
    pub values: Vec<T>,
}

impl<T: Copy> Rows<'_, T> {
    /// Each vertex's value, by name. With `is_order_known`, rows that cannot match by name go by
    /// position, if one side is simply numbered.
    pub fn join(self, labels: &Labels, vertices: usize, is_order_known: bool) -> Result<Vec<T>> {
        let (rows, is_unnamed) =
            (self.values.len(), self.names == Labels::Consecutive { first_id: 0 });
        let is_numbered = self.names.are_positions();
        if rows == vertices && (self.names == *labels || (is_numbered && labels.are_positions())) {
            return Ok(self.values);
        }
        let counts = || match rows == vertices {
            true => {
                "its rows have no names; add the vertices' names as its first column".to_owned()
            }
            false => format!("it has {rows} rows, and there are {vertices} vertices"),
        };
        let by_name = match labels {
            Labels::Integers(_) if rows > vertices => self.by_name(labels, vertices),
            _ if is_unnamed => Err(counts()),
            _ => self.by_name(labels, vertices),
        };
        let is_shuffled = matches!(&self.names, Labels::Integers(ids) if !ids.is_sorted());
        match by_name {
            Err(_)
                if is_order_known
                    && rows == vertices
                    && (is_numbered || (labels.are_positions() && !is_shuffled)) =>
            {
                Ok(self.values)
            }
            joined => joined.map_err(|why| Error::input(self.path, why)),
        }
    }

    fn by_name(&self, labels: &Labels, vertices: usize) -> Result<Vec<T>, String> {
        let names =
            Vec::from_iter((0..self.values.len() as u32).map(|it| self.names.of(it).to_string()));
        if let Some(name) = first_repeated(&names) {
            return Err(format!("two rows are named `{}`", name.escape_debug()));
        }
        let value_of = |(vertex, row): (u32, Option<usize>)| {
            let lacks =
                || format!("no row is named `{}`", labels.of(vertex).to_string().escape_debug());
            row.map(|it| self.values[it]).ok_or_else(lacks)
        };
        (0..).zip(rows_by_name(&names, labels, vertices)).map(value_of).collect()
    }
}

/// Which of a table's columns, each a heading with the cells below it, names the vertices. That is the
/// first, unless it is the index that pandas and R add, and a later one has the names.
pub fn naming_column(columns: &[(&str, &[String])], labels: &Labels, vertices: usize) -> usize {
    let (heading, first) = columns[0];
    if !is_blank(heading) {
        return 0;
    }
    let numbers: Option<Vec<_>> = first.iter().map(|it| cells::id(it.as_bytes())).collect();
    let Some(numbers) = numbers else { return 0 };
    let only_counts = numbers.len() < vertices
        && (0..=1).any(|start| numbers.iter().zip(start..).all(|(&number, row)| number == row));
    let find = |is_headed_so: &dyn Fn(&str) -> bool| {
        (1..columns.len()).find(|&at| {
            is_headed_so(columns[at].0)
                && rows_by_name(columns[at].1, labels, vertices).iter().any(Option::is_some)
        })
    };
    find(&|it| names_rows(it) && !is_blank(it)).or_else(|| find(&|_| only_counts)).unwrap_or(0)
}

pub fn first_repeated(names: &[String]) -> Option<&String> {
    let mut seen = HashSet::new();
    names.iter().find(|&name| !seen.insert(name))
}

/// For each vertex, the first of the rows that has its name.
pub fn rows_by_name(names: &[String], labels: &Labels, vertices: usize) -> Vec<Option<usize>> {
    let rows: HashMap<&str, usize> =
        names.iter().enumerate().rev().map(|(row, it)| (&**it, row)).collect();
    let row_of = |vertex: u32| {
        let name = labels.of(vertex).to_string();
        // pandas makes floats of ids.
        let other = || name.strip_suffix(".0").map_or_else(|| format!("{name}.0"), str::to_owned);
        rows.get(&*name).or_else(|| rows.get(&*other())).copied()
    };
    (0..vertices as u32).into_par_iter().map(row_of).collect()
}
