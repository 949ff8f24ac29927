//! Points, or their distances, in typed columns.

use std::ops::Range;

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float16Type, Float32Type, Float64Type};
use arrow_schema::DataType;
use bytemuck::Pod;

use super::matrix::Matrix;
use super::values::{Values, check_last_name};
use super::{binary_columns, distances};
use crate::io::frame::numbers::{self, WHOLE_DOUBLES};
use crate::io::frame::{FrameReader, texts};
use crate::io::options::ReadOptions;
use crate::io::table::{Columns, Form, PointRoles, cells};
use crate::io::wanted::Wanted;
use crate::memory;
use crate::message::Message;
use crate::model::{Coordinates, Metric, split_by_counts};

/// Also the column of the names, unless that is an index.
pub fn read(
    frame: &FrameReader,
    options: &ReadOptions,
    wanted: Wanted,
) -> Result<(Matrix, Option<usize>), Message> {
    let (mut columns, rows) = (frame.columns(options), frame.rows());
    let is_matrix = wanted.metric() == Some(Metric::Precomputed);
    if rows == 0 {
        return Err("there are no points".into());
    } else if let Some(ends) = columns
        .likely_ends()
        .filter(|_| is_matrix && rows + 1 != columns.width() && rows != columns.width())
    {
        return Err(columns.not_points(ends, wanted));
    }
    binary_columns::find(frame, &mut columns, wanted.metric())?;
    let roles = if is_matrix {
        columns.distance_roles(rows)?
    } else {
        columns.point_roles(wanted, None)?
    };
    if roles.coordinates.is_empty() {
        return Err("there are no points".into());
    }
    let points = Rows { frame, columns: &columns, roles: &roles };
    let all_are = |is_such: fn(&DataType) -> bool| {
        roles
            .coordinates
            .iter()
            .all(|&(column, _)| is_such(numbers::value_type(frame.data_type(column))))
    };
    let is_single = all_are(|it| matches!(it, DataType::Float16 | DataType::Float32));
    let are_plain = !is_matrix && !roles.are_categories();
    let (values, found) = if let Some(bytes) = binary_columns::read(frame, &columns, &roles)? {
        (bytes, Values::default())
    } else if are_plain && all_are(|it| *it == DataType::Float16) {
        let bits = points.values(|it| half::f16::from_f64(it).to_bits())?.0;
        (Coordinates::of_f16_bits(bits.into()), Values::default())
    } else if are_plain && is_single {
        (Coordinates::from(points.values(|it| it as f32)?.0), Values::default())
    } else {
        let ((mut values, groups), mut all) = (points.values(|it| it)?, Values::default());
        let lengths = Vec::from_iter(groups.iter().map(|(_, rows)| rows * roles.dimensions()));
        for ((found, _), values) in groups.iter().zip(split_by_counts(&mut values, &lengths)) {
            all.absorb(found, values);
        }
        (values.into(), all)
    };
    let decimals = found.decimals.check(options.decimal_comma);
    decimals.map_err(|it| it.cause.after(format_args!("row {} (from 0): ", it.offset)))?;

    // A caller has the names already, unless they match a matrix's headings or stand in a notice.
    let needs_all_names = !frame.is_callers() || is_matrix || roles.are_categories();
    let mut row_names = points.names(if needs_all_names { 0..rows } else { rows - 1..rows })?;
    row_names.last().map_or(Ok(()), |name| check_last_name(name, rows))?;
    row_names.truncate(if needs_all_names { rows } else { 0 });
    let are_bytes = all_are(|it| *it == DataType::UInt8);
    let matrix = Matrix { row_names, are_bytes, ..found.into_matrix(values, &columns, &roles) };
    let matrix = if is_matrix { distances::of_columns(matrix)? } else { matrix };
    Ok((matrix, roles.name.filter(|it| !columns.index.contains(it))))
}

struct Rows<'a> {
    frame: &'a FrameReader<'a>,
    columns: &'a Columns<'a>,
    roles: &'a PointRoles,
}

/// What each run of rows has noted, and how many rows it has.
type Groups = Vec<(Values, usize)>;

