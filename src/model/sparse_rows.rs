//! Points of which only the values other than 0 are stored.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Coordinates, close_gaps, double, split_by_counts, starts, with_coordinates};

/// As kernels/points/sparse.h reads one.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, packed(4))]
pub struct Entry {
    pub column: u32,
    pub value: f64,
}

/// Each row's entries are in the order of their columns, and are finite.
#[derive(Clone, Debug, PartialEq)]
pub struct SparseRows {
    /// Where each row's entries start, and where the last one's end.
    pub starts: Vec<usize>,
    pub entries: Arc<Vec<Entry>>,
    pub columns: usize,
}

impl SparseRows {
    /// From rows with so many entries each, in any order. As in SciPy, those of one place are added up.
    pub fn new(lengths: &[usize], mut entries: Vec<Entry>, columns: usize) -> Result<Self, String> {
        if columns >= u32::MAX as usize {
            return Err(format!("a sparse row has fewer than {} columns", u32::MAX));
        }
        let rows = split_by_counts(&mut entries, lengths).into_par_iter();
        let kept: Vec<usize> = rows.map(tidy).collect();
        close_gaps(&mut entries, lengths, &kept);
        let rows = Self { starts: starts(kept), entries: entries.into(), columns };
        let is_bad =
            |entry: &Entry| entry.column as usize >= columns || !{ entry.value }.is_finite();
        let Some((row, Entry { column, value })) = rows.find(is_bad) else { return Ok(rows) };
        Err(match (column as usize) < columns {
            true => format!(
                "row {row}, column {column} (both from 0) is {value}; fill it in, or leave out its row"
            ),
            false => format!(
                "row {row} (from 0) has an entry in column {column}, and there are {columns} columns"
            ),
        })
    }

    /// From each entry's row and column. The rows are below their number in `shape`.
    pub fn of_places(
        shape: [u32; 2],
        [rows, columns]: [&[u32]; 2],
        values: &[f64],
    ) -> Result<Self, String> {
        if [rows.len(), columns.len()] != [values.len(); 2] {
            return Err(format!(
                "{} values do not suit {} rows and {} columns",
                values.len(),
                rows.len(),
                columns.len()
            ));
        }
        let mut lengths = vec![0; shape[0] as usize];
        rows.iter().for_each(|&row| lengths[row as usize] += 1);
        let (mut next, mut entries) = (starts(lengths.clone()), bytemuck::zeroed_vec(values.len()));
        for ((&row, &column), &value) in rows.iter().zip(columns).zip(values) {
            entries[next[row as usize]] = Entry { column, value };
            next[row as usize] += 1;
        }
        Self::new(&lengths, entries, shape[1] as usize)
    }

    /// From dense rows of so many columns.
    pub fn of_dense(values: &Coordinates, columns: usize) -> Result<Self, String> {
        let rows: Vec<Vec<Entry>> = with_coordinates!(values, all => {
            all.par_chunks(columns).map(|row| {
                let entries = (0..).zip(row).map(|(column, &it)| Entry { column, value: double(it) });
                entries.filter(|entry| entry.value != 0.0).collect()
            }).collect()
        });
        Self::of_rows(rows.iter().map(Vec::as_slice), columns)
    }

    pub fn of_rows<'r>(
        rows: impl Iterator<Item = &'r [Entry]>,
        columns: usize,
    ) -> Result<Self, String> {
        let rows = Vec::from_iter(rows);
        Self::new(&Vec::from_iter(rows.iter().map(|row| row.len())), rows.concat(), columns)
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn places(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    pub fn rows(&self) -> impl Iterator<Item = &[Entry]> {
        (0..self.count()).map(|row| &self.entries[self.places(row)])
    }

    /// The first such entry, and its row.
    pub fn find(&self, is_such: impl Fn(&Entry) -> bool + Send + Sync) -> Option<(u32, Entry)> {
        let place = self.entries.par_iter().with_min_len(1 << 14).position_first(is_such)?;
        Some((self.starts.partition_point(|&start| start <= place) as u32 - 1, self.entries[place]))
    }

    /// With their zeros.
    pub fn expanded(&self) -> Coordinates<'static> {
        let mut values = vec![0.0; self.count() * self.columns];
        for (values, row) in values.chunks_mut(self.columns).zip(self.rows()) {
            row.iter().for_each(|entry| values[entry.column as usize] = entry.value);
        }
        values.into()
    }
}

/// Leaves one entry for each column that is not 0 at the start of the row, and returns their number.
fn tidy(row: &mut [Entry]) -> usize {
    row.sort_by_key(|entry| entry.column);
    let (mut kept, mut next) = (0, 0);
    while let Some(same) = row[next..].chunk_by(|a, b| a.column == b.column).next() {
        let sum = Entry { column: same[0].column, value: same.iter().map(|it| it.value).sum() };
        next += same.len();
        row[kept] = sum;
        kept += usize::from(sum.value != 0.0);
    }
    kept
}
