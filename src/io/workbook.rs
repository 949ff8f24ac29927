//! A sheet of an Excel workbook, as the CSV that the reader of tables takes.

use std::io::{self, Cursor, Read, Write};

use bytesize::ByteSize;
use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use rawzip::{CompressionMethod, ZipArchive};

use super::format::Format;
use super::limits::{self, unless_damaged};
use super::options::ReadOptions;
use super::source::Source;
use super::text::Text;
use crate::message::{Advise, Message, quoted};
use crate::{Error, Result};

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// The text of a file in any format that has some.
pub fn text_of<'a>(source: &'a Source, format: Format, options: &ReadOptions) -> Result<Text<'a>> {
    if format != Format::Xlsx {
        return Text::of(source, options.encoding.as_deref());
    }
    let converted = source.sheet.get_or_init(|| sheet(source.bytes(), options.dataset.as_deref()));
    let (name, csv) =
        converted.as_ref().map_err(|cause| Error::input(source.path(), cause.clone()))?;
    Ok(Text { path: source.path(), bytes: csv.into(), sheet: Some(name) })
}

fn damaged(cause: impl std::fmt::Display) -> Message {
    format!("it is cut off, damaged, protected by a password, or no .xlsx workbook ({cause})")
        .into()
}

fn too_large(most: u64) -> Message {
    format!("the workbook expands past the limit of {}; save the sheet as CSV", ByteSize(most))
        .into()
}

/// The name and the CSV of the sheet that is wanted, or of the only visible one with cells.
fn sheet(bytes: &[u8], wanted: Option<&str>) -> Result<(String, Vec<u8>), Message> {
    let most = limits::expansion(bytes.len());
    check_expansion(bytes, most)?;
    let may_be_stale = awaits_calculation(bytes).unwrap_or(false);
    let mut workbook: Workbook =
        unless_damaged(|| Xlsx::new(Cursor::new(bytes))).map_err(damaged)?;
    let mut names = Vec::new();
    for sheet in
        workbook.sheets_metadata().to_vec().into_iter().filter(|it| it.typ == SheetType::WorkSheet)
    {
        let mut has_cells = false;
        // A fault counts only in the sheet that is read.
        has_cells |= for_each_cell(&mut workbook, &sheet.name, false, &mut |_, _| {
            has_cells = true;
            false
        })
        .is_err();
        if has_cells && (sheet.visible == SheetVisible::Visible || wanted.is_some()) {
            names.push(sheet.name);
        }
    }
    let listed = Vec::from_iter(names.iter().take(12).map(quoted)).join(", ");
    let name = match (wanted, &names[..]) {
        (_, []) => return Err("no sheet has any cells".into()),
        (None, [only]) => only,
        (None, [first, ..]) => {
            return Err(format!("there are several sheets: {listed}")
                .give("dataset", &**first)
                .when("or another"));
        }
        (Some(wanted), _) => names.iter().find(|name| *name == wanted).ok_or_else(|| {
            format!("no sheet with cells is called {}; there are {listed}", quoted(wanted))
        })?,
    };
    Ok((name.clone(), as_csv(&mut workbook, name, may_be_stale, most)?))
}

/// The sizes that an archive declares may be false.
fn check_expansion(bytes: &[u8], most: u64) -> Result<(), Message> {
    let archive = ZipArchive::from_slice(bytes).map_err(damaged)?;
    let (mut records, mut left) = (archive.entries(), most);
    while let Some(record) = records.next_entry().map_err(damaged)? {
        let stored = archive.get_entry(record.wayfinder()).map_err(damaged)?.data();
        let size = match record.compression_method() {
            _ if record.uncompressed_size_hint() > left => u64::MAX,
            CompressionMethod::STORE => stored.len() as u64,
            _ => io::copy(
                &mut flate2::bufread::DeflateDecoder::new(stored).take(left + 1),
                &mut io::sink(),
            )
            .map_err(damaged)?,
        };
        left = left.checked_sub(size).ok_or_else(|| too_large(most))?;
    }
    Ok(())
}

/// Whether the workbook asks to be calculated when it is opened, as those that libraries write do.
fn awaits_calculation(bytes: &[u8]) -> Option<bool> {
    let archive = ZipArchive::from_slice(bytes).ok()?;
    let mut records = archive.entries();
    let record = std::iter::from_fn(|| records.next_entry().ok()?)
        .find(|it| it.file_path().as_bytes().ends_with(b"/workbook.xml"))?;
    let (mut stored, mut text) =
        (archive.get_entry(record.wayfinder()).ok()?.data(), String::new());
    match record.compression_method() {
        CompressionMethod::STORE => stored.read_to_string(&mut text).ok()?,
        _ => flate2::bufread::DeflateDecoder::new(stored).read_to_string(&mut text).ok()?,
    };
    Some(["fullCalcOnLoad=\"1\"", "fullCalcOnLoad=\"true\""].iter().any(|it| text.contains(it)))
}

