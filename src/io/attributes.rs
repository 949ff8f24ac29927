//! Columns of a table that are no part of a graph or of points: metadata, seeds, and what an output keeps.

use std::path::Path;
use std::sync::OnceLock;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use serde::{Deserialize, Serialize};

use super::fields::unguard;
use super::format::Format;
use super::frame::{FrameReader, texts};
use super::graphml::{self, Elements};
use super::options::{Column, ReadOptions};
use super::source::Source;
pub use super::table::Content;
use super::table::{Columns, Row, Table, cells, take_head};
use super::text::{Fault, Text};
use super::{detect, folder, typed};
use crate::message::Message;
use crate::progress::Progress;
use crate::{Error, Result};

/// What all of a column's cells are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CellKind {
    Integer,
    Decimal,
    Text,
    /// Such as a geometry. Each byte is two hexadecimal digits.
    Bytes,
}

/// A column of the user's own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    pub name: String,
    pub kind: CellKind,
    /// GeoParquet's description of the column, if it is a geometry.
    pub geometry: Option<serde_json::Value>,
    /// Empty where the value is missing.
    #[serde(skip)]
    pub cells: Vec<String>,
}

impl CellKind {
    /// Numbers whose spelling may matter, such as `007`, or `1.10` beside `1.1`, stay text.
    fn of(cells: &[String]) -> Self {
        let filled = || cells.iter().filter(|it| !it.is_empty());
        let is_id = |cell: &String| cells::id(cell.as_bytes()).is_some();
        let are_decimals = |spell: &dyn Fn(f64) -> String| {
            filled().all(|cell| {
                let has_exponent = ["e-", "e+", "E-", "E+"].iter().any(|it| cell.contains(it));
                let is_exact = |it: f64| it.abs() < 1e15 && is_id(cell) || spell(it) == *cell;
                cell.parse().is_ok_and(|it| has_exponent || is_exact(it))
            })
        };
        let places = filled().find_map(|it| it.split_once('.')).map_or(1, |it| it.1.len().min(99));
        match filled().next() {
            Some(_) if filled().all(is_id) => Self::Integer,
            Some(_) if are_decimals(&|it| format!("{it:?}")) => Self::Decimal,
            Some(_) if are_decimals(&|it| format!("{it:.places$}")) => Self::Decimal,
            _ => Self::Text,
        }
    }

    /// None if it is for the cells to tell.
    fn of_type(data_type: &DataType) -> Option<Self> {
        match data_type {
            DataType::Dictionary(_, values) => Self::of_type(values),
            DataType::Binary | DataType::LargeBinary | DataType::BinaryView => Some(Self::Bytes),
            it if it.is_floating() => Some(Self::Decimal),
            it if it.is_integer() && *it != DataType::UInt64 => Some(Self::Integer),
            it if it.is_numeric() => None,
            _ => Some(Self::Text),
        }
    }
}

impl Attribute {
    fn of_texts(name: String, cells: Vec<String>) -> Self {
        Self { name, kind: CellKind::of(&cells), geometry: None, cells }
    }

    /// Whether its name is the file's, and not one that stands for its place.
    pub fn has_heading(&self) -> bool {
        self.name.strip_prefix("column_").is_none_or(|place| place.parse::<usize>().is_err())
    }

    /// Empty if it has none.
    pub fn heading(&self) -> &str {
        if self.has_heading() { &self.name } else { "" }
    }

    /// The rows are in range.
    pub fn of_rows(mut self, rows: impl Iterator<Item = usize>) -> Self {
        self.cells = rows.map(|row| self.cells[row].clone()).collect();
        self
    }

    /// None where the cell is empty, or says that it is missing.
    pub fn value(&self, row: usize) -> Option<&str> {
        Some(&*self.cells[row]).filter(|it| !cells::is_missing(it.as_bytes()))
    }
}

/// Picks columns by their headings. Each column has one, which may be empty.
pub type Choice<'a> = &'a (dyn Fn(&[String]) -> Result<Vec<usize>, Message> + Sync);

