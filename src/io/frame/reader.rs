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
use crate::progress::Progress;

const TASK_COLUMNS: usize = 64;
pub(super) const MOST_BATCH_ROWS: usize = 1 << 13;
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
    place_of: Box<dyn Fn(usize) -> Option<String> + Sync + 'a>,
    pub progress: &'a dyn Progress,
}

impl<'a> FrameReader<'a> {
    pub fn open(source: &'a dyn Source, progress: &'a dyn Progress) -> Result<Self, Message> {
        let (leaves, names, sample, decoded) = Default::default();
        let place_of = Box::new(|row| source.place_of(row));
        let mut reader = Self { source, leaves, names, sample, decoded, place_of, progress };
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

    /// One that holds all of a column's rows, where later files of a folder need a wider one than the first.
    pub fn widest_type(&self, column: usize) -> &DataType {
        let Leaf { field, path, data_type } = &self.leaves[column];
        let declared = &self.source.fields()[*field].data_type;
        if path.is_empty() && !declared.is_null() { declared } else { data_type }
    }

    /// These rows of one group, at most `most` at a time unless they are decoded already. A batch has an
    /// array for each of the `columns`.
    pub(super) fn batches<'b>(
        &'b self,
        columns: &'b [usize],
        rows: Range<usize>,
        most: usize,
    ) -> Result<Batches<'b>, Message> {
        let leaves = move || columns.iter().map(move |&it| &self.leaves[it]);
        if !self.decoded.is_empty() {
            let array =
                |leaf: &Leaf| leaf.of(&self.decoded[leaf.field].slice(rows.start, rows.len()));
            return Ok(Box::new(std::iter::once(Ok(leaves().map(array).collect()))));
        }
        let mut fields = Vec::from_iter(leaves().map(|leaf| leaf.field));
        fields.sort_unstable();
        fields.dedup();
        Ok(Box::new(self.source.batches(&fields, rows, most)?.map(move |batch| {
            let batch = batch?;
            let array =
                |leaf: &Leaf| leaf.of(&batch[fields.partition_point(|&it| it < leaf.field)]);
            Ok(leaves().map(array).collect())
        })))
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
            place_of: Some(&*self.place_of),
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

    pub(super) fn groups(&self, rows: Range<usize>) -> Vec<Range<usize>> {
        let within = |&[start, end]: &[usize; 2]| start.max(rows.start)..end.min(rows.end);
        self.source.group_starts().array_windows().map(within).filter(|it| !it.is_empty()).collect()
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
