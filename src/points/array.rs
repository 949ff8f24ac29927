//! A point set's rows where they lie: on the host, or on the GPU of a caller who has them there.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::distance::Norm;
use crate::Result;
use crate::device::{Buffer, Device, Number, Numbers, Pointer, View};
use crate::model::PointArray;
use crate::with_coordinates;

pub const BLOCK_GROUPS: usize = 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Side {
    pub length: f64,
    most: f32,
    rest: f32,
}

impl Side {
    /// An axis that does not wrap has an infinite length.
    pub fn new(length: f64) -> Self {
        if length == f64::INFINITY {
            return Self { length, most: f32::INFINITY, rest: 0.0 };
        }
        let near = (length as f32).min(f32::MAX);
        let most = if f64::from(near) > length { near.next_down() } else { near };
        Self { length, most, rest: (length - f64::from(most)) as f32 }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rows {
    pub values: Pointer<u8>,
    pub sides: Pointer<Side>,
    pub dimensions: u64,
    pub row_bytes: u64,
    pub is_f64: u64,
    pub norm: u64,
    pub layers: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cells {
    F32,
    F64,
    /// As kernels/points/distance.h lays them out.
    Bits {
        layers: usize,
    },
}

impl Cells {
    pub fn row_bytes(self, dimensions: usize) -> usize {
        match self {
            Self::F32 => 4 * dimensions,
            Self::F64 => 8 * dimensions,
            Self::Bits { layers } => {
                4 * BLOCK_GROUPS * (1 + layers * dimensions.div_ceil(32 * BLOCK_GROUPS))
            }
        }
    }

    pub fn layers(self) -> usize {
        if let Self::Bits { layers } = self { layers } else { 0 }
    }
}

/// At least one row. A clone shares the memory.
#[derive(Clone)]
pub struct Array<'a> {
    pub device: Device,
    pub cells: Cells,
    pub dimensions: usize,
    pub count: u32,
    bytes: View<'a, u8>,
    _owner: Arc<dyn Send + Sync + 'a>,
}

impl<'a> Array<'a> {
    pub fn of_points(points: &Arc<PointArray<'a>>) -> Self {
        // SAFETY: the array keeps the points alive.
        with_coordinates!(points.coordinates(), all => unsafe {
            Self::lent(Device::host(), View::of(all), points.dimensions(), points.clone())
        })
    }

    /// # Safety
    /// The values are floats on that device, and stay there for as long as `owner` lives.
    pub unsafe fn lent<T: Number>(
        device: &Device,
        values: View<T>,
        dimensions: usize,
        owner: Arc<dyn Send + Sync + 'a>,
    ) -> Self {
        let cells = if size_of::<T>() == 4 { Cells::F32 } else { Cells::F64 };
        unsafe { Self::at(device, values.bytes(), cells, dimensions, owner) }
    }

    /// Rows in a buffer of that device.
    pub fn own<T: Pod + Send + Sync>(
        device: &Device,
        buffer: Buffer<T>,
        cells: Cells,
        dimensions: usize,
    ) -> Self {
        let buffer = Arc::new(buffer);
        // SAFETY: the array keeps the buffer alive.
        unsafe { Self::at(device, buffer.view().bytes(), cells, dimensions, buffer.clone()) }
    }

    unsafe fn at(
        device: &Device,
        bytes: View<u8>,
        cells: Cells,
        dimensions: usize,
        _owner: Arc<dyn Send + Sync + 'a>,
    ) -> Self {
        let count = (bytes.len() / cells.row_bytes(dimensions)) as u32;
        let bytes = unsafe { View::at(bytes.pointer().address(), bytes.len(), device.is_gpu()) };
        Self { device: device.clone(), cells, dimensions, count, bytes, _owner }
    }

    pub fn row_bytes(&self) -> usize {
        self.cells.row_bytes(self.dimensions)
    }

    pub fn bytes(&self) -> View<'_, u8> {
        self.bytes
    }

    pub fn slice(&self, rows: Range<u32>) -> Self {
        let start = |row: u32| row as usize * self.row_bytes();
        let bytes = self.bytes.slice(start(rows.start)..start(rows.end));
        Self { count: rows.len() as u32, bytes, ..self.clone() }
    }

    pub fn on_host(&self) -> Result<Self> {
        if !self.device.is_gpu() {
            return Ok(self.clone());
        }
        let host = Device::host();
        let words = host.allocate::<u64>(self.bytes.len().div_ceil(8))?;
        // SAFETY: the buffer is new, and the array keeps it alive.
        unsafe {
            let bytes = View::at(words.pointer().address(), self.bytes.len(), false);
            self.device.copy(bytes, self.bytes)?;
            Ok(Self::at(host, bytes, self.cells, self.dimensions, Arc::new(words)))
        }
    }

    pub fn rows(&self, norm: Norm) -> Rows {
        Rows {
            values: self.bytes.pointer(),
            sides: Pointer::NULL,
            dimensions: self.dimensions as u64,
            row_bytes: self.row_bytes() as u64,
            is_f64: (self.cells == Cells::F64).into(),
            norm: norm as u64,
            layers: self.cells.layers() as u64,
        }
    }

    /// Of floats.
    pub fn numbers(&self) -> Numbers {
        let (address, len) =
            (self.bytes.pointer().address(), self.count as usize * self.dimensions);
        // SAFETY: the views end here.
        unsafe {
            match self.cells {
                Cells::F64 => Numbers::of::<f64>(View::at(address, len, self.device.is_gpu())),
                _ => Numbers::of::<f32>(View::at(address, len, self.device.is_gpu())),
            }
        }
    }

    /// The floats of one column.
    pub fn numbers_along(&self, axis: usize) -> Numbers {
        let (all, size) = (self.numbers(), self.row_bytes() / self.dimensions);
        let values = self.bytes.slice(axis * size..self.bytes.len()).pointer();
        let (count, column_stride) = (self.count.into(), self.dimensions as i64);
        Numbers { values, count, width: count, column_stride, ..all }
    }

    /// Of floats on the host.
    #[inline]
    pub fn value(&self, row: u32, column: usize) -> f64 {
        let (bytes, at) = (self.bytes.on_host(), row as usize * self.dimensions + column);
        match self.cells {
            Cells::F64 => f64::from_ne_bytes(bytes.as_chunks().0[at]),
            _ => f32::from_ne_bytes(bytes.as_chunks().0[at]).into(),
        }
    }
}
