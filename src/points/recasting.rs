//! Rewriting rows where they lie, by kernels/points/recasting.cu.

use rayon::prelude::*;

use super::array::{Array, Encoding};
use super::distance::Norm;
use super::kernels::{self, BLOCK_GROUPS, BoxSide, MOST_TREE_DIMENSIONS, RecastArgs, Rows};
use super::tuning::CPU_TASK;
use crate::device::{Device, Findings, NONE, Number, SharedBytes, Step, View};
use crate::model::BitRows;
use crate::{Error, Result, memory};

/// The rows, or the first that could not be recast.
pub type Recast<'a> = Result<Array<'a>, u32>;

/// How values become bits. Integers keep their last bits, and any other number all of its own.
#[derive(Clone, Copy)]
pub struct Packing {
    /// What makes integers of the values, or 0 if nothing does.
    scale: f64,
    magnitude_bits: u32,
    is_signed: bool,
    /// Whether all values are there, and are 0 or 1.
    are_bits: bool,
}

impl Packing {
    pub const OF_BITS: Self =
        Self { scale: 1.0, magnitude_bits: 1, is_signed: false, are_bits: true };

    pub fn of(found: Findings) -> Self {
        let scale = found.denominator().filter(|_| found.largest() < 1e18).unwrap_or(0.0);
        let magnitude_bits = ((found.largest() * scale) as u64 | 1).ilog2() + 1;
        Self { scale, magnitude_bits, is_signed: found.has_negative(), are_bits: are_bits(found) }
    }

    /// Whether it tells these other values apart too, from each other and from its own.
    pub fn holds(self, norm: Norm, found: Findings) -> bool {
        match norm {
            Norm::Sets => !found.has_negative(),
            _ if self.are_bits => are_bits(found),
            _ if self.scale == 0.0 => true,
            _ => {
                found.denominator().is_some_and(|it| it <= self.scale)
                    && found.largest() * self.scale < 2f64.powi(self.magnitude_bits as i32)
                    && (self.is_signed || !found.has_negative())
            }
        }
    }
}

fn are_bits(found: Findings) -> bool {
    let are_whole = found.denominator() == Some(1.0) && found.first_nan().is_none();
    are_whole && found.largest() <= 1.0 && !found.has_negative()
}