/// Those that are not empty, while `visit` returns true. If formulas `may_be_stale`, a value of 0 is
/// what XlsxWriter stores in the place of one.
fn for_each_cell(
    workbook: &mut Workbook,
    sheet: &str,
    may_be_stale: bool,
    visit: &mut dyn FnMut((u32, u32), &DataRef) -> bool,
) -> Result<(), Message> {
    let read = || -> Result<_, XlsxError> {
        let mut cells = workbook.worksheet_cells_reader(sheet)?;
        while let Some(cell) = cells.next_cell_with_formula_metadata()? {
            let is_empty = match &cell.value {
                DataRef::Empty if cell.formula.is_some() => return Ok(Some(cell.pos)),
                DataRef::Float(0.0) | DataRef::Int(0) if cell.formula.is_some() && may_be_stale => {
                    return Ok(Some(cell.pos));
                }
                DataRef::String(text) => text.is_empty(),
                value => matches!(value, DataRef::Empty | DataRef::SharedString("")),
            };
            if !is_empty && !visit(cell.pos, &cell.value) {
                break;
            }
        }
        Ok(None)
    };
    match unless_damaged(read).map_err(damaged)? {
        None => Ok(()),
        Some((row, _)) => Err(format!(
            "a formula in row {} of {} has no saved value; open the workbook in a spreadsheet program, recalculate it, and save it again",
            u64::from(row) + 1,
            quoted(sheet)
        )
        .into()),
    }
}

/// Each row has the line of its number. Columns before the first that is used are left out.
fn as_csv(
    workbook: &mut Workbook,
    sheet: &str,
    may_be_stale: bool,
    most: u64,
) -> Result<Vec<u8>, Message> {
    let (mut texts, mut cells) = (Vec::new(), Vec::new());
    for_each_cell(workbook, sheet, may_be_stale, &mut |place, value| {
        let start = texts.len();
        push_cell(&mut texts, value);
        cells.push((place, start..texts.len()));
        texts.len() as u64 <= most
    })?;
    cells.sort_by_key(|cell| cell.0);
    cells.dedup_by_key(|cell| cell.0);
    let columns = || cells.iter().map(|((_, column), _)| u64::from(*column));
    let (first, last) = (columns().min().unwrap_or(0), columns().max().unwrap_or(0));
    let rows = || cells.chunk_by(|a, b| a.0.0 == b.0.0);
    let lines = cells.last().map_or(0, |cell| u64::from(cell.0.0));
    if texts.len() as u64 + lines + rows().count() as u64 * (last - first) > most {
        return Err(too_large(most));
    }
    let (mut csv, mut line) = (Vec::new(), 0);
    let pad = |csv: &mut Vec<u8>, byte, from: &mut u64, to: u64| {
        csv.resize(csv.len() + (to - std::mem::replace(from, to)) as usize, byte)
    };
    for row in rows() {
        pad(&mut csv, b'\n', &mut line, row[0].0.0.into());
        let mut column = first;
        for ((_, own), text) in row {
            pad(&mut csv, b',', &mut column, (*own).into());
            csv.extend_from_slice(&texts[text.clone()]);
        }
        pad(&mut csv, b',', &mut column, last);
    }
    csv.push(b'\n');
    Ok(csv)
}

fn push_cell(out: &mut Vec<u8>, value: &DataRef) {
    // Blanks around a cell are as hard to see here as in a CSV file.
    let mut quote = |text: &str| write!(out, "\"{}\"", text.trim_ascii().replace('"', "\"\""));
    let _ = match value {
        DataRef::SharedString(text) => quote(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            quote(text)
        }
        DataRef::Error(error) => quote(&error.to_string()),
        DataRef::DateTime(moment) if !moment.is_duration() => match moment.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, 0) => write!(out, "{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, milli) => {
                let fraction = if milli > 0 { format!(".{milli:03}") } else { String::new() };
                write!(
                    out,
                    "{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}{fraction}"
                )
            }
        },
        // In seconds, to the millisecond that a workbook keeps.
        DataRef::DateTime(days) => write!(out, "{}", (days.as_f64() * 86_400_000.0).round() / 1e3),
        // A workbook has only floats.
        DataRef::Float(value) if value.abs() < 1e18 => write!(out, "{value}"),
        DataRef::Float(value) => write!(out, "{value:?}"),
        DataRef::Int(value) => write!(out, "{value}"),
        DataRef::Bool(value) => write!(out, "{}", if *value { "TRUE" } else { "FALSE" }),
        DataRef::Empty => Ok(()),
    };
}
