//! Turning a frame's rows into values, on all threads.

use std::ops::Range;

use arrow_array::ArrayRef;
use rayon::prelude::*;

use super::reader::{FrameReader, MOST_BATCH_ROWS};
use crate::message::Message;
use crate::model::split_by_counts;

/// Few enough values to stay in the cache.
const BATCH_VALUES: usize = 1 << 16;
/// Enough values that the making of an array costs little beside them.
const ARRAY_VALUES: usize = 1 << 10;
const SHARED_BATCH_VALUES: usize = 1 << 23;
const LEAST_LIST_SHARE_VALUES: usize = 1 << 20;
const MOST_LIST_SHARES: usize = 8;

/// How the threads share a group of rows, where there are fewer groups than threads.
#[derive(Clone, Copy)]
struct Sharing {
    /// The threads for each group.
    threads: usize,
    columns: usize,
    /// The values of a row.
    width: usize,
}

impl Sharing {
    /// Several columns are decoded side by side in long batches, whose rows the threads then share.
    fn shares_batches(self) -> bool {
        self.threads > 1 && self.columns > 1
    }

    /// One column of lists is shared by its rows, since skipping those is quicker than decoding them.
    fn shares_of(self, group: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let is_list = self.columns == 1 && self.width > 1;
        let shares = if is_list { self.threads.min(MOST_LIST_SHARES) } else { 1 };
        let each = group.len().div_ceil(shares).max(LEAST_LIST_SHARE_VALUES / self.width).max(1);
        group.clone().step_by(each).map(move |first| first..group.end.min(first + each))
    }

    fn rows_of(self, values: usize) -> usize {
        values.div_ceil(self.width).min(MOST_BATCH_ROWS)
    }

    fn most_filled_rows(self) -> usize {
        self.rows_of(BATCH_VALUES.max(ARRAY_VALUES * self.columns))
    }

    fn batch_rows(self) -> usize {
        let shared = if self.shares_batches() { SHARED_BATCH_VALUES / self.width } else { 0 };
        self.most_filled_rows().max(shared)
    }

    /// Those that one thread takes of a shared batch.
    fn run_rows(self, batch_rows: usize) -> usize {
        batch_rows.div_ceil(self.threads).clamp(self.rows_of(BATCH_VALUES), self.most_filled_rows())
    }
}

impl FrameReader<'_> {
    /// Has `fill` turn these rows of the columns into `width` values each, a batch at a time and the
    /// groups side by side. It gets the state of a run of rows, the batch's first row and its arrays. The
    /// outcome has each run's state and count of rows, or the first error in the order of the rows.
    pub fn fill<T: Send, S: Default + Send, E: From<Message> + Send>(
        &self,
        columns: &[usize],
        rows: Range<usize>,
        (values, width): (&mut [T], usize),
        fill: impl Fn(&mut S, usize, &[ArrayRef], &mut [T]) -> Result<(), E> + Sync,
    ) -> Result<Vec<(S, usize)>, E> {
        let groups = self.groups(rows);
        let threads = rayon::current_num_threads().div_ceil(groups.len().max(1));
        let sharing = Sharing { threads, columns: columns.len(), width };
        let shares = Vec::from_iter(groups.into_iter().flat_map(|it| sharing.shares_of(it)));
        let lengths = Vec::from_iter(shares.iter().map(|rows| rows.len() * width));
        let mut runs = Vec::from_iter(shares.iter().map(|_| Vec::new()));
        let tasks = shares.into_par_iter().zip(split_by_counts(values, &lengths)).zip(&mut runs);
        let error = tasks.find_map_first(|((rows, values), runs)| {
            self.fill_share(columns, rows, values, sharing, &fill).map(|it| *runs = it).err()
        });
        error.map_or_else(|| Ok(runs.into_iter().flatten().collect()), Err)
    }

    /// The same for rows of one group.
    fn fill_share<T: Send, S: Default + Send, E: From<Message> + Send>(
        &self,
        columns: &[usize],
        rows: Range<usize>,
        mut values: &mut [T],
        sharing: Sharing,
        fill: &(impl Fn(&mut S, usize, &[ArrayRef], &mut [T]) -> Result<(), E> + Sync),
    ) -> Result<Vec<(S, usize)>, E> {
        let (mut first, width) = (rows.start, sharing.width);
        let mut runs =
            Vec::from_iter((!sharing.shares_batches()).then(|| (S::default(), rows.len())));
        for arrays in self.batches(columns, rows.clone(), sharing.batch_rows())? {
            let arrays = arrays?;
            if self.progress.is_cancelled() {
                return Err(Message::from("interrupted").into());
            }
            let count = arrays[0].len();
            let values = values.split_off_mut(..count * width);
            let Some(values) = values.filter(|_| arrays.iter().all(|it| it.len() == count)) else {
                break;
            };
            if sharing.shares_batches() {
                let each = sharing.run_rows(count);
                let fill_run = |(run, values): (usize, &mut [T])| {
                    let (mut state, count) = (S::default(), values.len() / width);
                    let arrays =
                        Vec::from_iter(arrays.iter().map(|it| it.slice(run * each, count)));
                    fill(&mut state, first + run * each, &arrays, values).map(|()| (state, count))
                };
                let filled: Vec<_> =
                    values.par_chunks_mut(each * width).enumerate().map(fill_run).collect();
                runs.append(&mut filled.into_iter().collect::<Result<_, E>>()?);
            } else {
                fill(&mut runs[0].0, first, &arrays, values)?;
            }
            first += count;
        }
        let cause = "the table is cut off or damaged: it has not the rows that it declares";
        (first == rows.end).then_some(runs).ok_or_else(|| Message::from(cause).into())
    }
}