/// The positions of these columns, each once.
pub fn find(columns: &[Column], headings: &[String]) -> Result<Vec<usize>, Message> {
    Column::find_all(columns, headings, headings.len())
}

pub fn is_among(column: &Column, headings: &[String]) -> bool {
    find(std::slice::from_ref(column), headings).is_ok()
}

/// The chosen columns of a table that is read as this `content`. In GraphML, they are those of the
/// edges, or else those of the nodes, of which the first is their ids.
pub fn read(
    path: &Path,
    options: &ReadOptions,
    content: Content,
    choose: Choice,
    progress: &dyn Progress,
) -> Result<Vec<Attribute>> {
    let read = |source: &Source| match detect::format_of(source, options)? {
        format @ (Format::Table | Format::Xlsx) => {
            let (reading, files) = ((format, options, content), 0..source.files().len());
            folder::with_text(source, reading, files, progress, |text, _| {
                of_table(Table::open(text, options), content, choose, progress)
            })
        }
        format @ (Format::Parquet | Format::Arrow) => {
            let reading = (format, options, content != Content::Edges);
            typed::with_columns(source, reading, progress, |columns| {
                let frame = FrameReader::open(columns, progress)?;
                of_frame(&frame, options, columns.note("geo"), choose)
            })
        }
        Format::Graphml if source.files().is_empty() => {
            let declared = graphml::declared_encoding(source.bytes());
            let text = Text::of(source, options.encoding.as_deref().or(declared))?;
            of_graphml(&text, content == Content::Edges, choose).map_err(|it| text.error(it))
        }
        format => Err(Error::input(path, format!("the {format} format has no columns to take"))),
    };
    Source::open_within(path, None, progress)?.finish(progress, read)
}

/// The same for a table beside the input, to which no option for reading applies.
pub fn read_aside(
    path: &Path,
    has_header: bool,
    choose: Choice,
    progress: &dyn Progress,
) -> Result<Vec<Attribute>> {
    let options = ReadOptions { header: Some(has_header), ..Default::default() };
    read(path, &options, Content::Categories, choose, progress).map_err(|mut error| {
        if let Error::Input { cause, .. } = &mut error
            && cause.advice.drain(..).any(|it| it.settings[0].0 == "encoding")
        {
            cause.text.push_str("; save the file as UTF-8");
        }
        error
    })
}

/// None unless the file is a table that can be read.
pub fn headings(
    path: &Path,
    options: &ReadOptions,
    content: Content,
    progress: &dyn Progress,
) -> Option<Vec<String>> {
    let found = OnceLock::new();
    // The error spares the reading of the rows.
    let note = |headings: &[String]| {
        found.get_or_init(|| headings.to_vec());
        Err(Message::default())
    };
    read(path, options, content, &note, progress).err().and(found.into_inner())
}

fn of_table(
    mut table: Table,
    content: Content,
    choose: Choice,
    progress: &dyn Progress,
) -> Result<Vec<Attribute>, Fault> {
    take_head(&mut table, content)?;
    let known = Columns::of(&table);
    let mut headings = known.names.clone();
    headings.resize(known.width(), String::new());
    let chosen = choose(&headings).map_err(|cause| table.fault(cause))?;
    let mut columns = vec![Vec::new(); chosen.len()];
    for chunk in table.chunks(progress) {
        let (mut rows, mut row) = (table.rows(&chunk), Row::default());
        while rows.read(&mut row)? {
            let fault = |cause| Fault::new(row.offset, cause);
            // Programs leave out the empty cells at the end of a row, but more cells would shift the rest.
            if row.used_width() > headings.len() && table.header.is_some() {
                table.check_width(&row, headings.len()).map_err(fault)?;
            }
            for (cells, &column) in columns.iter_mut().zip(&chosen) {
                cells.push(text_of(row.cell(column)).map_err(fault)?);
            }
        }
    }
    let is_ours =
        table.may_be_ours() || table.sample.first().is_some_and(|row| row.cell(0) == b"vertex");
    let attribute = |(column, mut cells): (usize, Vec<String>)| {
        if is_ours {
            unguard(cells.iter_mut().filter(|it| !cells::is_number(it.as_bytes())));
        }
        Attribute::of_texts(heading_of(&headings, column), cells)
    };
    Ok(chosen.into_iter().zip(columns).map(attribute).collect())
}

