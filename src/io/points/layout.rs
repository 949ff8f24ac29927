//! Which columns of a table hold the points' names and coordinates.

use super::head::{is_mostly, is_name_heading, take_head};
use crate::io::options::Column;
use crate::io::table::cells::{id, is_name, is_number, is_text};
use crate::io::table::{Row, Table};
use crate::io::text::{Fault, quoted};
use crate::progress::Progress;

/// Columns that are read as coordinates, but seldom meant as such.
const ANSWER_HEADINGS: [&str; 4] = ["class", "label", "target", "cluster"];

pub struct Layout {
    pub width: usize,
    /// Whether column 0 holds the rows' names.
    pub has_names: bool,
    /// One for each column, or none.
    pub headings: Vec<String>,
    pub coordinates: Vec<usize>,
}

impl Layout {
    pub fn new(
        width: usize,
        has_names: bool,
        headings: Vec<String>,
        ignored: &[Column],
    ) -> Result<Self, String> {
        let mut coordinates = Column::all_but(ignored, &headings, width)?;
        coordinates.retain(|&column| column > 0 || !has_names);
        Ok(Self { width, has_names, headings, coordinates })
    }

    /// Also takes the title and the header off the table.
    pub fn of_table(table: &mut Table, progress: &dyn Progress) -> Result<Self, Fault> {
        take_head(table, progress)?;
        let (table, rows) = (&*table, &table.sample);
        let offset = table.header.as_ref().or(rows.first()).map_or(0, |row| row.offset);
        let notice = |message: String| table.text.notice(offset, &message, progress);
        let widest = rows.iter().map(Row::used_width).max().unwrap_or(0);
        let mut width = widest.min(table.usual_width());
        let mut has_names = width > 1 && is_mostly(rows, 0, is_name);
        let mut headings = Vec::new();
        if let Some(header) = &table.header {
            headings = header.names();
            headings.truncate(header.used_width());
            // R leaves out the heading of its row names, and quotes them.
            let are_numbered =
                rows.iter().zip(1..).all(|(row, number)| id(row.cell(0)) == Some(number));
            if headings.len() + 1 == width
                && (has_names
                    || rows.iter().all(|row| table.is_quoted(row))
                    || are_numbered && rows.len() > 2)
            {
                headings.insert(0, String::new());
            }
            width = headings.len();
            if width > 1 && !has_names && is_name_heading(headings[0].as_bytes()) {
                notice(format!("the column {} is taken as names", quoted(headings[0].as_bytes())));
                has_names = true;
            }
            let is_guessed = table.options.header.is_none() && !headings[0].is_empty();
            if is_guessed && header.filled().any(is_number) {
                notice("taken as a header; give --header no if it is a point".into());
            }
            has_names |= headings[0].is_empty();
        }
        let mut layout = Self::new(width, has_names, headings, &table.options.ignore_columns)
            .map_err(|cause| Fault { offset, cause })?;

        // Values such as `10%` are names once they are ruled out as coordinates.
        layout.has_names |= layout.coordinates.first() > Some(&0) && is_mostly(rows, 0, is_text);
        if table.options.header.is_none() && layout.is_of_edges() {
            let cause = "source and target make this a table of edges; to cluster a graph, give the \
                         .h5 result of `mst`, and if the rows are points, give --header yes";
            return Err(Fault::new(offset, cause));
        }
        for &column in &layout.coordinates {
            if let Some(heading) = layout.headings.get(column)
                && ANSWER_HEADINGS.iter().any(|it| heading.eq_ignore_ascii_case(it))
                && is_mostly(rows, column, is_number)
            {
                notice(format!("`{heading}` is a coordinate; --ignore-columns {heading} drops it"));
            }
        }
        if has_names {
            table.check_comments(progress, &|row| {
                layout.fits(row) && layout.coordinates.iter().all(|&it| !is_text(row.cell(it)))
            })?;
        }
        Ok(layout)
    }

    fn is_of_edges(&self) -> bool {
        let used = self.coordinates.iter().copied().chain(self.has_names.then_some(0));
        let headings = used.filter_map(|column| self.headings.get(column));
        ["source", "target"]
            .iter()
            .all(|end| headings.clone().any(|it| it.eq_ignore_ascii_case(end)))
    }

    pub fn fits(&self, row: &Row) -> bool {
        row.used_width() <= self.width && row.cells.len() >= self.width
    }
}
