//! The rows and columns that we write, in whichever format.

#![allow(missing_docs, reason = "only `internal` shows them")]

use super::attributes::{Attribute, CellKind};
use super::compression::content_extension;
use super::fields::{push_csv_cell, push_csv_name, push_decimal, push_integer};
use super::output::Destination;
use super::pieces::write_pieces;
use crate::Result;
use crate::model::{Label, Labels, Weights};
use crate::progress::Progress;

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Integer(i64),
    Decimal(f64),
    Text(&'a str),
    /// Two hexadecimal digits for each.
    Bytes(&'a str),
    Missing,
}

pub struct Column<'a> {
    pub name: String,
    /// Of the type that all its values have.
    pub example: Value<'a>,
    /// The user's column that it shows.
    pub origin: Option<&'a Attribute>,
    pub may_lack_values: bool,
    pub value: Box<dyn Fn(usize) -> Value<'a> + Sync + 'a>,
}

pub struct Listing<'a> {
    pub rows: usize,
    pub columns: Vec<Column<'a>>,
}

impl<'a> Value<'a> {
    pub fn of_label(label: Label<'a>) -> Self {
        match label {
            Label::Integer(id) => Self::Integer(id),
            Label::Name(name) => Self::Text(name),
        }
    }

    pub fn of_weight(weights: &Weights, edge: usize) -> Self {
        match weights {
            Weights::U32(all) => Self::Integer(all[edge].into()),
            Weights::I64(all) => Self::Integer(all[edge]),
            Weights::F64(all) => Self::Decimal(all[edge]),
        }
    }

    /// `push_text` writes text as the format needs it.
    #[inline]
    pub fn push(self, out: &mut Vec<u8>, push_text: impl Fn(&mut Vec<u8>, &str)) {
        match self {
            Self::Integer(value) => push_integer(out, value),
            Self::Decimal(value) => push_decimal(out, value),
            Self::Text(text) | Self::Bytes(text) => push_text(out, text),
            Self::Missing => {}
        }
    }
}

impl<'a> Listing<'a> {
    pub fn new(rows: usize) -> Self {
        Self { rows, columns: Vec::new() }
    }

    fn with(
        mut self,
        name: &str,
        example: Value<'a>,
        value: impl Fn(usize) -> Value<'a> + Sync + 'a,
    ) -> Self {
        // The user's own column may have the heading of one of ours.
        if let Some(place) = self.columns.iter().position(|it| it.name == name) {
            self.columns[place].name = self.unused(name.to_owned());
        }
        let name = name.to_owned();
        let value = Box::new(value);
        self.columns.push(Column { name, example, origin: None, may_lack_values: false, value });
        self
    }

    fn unused(&self, mut name: String) -> String {
        while self.columns.iter().any(|it| it.name == name) {
            name.insert_str(0, "input_");
        }
        name
    }

    fn with_gaps(mut self, origin: Option<&'a Attribute>) -> Self {
        let last = self.columns.last_mut().expect("a column has been added");
        (last.origin, last.may_lack_values) = (origin, true);
        self
    }

    /// Each of the user's `columns`, with the `prefix` before its heading.
    pub fn attributes(
        self,
        prefix: &str,
        columns: &'a [Attribute],
        row_of: impl Fn(usize) -> usize + Sync + Copy + 'a,
    ) -> Self {
        columns.iter().fold(self, |listing, column| {
            let value = |cell: &'a str| match column.kind {
                CellKind::Integer => cell.parse().map_or(Value::Missing, Value::Integer),
                CellKind::Decimal => cell.parse().map_or(Value::Missing, Value::Decimal),
                _ if cell.is_empty() => Value::Missing,
                CellKind::Text => Value::Text(cell),
                CellKind::Bytes => Value::Bytes(cell),
            };
            let name = listing.unused(format!("{prefix}{}", column.name));
            let listing =
                listing.with(&name, value("0"), move |row| value(&column.cells[row_of(row)]));
            listing.with_gaps(Some(column))
        })
    }

    /// By their `names`, if they have any. Noise has none.
    pub fn clusters(
        self,
        name: &str,
        names: Option<&'a [String]>,
        of: impl Fn(usize) -> i64 + Sync + 'a,
    ) -> Self {
        let Some(names) = names else { return self.integers(name, of) };
        let value =
            move |row| names.get(of(row) as usize).map_or(Value::Missing, |it| Value::Text(it));
        self.with(name, Value::Text(""), value).with_gaps(None)
    }

    pub fn integers(self, name: &str, of: impl Fn(usize) -> i64 + Sync + 'a) -> Self {
        self.with(name, Value::Integer(0), move |row| Value::Integer(of(row)))
    }

    pub fn decimals(self, name: &str, of: impl Fn(usize) -> f64 + Sync + 'a) -> Self {
        self.with(name, Value::Decimal(0.0), move |row| Value::Decimal(of(row)))
    }

    pub fn names(
        self,
        name: &str,
        labels: &'a Labels,
        vertex: impl Fn(usize) -> u32 + Sync + 'a,
    ) -> Self {
        let example =
            if let Labels::Names(_) = labels { Value::Text("") } else { Value::Integer(0) };
        self.with(name, example, move |row| Value::of_label(labels.of(vertex(row))))
    }

    /// Empties the last column's cells in the rows that do not have a value.
    pub fn only_where(mut self, has_value: impl Fn(usize) -> bool + Sync + 'a) -> Self {
        let Column { name, example, value, .. } =
            self.columns.pop().expect("a column has been added");
        let value = move |row| if has_value(row) { value(row) } else { Value::Missing };
        self.with(&name, example, value).with_gaps(None)
    }

    /// Rows after the last weight have 0.
    pub fn weights(self, weights: &'a Weights) -> Self {
        let zero =
            if let Weights::F64(_) = weights { Value::Decimal(0.0) } else { Value::Integer(0) };
        let count = weights.len();
        self.with(
            "weight",
            zero,
            move |row| if row < count { Value::of_weight(weights, row) } else { zero },
        )
    }

    /// With tabs between the cells of a `.tsv` file, and commas in any other.
    pub fn write_csv(&self, destination: &Destination, progress: &dyn Progress) -> Result<()> {
        let is_tsv = content_extension(destination.name()).as_deref() == Some("tsv");
        let delimiter = if is_tsv { "\t" } else { "," };
        let (mut header, width) = (Vec::new(), self.columns.len());
        for (place, Column { name, .. }) in self.columns.iter().enumerate() {
            match name.chars().all(|it| it.is_alphanumeric() || "_.".contains(it)) {
                true => header.extend(name.bytes()),
                false => push_csv_name(&mut header, name),
            }
            header.extend(if place + 1 == width { "\n" } else { delimiter }.bytes());
        }
        // By cells, since a row may have thousands.
        write_pieces(destination, &header, self.rows * width, progress, |cells, out| {
            let (mut row, mut column) = (cells.start / width, cells.start % width);
            for _ in cells {
                let Column { value, may_lack_values, .. } = &self.columns[column];
                value(row).push(out, if *may_lack_values { push_csv_cell } else { push_csv_name });
                (row, column) = if column + 1 == width { (row + 1, 0) } else { (row, column + 1) };
                out.push(if column == 0 { b'\n' } else { delimiter.as_bytes()[0] });
            }
        })
    }
}
