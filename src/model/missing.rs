//! Rows that lack many of their values. Hamming's distance skips what either row lacks, so such a row
//! would be near to all others, and join groups that have nothing to do with each other.

use rayon::prelude::*;

use super::{Labels, Metric, PointArray, Points, with_coordinates};
use crate::message::{Advise, Message, Value, quoted};

/// The rows for whose share of values `is_too_low` holds.
fn rows_with(points: &PointArray, is_too_low: impl Fn(f64) -> bool + Sync) -> Vec<u32> {
    if points.bits().is_some() || points.sparse().is_some() {
        return Vec::new();
    }
    let (values, width) = (points.coordinates(), points.dimensions());
    with_coordinates!(values, all => {
        let shares = all.par_chunks(width).map(|row| row.iter().filter(|it| !it.is_nan()).count() as f64 / width as f64);
        shares.enumerate().filter(|&(_, share)| is_too_low(share)).map(|(row, _)| row as u32).collect()
    })
}

fn not_a_number<T: From<u8> + std::ops::Div<Output = T>>() -> T {
    T::from(0) / T::from(0)
}

fn listed(rows: &[u32], labels: &Labels) -> String {
    const SHOWN: usize = 20;
    let name = |&row: &u32| match labels {
        Labels::Consecutive { first_id: 0 } => format!("row {row} (from 0)"),
        _ => quoted(labels.of(row).to_string()),
    };
    let more = if rows.len() > SHOWN {
        format!(" and {} more", rows.len() - SHOWN)
    } else {
        String::new()
    };
    Vec::from_iter(rows.iter().take(SHOWN).map(name)).join(", ") + &more
}

impl Points<'_> {
    /// Two rows that each have more than half of their values share a column.
    pub(crate) fn check_rows_have_half(&self) -> Result<(), Message> {
        if self.measure.metric != Metric::Hamming || self.takes_sparse_rows {
            return Ok(());
        }
        let rows = rows_with(&self.array, |share| share <= 0.5);
        if rows.is_empty() {
            return Ok(());
        }
        let rows = listed(&rows, &self.labels);
        let cause = format!("half of the values or more are missing in {rows}");
        Err((cause + ", and such a row is near to unrelated ones")
            .give("min_present", Value::Literal("0.5"))
            .when("to keep the rows that have at least half, or another share"))
    }

    /// For [`Metric::Hamming`], with NaN for a missing value. The rows that have less than this `share`
    /// of their values are set aside: they have no link to any other. Without this call, a row that
    /// lacks half of its values or more is refused.
    pub fn with_min_present(mut self, share: f64) -> crate::Result<Self> {
        if self.measure.metric != Metric::Hamming || !(0.0..=1.0).contains(&share) {
            return Err(crate::Error::usage(
                "only Hamming's distance takes a share of values, from 0 to 1",
            ));
        }
        self.set_aside_rows_below(share).map_err(crate::Error::Refused)?;
        Ok(self)
    }

    /// Takes all values from such rows, and names them if there are any.
    pub(crate) fn set_aside_rows_below(&mut self, least: f64) -> Result<Option<String>, Message> {
        let width = self.dimensions();
        let rows = rows_with(&self.array, |share| share < least || share == 0.0);
        self.takes_sparse_rows = true;
        if rows.is_empty() {
            return Ok(None);
        }
        let mut values = self.coordinates().clone();
        with_coordinates!(&mut values, all => {
            rows.iter().for_each(|&row| all.to_mut()[row as usize * width..][..width].fill(not_a_number()))
        });
        self.array = PointArray::new(width, values, Metric::Hamming)?.into();
        Ok(Some(format!("set aside for too few values: {}", listed(&rows, &self.labels))))
    }
}
