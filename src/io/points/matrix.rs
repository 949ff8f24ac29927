//! A file's rows and columns of numbers, and making points of either.

use rayon::prelude::*;

use super::bits;
use super::categories::Categories;
use crate::io::array::{Array, Values};
use crate::io::format::Format;
use crate::io::options::{Column, ReadOptions};
use crate::io::table::cells;
use crate::io::text::Number;
use crate::io::wanted::Wanted;
use crate::message::{Advise, Message};
use crate::model::{
    BitRows, Compact, Coordinates, Labels, Metric, PointArray, Points, Texts,
    check_zeros_are_copies, first_where,
};
use crate::progress::Progress;
use crate::{memory, with_coordinates};

/// Lines of the output that are filled together, so that reading across the input uses whole
/// cache lines.
const TILE: usize = 64;
/// A table of more numbers a row is not taken for edges.
pub const MOST_EDGE_COLUMNS: usize = 4;

/// Row after row.
pub struct Matrix {
    pub columns: usize,
    pub values: Coordinates<'static>,
    /// Either is empty if the file has none.
    pub row_names: Vec<String>,
    pub column_names: Vec<String>,
    /// In the place of `row_names`, where a file has them as integers.
    pub row_ids: Vec<i64>,
    pub read_as: String,
    pub texts: Texts,
    /// For each column of a table, whether a number may mark a missing value. An array has none.
    pub may_have_marks: Vec<bool>,
    /// Whether it is a table whose headings do not show that its rows are points.
    pub may_be_edges: bool,
    /// Whether its source stores unsigned bytes.
    pub are_bytes: bool,
    /// The bits of a row, if its source says that each value is a byte of them.
    pub packed_columns: Option<usize>,
    /// Whether its reader has made NaN of all that is missing.
    pub has_settled_marks: bool,
}

impl Matrix {
    /// Of a bare array.
    pub fn new(values: Coordinates<'static>, columns: usize, read_as: String) -> Self {
        Self {
            columns,
            values,
            row_names: Vec::new(),
            column_names: Vec::new(),
            row_ids: Vec::new(),
            read_as,
            texts: Texts::default(),
            may_have_marks: Vec::new(),
            may_be_edges: false,
            are_bytes: false,
            packed_columns: None,
            has_settled_marks: false,
        }
    }

