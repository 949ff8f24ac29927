//! Weka's ARFF: `@attribute NAME TYPE` lines, then `@data` and comma-separated rows.

use super::matrix::Matrix;
use super::rows;
use crate::io::limits;
use crate::io::options::{Delimiter, ReadOptions};
use crate::io::table::cells::Kind;
use crate::io::table::{Columns, Dialect, Table};
use crate::io::text::{Comments, Cursor, Fault, Text, next_line};
use crate::io::wanted::Wanted;
use crate::message::quoted;
use crate::progress::Progress;

const COMMENTS: Comments = Comments(*b"%%");

struct Attribute {
    name: String,
    is_number: bool,
    is_nominal: bool,
}

pub fn read(
    text: &Text,
    options: &ReadOptions,
    wanted: Wanted,
    progress: &dyn Progress,
) -> Result<Matrix, Fault> {
    let (attributes, start) = header(&text.bytes)?;
    let first_quote = memchr::memchr2(b'\'', b'"', &text.bytes[start..]);
    let quote = first_quote.map_or(b'\'', |at| text.bytes[start + at]);
    let table_with = |delimiter| {
        Table::at(text, options, start, Dialect { delimiter, quote, comments: COMMENTS })
    };
    let mut table = table_with(Delimiter::Comma);
    if let Some(row) = table.sample.first().filter(|row| row.cell(0).starts_with(b"{")) {
        return Err(Fault::new(row.offset, "sparse ARFF rows are not read; save them as dense"));
    }
    if attributes.len() > 1 && table.sample.iter().all(|row| row.cells.len() == 1) {
        table = table_with(Delimiter::Space);
    }
    let kind = |(column, attribute): (usize, &Attribute)| match attribute.is_number {
        true => Kind::of(&table.sample, column),
        false => Kind::Text,
    };
    let (kinds, names) =
        (attributes.iter().enumerate().map(kind), attributes.iter().map(|it| it.name.clone()));
    let columns = Columns::new(options, &table.sample, kinds.collect(), names.collect());
    // Weka's own convention.
    let class = Some(attributes.len() - 1).filter(|&last| attributes[last].is_nominal);
    let roles = columns.point_roles(wanted, class).map_err(|cause| table.fault(cause))?;
    Ok(Matrix {
        read_as: format!("arff: {}", roles.read_as),
        may_be_edges: false,
        ..rows::read(&table, &columns, &roles, progress)?
    })
}

/// The attributes, and where the rows start.
fn header(text: &[u8]) -> Result<(Vec<Attribute>, usize), Fault> {
    let (mut cursor, mut attributes) = (Cursor::new(text, 0), Vec::new());
    while cursor.seek_record(COMMENTS) && attributes.len() <= limits::COLUMNS {
        let (offset, keyword) = (cursor.offset(), cursor.field());
        let end = next_line(text, cursor.offset());
        match &keyword.to_ascii_lowercase()[..] {
            b"@relation" => {}
            b"@attribute" => attributes.push(attribute(&text[cursor.offset()..end])),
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

fn attribute(declaration: &[u8]) -> Attribute {
    let declaration = String::from_utf8_lossy(declaration);
    let (name, kind) = match declaration.chars().next() {
        Some(quote @ ('\'' | '"')) => declaration[1..].split_once(quote),
        _ => declaration.split_once([' ', '\t']),
    }
    .unwrap_or((declaration.trim(), ""));
    let kind = kind.trim().to_ascii_lowercase();
    let is_number = ["numeric", "real", "integer"].iter().any(|it| kind.starts_with(it));
    Attribute { name: name.to_owned(), is_number, is_nominal: kind.starts_with('{') }
}
