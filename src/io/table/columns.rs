//! A table's columns, as its headings and its first rows show them, whatever its source.

use super::cells::{self, Kind};
use super::headings::{self, Ends, Heading};
use super::rows::Row;
use super::sample;
use super::sheet::Table;
use crate::io::options::{Column, ReadOptions};
use crate::message::{Message, quoted};
use crate::model::looks_like_distances;

/// Longer lists of columns are shortened.
const SHOWN: usize = 12;

pub struct Columns<'a> {
    pub options: &'a ReadOptions,
    pub rows: &'a [Row<'a>],
    pub kinds: Vec<Kind>,
    /// One for each column, or none.
    pub names: Vec<String>,
    pub headings: Vec<Heading>,
    /// The levels of a pandas index. They may name the rows or be an edge's ends, and are no values.
    pub index: Vec<usize>,
    /// The binary columns that hold packed bits, each with the bytes of a cell.
    pub packed: Vec<(usize, usize)>,
    /// Whether the source has its own columns, so that no delimiter is in question.
    pub is_typed: bool,
    /// Gives a row's file and its number there, if the table has several.
    pub place_of: Option<&'a (dyn Fn(usize) -> Option<String> + Sync)>,
}

impl<'a> Columns<'a> {
    /// The table's head has been taken off.
    pub fn of(table: &'a Table<'a>) -> Self {
        let (rows, mut width) = (&table.sample[..], sample::used_width(&table.sample));
        let mut names = Vec::new();
        if let Some(header) = &table.header {
            names = header.names();
            names.truncate(header.used_width());
            if names.len() + 1 == width && Self::has_row_names_of_r(table, &names) {
                names.insert(0, String::new());
            }
            width = width.max(names.len());
            names.resize(width, String::new());
        }
        Self::new(table.options, rows, (0..width).map(|it| Kind::of(rows, it)).collect(), names)
    }

