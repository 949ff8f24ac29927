//! Which of a table's first rows are a title or a header, and which are data.

use super::cells::{self, Kind, is_name, is_number, is_text};
use super::headings::{self, Heading};
use super::rows::Row;
use super::sheet::Table;
use crate::io::options::Delimiter;
use crate::io::text::Fault;
use crate::message::Advise;
use crate::model::Metric;

/// What a table is read as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Edges,
    Points,
    /// Points whose cells may be text.
    Categories,
}

impl Content {
    pub fn of_points(metric: Option<Metric>) -> Self {
        if metric == Some(Metric::Hamming) { Self::Categories } else { Self::Points }
    }
}

/// Takes the title and the header off the table. Numbers above a point's coordinates may well name
/// them, whereas `0,1,2` is an ordinary edge.
pub fn take_head(table: &mut Table, content: Content) -> Result<(), Fault> {
    let said = table.options.header;
    if said == Some(false) || table.sample.is_empty() {
        return Ok(());
    }
    let head = Head::of(table);
    let (titles, first) = (head.titles, &table.sample[head.titles]);
    let is_header = match content {
        Content::Categories if !head.is_mostly_numbers() => head.names_categories(first),
        _ => head.is_header(first, content != Content::Edges),
    };
    let is_data = is_header == Some(false);
    let comment = head.commented_header().filter(|_| is_data);
    // R leaves out the heading of its row names, so its header is one cell short.
    let short_header = titles.checked_sub(1).filter(|&row| is_data && head.is_short_header(row));
    let header = match (short_header, comment, said.or(is_header)) {
        (Some(row), ..) => row,
        (None, Some(comment), _) => {
            table.take_rows(titles, false)?;
            table.header = Some(comment);
            return Ok(());
        }
        (None, None, Some(true)) => titles,
        (None, None, Some(false)) => {
            if is_name(first.cell(0)) && table.stands_apart(titles) {
                return Err(may_be_title(first, table, &table.sample[titles + 1]));
            }
            // Among names, a row of the wrong shape may be one that is damaged.
            let is_plain =
                head.kinds[0] != Kind::Text || titles > 0 && table.stands_apart(titles - 1);
            let has_words = |row: &&Row| row.filled().count() > 1 && !is_plain;
            return match table.sample[..titles].iter().find(has_words) {
                Some(row) => Err(may_be_title(row, table, first)),
                None => table.take_rows(titles, false),
            };
        }
        (None, None, None) => {
            let cause = "this row may be a header or data".give("header", true);
            return Err(Fault::new(first.offset, cause.give("header", false)));
        }
    };
    let second = table.sample.get(header + 1).filter(|_| !Head::names_ends(&table.sample[header]));
    // Among categories, words are checked once the marks of missing values are known.
    let second = second.filter(|_| content != Content::Categories);
    if let Some(second) = second.filter(|row| said.is_none() && head.has_only_words(row)) {
        return Err(may_be_title(&table.sample[header], table, second));
    }
    table.take_rows(header, true)
}

fn may_be_title(row: &Row, table: &Table, next: &Row) -> Fault {
    let cause = "this row is unlike those below it"
        .give("skip_lines", table.text.line_of(next.offset) - 1)
        .when("if it is a title, and otherwise mend it");
    Fault::new(row.offset, cause)
}

struct Head<'a> {
    table: &'a Table<'a>,
    /// Of the later rows of the sample, which are least likely to be a title or a header.
    kinds: Vec<Kind>,
    /// Rows of text that do not have the table's shape.
    titles: usize,
}

