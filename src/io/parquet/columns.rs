//! A Parquet file's columns as numbers or as cells of text, and their roles.

use std::io::Write;
use std::ops::Range;

use rayon::prelude::*;

use super::file::{Batch, Kind, Parquet, Piece, Values};
use crate::io::frame::{FrameRoles, SAMPLED_ROWS};
use crate::io::options::{Column, ReadOptions};
use crate::io::text::Number;
use crate::io::wanted::Wanted;
use crate::memory;
use crate::message::{Advise, Message, quoted};
use crate::model::split_by_counts;

/// A type that a column is read as. Each conversion also says whether it was exact.
pub trait Cell: Copy + Default + Send {
    fn of_integer(value: i64) -> (Self, bool);
    fn of_float(value: f64) -> (Self, bool);
}

macro_rules! cell {
    ($type:ty, $integer_fits:expr, $float_fits:expr) => {
        impl Cell for $type {
            #[inline]
            fn of_integer(value: i64) -> (Self, bool) {
                (value as Self, $integer_fits(value))
            }

            #[inline]
            fn of_float(value: f64) -> (Self, bool) {
                (value as Self, $float_fits(value))
            }
        }
    };
}

const WHOLE_DOUBLES: u64 = 1 << 53;
cell!(u32, |value: i64| value >> 32 == 0, |value: f64| f64::from(value as u32) == value);
cell!(i64, |_| true, |value: f64| value.abs() < WHOLE_DOUBLES as f64 && value.fract() == 0.0);
cell!(f32, |value: i64| value.unsigned_abs() <= 1 << 24, |value: f64| f64::from(value as f32)
    == value);
cell!(f64, |value: i64| value.unsigned_abs() <= WHOLE_DOUBLES, |value: f64| !value.is_nan());

/// Takes a value as a table would have it, or none if it is missing.
type Visit<'a> = dyn FnMut(Option<&[u8]>) -> Result<(), Message> + 'a;

/// A value that the wanted type does not hold.
pub struct Misfit {
    row: usize,
    column: String,
    /// None if it is missing.
    text: Option<String>,
    is_number: bool,
}

impl Misfit {
    /// `fault` says what is wrong with a value that is there.
    pub fn message(&self, fault: &str) -> Message {
        let Self { row, column, text, is_number } = self;
        let fault = if *is_number { fault } else { "is stored as text, where a number is needed" };
        let cause = text
            .as_ref()
            .map_or("the value is missing; fill it in or remove the row".into(), |text| {
                format!("{} {fault}", quoted(text))
            });
        format!("row {row} (from 0), {}: {cause}", quoted(column)).into()
    }
}

