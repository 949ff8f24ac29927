//! Edges in typed columns.

use std::ops::Range;

use arrow_array::ArrayRef;
use arrow_schema::DataType;
use bytemuck::Pod;
use rayon::prelude::*;

use super::arcs::Arcs;
use super::fill;
use super::numbering::{self, NameBatch, Names};
use super::stretch::Stretch;
use crate::io::frame::numbers::{self, WHOLE_DOUBLES};
use crate::io::frame::{FrameReader, texts};
use crate::io::limits;
use crate::io::options::ReadOptions;
use crate::io::table::cells::{self, Decimals};
use crate::io::table::{Columns, EdgeRoles};
use crate::io::text::Number;
use crate::message::Message;
use crate::model::{Labels, Weights};

/// The names are as they were written, until [`Arcs::settle_names`].
pub fn read(
    frame: &FrameReader,
    options: &ReadOptions,
    needs_weight: bool,
    stretch: Stretch,
) -> Result<(Arcs, EdgeRoles), Message> {
    let edges = Edges {
        frame,
        columns: frame.columns(options),
        rows: stretch.of(frame.rows()),
        name_edge: None,
    };
    let roles = edges.columns.edge_roles(needs_weight, false)?;
    limits::check_sizes(0, edges.rows.len() as u64)?;
    let (weights, arcs) = rayon::join(|| edges.weights(roles.weight), || edges.between(&roles));
    Ok((Arcs { weights: weights?, ..arcs? }, roles))
}

/// Gives the words for the edge with this number, in a graph whose user sees no rows.
pub type NameEdge<'a> = dyn Fn(usize) -> String + Sync + 'a;

/// The weights among the attributes of a graph's edges, and how they were read.
pub fn weights_among(
    attributes: &FrameReader,
    options: &ReadOptions,
    name_edge: &NameEdge,
) -> Result<(Weights<'static>, String), Message> {
    let edges = Edges {
        frame: attributes,
        columns: attributes.columns(options),
        rows: 0..attributes.rows(),
        name_edge: Some(name_edge),
    };
    let (column, read_as) = edges.columns.weight_role()?;
    Ok((edges.weights(column)?, read_as))
}

struct Edges<'a> {
    frame: &'a FrameReader<'a>,
    columns: Columns<'a>,
    rows: Range<usize>,
    name_edge: Option<&'a NameEdge<'a>>,
}

/// Why a column was not read to its end.
enum Stop {
    Fault(Message),
    /// A value needs a wider type.
    Misfit,
}

impl From<Message> for Stop {
    fn from(cause: Message) -> Self {
        Self::Fault(cause)
    }
}

