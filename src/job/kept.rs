//! The input's columns that the output keeps.

use std::path::Path;
use std::sync::OnceLock;

use super::state::{InputColumns, Job};
use crate::io;
use crate::io::attributes::{self, Attribute, Content};
use crate::io::join::rows_by_name;
use crate::io::output_folder::is_folder;
use crate::io::result::{Format, KeptColumns, Table};
use crate::io::source::size_on_disk;
use crate::message::{Advise, Message, quoted};
use crate::{Column, Error, Result, Results};

fn refuse(cause: impl Into<Message>) -> Error {
    Error::Usage(cause.advise("leave out", "keep_columns"))
}

impl Job<'_> {
    pub(super) fn read_kept_columns(&mut self, path: Option<&Path>, is_graph: bool) -> Result<()> {
        let (wanted, options) = (&self.settings.run.keep_columns, &self.settings.input.options);
        if wanted.is_empty() || !self.leads() {
            return Ok(());
        }
        let path = path.filter(|it| size_on_disk(it).is_some() && !crate::io::is_result(it));
        let path =
            path.ok_or_else(|| refuse("columns are kept from a table in a file or a folder"))?;
        let output = self.settings.run.output.as_deref();
        let output = output
            .ok_or_else(|| Error::Usage("the columns are kept in an output".give("output", ())))?;
        if is_folder(output) && self.link.is_some() {
            return Err(refuse("ranks keep columns in one file, not in a folder"));
        }
        let format = if is_folder(output) { Format::Parquet } else { Format::of(output)? };
        if !matches!(format, Format::Hdf5 | Format::Csv | Format::Parquet | Format::Graphml) {
            return Err(refuse("the output's format has no room for further columns"));
        } else if options.transpose {
            return Err(refuse("each column of a transposed table is a point"));
        }
        // The key of a subfolder is a column only if an option names it.
        let mut naming = options.clone();
        naming.ignore_columns.extend(wanted.iter().filter(|_| !path.is_file()).cloned());
        let read = |content, choose: attributes::Choice| {
            attributes::read(path, &naming, content, choose, &*self.progress)
        };
        if !is_graph {
            let content = Content::of_points(Some(self.spec.measure.metric));
            self.columns.of_points = read(content, &|headings| attributes::find(wanted, headings))?;
            return Ok(());
        }
        let is_graphml = io::format_at(path, options, &*self.progress)? == crate::Format::Graphml;
        let others = OnceLock::new();
        let of_edges = read(Content::Edges, &|headings| {
            let (own, rest): (Vec<_>, Vec<_>) = wanted
                .iter()
                .cloned()
                .partition(|it| !is_graphml || attributes::is_among(it, headings));
            others.get_or_init(|| rest);
            attributes::find(&own, headings)
        })?;
        let has_edges = self.spec.tables().contains(&Table::Forest)
            || format.holds_tree() && self.spec.clustering().is_some();
        if let Some(column) = of_edges.first().filter(|_| !has_edges) {
            return Err(refuse(format!(
                "{} belongs to the edges, and this output has no forest",
                quoted(&column.name)
            )));
        }
        let of_nodes = match others.into_inner().filter(|it| !it.is_empty()) {
            None => Vec::new(),
            Some(others) => read(Content::Points, &|headings| {
                let name = options.name_column.clone().unwrap_or(Column("0".into()));
                Ok([attributes::find(&[name], headings)?, attributes::find(&others, headings)?]
                    .concat())
            })?,
        };
        (self.columns.of_edges, self.columns.of_nodes) = (of_edges, of_nodes);
        Ok(())
    }

    /// Gives the results the cells of their vertices, and of their forest's edges.
    pub(super) fn keep_columns(&mut self, results: &mut Results) -> Result<()> {
        let InputColumns { of_points, of_edges, mut of_nodes, earlier } =
            std::mem::take(&mut self.columns);
        let vertices = self.summary.vertices as usize;
        let records = results.forest.as_ref().map_or(&[][..], |it| &it.records);
        if of_points.iter().any(|it| it.cells.len() != vertices)
            || of_edges
                .iter()
                .any(|it| records.last().is_some_and(|&last| last >= it.cells.len() as u64))
        {
            return Err(refuse("the table does not have a row for each point or edge"));
        }
        let of_edges =
            of_edges.into_iter().map(|it| it.of_rows(records.iter().map(|&it| it as usize)));
        let mut kept = KeptColumns { of_vertices: of_points, of_edges: of_edges.collect() };
        if !of_nodes.is_empty() {
            let names = of_nodes.remove(0).cells;
            let rows = rows_by_name(&names, &results.labels, vertices);
            let of_vertices = |mut column: Attribute| {
                // An edge may end at a node that the file does not list.
                column.cells.push(String::new());
                column.of_rows(rows.iter().map(|row| row.unwrap_or(names.len())))
            };
            kept.of_vertices = of_nodes.into_iter().map(of_vertices).collect();
        }
        results.kept = if kept == KeptColumns::default() { earlier } else { kept };
        Ok(())
    }
}
