//! The names that the input gave its vertices.

use std::collections::HashMap;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Labels {
    /// Vertex `i` is called `first_id + i`.
    Consecutive {
        first_id: i64,
    },
    Integers(Vec<i64>),
    Names(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label<'a> {
    Integer(i64),
    Name(&'a str),
}

impl Labels {
    pub fn of_ids(ids: Vec<i64>) -> Self {
        match ids.array_windows().all(|&[id, next]| id.checked_add(1) == Some(next)) {
            true => Self::Consecutive { first_id: ids.first().copied().unwrap_or(0) },
            false => Self::Integers(ids),
        }
    }

    /// Consecutive ones fit any number of vertices.
    pub fn count(&self) -> Option<usize> {
        match self {
            Self::Consecutive { .. } => None,
            Self::Integers(ids) => Some(ids.len()),
            Self::Names(names) => Some(names.len()),
        }
    }

    /// `values` belong to rows with the names `rows`. Returns those of `vertices` vertices with
    /// these names, or why not. Rows without names of their own go in order.
    pub fn join<T: Copy>(
        &self,
        vertices: usize,
        rows: &Self,
        values: Vec<T>,
    ) -> Result<Vec<T>, String> {
        // Formats differ in whether they count from 0 or from 1.
        let goes_in_order = rows == self
            || matches!(
                (self, rows),
                (_, Self::Consecutive { first_id: 0 })
                    | (Self::Consecutive { first_id: 0 }, Self::Consecutive { first_id: 1 })
            );
        if goes_in_order {
            return match values.len() {
                count if count == vertices => Ok(values),
                count => Err(format!("it has {count} rows, and there are {vertices} vertices")),
            };
        }
        let mut by_name = HashMap::new();
        for (row, value) in (0..).zip(values) {
            let name = rows.of(row).to_string();
            if by_name.insert(name.clone(), value).is_some() {
                return Err(format!("two rows are named `{}`", name.escape_debug()));
            }
        }
        let value_of = |vertex: u32| {
            let name = self.of(vertex).to_string();
            // Our CSV puts a quote before a name that a spreadsheet would run.
            let value = by_name.get(&name).or_else(|| by_name.get(&format!("'{name}")));
            value.copied().ok_or_else(|| format!("no row is named `{}`", name.escape_debug()))
        };
        (0..vertices as u32).map(value_of).collect()
    }

    pub fn of(&self, vertex: u32) -> Label<'_> {
        match self {
            Self::Consecutive { first_id } => Label::Integer(first_id + i64::from(vertex)),
            Self::Integers(ids) => Label::Integer(ids[vertex as usize]),
            Self::Names(names) => Label::Name(&names[vertex as usize]),
        }
    }
}

impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(id) => id.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}