impl<'a> Head<'a> {
    fn of(table: &'a Table<'a>) -> Self {
        let typical = &table.sample[table.sample.len() / 2..];
        let width = super::sample::used_width(typical);
        let is_title = |row: &&Row| {
            let has_shape = match table.dialect.delimiter {
                Delimiter::Space => row.cells.len() == width,
                _ => row.cells.len() >= width && row.filled().count() >= width.clamp(1, 2),
            };
            !has_shape && row.filled().next().is_some_and(is_name)
        };
        let titles = table.sample.iter().take_while(is_title).count().min(table.sample.len() - 1);
        let below = &table.sample[(titles + 1).max(table.sample.len() / 2)..];
        let rows = if below.is_empty() { &table.sample[titles..] } else { below };
        Self { table, kinds: (0..width).map(|column| Kind::of(rows, column)).collect(), titles }
    }

    fn below(&self) -> &[Row<'a>] {
        &self.table.sample[self.titles + 1..]
    }

    fn numeric(&self) -> impl Iterator<Item = usize> {
        (0..self.kinds.len()).filter(|&column| self.kinds[column].is_numeric())
    }

    fn has_values(&self, row: &Row) -> bool {
        let is_value = |cell: &[u8]| !cells::is_missing(cell) && !is_name(cell);
        self.numeric().any(|column| is_value(row.cell(column)))
    }

    fn has_only_words(&self, row: &Row) -> bool {
        self.numeric().next().is_some() && self.numeric().all(|it| is_name(row.cell(it)))
    }

    fn names_ends(row: &Row) -> bool {
        let headings: Vec<_> = row.names().iter().map(|name| Heading::new(name)).collect();
        let all: Vec<_> = (0..headings.len()).collect();
        headings::ends(&headings, &all).is_some_and(|ends| ends.is_telling)
    }

    fn names_asked_column(&self, row: &Row) -> bool {
        let is_asked = |cell: &[u8]| self.table.options.named_columns().any(|it| it.is(cell));
        row.filled().any(|cell| is_text(cell) && is_asked(cell))
    }

    /// `None` if that is not plain.
    fn is_header(&self, row: &Row, holds_points: bool) -> Option<bool> {
        let has_words = self.numeric().any(|column| is_name(row.cell(column)));
        if !self.has_values(row) {
            if Self::names_ends(row) || self.names_asked_column(row) {
                return Some(true);
            }
            let mut names = (0..self.kinds.len()).filter(|&it| self.kinds[it] == Kind::Text);
            let is_below = |cell| self.below().iter().any(|it| it.filled().any(|it| it == cell));
            let is_vertex = has_words && names.any(|column| is_below(row.cell(column)));
            return (!is_vertex).then_some(has_words);
        }
        let rest = || (1..row.used_width()).map(|column| row.cell(column));
        let has_corner = match row.cell(0) {
            [] if self.kinds[0] == Kind::Text => {
                rest().all(|it| cells::id(it).is_some()) || has_words
            }
            [] => {
                has_words
                    || row.counts_from_zero(1)
                        && self.below().iter().all(|it| !it.cell(0).is_empty())
                    || rest().zip(self.below()).all(|(heading, row)| heading == row.cell(0))
            }
            corner => {
                let names_rows = |row: &Row| Heading::new(&row.names()[0]).names_first_column();
                let is_heading = is_name(corner) && names_rows(row);
                is_heading && (holds_points || has_words) && !self.below().iter().any(names_rows)
            }
        };
        match has_corner && !self.below().is_empty() {
            true => Some(true),
            false => (!has_words && !self.may_number_columns(row, holds_points)).then_some(false),
        }
    }

    fn is_mostly_numbers(&self) -> bool {
        2 * self.numeric().count() >= self.kinds.len()
    }

    /// Categories recur in their columns, and headings do not. `None` if that is not plain.
    fn names_categories(&self, row: &Row) -> Option<bool> {
        let recurs = |column: usize| {
            let cell = row.cell(column);
            !cell.is_empty() && self.below().iter().any(|other| other.cell(column) == cell)
        };
        let has_name_above_numbers = self.numeric().any(|column| is_name(row.cell(column)));
        let names_rows = Heading::new(&row.names()[0]).names_first_column();
        match (0..self.kinds.len()).filter(|&column| recurs(column)).count() {
            _ if self.names_asked_column(row) => Some(true),
            0 => (names_rows || has_name_above_numbers).then_some(true),
            _ => (!names_rows && !has_name_above_numbers).then_some(false),
        }
    }

