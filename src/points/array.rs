//! A point set's rows where they lie: on the host, or on the GPU of a caller who has them there.

use std::ops::Range;
use std::sync::Arc;

use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use super::distance::Norm;
use super::kernels::{BLOCK_GROUPS, BoxSide, MOST_TREE_DIMENSIONS, Precision, Rows};
use crate::Result;
use crate::device::{Device, Findings, NumberKind, SharedBytes, View};
use crate::model::{Coordinates, PointArray};

impl BoxSide {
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

impl Rows<'_> {
    pub fn are_doubles(&self) -> bool {
        self.precision == Precision::Double as u64
    }
}

/// How a row holds its values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    F16,
    BF16,
    F32,
    F64,
    /// As kernels/points/distance.h lays them out.
    Bits {
        layers: usize,
    },
    /// As kernels/points/sparse.h does.
    Sparse,
}

impl Encoding {
    pub fn row_bytes(self, dimensions: usize) -> usize {
        match self {
            Self::F16 | Self::BF16 => 2 * dimensions,
            Self::F32 => 4 * dimensions,
            Self::F64 => 8 * dimensions,
            Self::Sparse => 24,
            Self::Bits { layers } => {
                4 * BLOCK_GROUPS * (1 + layers * dimensions.div_ceil(32 * BLOCK_GROUPS))
            }
        }
    }

    pub fn precision(self) -> Precision {
        match self {
            Self::F16 => Precision::Half,
            Self::BF16 => Precision::BrainHalf,
            Self::F64 => Precision::Double,
            Self::Sparse => Precision::Sparse,
            _ => Precision::Single,
        }
    }

    pub fn has_floats(self) -> bool {
        !matches!(self, Self::Bits { .. } | Self::Sparse)
    }

    pub fn layers(self) -> usize {
        if let Self::Bits { layers } = self { layers } else { 0 }
    }
}

/// At least one row, unless it is a worker's share. A clone shares the memory.
#[derive(Clone)]
pub struct Array<'a> {
    pub device: Device,
    pub encoding: Encoding,
    pub dimensions: usize,
    pub count: u32,
    bytes: SharedBytes<'a>,
}

impl<'a> Array<'a> {
    pub fn of_points(points: &Arc<PointArray<'a>>) -> Self {
        fn stored<'a>(points: &'a PointArray) -> (Encoding, View<'a, u8>) {
            match points.coordinates() {
                Coordinates::F16(all) => (Encoding::F16, View::of(all.reinterpret_cast()).bytes()),
                Coordinates::BF16(all) => {
                    (Encoding::BF16, View::of(all.reinterpret_cast()).bytes())
                }
                Coordinates::F32(all) => (Encoding::F32, View::of(all).bytes()),
                Coordinates::F64(all) => (Encoding::F64, View::of(all).bytes()),
            }
        }
        let (encoding, bytes) =
            (stored(points).0, SharedBytes::new(points.clone(), |it| stored(it).1));
        Self::new(Device::host(), bytes, encoding, points.dimensions())
    }

    /// The bytes are whole rows on that device, aligned for their values.
    pub fn new(
        device: &Device,
        bytes: SharedBytes<'a>,
        encoding: Encoding,
        dimensions: usize,
    ) -> Self {
        let count = (bytes.view().len() / encoding.row_bytes(dimensions)) as u32;
        Self { device: device.clone(), encoding, dimensions, count, bytes }
    }

    /// Whether the two can be compared.
    /// Other rows of this form.
    pub fn with_bytes<'b>(&self, device: &Device, bytes: SharedBytes<'b>) -> Array<'b> {
        Array::new(device, bytes, self.encoding, self.dimensions)
    }

    pub fn has_rows_like(&self, other: &Array) -> bool {
        let are_any_floats = self.dimensions > MOST_TREE_DIMENSIONS
            && self.encoding.has_floats()
            && other.encoding.has_floats();
        self.dimensions == other.dimensions && (self.encoding == other.encoding || are_any_floats)
    }

    pub fn row_bytes(&self) -> usize {
        self.encoding.row_bytes(self.dimensions)
    }

    pub fn bytes(&self) -> View<'_, u8> {
        self.bytes.view()
    }

    /// On the host.
    pub fn row(&self, row: u32) -> &[u8] {
        &self.bytes().on_host()[row as usize * self.row_bytes()..][..self.row_bytes()]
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
        let (host, len) = (Device::host(), self.bytes().len());
        let mut words = host.allocate::<u64>(len.div_ceil(8))?;
        self.device.copy(words.view_mut().bytes().slice(0..len), self.bytes())?;
        Ok(Array::new(host, SharedBytes::of(words).slice(0..len), self.encoding, self.dimensions))
    }

    pub fn rows(&self, norm: Norm) -> Rows<'_> {
        Rows {
            values: self.bytes.view(),
            scales: Default::default(),
            sides: Default::default(),
            entries: Default::default(),
            dimensions: self.dimensions as u64,
            row_bytes: self.row_bytes() as u64,
            precision: self.encoding.precision() as u64,
            norm: norm as u64,
            layers: self.encoding.layers() as u64,
        }
    }

    /// Of floats.
    pub fn survey(&self) -> Result<Findings> {
        self.survey_every(0, 1)
    }

    /// Of the floats of one column.
    pub fn survey_along(&self, axis: usize) -> Result<Findings> {
        self.survey_every(axis, self.dimensions)
    }

    fn survey_every(&self, first: usize, stride: usize) -> Result<Findings> {
        let (bytes, size) = (self.bytes(), self.encoding.row_bytes(1));
        let values = bytes.slice(first * size..bytes.len());
        let kind =
            if self.encoding == Encoding::BF16 { NumberKind::Brain } else { NumberKind::Float };
        self.device.survey_every(values, (kind, size), stride)
    }

    /// Of floats on the host, as it is stored.
    #[inline]
    pub fn value(&self, row: u32, column: usize) -> f64 {
        let (bytes, at) = (self.bytes().on_host(), row as usize * self.dimensions + column);
        match self.encoding {
            Encoding::F64 => f64::from_ne_bytes(bytes.as_chunks().0[at]),
            Encoding::F16 => f16::from_ne_bytes(bytes.as_chunks().0[at]).into(),
            Encoding::BF16 => bf16::from_ne_bytes(bytes.as_chunks().0[at]).into(),
            _ => f32::from_ne_bytes(bytes.as_chunks().0[at]).into(),
        }
    }
}
