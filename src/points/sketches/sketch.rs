//! Points rounded to a byte an axis.

use std::ops::Range;

use crate::Result;
use crate::device::{Buffer, Device, View, ViewMut};
use crate::points::Space;
use crate::points::kernels::{self, ERROR_STEPS, SKETCH_CHUNK, Side, SketchArgs};
use crate::points::rows::HeldRows;
use crate::points::tuning::CPU_TASK;

/// What is taken off each coordinate before it is rounded, and what the rest is multiplied by.
#[derive(Clone)]
pub struct Grid {
    pub centre: Vec<f64>,
    pub scale: f64,
}

/// The sketches of some points, on a device.
pub struct Sketch {
    pub device: Device,
    /// The bytes of one.
    pub width: usize,
    words: Buffer<u32>,
    halves: Buffer<i32>,
    /// No point is further than this from its sketch, in the grid's units.
    pub error: f64,
}

impl Sketch {
    /// What one takes.
    pub fn bytes(dimensions: usize) -> usize {
        dimensions.next_multiple_of(SKETCH_CHUNK) + 4
    }

    pub fn of(points: &HeldRows, grid: &Grid) -> Result<Self> {
        let (device, count) = (&points.device, points.len());
        assert_eq!(points.space.axes(), grid.centre.len());
        let width = grid.centre.len().next_multiple_of(SKETCH_CHUNK);
        let (mut words, mut halves) =
            (device.allocate(count * width / 4)?, device.allocate(count)?);
        let (centre, mut error) = (device.copy_of(View::of(&grid.centre))?, device.zeros(1)?);
        let arguments = SketchArgs {
            rows: points.rows(),
            centre: centre.view(),
            words: words.view_mut(),
            halves: halves.view_mut(),
            error: error.view_mut(),
            scale: grid.scale,
            chunks: (width / SKETCH_CHUNK) as u64,
        };
        device.run_in_tasks(kernels::sketch_rows, count, CPU_TASK / 16, arguments)?;
        let error = (device.release(error)?[0] as f64).sqrt() / ERROR_STEPS as f64 + 1e-6;
        Ok(Self { device: device.clone(), width, words, halves, error })
    }

    /// Of some of the points, on the host.
    pub fn of_members(space: &Space, members: &[u32], grid: &Grid) -> Result<Self> {
        Self::of(&HeldRows::new(Device::host(), space.subset(members)?.on_host()?)?, grid)
    }

    /// On the host, of points that lie on the grid. Each has `width` bytes.
    pub fn of_bytes(bytes: &[i8], width: usize) -> Result<Self> {
        let host = Device::host();
        let halves = bytes.chunks(width).map(|it| product(it, it) / 2).collect();
        let words = host.adopt(bytemuck::pod_collect_to_vec(bytes))?;
        Ok(Self { device: host.clone(), width, words, halves: host.adopt(halves)?, error: 0.0 })
    }

    pub fn len(&self) -> usize {
        self.halves.len()
    }

    /// Some of those on the host.
    pub fn copied(&self, points: Range<usize>, device: &Device) -> Result<Self> {
        let words = points.start * self.width / 4..points.end * self.width / 4;
        Ok(Self {
            device: device.clone(),
            words: device.copy_of(self.words.view().slice(words))?,
            halves: device.copy_of(self.halves.view().slice(points))?,
            ..*self
        })
    }

    /// On the host.
    pub fn row(&self, point: usize) -> &[i8] {
        &self.words.view().cast().on_host()[point * self.width..][..self.width]
    }

    /// On the host, and as a shortlist has it.
    pub fn gap(&self, point: usize, others: &Self, other: usize) -> u32 {
        let halves = self.halves.view().on_host()[point] + others.halves.view().on_host()[other];
        (halves - product(self.row(point), others.row(other))).max(0) as u32
    }

    /// Without groups. Rows may have no limits.
    pub fn side<'a>(&'a self, order: View<'a, u32>, limits: ViewMut<'a, i32>) -> Side<'a> {
        let (sketches, halves) = (self.words.view().bytes(), self.halves.view());
        Side { sketches, halves, limits, groups: View::default(), order }
    }
}

fn product(a: &[i8], b: &[i8]) -> i32 {
    a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
}