impl Edges<'_> {
    /// `cause`, after the place of its cell.
    fn at(&self, row: usize, column: usize, cause: Message) -> Message {
        match self.name_edge {
            Some(name) => cause.after(format_args!(
                "the edge {}, {}: ",
                name(row),
                self.columns.shown(column)
            )),
            None => self.columns.at(row, column, cause),
        }
    }

    /// `convert` takes a batch of numbers, and `parse` the cells of any other. `None` if a value does
    /// not fit the type. A column that needs another nearly always shows that early.
    fn column<T: Pod + Send>(
        &self,
        column: usize,
        convert: impl Fn(&ArrayRef, &mut [T]) -> bool + Sync,
        parse: impl Fn(&[u8], &mut Decimals, usize) -> Result<Option<T>, Message> + Sync,
    ) -> Result<Option<Vec<T>>, Message> {
        let mut values = bytemuck::zeroed_vec(self.rows.len());
        let fill = |decimals: &mut Decimals, first: usize, arrays: &[ArrayRef], to: &mut [T]| {
            let mut fits = true;
            if !convert(&arrays[0], to) {
                let mut store = |row: usize, cell: &[u8]| {
                    if fits {
                        parse(cell, decimals, first + row)?
                            .map_or_else(|| fits = false, |it| to[row] = it);
                    }
                    Ok(())
                };
                texts::for_each(&arrays[0], &mut store)
                    .map_err(|(row, cause)| self.at(first + row, column, cause))?;
            }
            fits.then_some(()).ok_or(Stop::Misfit)
        };
        let groups = match self.frame.fill(&[column], self.rows.clone(), (&mut values, 1), fill) {
            Err(Stop::Fault(cause)) => return Err(cause),
            Err(Stop::Misfit) => return Ok(None),
            Ok(groups) => groups,
        };
        let decimals =
            groups.into_iter().fold(Decimals::default(), |all, (more, _)| all.merge(more));
        let checked = decimals.check(self.columns.options.decimal_comma);
        checked.map(|()| Some(values)).map_err(|it| self.at(it.offset, column, it.cause))
    }

    /// In the narrowest type that holds them all.
    fn weights(&self, column: Option<usize>) -> Result<Weights<'static>, Message> {
        let Some(column) = column else {
            return Ok(Weights::U32(
                rayon::iter::repeat_n(1, self.rows.len()).collect::<Vec<_>>().into(),
            ));
        };
        let data_type = numbers::value_type(self.frame.data_type(column));
        let stays_wide =
            self.frame.is_callers() && matches!(data_type, DataType::Int64 | DataType::UInt64);
        if !data_type.is_floating() {
            if !stays_wide && let Some(narrow) = self.whole_weights(column, narrow)? {
                return Ok(Weights::U32(narrow.into()));
            } else if let Some(wide) = self.whole_weights(column, |it| (it, true))? {
                return Ok(Weights::I64(wide.into()));
            }
        }
        let of_integer = |value: i64| (value as f64, value.unsigned_abs() <= WHOLE_DOUBLES);
        let decimals = self.column(
            column,
            |array, to| numbers::convert(array, to, of_integer, |it| (it, !it.is_nan())),
            |cell, decimals, row| match EdgeRoles::weight_of(cell, decimals, row)? {
                number @ Number::Integer(value) => {
                    number.exact_f64().map(Some).ok_or_else(|| fill::inexact(value, row).cause)
                }
                Number::Decimal(value) => Ok(Some(value)),
            },
        );
        Ok(Weights::F64(decimals?.expect("a weight that no float holds is an error").into()))
    }

    fn whole_weights<T: Pod + Send>(
        &self,
        column: usize,
        of_integer: impl Fn(i64) -> (T, bool) + Sync,
    ) -> Result<Option<Vec<T>>, Message> {
        self.column(
            column,
            |array, to| numbers::convert(array, to, &of_integer, |_| (T::zeroed(), false)),
            |cell, decimals, row| match EdgeRoles::weight_of(cell, decimals, row)? {
                Number::Integer(value) => Ok(fitting(of_integer(value))),
                Number::Decimal(_) => Ok(None),
            },
        )
    }

    /// Both columns of ends, if they hold whole numbers that fit the type. Text stays text.
    fn ids<T: Pod + Send>(
        &self,
        ends: [usize; 2],
        of_integer: impl Fn(i64) -> (T, bool) + Sync,
    ) -> Result<Option<[Vec<T>; 2]>, Message> {
        let of_float = |value: f64| {
            let (id, fits) = of_integer(value as i64);
            (id, fits & (value as i64 as f64 == value) & (value.abs() < WHOLE_DOUBLES as f64))
        };
        let read = |column: usize| match texts::is_text(self.frame.data_type(column)) {
            true => Ok(None),
            false => self.column(
                column,
                |array, to| numbers::convert(array, to, &of_integer, of_float),
                |cell, _, _| Ok(cells::id(cell).and_then(|id| fitting(of_integer(id)))),
            ),
        };
        let (u, v) = rayon::join(|| read(ends[0]), || read(ends[1]));
        Ok(u?.zip(v?).map(Into::into))
    }

    /// Without weights. It tries the cheapest kind of vertex first.
    fn between(&self, roles: &EdgeRoles) -> Result<Arcs, Message> {
        let weights = Weights::U32(Vec::new().into());
        if self.rows.is_empty() {
            return Ok(Arcs::between_ids(Vec::new(), Vec::new(), Vec::new(), weights));
        } else if let Some([mut u, mut v]) = self.ids(roles.ends, narrow)? {
            let ids = numbering::rank_small_ids(&mut [&mut u, &mut v])?;
            return Ok(Arcs::between_ids(ids, u, v, weights));
        } else if let Some([u, v]) = self.ids(roles.ends, |it| (it, true))? {
            return Ok(Arcs::between_wide_ids(&u, &v, weights)?);
        }
        let names = Names::new();
        let (u, v) = rayon::join(|| self.named(roles, 0, &names), || self.named(roles, 1, &names));
        let (mut u, mut v) = (u?, v?);
        let names = names.rank(&mut [&mut u, &mut v]);
        Ok(Arcs { vertex_count: names.len() as u32, labels: Labels::Names(names), u, v, weights })
    }

    fn named(&self, roles: &EdgeRoles, end: usize, names: &Names) -> Result<Vec<u32>, Message> {
        let (column, mut numbers) = (roles.ends[end], vec![0; self.rows.len()]);
        let fill = |(): &mut (), first: usize, arrays: &[ArrayRef], to: &mut [u32]| {
            let (mut batch, has_floats) =
                (NameBatch::default(), arrays[0].data_type().is_floating());
            let mut add = |_, cell: &[u8]| {
                // pandas leaves ids as floats once they have stood beside a missing value.
                let cell = cell.strip_suffix(b".0").filter(|_| has_floats).unwrap_or(cell);
                cells::name(roles.end(end, cell, |is_among_numbers| is_among_numbers)?)
                    .map(|it| batch.push(it))
            };
            texts::for_each(&arrays[0], &mut add)
                .map_err(|(row, cause)| self.at(first + row, column, cause))?;
            names.number(&batch, to).map_err(Message::from)
        };
        self.frame.fill(&[column], self.rows.clone(), (&mut numbers, 1), fill).map(|_| numbers)
    }
}

#[inline]
fn narrow(value: i64) -> (u32, bool) {
    (value as u32, value >> 32 == 0)
}

fn fitting<T>((value, fits): (T, bool)) -> Option<T> {
    fits.then_some(value)
}