    pub fn of_booleans(bits: BitRows, format: Format) -> Self {
        let bytes = bits.bytes.par_iter().with_min_len(1 << 16);
        let values: Vec<half::f16> = bytes.map(|&byte| byte.into()).collect();
        let read_as = format!("{format}: {} columns of booleans", bits.columns);
        Self {
            packed_columns: Some(bits.columns),
            ..Self::new(values.into(), bits.row_bytes(), read_as)
        }
    }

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
            let cause = format!("row {row}, column {column} (both from 0) {why}");
            options.without(column.to_string(), cause.into())
        };
        let values = match array.values {
            Values::F16(bits) => arranged(Coordinates::of_f16_bits(bits.into())),
            Values::BF16(bits) => arranged(Coordinates::of_bf16_bits(bits.into())),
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
        Ok(Self { are_bytes: array.are_bytes, ..Self::new(values, kept.len(), read_as) })
    }

    /// Also how they were read.
    pub fn into_points(
        mut self,
        options: &ReadOptions,
        wanted: Wanted,
        progress: &dyn Progress,
    ) -> Result<(Points<'static>, String), Message> {
        let metric = wanted.metric();
        let mut bits = self.take_bits(options)?;
        if let Some(bits) = bits.take_if(|_| options.transpose || !options.missing.is_empty()) {
            memory::ensure_fits("the bits", 16 * bits.bytes.len() as u128)?;
            self.values = bits.expanded();
        }
        if self.columns > 0 && bits.is_none() {
            self.settle_values(options, metric)?;
        }
        if options.transpose && self.columns > 0 {
            let rows = with_coordinates!(&self.values, it => it.len()) / self.columns;
            (self.values, self.columns) = (transposed(&self.values, self.columns), rows);
            self.row_names.extend(self.row_ids.drain(..).map(|id| id.to_string()));
            std::mem::swap(&mut self.row_names, &mut self.column_names);
            self.read_as += "; each column is a point";
        }
        let Self { columns, values, row_names, row_ids, column_names, texts, mut read_as, .. } =
            self;
        let labels = if row_ids.is_empty() { labels(row_names) } else { Labels::of_ids(row_ids) };
        let mut points = match bits {
            Some(bits) => {
                let array = PointArray::of_compact(Compact::Bits(bits))?;
                Points::of_array(array, metric.unwrap_or_default(), labels)
            }
            None => Points::named(values, columns, metric, labels)?,
        };
        (points.headings, points.texts) = (column_names.into(), texts.into());
        if metric == Some(Metric::Precomputed) && options.missing.is_empty() {
            check_zeros_are_copies(&points.array)?;
        } else if self.may_be_edges
            && matches!(wanted, Wanted::Either)
            && options.mean_graph().is_none()
        {
            check_are_no_edges(&points)?;
        } else if let Some(share) = options.min_present
            && let Some(notice) = points.set_aside_rows_below(share)?
        {
            read_as += &format!("; {notice}");
            progress.say(notice);
        }
        Ok((points, read_as))
    }

    /// The rows as bits, if each value is a byte of them.
    fn take_bits(&mut self, options: &ReadOptions) -> Result<Option<BitRows>, Message> {
        let said =
            (options.packed_bits == Some(true) && self.columns > 0).then_some(8 * self.columns);
        let Some(columns) = self.packed_columns.or(said) else { return Ok(None) };
        let bytes = bits::bytes_of(&self.values, self.columns)?;
        if self.packed_columns.is_none() {
            self.read_as += "; each byte is 8 bits";
        }
        (self.columns, self.column_names, self.may_have_marks) = (columns, Vec::new(), Vec::new());
        Ok(Some(BitRows { bytes, columns }))
    }

    /// Gives each value its meaning, where the metric and the options leave a choice.
    fn settle_values(
        &mut self,
        options: &ReadOptions,
        metric: Option<Metric>,
    ) -> Result<(), Message> {
        match metric {
            _ if self.has_settled_marks => {}
            Some(Metric::Jaccard) if options.packed_bits.is_none() => {
                bits::check_are_not_packed(&self.values, self.are_bytes)?
            }
            Some(Metric::Precomputed) if options.missing == ["0"] => {
                let size = self.columns;
                let entries = doubles(&mut self.values).par_iter_mut().enumerate();
                let gaps = entries.filter(|(at, entry)| **entry == 0.0 && at / size != at % size);
                gaps.for_each(|(_, entry)| *entry = f64::INFINITY);
            }
            Some(Metric::Hamming)
                if !(options.missing.is_empty()
                    && self.may_have_marks.is_empty()
                    && self.texts.is_empty()) =>
            {
                let Self { values, columns, texts, may_have_marks, .. } = self;
                Categories { values: doubles(values), width: *columns, texts, may_have_marks }
                    .mark_missing(options)?
            }
            _ => {}
        }
        Ok(())
    }
}

/// Widens them first, if need be.
pub fn doubles<'a>(values: &'a mut Coordinates<'static>) -> &'a mut Vec<f64> {
    if !matches!(values, Coordinates::F64(_)) {
        *values = values.widened().into();
    }
    let Coordinates::F64(all) = values else { unreachable!("they were just widened") };
    all.to_mut()
}

/// Pairs of integers that are used again and again may as well be edges.
fn check_are_no_edges(input: &Points) -> Result<(), Message> {
    /// In a table this small, only ids without gaps are a sign.
    const FEW_ROWS: usize = 20;
    let (rows, width) = (input.array.count() as usize, input.array.dimensions());
    let Coordinates::F64(values) = input.array.coordinates() else { return Ok(()) };
    let pairs = || values.par_chunks(width).map(|row| [row[0], row[1]]);
    if rows < 4
        || !(2..=MOST_EDGE_COLUMNS).contains(&width)
        || !pairs().all(|pair| pair.iter().all(|&end| end >= 0.0 && end.fract() == 0.0))
        || 100 * pairs().filter(|[u, v]| u == v).count() > rows
    {
        return Ok(());
    }
    let mut ids: Vec<u64> = pairs().flat_map_iter(|pair| pair.map(|end| end as u64)).collect();
    ids.par_sort_unstable();
    ids.dedup();
    if ids.len() > rows + 1 || rows < FEW_ROWS && ids[ids.len() - 1] - ids[0] >= ids.len() as u64 {
        return Ok(());
    }
    Err("these rows may be edges or points"
        .give("source_column", 0)
        .when("if they are edges")
        .give("metric", "euclidean")
        .when("if they are points"))
}

/// Of a matrix whose rows have this width.
fn transposed(values: &Coordinates, width: usize) -> Coordinates<'static> {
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
        with_coordinates!(values, all => self.gather(all).into())
    }

    fn gather<T: Copy + Default + Send + Sync>(&self, values: &[T]) -> Vec<T> {
        let (width, [row_stride, column_stride]) = (self.columns.len(), self.strides);
        let mut gathered = vec![T::default(); self.rows * width];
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
