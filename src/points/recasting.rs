//! Rewriting rows where they lie, by kernels/points/recasting.cu.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::array::{Array, Cells, Rows, Side};
use super::distance::Norm;
use super::tuning::CPU_TASK;
use crate::device::{Device, Findings, Module, NONE, Pointer, Step, View, step};
use crate::{Error, Result, memory};

const RECASTING: Module = Module {
    name: "recasting",
    ptx: include_str!("../../kernels/ptx/recasting.ptx"),
    ptx_80: None,
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Recasting {
    from: Rows,
    to: Pointer<u8>,
    members: Pointer<u32>,
    fault: Pointer<u32>,
    centres: u32,
    exponent: i32,
    packed: Rows,
    scale: f64,
}

/// The rows, or the first that could not be recast.
pub type Recast<'a> = Result<Array<'a>, u32>;

impl<'a> Array<'a> {
    fn arguments(&self) -> Recasting {
        Recasting { from: self.rows(Norm::Squares), ..Zeroable::zeroed() }
    }

    /// Runs a step of which each row has `items_each`, and returns the first row at fault.
    ///
    /// # Safety
    /// The arguments suit the step.
    unsafe fn run(
        &self,
        step: Step,
        rows: usize,
        items_each: usize,
        arguments: Recasting,
    ) -> Result<Option<u32>> {
        let fault = self.device.adopt(vec![NONE])?;
        let task = (16 * CPU_TASK * items_each).div_ceil(self.dimensions);
        let arguments = Recasting { fault: fault.pointer(), ..arguments };
        unsafe { self.device.run_in_tasks(step, rows * items_each, task, arguments) }?;
        Ok(Some(self.device.release(fault)?[0]).filter(|&row| row != NONE))
    }

    /// New rows of these cells, which a step fills.
    ///
    /// # Safety
    /// The arguments suit the step.
    unsafe fn fill(
        &self,
        step: Step,
        (rows, cells): (usize, Cells),
        items_each: usize,
        arguments: Recasting,
    ) -> Result<Recast<'static>> {
        let (device, bytes) = (&self.device, rows * cells.row_bytes(self.dimensions));
        if !device.is_gpu() {
            memory::ensure_fits("the points", bytes as u128).map_err(Error::out_of_memory)?;
        }
        let to = match cells {
            Cells::F64 => {
                Array::own(device, device.allocate::<f64>(bytes / 8)?, cells, self.dimensions)
            }
            _ => Array::own(device, device.zeros::<u32>(bytes / 4)?, cells, self.dimensions),
        };
        let arguments = Recasting { to: to.bytes().pointer(), ..arguments };
        Ok(unsafe { self.run(step, rows, items_each, arguments) }?.map_or(Ok(to), Err))
    }

    /// Each value anew, as a double.
    unsafe fn map_values(&self, step: Step, arguments: Recasting) -> Result<Array<'static>> {
        let shape = (self.count as usize, Cells::F64);
        Ok(unsafe { self.fill(step, shape, self.dimensions, arguments) }?.expect("no value fails"))
    }

    pub fn survey(&self) -> Result<Findings> {
        // SAFETY: the numbers are on their own device.
        unsafe { self.device.survey(self.numbers()) }
    }

    pub fn survey_along(&self, axis: usize) -> Result<Findings> {
        // SAFETY: the numbers are on their own device.
        unsafe { self.device.survey(self.numbers_along(axis)) }
    }

    pub fn pick(&self, members: &[u32]) -> Result<Array<'static>> {
        assert!(members.iter().all(|&member| member < self.count));
        let members = self.device.copy_of(View::of(members))?;
        let arguments = Recasting { members: members.pointer(), ..self.arguments() };
        // SAFETY: the members are rows.
        let picked = unsafe {
            self.fill(step!(RECASTING, pick_rows), (members.len(), self.cells), 1, arguments)
        };
        Ok(picked?.expect("no row fails"))
    }

    /// Multiplied by a power of two.
    pub fn scaled(&self, exponent: i32) -> Result<Array<'static>> {
        let arguments = Recasting { exponent, ..self.arguments() };
        // SAFETY: the step needs no more.
        unsafe { self.map_values(step!(RECASTING, scale_values), arguments) }
    }

    /// Whether every coordinate is from 0 to its axis's side, where that wraps.
    pub fn is_within(&self, sides: &[Side]) -> Result<bool> {
        let (step, rows) = (step!(RECASTING, find_outside), self.count as usize);
        // SAFETY: each axis has a side.
        let outside = self.in_box(sides, |arguments| unsafe { self.run(step, rows, 1, arguments) });
        Ok(outside?.is_none())
    }

    /// Moved by whole sides into the box.
    pub fn wrapped(&self, sides: &[Side]) -> Result<Array<'static>> {
        let step = step!(RECASTING, wrap_values);
        // SAFETY: each axis has a side.
        self.in_box(sides, |arguments| unsafe { self.map_values(step, arguments) })
    }

    fn in_box<T>(&self, sides: &[Side], run: impl FnOnce(Recasting) -> Result<T>) -> Result<T> {
        assert_eq!(sides.len(), self.dimensions);
        let (sides, mut arguments) = (self.device.copy_of(View::of(sides))?, self.arguments());
        arguments.from.sides = sides.pointer();
        run(arguments)
    }

    /// It fails at a row in which every value is missing.
    pub fn with_values(self) -> Result<Recast<'a>> {
        let (step, rows) = (step!(RECASTING, find_empty), self.count as usize);
        // SAFETY: the step needs no more.
        Ok(unsafe { self.run(step, rows, 1, self.arguments()) }?.map_or(Ok(self), Err))
    }

    /// It fails at a row of zeros or, if it `centres` the rows, at a constant one.
    pub fn of_unit_length(&self, centres: bool) -> Result<Recast<'static>> {
        let arguments = Recasting { centres: centres.into(), ..self.arguments() };
        let shape = (self.count as usize, Cells::F64);
        // SAFETY: the step needs no more.
        unsafe { self.fill(step!(RECASTING, to_unit_length), shape, 1, arguments) }
    }

    /// For a norm that counts columns.
    pub fn as_bits(&self, norm: Norm, found: Findings) -> Result<Array<'static>> {
        // Integers keep their last bits, and any other number all of its own.
        let scale = found.denominator().filter(|_| found.largest() < 1e18).unwrap_or(0.0);
        let magnitude_bits = ((found.largest() * scale) as u64 | 1).ilog2() + 1;
        let planes = match norm {
            Norm::Sets => 0,
            _ if scale == 0.0 => 64,
            _ => magnitude_bits as usize + usize::from(found.has_negative()),
        };
        let cells = Cells::Bits { layers: planes + 1 };
        let packed = Rows {
            row_bytes: cells.row_bytes(self.dimensions) as u64,
            layers: cells.layers() as u64,
            ..self.rows(norm)
        };
        let (step, arguments) = (
            step!(RECASTING, pack_bits or pack_bits_avx2),
            Recasting { packed, scale, ..self.arguments() },
        );
        let (shape, groups) = ((self.count as usize, cells), self.dimensions.div_ceil(32));
        // SAFETY: the rows have room for those layers.
        Ok(unsafe { self.fill(step, shape, groups, arguments) }?.expect("no row fails"))
    }

    /// By the host, whose library alone has the function or rounds it alike everywhere. `recast` gets
    /// each row with room for `width` values, and says whether it could take it.
    pub fn recast_on_host(
        &self,
        width: usize,
        recast: impl Fn(&mut [f64]) -> bool + Sync,
    ) -> Result<Recast<'static>> {
        let (from, mut values) = (self.on_host()?, vec![0.0; self.count as usize * width]);
        let rows = values.par_chunks_mut(width).enumerate().with_min_len(CPU_TASK.div_ceil(width));
        let fault = rows.find_map_first(|(index, row)| {
            (0..self.dimensions).for_each(|column| row[column] = from.value(index as u32, column));
            (!recast(row)).then_some(index as u32)
        });
        let device: &Device = &self.device;
        let recast = Array::own(device, device.adopt(values)?, Cells::F64, width);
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