impl Parquet<'_> {
    /// Whether the headings say so.
    pub fn holds_edges(&self, options: &ReadOptions) -> Result<bool, Message> {
        self.with_sample(options, false, |rows, options| FrameRoles::are_edges(rows, options))
    }

    pub fn roles(&self, options: &ReadOptions, wanted: Wanted) -> Result<FrameRoles, Message> {
        let are_points = matches!(wanted, Wanted::Points(_));
        self.with_sample(options, are_points, |rows, options| {
            FrameRoles::of_rows(rows, options, wanted)
        })
    }

    /// Gives `work` the headings and the first rows, and the options with the role of pandas' index.
    fn with_sample<T>(
        &self,
        options: &ReadOptions,
        are_points: bool,
        work: impl FnOnce(&mut dyn Iterator<Item = Vec<&[u8]>>, &ReadOptions) -> Result<T, Message>,
    ) -> Result<T, Message> {
        let (mut options, rows) = (options.clone(), self.rows().min(SAMPLED_ROWS));
        let sample = |column: usize| {
            let (field, mut cells) = (&self.fields[column], Vec::new());
            if field.is_list || field.kind == Kind::Moment {
                // Such a list is a point, and a date is no number.
                let cell = match field.kind {
                    Kind::Moment => "a date or time",
                    Kind::Text | Kind::Binary => "a list",
                    _ => "0.5",
                };
                return Ok(vec![cell.into(); rows]);
            }
            for piece in self.pieces(0..rows) {
                self.cells(column, &piece, 1, &mut |cell| {
                    cells.push(cell.map_or(Vec::new(), |it| it[..it.len().min(256)].to_vec()));
                    Ok(())
                })?;
            }
            Ok(cells)
        };
        let columns: Vec<_> =
            (0..self.fields.len()).into_par_iter().map(sample).collect::<Result<_, Message>>()?;
        let mut names = Vec::from_iter(self.fields.iter().map(|field| field.name.as_bytes()));
        let index = self.index_column().map(|column| (column, Column(column.to_string())));
        if let Some((column, key)) = index {
            let is_unnamed = names[column].starts_with(b"__index_level_");
            names[column] = if is_unnamed { b"index" } else { names[column] };
            if are_points && options.name_column.is_none() {
                options.name_column = Some(key);
            } else if is_unnamed {
                options.ignore_columns.push(key);
            }
        }
        let rows = (0..rows).map(|row| columns.iter().map(|cells| &cells[row][..]).collect());
        work(&mut [names].into_iter().chain(rows), &options)
    }

    /// The values of a row of this column, going by the first.
    pub fn width_of(&self, column: usize) -> Result<usize, Message> {
        let mut width = 1;
        if let Some(first) = self.pieces(0..1).first().filter(|_| self.fields[column].is_list) {
            memory::ensure_fits("the lists", 16 * self.declared_values(column))?;
            self.scan(column, first, 1, &mut |batch| {
                width = batch.lengths().next().unwrap_or(0);
                false
            })?;
        }
        Ok(width)
    }

    /// Fills `to` with these rows, `width` values of each, as far as they fit its type.
    pub fn numbers<T: Cell>(
        &self,
        column: usize,
        rows: Range<usize>,
        width: usize,
        to: &mut [T],
    ) -> Result<Option<Misfit>, Message> {
        let pieces = self.pieces(rows);
        let lengths = Vec::from_iter(pieces.iter().map(|piece| piece.rows.len() * width));
        let fill =
            |(piece, to): (&Piece, &mut [T])| self.fill(column, piece, width, to).transpose();
        pieces.par_iter().zip(split_by_counts(to, &lengths)).find_map_first(fill).transpose()
    }

    fn fill<T: Cell>(
        &self,
        column: usize,
        piece: &Piece,
        width: usize,
        mut to: &mut [T],
    ) -> Result<Option<Misfit>, Message> {
        fn convert<F: Copy, T>(from: &[F], to: &mut [T], of: impl Fn(F) -> (T, bool)) -> bool {
            to.iter_mut().zip(from).fold(true, |all_fit, (to, &from)| {
                let fits;
                (*to, fits) = of(from);
                all_fit & fits
            })
        }
        let (field, mut misfit) = (&self.fields[column], None);
        self.scan_evenly(column, piece, width, &mut |batch| {
            let to =
                to.split_off_mut(..batch.rows.len() * width).expect("the piece has these rows");
            let all_fit = match (batch.values, field.kind) {
                _ if !batch.is_dense() => false,
                (Values::Integers(all), Kind::Signed | Kind::Moment) => {
                    convert(all, to, T::of_integer)
                }
                (Values::Integers(all), Kind::Unsigned) => convert(all, to, |value| {
                    (T::of_integer(value).0, value >= 0 && T::of_integer(value).1)
                }),
                (Values::Floats(all), _) => convert(all, to, T::of_float),
                _ => false,
            };
            if all_fit {
                return Ok(true);
            }
            let (mut place, is_number) = (0, !matches!(field.kind, Kind::Text | Kind::Binary));
            let _ = batch.for_each_cell(field.kind, &mut |cell| {
                let number = match cell.filter(|_| is_number).map(Number::parse) {
                    Some(Ok(Number::Integer(value))) => T::of_integer(value),
                    Some(Ok(Number::Decimal(value))) => T::of_float(value),
                    _ => (T::default(), false),
                };
                let (row, text) = (batch.rows.start + place / width, cell.filter(|_| !number.1));
                if !number.1 {
                    let text = text.map(|text| String::from_utf8_lossy(text).into_owned());
                    misfit = Some(Misfit { row, column: field.name.clone(), text, is_number });
                    return Err(Message::default());
                }
                (to[place], place) = (number.0, place + 1);
                Ok(())
            });
            Ok(misfit.is_none())
        })?;
        Ok(misfit)
    }

    pub fn cells(
        &self,
        column: usize,
        piece: &Piece,
        width: usize,
        visit: &mut Visit,
    ) -> Result<(), Message> {
        let field = &self.fields[column];
        self.scan_evenly(column, piece, width, &mut |batch| {
            let mut place = 0;
            let outcome =
                batch.for_each_cell(field.kind, &mut |cell| visit(cell).map(|()| place += 1));
            let row = batch.rows.start + place / width;
            let at = |cause: Message| {
                cause.after(format_args!("row {row} (from 0), {}: ", quoted(&field.name)))
            };
            outcome.map(|()| true).map_err(at)
        })
    }

    /// Refuses a row that has not `width` values.
    fn scan_evenly(
        &self,
        column: usize,
        piece: &Piece,
        width: usize,
        visit: &mut dyn FnMut(Batch) -> Result<bool, Message>,
    ) -> Result<(), Message> {
        let (field, mut outcome) = (&self.fields[column], Ok(true));
        self.scan(column, piece, width, &mut |batch| {
            let uneven = || batch.rows.clone().zip(batch.lengths()).find(|&(_, length)| length != width);
            outcome = match field.is_list.then(uneven).flatten() {
                None => visit(batch),
                Some((row, length)) => Err(format!(
                    "row {row} (from 0), {}: the list has {length} values, where {width} are needed",
                    quoted(&field.name)
                )
                .give("ignore_columns", vec![field.name.clone()])
                .when("to do without its column")),
            };
            outcome == Ok(true)
        })?;
        outcome.map(drop)
    }
}

