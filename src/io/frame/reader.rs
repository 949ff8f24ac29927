//! A source's columns, with those of each struct set apart, and their first rows.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use rayon::prelude::*;

use super::source::{Batches, Source};
use super::{numbers, texts};
use crate::io::options::ReadOptions;
use crate::io::table::cells::Kind;
use crate::io::table::{Columns, Row, sampled_rows};
use crate::message::Message;
use crate::model::split_by_counts;
use crate::progress::Progress;

/// Few enough values to stay in the cache.
const BATCH_VALUES: usize = 1 << 16;
/// Enough values that the making of an array costs little beside them.
const ARRAY_VALUES: usize = 1 << 10;
const SHARED_BATCH_VALUES: usize = 1 << 23;
const TASK_COLUMNS: usize = 64;
const MOST_LIST_SHARES: usize = 8;
const MOST_BATCH_ROWS: usize = 1 << 13;
/// A list is long to write out, and a few show what the column holds.
const SAMPLED_LISTS: usize = 6;

struct Leaf {
    field: usize,
    /// Its place in each struct on the way down from the field.
    path: Vec<usize>,
    /// That of its first rows.
    data_type: DataType,
}

pub struct FrameReader<'a> {
    source: &'a dyn Source,
    leaves: Vec<Leaf>,
    names: Vec<String>,
    sample: Vec<Row<'static>>,
    /// Every field, if the first batch had all rows. A short file's first rows take as long to decode as all.
    decoded: Vec<ArrayRef>,
    pub progress: &'a dyn Progress,
}

impl<'a> FrameReader<'a> {
    pub fn open(source: &'a dyn Source, progress: &'a dyn Progress) -> Result<Self, Message> {
        let (leaves, names, sample, decoded) = Default::default();
        let mut reader = Self { source, leaves, names, sample, decoded, progress };
        let (fields, rows) =
            (source.fields(), reader.rows().min(sampled_rows(source.fields().len())));
        if fields.is_empty() {
            return Ok(reader);
        }
        let is_short = reader.rows() <= MOST_BATCH_ROWS && !source.is_callers();
        let (mut batches, read) = (Vec::new(), if is_short { reader.rows() } else { rows });
        for group in reader.groups(0..read) {
            batches.extend(source.batches(&Vec::from_iter(0..fields.len()), group, read)?);
        }
        let batches = batches.into_iter().collect::<Result<Vec<_>, _>>()?;
        for (field, heading) in fields.iter().enumerate() {
            let data_type =
                batches.first().map_or(&DataType::Null, |arrays| arrays[field].data_type());
            reader.add_leaves(heading.name.trim().into(), field, Vec::new(), data_type);
        }
        let sample_of = |leaf: &Leaf| -> Result<_, Message> {
            let shown = if leaf.data_type.is_nested() { SAMPLED_LISTS.min(rows) } else { rows };
            let mut cells = Vec::with_capacity(rows);
            for array in batches.iter().map(|arrays| leaf.of(&arrays[leaf.field])) {
                let array = array.slice(0, array.len().min(shown.saturating_sub(cells.len())));
                texts::for_each(&array, &mut |_, cell| {
                    cells.push(cell.to_vec());
                    Ok(())
                })
                .map_err(|(_, cause)| cause)?;
            }
            Ok(cells.into_iter())
        };
        let samples: Vec<_> =
            reader.leaves.par_iter().with_min_len(TASK_COLUMNS).map(sample_of).collect();
        reader.sample = vec![Row::default(); rows];
        for cells in samples {
            let mut cells = cells?;
            reader
                .sample
                .iter_mut()
                .for_each(|row| row.cells.push(cells.next().unwrap_or_default().into()));
        }
        let is_whole = |arrays: &Vec<ArrayRef>| arrays.iter().all(|it| it.len() == reader.rows());
        reader.decoded = batches.into_iter().next().filter(is_whole).unwrap_or_default();
        Ok(reader)
    }