    pub fn new(
        options: &'a ReadOptions,
        rows: &'a [Row<'a>],
        kinds: Vec<Kind>,
        names: Vec<String>,
    ) -> Self {
        let headings = names.iter().map(|name| Heading::new(name)).collect();
        Self {
            options,
            rows,
            kinds,
            names,
            headings,
            index: Vec::new(),
            packed: Vec::new(),
            is_typed: false,
            place_of: None,
        }
    }

    /// R gives its row names no heading. Otherwise it is the last column that lacks one.
    fn has_row_names_of_r(table: &Table, names: &[String]) -> bool {
        let rows = &table.sample;
        let is_quoted_number =
            |row: &Row| cells::id(row.cell(0)).is_some() && table.is_quoted(row.cell(0));
        let are_numbered = rows.len() > 2
            && rows.iter().zip(1..).all(|(row, number)| cells::id(row.cell(0)) == Some(number));
        let short = Columns::new(table.options, rows, Vec::new(), names.to_vec());
        let names_ends = headings::ends(&short.headings, &Vec::from_iter(0..names.len()))
            .is_some_and(|it| it.is_telling);
        rows.iter().all(is_quoted_number)
            || !names_ends && (are_numbered || Kind::of(rows, 0) == Kind::Text)
    }

    pub fn width(&self) -> usize {
        self.kinds.len()
    }

    pub fn heading_is(&self, column: usize, is_such: fn(&Heading) -> bool) -> bool {
        self.headings.get(column).is_some_and(is_such)
    }

    pub fn find(&self, column: &Option<Column>) -> Result<Option<usize>, Message> {
        column.as_ref().map(|it| it.find(&self.names, self.width())).transpose()
    }

    /// The columns that the user did not rule out.
    pub fn allowed(&self) -> Result<Vec<usize>, Message> {
        Column::all_but(&self.options.ignore_columns, &self.names, self.width())
    }

    /// Those of them that are no index.
    pub fn free(&self) -> Result<Vec<usize>, Message> {
        Ok(self.allowed()?.into_iter().filter(|it| !self.index.contains(it)).collect())
    }

    /// The column's sampled cells that are not missing.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = &[u8]> + Clone {
        self.rows.iter().map(move |row| row.cell(column)).filter(|cell| !cells::is_missing(cell))
    }

    /// `cause`, after the place of its cell.
    pub fn at(&self, row: usize, column: usize, mut cause: Message) -> Message {
        cause.advice.retain(|it| !self.is_typed || it.settings[0].0 != "encoding");
        let place = self.place_of.and_then(|of| of(row)).unwrap_or_else(|| format!("row {row}"));
        cause.after(format_args!("{place} (from 0), {}: ", self.shown(column)))
    }

    /// Fractions are no vertices, whatever their headings.
    pub fn named_ends(&self, among: &[usize]) -> Option<Ends> {
        let among: Vec<_> =
            among.iter().copied().filter(|&it| self.kinds[it] != Kind::Decimal).collect();
        headings::ends(&self.headings, &among)
    }

    /// Whether the column's integers rise by one, or if `by_any_step` rise at all, from row to row.
    pub fn counts_rows(&self, column: usize, by_any_step: bool) -> bool {
        const FEWEST_ROWS: usize = 4;
        let values = self.rows.iter().map(|row| cells::value(row.cell(column)));
        self.kinds[column] == Kind::Integer
            && self.rows.len() >= FEWEST_ROWS
            && values.is_sorted_by(|a, b| {
                a.zip(*b).is_some_and(|(a, b)| b == a + 1.0 || by_any_step && b > a)
            })
    }

    pub fn has_repeats(&self, column: usize) -> bool {
        let mut seen = std::collections::HashSet::new();
        !self.rows.iter().all(|row| seen.insert(row.cell(column)))
    }

    /// Whether the columns are named as the rows are, around a constant diagonal.
    pub fn is_labelled_matrix(&self) -> bool {
        let diagonal = |place: usize| cells::value(self.rows[place].cell(place + 1)).unwrap_or(0.0);
        (2..self.names.len()).contains(&self.rows.len())
            && (1..self.rows.len()).all(|place| (diagonal(place) - diagonal(0)).abs() < 1e-4)
            && self
                .rows
                .iter()
                .zip(&self.names[1..])
                .all(|(row, name)| row.cell(0) == name.as_bytes())
    }

    /// Whether the first rows are a whole small matrix, with or without row names and column numbers.
    pub fn is_small_matrix(&self) -> bool {
        let first = usize::from(
            self.kinds.first() == Some(&Kind::Text) || self.heading_is(0, Heading::is_blank),
        );
        let size = self.width() - first;
        let is_numbered = self.rows.len() == size + 1 && self.rows[0].counts_from_zero(first);
        let rows = &self.rows[usize::from(is_numbered)..];
        let entry =
            |row: usize, column| cells::value(rows[row].cell(first + column)).unwrap_or(f64::NAN);
        rows.len() == size && looks_like_distances(size, 0, &entry)
    }

    pub fn shown(&self, column: usize) -> String {
        match self.names.get(column).filter(|name| !name.is_empty()) {
            Some(name) => quoted(name),
            None => format!("column {column}"),
        }
    }

    pub fn listed(&self, columns: &[usize]) -> String {
        listed(columns, &|column| self.shown(column))
    }

    /// `cause`, and then every column with its first cell.
    pub fn with_listing(&self, cause: impl std::fmt::Display) -> String {
        let example = |column: usize| match self.rows.first() {
            Some(row) => format!("{} = {}", self.shown(column), quoted(row.cell(column))),
            None => self.shown(column),
        };
        format!(
            "{cause} (the first row has {})",
            listed(&Vec::from_iter(0..self.width()), &example)
        )
    }

    /// The column as a setting names it: by its heading, if that finds it again.
    pub fn key(&self, column: usize) -> String {
        let is_safe = |name: &&String| {
            !name.is_empty()
                && !name.contains(|letter: char| letter == ',' || letter.is_control())
                && !name.starts_with('-')
                && Column(name.to_string()).find(&self.names, self.width()) == Ok(column)
        };
        self.names.get(column).filter(is_safe).cloned().unwrap_or_else(|| column.to_string())
    }

    /// Many columns are given as ranges.
    pub fn keys(&self, columns: &[usize]) -> Vec<String> {
        if columns.len() <= SHOWN {
            return columns.iter().map(|&column| self.key(column)).collect();
        }
        let range = |run: &[usize]| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        };
        columns.chunk_by(|a, b| a + 1 == *b).map(range).collect()
    }

    /// Each role with its columns, and then the columns that have none.
    pub fn describe(&self, roles: &[(&str, &[usize])]) -> String {
        let mut is_used = vec![false; self.width()];
        roles.iter().flat_map(|(_, columns)| *columns).for_each(|&column| is_used[column] = true);
        let unused: Vec<usize> = (0..self.width()).filter(|&column| !is_used[column]).collect();
        let all =
            roles.iter().copied().chain([("unused", &unused[..])]).filter(|(_, it)| !it.is_empty());
        Vec::from_iter(all.map(|(role, columns)| format!("{role} {}", self.listed(columns))))
            .join("; ")
    }
}

fn listed(columns: &[usize], show: &dyn Fn(usize) -> String) -> String {
    let all = |columns: &[usize]| Vec::from_iter(columns.iter().map(|&it| show(it))).join(", ");
    match columns {
        [.., last] if columns.len() > SHOWN => {
            format!(
                "{}, {} more, {}",
                all(&columns[..SHOWN / 2]),
                columns.len() - SHOWN / 2 - 1,
                show(*last)
            )
        }
        _ => all(columns),
    }
}