impl Batch<'_> {
    fn for_each_cell(&self, kind: Kind, visit: &mut Visit) -> Result<(), Message> {
        let (mut text, mut indices) = (Vec::new(), 0..);
        self.presence().try_for_each(|is_there| {
            let Some(index) = is_there.then(|| indices.next()).flatten() else {
                return visit(None);
            };
            text.clear();
            let _ = match (self.values, kind) {
                (Values::Bytes(all), Kind::Text) => return visit(Some(all[index])),
                (Values::Floats(all), _) if all[index].is_nan() => return visit(None),
                (Values::Floats(all), _) => write!(text, "{:?}", all[index]),
                (Values::Integers(all), Kind::Decimal(scale)) => {
                    write_decimal(&mut text, all[index].into(), scale)
                }
                (Values::Integers(all), Kind::Unsigned) => write!(text, "{}", all[index] as u64),
                (Values::Integers(all), _) => write!(text, "{}", all[index]),
                (Values::Bytes(all), Kind::Decimal(scale)) if all[index].len() <= 16 => {
                    let sign = all[index].first().map_or(0, |&first| i128::from(first as i8 >> 7));
                    let digits =
                        all[index].iter().fold(sign, |value, &byte| value << 8 | i128::from(byte));
                    write_decimal(&mut text, digits, scale)
                }
                (Values::Bytes(all), _) => {
                    all[index].iter().enumerate().try_for_each(|(at, byte)| {
                        let is_after_dash = all[index].len() == 16 && [4, 6, 8, 10].contains(&at);
                        write!(text, "{}{byte:02x}", if is_after_dash { "-" } else { "" })
                    })
                }
            };
            visit(Some(&text))
        })
    }
}

fn write_decimal(text: &mut Vec<u8>, digits: i128, scale: i32) -> std::io::Result<()> {
    if scale == 0 {
        write!(text, "{digits}")
    } else {
        write!(text, "{digits}e{}", -i64::from(scale))
    }
}