    fn batches(
        &self,
        fields: &[usize],
        rows: Range<usize>,
        most: usize,
    ) -> Result<Batches<'_>, Message> {
        if self.decoded.is_empty() {
            return self.source.batches(fields, rows, most);
        }
        let arrays = fields.iter().map(|&it| self.decoded[it].slice(rows.start, rows.len()));
        Ok(Box::new(std::iter::once(Ok(arrays.collect()))))
    }

    fn add_leaves(&mut self, name: String, field: usize, path: Vec<usize>, data_type: &DataType) {
        match data_type {
            DataType::Struct(members) if !numbers::is_spark_vector(members) => {
                for (place, member) in members.iter().enumerate() {
                    let name = if members.len() > 1 {
                        format!("{name}.{}", member.name())
                    } else {
                        name.clone()
                    };
                    self.add_leaves(
                        name,
                        field,
                        [&path[..], &[place]].concat(),
                        member.data_type(),
                    );
                }
            }
            _ => {
                self.names.push(name);
                self.leaves.push(Leaf { field, path, data_type: data_type.clone() });
            }
        }
    }

    /// What the roles are settled from.
    pub fn columns<'b>(&'b self, options: &'b ReadOptions) -> Columns<'b> {
        let all = 0..self.leaves.len();
        let (sample, kinds) =
            (&self.sample, all.clone().into_par_iter().with_min_len(TASK_COLUMNS));
        let kinds = kinds.map(|column| Kind::of(sample, column)).collect();
        let index =
            all.filter(|&it| self.source.fields()[self.leaves[it].field].is_index).collect();
        Columns {
            index,
            is_typed: true,
            ..Columns::new(options, &self.sample, kinds, self.names.clone())
        }
    }

    pub fn rows(&self) -> usize {
        self.source.group_starts().last().copied().unwrap_or(0)
    }

    pub fn data_type(&self, column: usize) -> &DataType {
        &self.leaves[column].data_type
    }

    /// The source's field that the column is, or is part of.
    pub fn field_of(&self, column: usize) -> usize {
        self.leaves[column].field
    }

    pub fn is_callers(&self) -> bool {
        self.source.is_callers()
    }

    fn groups(&self, rows: Range<usize>) -> Vec<Range<usize>> {
        let within = |&[start, end]: &[usize; 2]| start.max(rows.start)..end.min(rows.end);
        self.source.group_starts().array_windows().map(within).filter(|it| !it.is_empty()).collect()
    }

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
        let mut fields = Vec::from_iter(columns.iter().map(|&it| self.leaves[it].field));
        fields.sort_unstable();
        fields.dedup();
        let groups = self.groups(rows);
        let rows_of = |values: usize| values.div_ceil(width).min(MOST_BATCH_ROWS);
        let most_rows = rows_of(BATCH_VALUES.max(ARRAY_VALUES * columns.len()));
        // Where there are fewer groups than threads, the threads share long batches of several columns.
        let sharers = rayon::current_num_threads().div_ceil(groups.len().max(1));
        let is_shared = sharers > 1 && columns.len() > 1;
        // They share one column of lists by its rows, since skipping those is quicker than decoding them.
        let shares = if is_shared || width == 1 { 1 } else { sharers.min(MOST_LIST_SHARES) };
        let shares_of = |rows: Range<usize>| {
            let each = rows.len().div_ceil(shares).max(SHARED_BATCH_VALUES / 8 / width).max(1);
            rows.clone().step_by(each).map(move |first| first..rows.end.min(first + each))
        };
        let groups = Vec::from_iter(groups.into_iter().flat_map(shares_of));
        let batch_rows =
            if is_shared { most_rows.max(SHARED_BATCH_VALUES / width) } else { most_rows };
        let fill_shared = |first: usize, arrays: &[ArrayRef], values: &mut [T]| -> Vec<_> {
            let each = arrays[0].len().div_ceil(sharers).clamp(rows_of(BATCH_VALUES), most_rows);
            let fill_run = |(run, values): (usize, &mut [T])| {
                let (mut state, count) = (S::default(), values.len() / width);
                let arrays = Vec::from_iter(arrays.iter().map(|it| it.slice(run * each, count)));
                fill(&mut state, first + run * each, &arrays, values).map(|()| (state, count))
            };
            values.par_chunks_mut(each * width).enumerate().map(fill_run).collect()
        };
        let read_group = |rows: &Range<usize>,
                          mut values: &mut [T],
                          runs: &mut Vec<(S, usize)>|
         -> Result<(), E> {
            let mut first = rows.start;
            runs.extend((!is_shared).then(|| (S::default(), rows.len())));
            for batch in self.batches(&fields, rows.clone(), batch_rows)? {
                let (batch, leaves) = (batch?, columns.iter().map(|&it| &self.leaves[it]));
                let array =
                    |leaf: &Leaf| leaf.of(&batch[fields.partition_point(|&it| it < leaf.field)]);
                let (arrays, count) = (Vec::from_iter(leaves.map(array)), batch[0].len());
                let values = values.split_off_mut(..count * width);
                match values.filter(|_| arrays.iter().all(|it| it.len() == count)) {
                    _ if self.progress.is_cancelled() => {
                        return Err(Message::from("interrupted").into());
                    }
                    Some(values) if is_shared => {
                        for run in fill_shared(first, &arrays, values) {
                            runs.push(run?);
                        }
                    }
                    Some(values) => fill(&mut runs[0].0, first, &arrays, values)?,
                    None => break,
                }
                first += count;
            }
            let cause = "the table is cut off or damaged: it has not the rows that it declares";
            (first == rows.end).then_some(()).ok_or_else(|| Message::from(cause).into())
        };
        let lengths = Vec::from_iter(groups.iter().map(|rows| rows.len() * width));
        let mut runs = Vec::from_iter(groups.iter().map(|_| Vec::new()));
        let tasks = groups.par_iter().zip(split_by_counts(values, &lengths)).zip(&mut runs);
        let error =
            tasks.find_map_first(|((rows, values), runs)| read_group(rows, values, runs).err());
        error.map_or_else(|| Ok(runs.into_iter().flatten().collect()), Err)
    }
}

impl Leaf {
    fn of(&self, field: &ArrayRef) -> ArrayRef {
        self.path.iter().fold(field.clone(), |array, &place| match array.as_struct_opt() {
            Some(members) => members.flatten().1.swap_remove(place),
            None => array,
        })
    }
}
