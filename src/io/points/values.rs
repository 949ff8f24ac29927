//! A table's cells as the values of points, whatever its source.

use super::categories;
use super::matrix::Matrix;
use crate::io::table::cells::{self, Decimals};
use crate::io::table::{Columns, Form, PointRoles, lists};
use crate::message::{Message, quoted};
use crate::model::{Coordinates, Metric, Texts};

/// Reads some of a table's rows, and notes what only all of them can settle.
#[derive(Default)]
pub struct Values {
    pub decimals: Decimals,
    pub texts: Texts,
}

impl Values {
    /// Fills `to`, which has the form's width. `line` is what [`Decimals`] blames.
    #[inline(always)]
    pub fn read(
        &mut self,
        metric: Option<Metric>,
        form: Form,
        cell: &[u8],
        line: usize,
        to: &mut [f64],
    ) -> Result<(), String> {
        match form {
            Form::Single => self.value(metric, cell, line).map(|value| to[0] = value),
            _ => self.read_any(metric, form, cell, line, to),
        }
    }

    fn read_any(
        &mut self,
        metric: Option<Metric>,
        form: Form,
        cell: &[u8],
        line: usize,
        to: &mut [f64],
    ) -> Result<(), String> {
        let is_absent = || metric == Some(Metric::Hamming) && cells::is_missing(cell);
        match form {
            Form::Single => to[0] = self.value(metric, cell, line)?,
            Form::Boolean => to[0] = self.boolean_or_value(metric, cell, line)?,
            _ if is_absent() => to.fill(f64::NAN),
            _ if cells::is_missing(cell) => return Err(cells::missing_value(cell, "row")),
            Form::Bytes(_) => unreachable!("bytes are read as they are, not as cells"),
            Form::Time => {
                to[0] = cells::seconds(cell)
                    .ok_or_else(|| format!("{} is no date or time of ISO 8601", quoted(cell)))?
            }
            Form::List(width) => {
                let items =
                    lists::items(cell).ok_or_else(|| format!("{} is no list", quoted(cell)))?;
                let items = Vec::from_iter(items);
                if items.len() != width {
                    return Err(format!(
                        "the lists differ in length: this has {} values, and the first {width}",
                        items.len()
                    ));
                }
                for (to, item) in to.iter_mut().zip(items) {
                    *to = self.boolean_or_value(metric, item, line)?;
                }
            }
            Form::Characters(width) if cell.len() != width => {
                return Err(format!(
                    "{} has {} characters, and another row has {width}; if zeros at its start were lost, save the column as text",
                    quoted(cell),
                    cell.len()
                ));
            }
            Form::Characters(_) => {
                for (to, character) in to.iter_mut().zip(cell.chunks(1)) {
                    *to = self.value(metric, character, line)?;
                }
            }
        }
        Ok(())
    }

    fn boolean_or_value(
        &mut self,
        metric: Option<Metric>,
        cell: &[u8],
        line: usize,
    ) -> Result<f64, String> {
        cells::boolean(cell).map_or_else(|| self.value(metric, cell, line), |it| Ok(it.into()))
    }

    #[inline(always)]
    pub fn value(
        &mut self,
        metric: Option<Metric>,
        cell: &[u8],
        line: usize,
    ) -> Result<f64, String> {
        if metric == Some(Metric::Hamming) {
            return Ok(categories::value_of(cell, &mut self.texts));
        }
        match self.decimals.read(cell, line).map(|number| number.exact_f64()) {
            Ok(Some(value)) if value.is_finite() => Ok(value),
            read => unusual_value(read, cell, metric == Some(Metric::Precomputed)),
        }
    }

    /// Takes in those of later rows, whose `values` then stand for these texts.
    pub fn absorb(&mut self, later: &Self, values: &mut [f64]) {
        self.texts.absorb(&later.texts, values);
        self.decimals = self.decimals.merge(later.decimals);
    }

    /// The matrix of all the table's rows, without their names.
    pub fn into_matrix(
        self,
        values: Coordinates<'static>,
        columns: &Columns,
        roles: &PointRoles,
    ) -> Matrix {
        let forms = || roles.coordinates.iter().map(|(_, form)| *form);
        let has_headings =
            forms().all(|form| matches!(form, Form::Single | Form::Boolean | Form::Time));
        let heading = |(column, _): &(usize, Form)| columns.names.get(*column).cloned();
        let may_mark = |form: Form| std::iter::repeat_n(form != Form::Boolean, form.width());
        Matrix {
            column_names: roles
                .coordinates
                .iter()
                .filter(|_| has_headings)
                .filter_map(heading)
                .collect(),
            texts: self.texts,
            packed_columns: forms()
                .any(|it| matches!(it, Form::Bytes(_)))
                .then_some(8 * roles.dimensions()),
            may_have_marks: forms().flat_map(may_mark).collect(),
            may_be_edges: !columns.has_axes(),
            ..Matrix::new(values, roles.dimensions(), roles.read_as.clone())
        }
    }
}

/// A matrix of distances has `inf` for no link, and may leave a triangle blank.
#[cold]
fn unusual_value(
    read: Result<Option<f64>, String>,
    cell: &[u8],
    is_distance: bool,
) -> Result<f64, String> {
    Err(match read {
        Ok(Some(value)) if is_distance => return Ok(value),
        Ok(Some(_)) => format!("{} is not finite; mend it or remove the row", quoted(cell)),
        Ok(None) => format!(
            "{} is beyond 2**53, and has no exact 64-bit float; make it a decimal to round it",
            quoted(cell)
        ),
        Err(_) if is_distance && cells::is_missing(cell) => return Ok(f64::NAN),
        Err(_) if cells::is_missing(cell) => cells::missing_value(cell, "row"),
        Err(why) => format!("{why}; mend it or remove the row"),
    })
}

/// Refuses the name of a table's last row, if spreadsheets give it to a row of sums.
pub fn check_last_name(name: &str, rows: usize) -> Result<(), Message> {
    let is_sum =
        ["total", "totals", "grand total", "sum"].iter().any(|it| name.eq_ignore_ascii_case(it));
    if is_sum && rows > 2 {
        let cause = format!(
            "the last row, {}, may add up the others; remove it, or rename it if it is a point",
            quoted(name)
        );
        return Err(cause.into());
    }
    Ok(())
}
