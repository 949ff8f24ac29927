//! Points in a Parquet file: a column for each coordinate, or one column of lists.

use rayon::prelude::*;

use super::categories;
use super::matrix::{Matrix, transposed};
use crate::io::frame::FrameRoles;
use crate::io::options::ReadOptions;
use crate::io::parquet::{Cell, Parquet};
use crate::io::table::cells;
use crate::io::wanted::Wanted;
use crate::memory;
use crate::message::{Advise, Message, quoted};
use crate::model::{Coordinates, Metric, Texts};

pub fn read(
    file: &Parquet,
    options: &ReadOptions,
    metric: Option<Metric>,
) -> Result<Matrix, Message> {
    let FrameRoles::Points { name, coordinates, read_as } =
        file.roles(options, Wanted::Points(metric))?
    else {
        unreachable!("points were wanted")
    };
    let (rows, fields) =
        (file.rows(), Vec::from_iter(coordinates.iter().map(|&it| &file.fields[it])));
    let width = match (&coordinates[..], fields.iter().find(|field| field.is_list)) {
        (&[column], Some(_)) => file.width_of(column)?,
        (_, Some(list)) => {
            let cause =
                format!("{} holds lists, and other columns hold numbers too", quoted(&list.name));
            return Err(cause
                .give("columns", vec![list.name.clone()])
                .when("if each list is a point"));
        }
        _ => 1,
    };
    let (columns, mut texts) = (Columns { file, chosen: &coordinates, width }, Texts::default());
    if rows == 0 || width == 0 || coordinates.is_empty() {
        return Err("there are no points".into());
    }
    memory::ensure_fits("the points", 16 * rows as u128 * (width * coordinates.len()) as u128)?;
    let values = if metric == Some(Metric::Hamming) {
        Coordinates::from(columns.categories(&mut texts)?)
    } else if fields.iter().all(|field| field.kind.is_single()) {
        columns.numbers::<f32>()?.into()
    } else {
        columns.numbers::<f64>()?.into()
    };
    let mut row_names = Vec::new();
    if let Some(column) = name {
        for piece in file.pieces(0..rows) {
            file.cells(column, &piece, 1, &mut |cell| {
                cells::name(cell.unwrap_or_default()).map(|name| row_names.push(name.to_owned()))
            })?;
        }
    } else if let Some(ids) = file.index_range() {
        row_names.extend(ids.map(|id| id.to_string()));
    }
    let column_names = fields.iter().filter(|field| !field.is_list).map(|field| field.name.clone());
    Ok(Matrix {
        columns: width * coordinates.len(),
        values: if let [_] = coordinates[..] { values } else { transposed(&values, rows) },
        row_names,
        column_names: column_names.collect(),
        read_as: format!("parquet: {read_as}"),
        texts,
    })
}

/// They are read one after another.
struct Columns<'a> {
    file: &'a Parquet<'a>,
    chosen: &'a [usize],
    /// The values that each has in a row.
    width: usize,
}

impl Columns<'_> {
    /// Also what `fill` returned for each column.
    fn fill<T: bytemuck::Pod + Send, R: Send>(
        &self,
        fill: impl Fn(usize, &mut [T]) -> Result<R, Message> + Sync,
    ) -> Result<(Vec<T>, Vec<R>), Message> {
        let each = self.file.rows() * self.width;
        let mut values = bytemuck::zeroed_vec(each * self.chosen.len());
        let columns = self.chosen.par_iter().zip(values.par_chunks_mut(each));
        // In order, so that the error is always that of the first bad column.
        let outcomes: Vec<_> = columns.map(|(&column, values)| fill(column, values)).collect();
        Ok((values, outcomes.into_iter().collect::<Result<_, _>>()?))
    }

    fn numbers<T: Cell + bytemuck::Pod>(&self) -> Result<Vec<T>, Message> {
        self.fill(|column, values| {
            match self.file.numbers(column, 0..self.file.rows(), self.width, values)? {
                Some(misfit) => Err(misfit
                    .message("is no number that a 64-bit float holds exactly")
                    .give("ignore_columns", vec![self.file.fields[column].name.clone()])
                    .when("to do without its column")),
                None => Ok(()),
            }
        })
        .map(|(values, _)| values)
    }

    fn categories(&self, texts: &mut Texts) -> Result<Vec<f64>, Message> {
        let (mut values, found) = self.fill(|column, values: &mut [f64]| {
            let (mut own, mut slots) = (Texts::default(), values.iter_mut());
            for piece in self.file.pieces(0..self.file.rows()) {
                self.file.cells(column, &piece, self.width, &mut |cell| {
                    let value = categories::value_of(cell.unwrap_or_default(), &mut own);
                    slots.next().into_iter().for_each(|slot| *slot = value);
                    Ok(())
                })?;
            }
            Ok(own)
        })?;
        for (own, values) in found.iter().zip(values.chunks_mut(self.file.rows() * self.width)) {
            texts.absorb(own, values);
        }
        Ok(values)
    }
}