fn heading_of(headings: &[String], column: usize) -> String {
    if headings[column].is_empty() { format!("column_{column}") } else { headings[column].clone() }
}

/// A spreadsheet's error is a value like any other here.
fn text_of(cell: &[u8]) -> Result<String, Message> {
    match str::from_utf8(cell) {
        Ok(text) if !text.contains('\0') => Ok(text.to_owned()),
        _ => cells::name(cell).map(str::to_owned),
    }
}

fn of_frame(
    frame: &FrameReader,
    options: &ReadOptions,
    geo_note: Option<&str>,
    choose: Choice,
) -> Result<Vec<Attribute>, Message> {
    let known = frame.columns(options);
    let geometries: serde_json::Value =
        geo_note.and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default();
    let attribute = |column: usize| {
        let (name, mut cells) =
            (heading_of(&known.names, column), vec![String::new(); frame.rows()]);
        let kind = CellKind::of_type(frame.widest_type(column));
        let are_bytes = kind == Some(CellKind::Bytes);
        let fill = |(): &mut (), first: usize, arrays: &[ArrayRef], cells: &mut [String]| {
            if let Some(values) = bytes_of(&arrays[0]) {
                cells.iter_mut().zip(values).for_each(|(cell, bytes)| *cell = in_hex(bytes));
                return Ok(());
            }
            texts::for_each(&arrays[0], &mut |row, cell| {
                cells[row] = if are_bytes { in_hex(cell) } else { text_of(cell)? };
                Ok(())
            })
            .map_err(|(row, cause)| known.at(first + row, column, cause))
        };
        frame.fill::<_, _, Message>(&[column], 0..frame.rows(), (&mut cells, 1), fill)?;
        let geometry = geometries["columns"].get(&name).filter(|_| are_bytes).cloned();
        Ok(Attribute { name, kind: kind.unwrap_or_else(|| CellKind::of(&cells)), geometry, cells })
    };
    choose(&known.names)?.into_iter().map(attribute).collect()
}

/// None unless the array is one of bytes, which must not be trimmed as text is.
fn bytes_of(array: &dyn Array) -> Option<Vec<&[u8]>> {
    let all: Vec<_> = match array.data_type() {
        DataType::Binary => array.as_binary::<i32>().iter().collect(),
        DataType::LargeBinary => array.as_binary::<i64>().iter().collect(),
        DataType::BinaryView => array.as_binary_view().iter().collect(),
        _ => return None,
    };
    Some(all.into_iter().map(Option::unwrap_or_default).collect())
}

fn in_hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])).collect()
}

fn of_graphml(text: &Text, of_edges: bool, choose: Choice) -> Result<Vec<Attribute>, Fault> {
    let (mut file, mut elements) = (Elements::new(&text.bytes)?, Vec::new());
    while let Some(element) = file.next()? {
        elements.extend(Some(element).filter(|it| (it.ids.len() == 2) == of_edges));
    }
    let own: &[&str] = if of_edges { &["source", "target"] } else { &["id"] };
    let declared = file.attributes[usize::from(of_edges)].iter().map(|it| it.name.clone());
    let headings = Vec::from_iter(own.iter().map(|it| it.to_string()).chain(declared));
    let attribute = |column: usize| {
        let cells = elements.iter().map(|element| match column.checked_sub(own.len()) {
            Some(place) => file.value(element, place).unwrap_or("").trim().to_owned(),
            None => element.ids[column].clone(),
        });
        Attribute::of_texts(headings[column].clone(), cells.collect())
    };
    let chosen = choose(&headings).map_err(|cause| Fault::new(0, cause))?;
    Ok(chosen.into_iter().map(attribute).collect())
}
