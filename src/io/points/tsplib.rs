//! TSPLIB: `KEY : VALUE` lines, then `NODE_COORD_SECTION` with an id and coordinates a row.

use super::layout::Layout;
use super::matrix::Matrix;
use super::rows;
use crate::Result;
use crate::io::InputSettings;
use crate::io::options::Delimiter;
use crate::io::table::{Dialect, Table};
use crate::io::text::{Comments, Cursor, Fault, Text, next_line};
use crate::progress::Progress;

pub fn read(text: &Text, options: &InputSettings, progress: &dyn Progress) -> Result<Matrix> {
    read_text(text, options, progress).map_err(|fault| text.error(fault))
}

fn read_text(
    text: &Text,
    options: &InputSettings,
    progress: &dyn Progress,
) -> Result<Matrix, Fault> {
    let bytes = &*text.bytes;
    let mut lines = Cursor::new(bytes, 0).record_offsets(Comments::NONE);
    let mut declared = None;
    let start = loop {
        let Some(offset) = lines.next() else {
            let cause = "there is no NODE_COORD_SECTION; only TSPLIB coordinates are read";
            return Err(Fault::new(0, cause));
        };
        let end = next_line(bytes, offset);
        let line = String::from_utf8_lossy(&bytes[offset..end]);
        let (key, value) = line.split_once([':', ' ', '\t']).unwrap_or((&line, ""));
        match (key.trim(), value.trim_matches(|it: char| it == ':' || it.is_whitespace())) {
            ("NODE_COORD_SECTION", _) => break end,
            ("DIMENSION", count) => declared = count.parse::<usize>().ok().map(|it| (it, offset)),
            ("EDGE_WEIGHT_TYPE", "GEO") => {
                let message = "GEO coordinates are degrees and minutes, and are read as written";
                text.notice(offset, message, progress);
            }
            _ => {}
        }
    };
    let Some((declared, declaration)) = declared else {
        return Err(Fault::new(0, "no `DIMENSION : COUNT` line stands above the coordinates"));
    };
    // EOF, or the name of another section.
    let end = lines.find(|&offset| bytes[offset].is_ascii_alphabetic()).unwrap_or(bytes.len());
    let section = Text { path: text.path, bytes: bytes[..end].into() };
    let dialect = Dialect { delimiter: Delimiter::Space, quote: b'"', comments: Comments::NONE };
    let table = Table::at(&section, options, start, dialect);
    let layout = Layout::new(table.usual_width().max(3), true, Vec::new(), &options.ignore_columns);
    let matrix = rows::read(&table, layout.map_err(|cause| Fault::new(start, cause))?, progress)?;
    match matrix.row_names.len() {
        found if found == declared => Ok(matrix),
        found => Err(Fault::new(
            declaration,
            format!("the header declares {declared} points, but the file has {found}"),
        )),
    }
}
