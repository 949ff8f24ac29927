//! Points that went to a worker as they were read, so that the host never held them all.

use std::mem::discriminant;

use crate::device::{Buffer, CallersContext, Device, SharedBytes};
use crate::model::{Coordinates, Labels, PointArray, Points};
use crate::points::{Array, Encoding};
use crate::{Error, Result};

#[derive(Clone)]
pub struct SentPoints {
    /// None only while this is dropped.
    rows: Option<Array<'static>>,
    /// The first few rows, with the measure, the headings and the names of all.
    pub(super) first: Points<'static>,
}

impl SentPoints {
    pub(super) fn rows(&self) -> &Array<'static> {
        self.rows.as_ref().expect("it is whole")
    }

    fn callers_context(&self) -> Option<CallersContext> {
        self.rows().device.is_gpu().then(CallersContext::save).flatten()
    }

    pub(super) fn on_host(&self) -> Result<Points<'static>> {
        let (_callers, rows) = (self.callers_context(), self.rows());
        let (device, bytes) = (&rows.device, rows.bytes());
        let values = match rows.encoding {
            Encoding::F16 => Coordinates::of_f16_bits(device.read(bytes.cast())?.into()),
            Encoding::BF16 => Coordinates::of_bf16_bits(device.read(bytes.cast())?.into()),
            Encoding::F32 => Coordinates::F32(device.read(bytes.cast())?.into()),
            _ => Coordinates::F64(device.read(bytes.cast())?.into()),
        };
        let array = PointArray::new(rows.dimensions, values, self.first.measure.metric);
        Ok(Points { array: array.map_err(Error::refused)?.into(), ..self.first.clone() })
    }
}

impl Drop for SentPoints {
    fn drop(&mut self) {
        let _callers = self.callers_context();
        self.rows.take();
    }
}

/// The rows that a worker has been sent so far.
pub struct Shipment<'a> {
    device: &'a Device,
    first: Points<'static>,
    words: Buffer<u64>,
    len: usize,
    most_bytes: usize,
}

impl<'a> Shipment<'a> {
    /// An empty one, for rows like the `first`.
    pub fn new(device: &'a Device, first: Points<'static>, most_bytes: usize) -> Result<Self> {
        Ok(Self { device, first, words: device.allocate(0)?, len: 0, most_bytes })
    }

    /// Sends the rows that complete `done` of `count` stretches of about equal size. False if they are
    /// of another type than the first, or if all would be too many.
    pub fn push(&mut self, points: &Points, done: usize, count: usize) -> Result<bool> {
        let (device, rows) = (self.device, Array::of_points(&points.array));
        let end = self.len + rows.bytes().len();
        let expected = end.div_ceil(done) * count;
        if expected > self.most_bytes
            || discriminant(points.coordinates()) != discriminant(self.first.coordinates())
        {
            return Ok(false);
        }
        if end > 8 * self.words.len() {
            let mut larger = device.allocate((expected + expected / 16).div_ceil(8))?;
            device.copy(larger.view_mut().slice(0..self.words.len()), self.words.view())?;
            self.words = larger;
        }
        device.copy(self.words.view_mut().bytes().slice(self.len..end), rows.bytes())?;
        self.len = end;
        Ok(true)
    }

    pub fn finish(self, labels: Labels) -> Result<SentPoints> {
        let Self { device, first, words, len, .. } = self;
        let like = Array::of_points(&first.array);
        PointArray::count_of(len / like.row_bytes(), 1).map_err(Error::refused)?;
        let rows = like.with_bytes(device, SharedBytes::of(words).slice(0..len));
        Ok(SentPoints { rows: Some(rows), first: Points { labels: labels.into(), ..first } })
    }
}
