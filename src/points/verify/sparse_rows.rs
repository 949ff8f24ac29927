//! The verifier's own keys between sparse rows.

use crate::model::{Metric, SparseRows};

/// Each row's columns and values, which are recast as the verifier's dense rows are.
pub struct Rows(Vec<Vec<(u32, f64)>>);

impl Rows {
    /// `recast` gets each row's values.
    pub fn new(given: &SparseRows, recast: impl Fn(&mut [f64])) -> Self {
        let rows = given.rows().map(|row| {
            let mut values = Vec::from_iter(row.iter().map(|entry| entry.value));
            recast(&mut values);
            row.iter().map(|entry| entry.column).zip(values).collect()
        });
        Self(rows.collect())
    }

    /// It is summed as the manual says, so that ties fall as they do in the solvers.
    pub fn key(&self, metric: Metric, a: u32, b: u32) -> f64 {
        let (mut own, mut other) = (&self.0[a as usize][..], &self.0[b as usize][..]);
        let (mut sums, mut either) = ([0.0; 8], 0u32);
        while let Some(&(column, _)) =
            own.first().into_iter().chain(other.first()).min_by_key(|it| it.0)
        {
            let [a, b] = [&mut own, &mut other].map(|row| match row.first() {
                Some(&(next, value)) if next == column => {
                    *row = &row[1..];
                    value
                }
                _ => 0.0,
            });
            either += 1;
            sums[column as usize % 8] += match metric {
                Metric::Jaccard => f64::from((a > 0.0) != (b > 0.0)),
                Metric::Manhattan => (a - b).abs(),
                _ => (a - b) * (a - b),
            };
        }
        let sum = ((sums[0] + sums[1]) + (sums[2] + sums[3]))
            + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
        if metric == Metric::Jaccard { sum / f64::from(either.max(1)) } else { sum }
    }
}
