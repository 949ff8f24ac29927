//! Weka's ARFF: `@attribute NAME TYPE` lines, then `@data` and comma-separated rows.

use super::layout::Layout;
use super::matrix::Matrix;
use super::rows;
use crate::Result;
use crate::io::options::Delimiter;
use crate::io::table::{Dialect, Table};
use crate::io::text::{Comments, Cursor, Fault, Text, next_line, quoted};
use crate::io::{InputSettings, limits};
use crate::progress::Progress;

const COMMENTS: Comments = Comments(*b"%%");

struct Attribute {
    offset: usize,
    name: String,
    kind: Kind,
}

#[derive(PartialEq)]
enum Kind {
    Number,
    Nominal,
    Other,
}

pub fn read(text: &Text, options: &InputSettings, progress: &dyn Progress) -> Result<Matrix> {
    read_text(text, options, progress).map_err(|fault| text.error(fault))
}

fn read_text(
    text: &Text,
    options: &InputSettings,
    progress: &dyn Progress,
) -> Result<Matrix, Fault> {
    let (attributes, start) = header(&text.bytes)?;
    let has_names = attributes.len() > 1 && attributes[0].kind == Kind::Other;
    let names = attributes.iter().map(|attribute| attribute.name.clone()).collect();
    let mut layout = Layout::new(attributes.len(), has_names, names, &options.ignore_columns)
        .map_err(|cause| Fault::new(0, cause))?;
    let is_class =
        |it: &mut usize| *it + 1 == attributes.len() && attributes[*it].kind == Kind::Nominal;
    if let Some(class) = layout.coordinates.pop_if(is_class).map(|column| &attributes[column]) {
        let message =
            format!("{} is taken as the class, and left out", quoted(class.name.as_bytes()));
        text.notice(class.offset, &message, progress);
    }
    if let Some(&column) =
        layout.coordinates.iter().find(|&&it| attributes[it].kind != Kind::Number)
    {
        let Attribute { offset, name, .. } = &attributes[column];
        let name = quoted(name.as_bytes());
        let cause =
            format!("column {column} ({name}) is not numeric; give --ignore-columns {column}");
        return Err(Fault::new(*offset, cause));
    }

    let first_quote = memchr::memchr2(b'\'', b'"', &text.bytes[start..]);
    let quote = first_quote.map_or(b'\'', |at| text.bytes[start + at]);
    let table_with = |delimiter| {
        Table::at(text, options, start, Dialect { delimiter, quote, comments: COMMENTS })
    };
    let mut table = table_with(Delimiter::Comma);
    if let Some(row) = table.sample.first().filter(|row| row.cell(0).starts_with(b"{")) {
        return Err(Fault::new(row.offset, "sparse ARFF rows are not read; save them as dense"));
    }
    if table.usual_width() == 1 && layout.width > 1 {
        table = table_with(Delimiter::Space);
    }
    rows::read(&table, layout, progress)
}

/// The attributes, and where the rows start.
fn header(text: &[u8]) -> Result<(Vec<Attribute>, usize), Fault> {
    let (mut cursor, mut attributes) = (Cursor::new(text, 0), Vec::new());
    while cursor.seek_record(COMMENTS) && attributes.len() <= limits::COLUMNS {
        let (offset, keyword) = (cursor.offset(), cursor.field());
        let end = next_line(text, cursor.offset());
        match &keyword.to_ascii_lowercase()[..] {
            b"@relation" => {}
            b"@attribute" => attributes.push(attribute(&text[cursor.offset()..end], offset)),
            b"@data" if !attributes.is_empty() && cursor.at_line_end() => {
                return Ok((attributes, end));
            }
            _ => {
                let cause =
                    format!("expected @attribute lines, then @data, but found {}", quoted(keyword));
                return Err(Fault::new(offset, cause));
            }
        }
        cursor = Cursor::new(text, end);
    }
    let cause = format!("no @data line follows, within the limit of {} columns", limits::COLUMNS);
    Err(Fault::new(cursor.offset(), cause))
}

fn attribute(declaration: &[u8], offset: usize) -> Attribute {
    let declaration = String::from_utf8_lossy(declaration);
    let (name, kind) = match declaration.chars().next() {
        Some(quote @ ('\'' | '"')) => declaration[1..].split_once(quote),
        _ => declaration.split_once([' ', '\t']),
    }
    .unwrap_or((declaration.trim(), ""));
    let kind = match kind.trim().to_ascii_lowercase() {
        kind if ["numeric", "real", "integer"].iter().any(|it| kind.starts_with(it)) => {
            Kind::Number
        }
        kind if kind.starts_with('{') => Kind::Nominal,
        _ => Kind::Other,
    };
    Attribute { offset, name: name.to_owned(), kind }
}
