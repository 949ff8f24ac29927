//! TSPLIB: `KEY : VALUE` lines, then `NODE_COORD_SECTION` with an id and coordinates a row.

use super::matrix::Matrix;
use super::rows;
use crate::io::options::{Column, Delimiter, ReadOptions};
use crate::io::table::{Columns, Dialect, Form, PointRoles, Table};
use crate::io::text::{Comments, Cursor, Fault, Text, next_line};
use crate::message::{Advise, quoted};
use crate::model::{Coordinates, Metric};
use crate::progress::Progress;

pub fn read(
    text: &Text,
    options: &ReadOptions,
    metric: Option<Metric>,
    progress: &dyn Progress,
) -> Result<Matrix, Fault> {
    let bytes = &*text.bytes;
    let mut lines = Cursor::new(bytes, 0).record_offsets(Comments::NONE);
    let (mut declared, mut has_minutes) = (None, false);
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
            ("EDGE_WEIGHT_TYPE", kind) if !kind.starts_with("EUC_") && kind != "CEIL_2D" => {
                has_minutes = kind == "GEO";
                let cause = format!("the distance {} is not Euclidean", quoted(kind));
                let advice = match kind {
                    _ if metric.is_some() => continue,
                    "MAN_2D" | "MAN_3D" => cause.give("metric", "manhattan"),
                    "MAX_2D" | "MAX_3D" => cause.give("metric", "chebyshev"),
                    "GEO" | "GEOM" => cause.give("metric", "haversine"),
                    _ => cause.into(),
                };
                return Err(Fault::new(
                    offset,
                    advice.give("metric", "euclidean").when("to use that all the same"),
                ));
            }
            _ => {}
        }
    };
    let Some((declared, declaration)) = declared else {
        return Err(Fault::new(0, "no `DIMENSION : COUNT` line stands above the coordinates"));
    };
    // EOF, or the name of another section.
    let end = lines.find(|&offset| bytes[offset].is_ascii_alphabetic()).unwrap_or(bytes.len());
    let section = Text { sheet: None, path: text.path, bytes: bytes[..end].into() };
    let dialect = Dialect { delimiter: Delimiter::Space, quote: b'"', comments: Comments::NONE };
    let table = Table::at(&section, options, start, dialect);
    let columns = Columns::of(&table);
    let width = columns.width().max(3);
    let mut coordinates =
        Column::chosen(options, width).map_err(|cause| Fault::new(start, cause))?;
    coordinates.retain(|&column| column > 0);
    let read_as = format!("tsplib: name column 0; coordinates {}", columns.listed(&coordinates));
    let coordinates = coordinates.into_iter().map(|column| (column, Form::Single)).collect();
    let roles = PointRoles { metric: None, width, name: Some(0), coordinates, read_as };
    let mut matrix = Matrix {
        may_be_edges: false,
        may_have_marks: Vec::new(),
        ..rows::read(&table, &columns, &roles, progress)?
    };
    if let (true, Some(Metric::Haversine), Coordinates::F64(values)) =
        (has_minutes, metric, &mut matrix.values)
    {
        // 38.24 is 38 degrees and 24 minutes.
        values
            .to_mut()
            .iter_mut()
            .for_each(|value| *value = value.trunc() + value.fract() * 5.0 / 3.0);
    }
    match matrix.row_names.len() {
        found if found == declared => Ok(matrix),
        found => Err(Fault::new(
            declaration,
            format!("the header declares {declared} points, but the file has {found}"),
        )),
    }
}