    /// Column numbers, years or wavelengths ascend, as few of the rows below do.
    fn may_number_columns(&self, row: &Row, holds_points: bool) -> bool {
        let values = |row: &Row| -> Option<Vec<f64>> {
            self.numeric().map(|column| cells::value(row.cell(column))).collect()
        };
        let (Some(own), below @ [_, ..]) = (values(row), self.below()) else { return false };
        let has_integers = |row: &Row| self.numeric().all(|it| cells::id(row.cell(it)).is_some());
        let alone_has_integers = has_integers(row) && !below.iter().any(has_integers);
        let has_names = self.kinds[0] == Kind::Text;
        let is_saved_by_pandas = !has_names
            && self.table.dialect.delimiter != Delimiter::Space
            && row.counts_from_zero(0);
        if !holds_points || own.len() < 2 {
            let is_counted = is_saved_by_pandas || holds_points && row.counts_from_zero(0);
            return is_counted
                && alone_has_integers
                && below.len() > if holds_points { 3 } else { 1 };
        }
        let is_scale = |values: &Vec<f64>| {
            let steps: Vec<f64> = values.array_windows().map(|[a, b]| b - a).collect();
            let is_year = |value: &f64| (1800.0..=2100.0).contains(value) && value.fract() == 0.0;
            let is_even =
                steps.len() > 1 && steps.iter().all(|it| (it / steps[0] - 1.0).abs() < 1e-6);
            is_even && (has_names || steps.len() > 3 || values[0] > 100.0)
                || values.iter().all(is_year)
                    && steps.iter().all(|it| (1.0..=10.0).contains(&it.abs()))
        };
        let scales_below = below.iter().filter_map(values).filter(is_scale).count();
        is_saved_by_pandas
            || is_scale(&own) && 4 * scales_below < below.len()
            || alone_has_integers
                && own.is_sorted_by(|a, b| a < b)
                && below.len() > 2
                && (has_names || own[0] <= 1.0)
    }

    fn is_short_header(&self, index: usize) -> bool {
        let row = &self.table.sample[index];
        // One word is a title, unless pandas left the corner empty, or R quoted it and the row names.
        let has_row_name = |data: &Row| match row.cell(0) {
            [] => cells::id(data.cell(0)).is_some() || is_name(data.cell(0)),
            word => {
                [word, data.cell(0), data.cell(1)].map(|it| self.table.is_quoted(it))
                    == [true, true, false]
            }
        };
        match row.filled().count() {
            1 => self.kinds.len() == 2 && self.table.sample[self.titles..].iter().all(has_row_name),
            _ if self.table.dialect.delimiter == Delimiter::Space => {
                row.cells.len() + 1 == self.kinds.len()
            }
            _ => true,
        }
    }

    /// Some programs write their header as a comment: `#Strain g1 g2`, `# lon lat`.
    fn commented_header<'b>(&self) -> Option<Row<'b>> {
        let row = self.table.last_comment().filter(|row| row.used_width() == self.kinds.len())?;
        let is_familiar = |name: &String| !name.is_empty() && Heading::new(name).is_familiar();
        let follows_mark = !self.table.text.bytes[row.offset].is_ascii_whitespace();
        let is_header = match row.filled().any(is_number) {
            true => is_familiar(&row.names()[0]) && follows_mark,
            false => {
                follows_mark && self.numeric().next().is_some()
                    || Self::names_ends(&row)
                    || self.names_asked_column(&row)
                    || row.names().iter().any(is_familiar)
            }
        };
        (is_header || self.table.options.header == Some(true)).then(|| row.into_owned())
    }
}
