//! Cells as numbers and as names. Every source's cells go by these rules.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};

use super::lists;
use super::rows::Row;
use super::spreadsheet_errors;
use crate::io::text::{Fault, Number, leading_integer};
use crate::message::{Advise, Message, quoted};

/// What most of a column's first cells are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Empty,
    /// Whole numbers, however they are written.
    Integer,
    Decimal,
    /// `True` and `False`.
    Boolean,
    /// Numbers in brackets: `[0.5, 1.0]`.
    List,
    /// Values with more than digits: `$9`, `9 km`, `2,200.50`.
    Quantity,
    Text,
}

impl Kind {
    pub fn of(rows: &[Row], column: usize) -> Self {
        let cells = || rows.iter().map(|row| row.cell(column)).filter(|cell| !is_missing(cell));
        let filled = cells().count();
        if filled == 0 {
            Self::Empty
        } else if 2 * cells().filter(|cell| is_number(cell)).count() >= filled {
            let has_fraction = cells().filter_map(value).any(|value| value.fract() != 0.0);
            if has_fraction { Self::Decimal } else { Self::Integer }
        } else if 2 * cells().filter_map(boolean).count() >= filled {
            Self::Boolean
        } else if 2 * cells().filter(|cell| is_list(cell)).count() >= filled {
            Self::List
        } else if 2 * cells().filter(|cell| is_name(cell) && !has_unit(cell)).count() < filled {
            Self::Quantity
        } else {
            Self::Text
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Decimal)
    }

    /// Whether its cells can be coordinates as they stand.
    pub fn is_numeric(self) -> bool {
        self.is_number() || matches!(self, Self::Boolean | Self::List)
    }
}

/// The cell as a number, with a decimal point or a decimal comma, and either minus sign.
fn parse(cell: &[u8]) -> Result<Number, String> {
    if let Some(digits) = cell.strip_prefix("\u{2212}".as_bytes()) {
        return parse(&[b"-", digits].concat());
    }
    Number::parse(cell).or_else(|why| match memchr::memchr(b',', cell) {
        Some(comma) if cell.get(comma + 1).is_some_and(u8::is_ascii_digit) => {
            Number::parse(&[&cell[..comma], b".", &cell[comma + 1..]].concat())
                .map_err(|_| format!("{why}; write it without thousands separators"))
        }
        _ => Err(why),
    })
}

pub fn value(cell: &[u8]) -> Option<f64> {
    parse(cell.trim_ascii()).ok()?.exact_f64()
}

/// Whether it is a list of numbers, going by its first item.
fn is_list(cell: &[u8]) -> bool {
    let first = lists::items(cell).and_then(|mut items| items.find(|item| !is_missing(item)));
    first.is_some_and(|item| is_number(item) || boolean(item).is_some())
}

pub fn boolean(cell: &[u8]) -> Option<bool> {
    [false, true]
        .into_iter()
        .find(|&it| cell.eq_ignore_ascii_case(if it { b"true" } else { b"false" }))
}

/// A date and time of ISO 8601 in seconds since 1970, or a time of day in seconds since midnight.
pub fn seconds(cell: &[u8]) -> Option<f64> {
    let text = str::from_utf8(cell).ok()?.replacen(' ', "T", 1);
    let time = (text.parse::<NaiveDateTime>().map(|it| it.and_utc()))
        .or_else(|_| text.parse::<DateTime<chrono::Utc>>())
        .or_else(|_| text.parse::<NaiveDate>().map(|it| it.and_time(NaiveTime::MIN).and_utc()))
        .or_else(|_| text.parse().map(|it| NaiveDate::default().and_time(it).and_utc()))
        .ok()?;
    Some(time.timestamp() as f64 + f64::from(time.timestamp_subsec_nanos()) / 1e9)
}

/// A number, and then a short word or a sign.
fn has_unit(cell: &[u8]) -> bool {
    const LONGEST_UNIT: usize = 8;
    let digits = cell.iter().take_while(|byte| b"0123456789+-.,".contains(byte)).count();
    let unit = cell[digits..].trim_ascii();
    is_number(&cell[..digits])
        && unit.len() <= LONGEST_UNIT
        && !unit.iter().any(|byte| byte.is_ascii_digit() || *byte == b'_')
}

pub fn is_number(cell: &[u8]) -> bool {
    fast_float2::parse::<f64, _>(cell).is_ok() || parse(cell.trim_ascii()).is_ok()
}

/// The allele caller chewBBACA writes an allele as `INF-7` where it first meets it, and as `7` after
/// that.
#[inline]
pub fn allele(cell: &[u8]) -> &[u8] {
    cell.strip_prefix(b"INF-").unwrap_or(cell)
}

