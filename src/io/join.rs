//! Matching a file's rows to a graph's vertices.

use std::collections::HashMap;
use std::path::Path;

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
        let mut values = HashMap::new();
        for (row, &value) in (0..).zip(&self.values) {
            let name = self.names.of(row).to_string();
            if values.insert(name.clone(), value).is_some() {
                return Err(format!("two rows are named `{}`", name.escape_debug()));
            }
        }
        let value_of = |vertex: u32| {
            let name = labels.of(vertex).to_string();
            // pandas makes floats of ids.
            let value = values.get(&name).or_else(|| values.get(name.strip_suffix(".0")?));
            value.copied().ok_or_else(|| format!("no row is named `{}`", name.escape_debug()))
        };
        (0..vertices as u32).map(value_of).collect()
    }
}