impl<'a> Array<'a> {
    fn arguments(&self) -> RecastArgs<'_> {
        RecastArgs { from: self.rows(Norm::Squares), ..Default::default() }
    }

    /// Runs a step of which each row has `items_each`, and returns the first row at fault.
    fn run(
        &self,
        step: Step<RecastArgs<'static>>,
        rows: usize,
        items_each: usize,
        arguments: RecastArgs,
    ) -> Result<Option<u32>> {
        let mut fault = self.device.adopt(vec![NONE])?;
        let task = (16 * CPU_TASK * items_each).div_ceil(self.dimensions);
        let arguments = RecastArgs { fault: fault.view_mut(), ..arguments };
        self.device.run_in_tasks(step, rows * items_each, task, arguments)?;
        Ok(Some(self.device.release(fault)?[0]).filter(|&row| row != NONE))
    }

    /// New rows in this encoding, which a step fills.
    fn fill(
        &self,
        step: Step<RecastArgs<'static>>,
        (rows, encoding): (usize, Encoding),
        items_each: usize,
        arguments: RecastArgs,
    ) -> Result<Recast<'static>> {
        let (device, bytes) = (&self.device, rows * encoding.row_bytes(self.dimensions));
        if !device.is_gpu() {
            memory::ensure_fits("the points", bytes as u128).map_err(Error::out_of_memory)?;
        }
        let mut to = match encoding {
            Encoding::F64 => device.allocate::<u64>(bytes / 8)?,
            _ => device.zeros(bytes.div_ceil(8))?,
        };
        let fault = self.run(
            step,
            rows,
            items_each,
            RecastArgs { to: to.view_mut().bytes(), ..arguments },
        )?;
        let to = Array::new(device, SharedBytes::of(to).slice(0..bytes), encoding, self.dimensions);
        Ok(fault.map_or(Ok(to), Err))
    }

    /// Each value anew, as a double.
    fn map_values(
        &self,
        step: Step<RecastArgs<'static>>,
        arguments: RecastArgs,
    ) -> Result<Array<'static>> {
        let shape = (self.count as usize, Encoding::F64);
        Ok(self.fill(step, shape, self.dimensions, arguments)?.expect("no value fails"))
    }

    pub fn pick(&self, members: &[u32]) -> Result<Array<'static>> {
        assert!(members.iter().all(|&member| member < self.count));
        let members = self.device.copy_of(View::of(members))?;
        let arguments = RecastArgs { members: members.view(), ..self.arguments() };
        let picked = self.fill(kernels::pick_rows, (members.len(), self.encoding), 1, arguments);
        Ok(picked?.expect("no row fails"))
    }

    /// Multiplied by a power of two.
    pub fn scaled(&self, exponent: i32) -> Result<Array<'static>> {
        let arguments = RecastArgs { exponent, ..self.arguments() };
        self.map_values(kernels::scale_values, arguments)
    }

    /// Whether every coordinate is from 0 to its axis's side, where that wraps.
    pub fn is_within(&self, sides: &[BoxSide]) -> Result<bool> {
        let (step, rows) = (kernels::find_outside, self.count as usize);
        let outside = self.in_box(sides, |arguments| self.run(step, rows, 1, arguments));
        Ok(outside?.is_none())
    }

    /// Moved by whole sides into the box.
    pub fn wrapped(&self, sides: &[BoxSide]) -> Result<Array<'static>> {
        let step = kernels::wrap_values;
        self.in_box(sides, |arguments| self.map_values(step, arguments))
    }

    fn in_box<T>(&self, sides: &[BoxSide], run: impl FnOnce(RecastArgs) -> Result<T>) -> Result<T> {
        assert_eq!(sides.len(), self.dimensions);
        let (sides, mut arguments) = (self.device.copy_of(View::of(sides))?, self.arguments());
        arguments.from.sides = sides.view();
        run(arguments)
    }

    /// Floats of up to single precision, as that.
    pub fn widened(&self) -> Result<Array<'static>> {
        let shape = (self.count as usize, Encoding::F32);
        Ok(self
            .fill(kernels::widen_halves, shape, self.dimensions, self.arguments())?
            .expect("no value fails"))
    }

    /// Rows that stand for unit vectors. Doubles and rows in few dimensions are rewritten. Others stay as
    /// they are, and the device that [holds](super::rows::HeldRows) them keeps their scales.
    /// It fails at a row of zeros or, if it `centres` the rows, at a constant one.
    pub fn as_directions(&self, centres: bool) -> Result<Recast<'a>> {
        let arguments = RecastArgs { centres: centres.into(), ..self.arguments() };
        match self.run(kernels::find_without_direction, self.count as usize, 1, arguments)? {
            Some(row) => Ok(Err(row)),
            None if self.encoding != Encoding::F64 && self.dimensions > MOST_TREE_DIMENSIONS => {
                Ok(Ok(self.clone()))
            }
            None => self.of_unit_length(centres).map(Ok),
        }
    }

    /// As doubles. Every row has a direction.
    pub fn of_unit_length(&self, centres: bool) -> Result<Array<'static>> {
        let arguments = RecastArgs { centres: centres.into(), ..self.arguments() };
        let shape = (self.count as usize, Encoding::F64);
        Ok(self.fill(kernels::to_unit_length, shape, 1, arguments)?.expect("no row fails"))
    }

    /// One layer on the host, for a norm that counts columns.
    pub fn of_bits(bits: &BitRows, norm: Norm) -> Result<Array<'static>> {
        let (host, encoding) = (Device::host(), Encoding::Bits { layers: 1 });
        let row_bytes = encoding.row_bytes(bits.columns);
        memory::ensure_fits("the points", (bits.count() * row_bytes) as u128)
            .map_err(Error::out_of_memory)?;
        let mut words = host.allocate::<u32>(bits.count() * row_bytes / 4)?;
        let rows = words
            .on_host_mut()
            .par_chunks_mut(row_bytes / 4)
            .zip(bits.bytes.par_chunks(bits.row_bytes()));
        rows.for_each(|(row, bytes)| {
            bytemuck::cast_slice_mut(&mut row[BLOCK_GROUPS..])[..bytes.len()]
                .copy_from_slice(bytes);
            row.iter_mut().for_each(|word| *word = u32::from_be(*word).reverse_bits());
            row[0] =
                if norm == Norm::Sets { row.iter().map(|word| word.count_ones()).sum() } else { 0 };
        });
        Ok(Array::new(host, SharedBytes::of(words), encoding, bits.columns))
    }

    /// For a norm that counts columns.
    pub fn as_bits(&self, norm: Norm, packing: Packing) -> Result<Array<'static>> {
        let Packing { scale, magnitude_bits, is_signed, are_bits } = packing;
        let planes = match norm {
            Norm::Sets => 0,
            _ if are_bits => 0,
            _ if scale == 0.0 => 64,
            _ => magnitude_bits as usize + usize::from(is_signed),
        };
        let encoding = Encoding::Bits { layers: planes + 1 };
        let packed = Rows {
            row_bytes: encoding.row_bytes(self.dimensions) as u64,
            layers: encoding.layers() as u64,
            ..self.rows(norm)
        };
        let (step, arguments) =
            (kernels::pack_bits, RecastArgs { packed, scale, ..self.arguments() });
        let (shape, groups) = ((self.count as usize, encoding), self.dimensions.div_ceil(32));
        Ok(self.fill(step, shape, groups, arguments)?.expect("no row fails"))
    }

    /// By the host, whose library alone has the function or rounds it alike everywhere. `recast` gets
    /// each row with room for `width` values, and says whether it could take it. `store` loses nothing.
    pub fn recast_on_host<T: Number>(
        &self,
        width: usize,
        recast: impl Fn(&mut [f64]) -> bool + Sync,
        store: impl Fn(f64) -> T + Sync,
    ) -> Result<Recast<'static>> {
        let (from, mut values) =
            (self.on_host()?, bytemuck::zeroed_vec(self.count as usize * width));
        let rows = values.par_chunks_mut(width).enumerate().with_min_len(CPU_TASK.div_ceil(width));
        let recast_row = |row: &mut Vec<f64>, (index, to): (usize, &mut [T])| {
            (0..self.dimensions).for_each(|column| row[column] = from.value(index as u32, column));
            let is_taken = recast(row);
            to.iter_mut().zip(row).for_each(|(to, value)| *to = store(*value));
            (!is_taken).then_some(index as u32)
        };
        let fault = rows.map_init(|| vec![0.0; width], recast_row).find_map_first(|fault| fault);
        let (device, encoding) =
            (&self.device, if size_of::<T>() == 4 { Encoding::F32 } else { Encoding::F64 });
        let recast = Array::new(device, SharedBytes::of(device.adopt(values)?), encoding, width);
        Ok(fault.map_or(Ok(recast), Err))
    }
}

/// Equal values share the mean of their ranks.
pub fn to_ranks(row: &mut [f64]) -> bool {
    let mut sorted = row.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    for value in row {
        *value = (sorted.partition_point(|other| other < value)
            + sorted.partition_point(|other| other <= value)) as f64;
    }
    true
}

/// From a latitude and a longitude, if they are such.
pub fn to_sphere(row: &mut [f64]) -> bool {
    let is_place = row[0].abs() <= 90.0 && row[1].abs() <= 360.0;
    let ((up, across), (east, ahead)) =
        (libm::sincos(row[0].to_radians()), libm::sincos(row[1].to_radians()));
    row.copy_from_slice(&[across * ahead, across * east, up]);
    is_place
}