impl Rows<'_> {
    fn values<T: Pod + Send>(
        &self,
        store: impl Fn(f64) -> T + Sync,
    ) -> Result<(Vec<T>, Groups), Message> {
        let (rows, width) = (self.frame.rows(), self.roles.dimensions());
        let (columns, forms): (Vec<_>, Vec<_>) = self.roles.coordinates.iter().copied().unzip();
        let fill = |found: &mut Values, first: usize, arrays: &[ArrayRef], to: &mut [T]| {
            let (mut own, mut offset) = (Vec::new(), 0);
            for ((array, &column), &form) in arrays.iter().zip(&columns).zip(&forms) {
                let each = form.width();
                if each == width && self.copy(array, to) {
                    continue;
                }
                own.resize(array.len() * each, 0.0);
                if !self.convert(array, form, &mut own) {
                    let mut read = |row: usize, cell: &[u8]| {
                        let to = &mut own[row * each..][..each];
                        let read = found.read(self.roles.metric, form, cell, first + row, to);
                        read.map_err(|why| self.roles.without(self.columns, column, why.into()))
                    };
                    texts::for_each(array, &mut read)
                        .map_err(|(row, cause)| self.columns.at(first + row, column, cause))?;
                }
                if each == 1 {
                    to[offset..]
                        .iter_mut()
                        .step_by(width)
                        .zip(&own)
                        .for_each(|(to, &it)| *to = store(it));
                } else {
                    for (row, own) in to.chunks_exact_mut(width).zip(own.chunks_exact(each)) {
                        row[offset..].iter_mut().zip(own).for_each(|(to, &it)| *to = store(it));
                    }
                }
                offset += each;
            }
            Ok(())
        };
        memory::ensure_fits("the points", size_of::<T>() as u128 * rows as u128 * width as u128)?;
        let mut values = bytemuck::zeroed_vec(rows * width);
        self.frame
            .fill(&columns, 0..rows, (&mut values, width), fill)
            .map(|groups| (values, groups))
    }

    /// A shortcut for a column of embeddings. False unless it has only finite floats of the type of `to`.
    fn copy<T: Pod>(&self, array: &ArrayRef, to: &mut [T]) -> bool {
        let flat =
            numbers::flattened(array).filter(|it| it.len() == to.len() && it.null_count() == 0);
        let Some(flat) = flat.filter(|_| !self.roles.are_categories()) else { return false };
        fn finite<F: Pod>(all: &[F], is_finite: impl Fn(F) -> bool) -> Option<&[u8]> {
            all.iter().fold(true, |all, &it| all & is_finite(it)).then(|| bytemuck::cast_slice(all))
        }
        let bytes = match (flat.data_type(), size_of::<T>()) {
            (DataType::Float16, 2) => finite(
                bytemuck::cast_slice::<u8, u16>(
                    flat.as_primitive::<Float16Type>().values().inner(),
                ),
                |it| half::f16::from_bits(it).is_finite(),
            ),
            (DataType::Float32, 4) => {
                finite(flat.as_primitive::<Float32Type>().values(), f32::is_finite)
            }
            (DataType::Float64, 8) => {
                finite(flat.as_primitive::<Float64Type>().values(), f64::is_finite)
            }
            _ => None,
        };
        bytes.map(|bytes| bytemuck::cast_slice_mut(to).copy_from_slice(bytes)).is_some()
    }

    /// False if the array has anything but numbers that stand as they are.
    fn convert(&self, array: &ArrayRef, form: Form, to: &mut [f64]) -> bool {
        let flat = numbers::flattened(array)
            .filter(|it| it.len() == to.len() && !matches!(form, Form::Characters(_)));
        let Some(flat) = flat else { return false };
        if let Some(bits) = flat.as_boolean_opt().filter(|_| flat.null_count() == 0) {
            to.iter_mut().zip(bits.values()).for_each(|(to, bit)| *to = bit.into());
            return true;
        }
        let below = |most: u64| move |value: i64| (value as f64, value.unsigned_abs() < most);
        match self.roles.metric {
            Some(Metric::Hamming) => numbers::convert(&flat, to, below(WHOLE_DOUBLES / 2), |it| {
                (
                    it,
                    it.is_nan()
                        | (it as i64 as f64 == it) & (it.abs() < (WHOLE_DOUBLES / 2) as f64),
                )
            }),
            Some(Metric::Precomputed) => {
                numbers::convert(&flat, to, below(WHOLE_DOUBLES), |it| (it, true))
            }
            _ => numbers::convert(&flat, to, below(WHOLE_DOUBLES), |it| (it, it.is_finite())),
        }
    }

    /// None if the rows have none. The levels of an index make one name together.
    fn names(&self, rows: Range<usize>) -> Result<Vec<String>, Message> {
        let columns = match self.roles.name {
            None => return Ok(Vec::new()),
            Some(name)
                if self.columns.index.contains(&name)
                    && self.columns.options.name_column.is_none() =>
            {
                self.columns.index.clone()
            }
            Some(name) => vec![name],
        };
        let fill = |(): &mut (), first: usize, arrays: &[ArrayRef], names: &mut [String]| {
            for (array, &column) in arrays.iter().zip(&columns) {
                let mut append = |row: usize, cell: &[u8]| {
                    names[row] += if column == columns[0] { "" } else { ", " };
                    cells::name(cell).map(|name| names[row] += name)
                };
                texts::for_each(array, &mut append)
                    .map_err(|(row, cause)| self.columns.at(first + row, column, cause))?;
            }
            Ok(())
        };
        let mut names = vec![String::new(); rows.len()];
        self.frame.fill(&columns, rows, (&mut names, 1), fill).map(|_| names)
    }
}
