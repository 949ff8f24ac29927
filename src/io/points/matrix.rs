//! A file's rows and columns of numbers, and making points of either.

use bytemuck::Pod;
use rayon::prelude::*;

use super::categories::mark_missing;
use crate::io::array::{Array, Values};
use crate::io::format::Format;
use crate::io::options::{Column, ReadOptions};
use crate::io::table::cells;
use crate::io::text::Number;
use crate::message::{Advise, Message};
use crate::model::{Coordinates, Labels, Metric, Points, Texts, first_where};
use crate::with_coordinates;

/// Lines of the output that are filled together, so that reading across the input uses whole
/// cache lines.
const TILE: usize = 64;

/// Row after row.
pub struct Matrix {
    pub columns: usize,
    pub values: Coordinates<'static>,
    /// Either is empty if the file has none.
    pub row_names: Vec<String>,
    pub column_names: Vec<String>,
    pub read_as: String,
    pub texts: Texts,
}

impl Matrix {
    pub fn of_array(
        array: Array,
        format: Format,
        options: &ReadOptions,
        metric: Option<Metric>,
    ) -> Result<Self, Message> {
        let (rows, columns) = match array.shape[..] {
            [rows @ (1..)] => (rows, 1),
            [rows @ (1..), columns @ (1..)] => (rows, columns),
            ref shape if shape.contains(&0) => return Err("there are no points".into()),
            ref shape => {
                return Err(format!(
                    "the array's shape is {shape:?}; reshape it to one point a row"
                )
                .into());
            }
        };
        let kept = Column::chosen(options, columns)?;
        let strides = if array.is_column_major { [1, rows] } else { [columns, 1] };
        let is_in_place = kept.iter().copied().eq(0..columns) && !array.is_column_major;
        let view = View { rows, columns: &kept, strides };
        let arranged = |values| if is_in_place { values } else { view.gather_all(&values) };
        let blame = |index: usize, why: String| {
            let (row, column) = (index / kept.len(), kept[index % kept.len()]);
            format!("row {row}, column {column} (both from 0) {why}")
                .give("ignore_columns", vec![column.to_string()])
                .when("to do without its column")
        };
        let values = match array.values {
            Values::F32(values) => arranged(Coordinates::F32(values.into())),
            Values::F64(values) => arranged(Coordinates::F64(values.into())),
            Values::Integers(values) => {
                let values = if is_in_place { values } else { view.gather(&values) };
                let is_inexact = |&value: &i64| Number::Integer(value).exact_f64().is_none();
                if let Some(index) = values.iter().position(is_inexact) {
                    let value = values[index];
                    let why =
                        format!("is {value}, which has no exact 64-bit float; save it as one");
                    return Err(blame(index, why));
                }
                Coordinates::F64(values.into_iter().map(|value| value as f64).collect())
            }
        };
        // `Points` checks this too, but its rows and columns may no longer be the file's.
        let is_renumbered =
            (options.transpose || kept.len() < columns) && metric != Some(Metric::Hamming);
        with_coordinates!(&values, values => {
            if is_renumbered && let Some(index) = first_where(values, |it| !it.is_finite()) {
                return Err(blame(index, format!("is {}; fill it in or remove the row", values[index])));
            }
        });
        let read_as = format!("{format}: {} of its {columns} columns are coordinates", kept.len());
        Ok(Self {
            columns: kept.len(),
            values,
            row_names: Vec::new(),
            column_names: Vec::new(),
            read_as,
            texts: Texts::default(),
        })
    }

    pub fn into_points(
        self,
        options: &ReadOptions,
        metric: Option<Metric>,
    ) -> Result<Points<'static>, Message> {
        let Self { columns, mut values, row_names, column_names, texts, .. } = self;
        if columns > 0 && !(options.missing.is_empty() && texts.is_empty()) {
            let mut cells = match values {
                Coordinates::F32(all) => all.iter().map(|&value| value.into()).collect(),
                Coordinates::F64(all) => all.into_owned(),
            };
            mark_missing(&mut cells, columns, &texts, &options.missing)?;
            values = cells.into();
        }
        if !options.transpose || columns == 0 {
            return Ok(Points {
                headings: column_names.into(),
                texts: texts.into(),
                ..Points::named(values, columns, metric, labels(row_names))?
            });
        }
        let rows = with_coordinates!(&values, it => it.len()) / columns;
        Ok(Points {
            headings: row_names.into(),
            texts: texts.into(),
            ..Points::named(transposed(&values, columns), rows, metric, labels(column_names))?
        })
    }
}

/// Of a matrix whose rows have this width.
pub fn transposed(values: &Coordinates, width: usize) -> Coordinates<'static> {
    let rows = Vec::from_iter(0..with_coordinates!(values, it => it.len()) / width);
    View { rows: width, columns: &rows, strides: [1, width] }.gather_all(values)
}

fn labels(names: Vec<String>) -> Labels {
    let ids: Option<Vec<_>> = names.iter().map(|name| cells::id(name.as_bytes())).collect();
    ids.map_or(Labels::Names(names), Labels::of_ids)
}

/// Some columns of a matrix whose rows and columns lie `strides` apart.
struct View<'a> {
    rows: usize,
    columns: &'a [usize],
    strides: [usize; 2],
}

impl View<'_> {
    fn gather_all(&self, values: &Coordinates) -> Coordinates<'static> {
        match values {
            Coordinates::F32(values) => Coordinates::F32(self.gather(values).into()),
            Coordinates::F64(values) => Coordinates::F64(self.gather(values).into()),
        }
    }

    fn gather<T: Pod + Send + Sync>(&self, values: &[T]) -> Vec<T> {
        let (width, [row_stride, column_stride]) = (self.columns.len(), self.strides);
        let mut gathered = bytemuck::zeroed_vec(self.rows * width);
        gathered.par_chunks_mut(TILE * width.max(1)).enumerate().for_each(|(tile, out)| {
            for (block, columns) in self.columns.chunks(TILE).enumerate() {
                for (row, out) in (tile * TILE..).zip(out.chunks_mut(width)) {
                    for (slot, column) in out[block * TILE..].iter_mut().zip(columns) {
                        *slot = values[row * row_stride + column * column_stride];
                    }
                }
            }
        });
        gathered
    }
}