/// Whether the cell stands where a number is not known.
pub fn is_missing(cell: &[u8]) -> bool {
    const MARKS: [&str; 13] =
        ["", "?", "-", ".", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n"];
    cell.len() <= 4
        && !cell.first().is_some_and(u8::is_ascii_digit)
        && MARKS.iter().any(|mark| cell.eq_ignore_ascii_case(mark.as_bytes()))
}

/// The error for such a cell, of a row or an edge.
pub fn missing_value(cell: &[u8], owner: &str) -> String {
    let mark = if cell.is_empty() { String::new() } else { format!(" ({})", quoted(cell)) };
    format!("the value is missing{mark}; fill it in or remove the {owner}")
}

/// The marks that programs write for a missing value, and that people hardly use as names.
pub fn is_surely_missing(cell: &[u8]) -> bool {
    matches!(cell, b"N/A" | b"n/a" | b"<NA>" | b"NaN" | b"nan" | b"NaT" | b"NULL" | b"\\N")
}

pub fn is_text(cell: &[u8]) -> bool {
    !is_missing(cell) && !is_number(cell)
}

/// Text that is not a value as a spreadsheet shows it, such as `$1,200.50`, `10%` or `TRUE`.
pub fn is_name(cell: &[u8]) -> bool {
    const DRESS: [char; 12] =
        ['$', '€', '£', '¥', '%', '°', '−', ',', '\'', ' ', '\u{a0}', '\u{202f}'];
    let bare = String::from_utf8_lossy(cell).replace(DRESS, "");
    let bare = bare.as_bytes();
    is_text(cell) && !is_number(bare) && boolean(bare).is_none() && !is_list(cell)
}

/// The integer that `text` starts with, and its length, if writing it back gives the same text.
#[inline(always)]
pub fn leading_id(text: &[u8]) -> Option<(i64, usize)> {
    match text {
        [b'-', digits @ ..] => leading_integer(digits)
            .filter(|_| digits[0] != b'0')
            .map(|(value, length)| (-value, length + 1)),
        _ => leading_integer(text).filter(|&(_, length)| text[0] != b'0' || length == 1),
    }
}

/// `7` is an id, but `007` and `+7` are names.
pub fn id(cell: &[u8]) -> Option<i64> {
    leading_id(cell).filter(|&(_, length)| length == cell.len()).map(|(id, _)| id)
}

pub fn name(cell: &[u8]) -> Result<&str, Message> {
    spreadsheet_errors::refuse(cell)?;
    match str::from_utf8(cell) {
        Ok(name) if !name.contains('\0') => Ok(name),
        Ok(_) => Err(format!("the name {} holds a NUL byte", quoted(cell)).into()),
        Err(_) => Err(format!("the name {} is not UTF-8", quoted(cell))
            .give("encoding", "windows-1252")
            .when("or whichever the file has")),
    }
}

/// Reads numbers, and notes their decimal marks: only the whole table tells what `1,234` is.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub struct Decimals {
    has_point: bool,
    first_comma: Option<usize>,
    /// A comma that cannot be a thousands separator.
    has_sure_comma: bool,
}

impl Decimals {
    /// `line` is the offset of the cell's row. The error starts with the cell.
    #[inline]
    pub fn read(&mut self, cell: &[u8], line: usize) -> Result<Number, String> {
        let number = match Number::leading(cell) {
            Some((number, length)) if length == cell.len() => number,
            _ => {
                let number = parse(cell.trim_ascii())?;
                self.note_comma(cell.trim_ascii(), line);
                number
            }
        };
        self.note_point(cell);
        Ok(number)
    }

    #[inline(always)]
    pub fn note_point(&mut self, number: &[u8]) {
        self.has_point = self.has_point || number.contains(&b'.');
    }

    fn note_comma(&mut self, number: &[u8], line: usize) {
        let digits =
            &number[number.iter().take_while(|it| !it.is_ascii_digit() && **it != b',').count()..];
        if let Some(comma) = memchr::memchr(b',', digits) {
            self.first_comma.get_or_insert(line);
            let may_be_thousands =
                (1..=3).contains(&comma) && digits[0] != b'0' && digits.len() == comma + 4;
            self.has_sure_comma |= !may_be_thousands;
        }
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            has_point: self.has_point || other.has_point,
            first_comma: self.first_comma.into_iter().chain(other.first_comma).min(),
            has_sure_comma: self.has_sure_comma || other.has_sure_comma,
        }
    }

    pub fn check(self, expects_commas: bool) -> Result<(), Fault> {
        match self.first_comma {
            Some(line) if self.has_point => Err(Fault::new(
                line,
                "a number here has a comma, and others have a point, so one of the two may \
                 separate thousands; write all with one decimal mark and no thousands separators",
            )),
            Some(line) if !expects_commas && !self.has_sure_comma => Err(Fault::new(
                line,
                "the comma in a number here may mark decimals or thousands"
                    .give("decimal_comma", true)
                    .when("if it marks decimals, and otherwise remove it"),
            )),
            _ => Ok(()),
        }
    }
}
