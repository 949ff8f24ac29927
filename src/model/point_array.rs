//! A point set, one point a row.

use std::sync::OnceLock;

use super::{
    BitRows, Coordinates, MAX_VERTICES, Metric, SparseRows, first_where, with_coordinates,
};

/// At least one point and one dimension, and every value finite. Hamming's distance takes NaN as missing.
#[derive(Clone, Debug, PartialEq)]
pub struct PointArray<'a> {
    count: u32,
    dimensions: usize,
    storage: Storage<'a>,
}

/// Rows that do not take a number for each column.
#[derive(Clone, Debug, PartialEq)]
pub enum Compact {
    Bits(BitRows),
    Sparse(SparseRows),
}

#[derive(Clone, Debug)]
enum Storage<'a> {
    Plain(Coordinates<'a>),
    /// With its coordinates, once someone has asked for them.
    Compact(Compact, OnceLock<Coordinates<'static>>),
}

impl PartialEq for Storage<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Plain(own), Self::Plain(other)) => own == other,
            (Self::Compact(own, _), Self::Compact(other, _)) => own == other,
            _ => false,
        }
    }
}

impl<'a> PointArray<'a> {
    pub fn of_compact(rows: Compact) -> Result<Self, String> {
        let (count, dimensions) = match &rows {
            Compact::Bits(bits) => (bits.count(), bits.columns),
            Compact::Sparse(rows) => (rows.count(), rows.columns),
        };
        let count = Self::count_of(count, dimensions.min(1))?;
        Ok(Self { count, dimensions, storage: Storage::Compact(rows, OnceLock::new()) })
    }

    pub fn new(
        dimensions: usize,
        coordinates: Coordinates<'a>,
        metric: Metric,
    ) -> Result<Self, String> {
        let len = with_coordinates!(&coordinates, values => values.len());
        let count = Self::count_of(len, dimensions)?;
        let bad = with_coordinates!(&coordinates, values => match metric {
            Metric::Hamming => first_where(values, |value| value.is_infinite()),
            _ => first_where(values, |value| !value.is_finite()),
        }.map(|index| (index, values[index].to_string())));
        match bad {
            Some((index, value)) => Err(not_finite(index, dimensions, &value)),
            None => Ok(Self { count, dimensions, storage: Storage::Plain(coordinates) }),
        }
    }

    /// The points that so many values make.
    pub fn count_of(len: usize, dimensions: usize) -> Result<u32, String> {
        if len == 0 || dimensions == 0 {
            return Err("there are no points".into());
        }
        if !len.is_multiple_of(dimensions) {
            return Err(format!("{len} values do not make rows of {dimensions}"));
        }
        if len / dimensions > MAX_VERTICES as usize {
            return Err(format!("a point set has at most {MAX_VERTICES} points"));
        }
        Ok((len / dimensions) as u32)
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// Compact rows are expanded for this, so no search asks for them.
    pub fn coordinates(&self) -> &Coordinates<'a> {
        match &self.storage {
            Storage::Plain(coordinates) => coordinates,
            Storage::Compact(Compact::Bits(bits), all) => all.get_or_init(|| bits.expanded()),
            Storage::Compact(Compact::Sparse(rows), all) => all.get_or_init(|| rows.expanded()),
        }
    }

    pub fn bits(&self) -> Option<&BitRows> {
        if let Storage::Compact(Compact::Bits(bits), _) = &self.storage { Some(bits) } else { None }
    }

    pub fn sparse(&self) -> Option<&SparseRows> {
        if let Storage::Compact(Compact::Sparse(rows), _) = &self.storage {
            Some(rows)
        } else {
            None
        }
    }
}

fn not_finite(index: usize, dimensions: usize, value: &str) -> String {
    let (row, column) = (index / dimensions, index % dimensions);
    format!(
        "row {row}, column {column} (both from 0) is {value}; fill it in, or leave out its row or column"
    )
}
