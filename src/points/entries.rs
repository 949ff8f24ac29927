//! The entries of sparse rows. Each row of their [`Array`] only says where its own start and end.

use std::sync::Arc;

use rayon::prelude::*;

use super::array::{Array, Encoding};
use super::magnitudes::{NO_DIRECTION, exponent_for, outlier, refuse_row};
use crate::device::{Buffer, Device, SharedBytes, View};
use crate::message::Advise;
use crate::model::{Entry, Labels, Measure, Metric, SparseRows, split_by_counts};
use crate::{Error, Result};

/// All rows' entries, on the host. A clone shares them.
#[derive(Clone)]
pub struct Entries {
    all: Arc<Vec<Entry>>,
    /// Of a row, rounded up.
    pub mean_length: usize,
}

impl Entries {
    /// Recast as the dense rows would be. Also the rows, and the power of two that they were multiplied by.
    pub fn new(
        rows: &SparseRows,
        measure: &Measure,
        labels: &Labels,
    ) -> Result<(Self, Array<'static>, i32)> {
        if !measure.sides.is_empty() {
            return Err(Error::Refused(
                "sparse rows take no periodic box".advise("leave out", "box"),
            ));
        }
        let (mut all, mut exponent) = (rows.entries.clone(), 0);
        let mut map = |new: &(dyn Fn(f64) -> f64 + Sync)| {
            Arc::make_mut(&mut all).par_iter_mut().for_each(|it| it.value = new(it.value));
        };
        match measure.metric {
            Metric::Euclidean | Metric::Manhattan => {
                exponent = rescaling(rows, labels)?;
                if exponent != 0 {
                    map(&|value| libm::scalbn(value, exponent));
                }
            }
            Metric::Jaccard if let Some((row, _)) = rows.find(|it| it.value < 0.0) => {
                let fault = "has a negative number, and jaccard takes a positive one for present";
                return Err(refuse_row(row, labels, fault));
            }
            Metric::Jaccard => map(&|_| 1.0),
            Metric::Cosine => {
                let lengths = Vec::from_iter(rows.rows().map(<[Entry]>::len));
                if let Some(row) = lengths.iter().position(|&length| length == 0) {
                    return Err(refuse_row(row as u32, labels, NO_DIRECTION));
                }
                let rows = split_by_counts(Arc::make_mut(&mut all).as_mut_slice(), &lengths);
                rows.into_par_iter().for_each(to_unit_length);
            }
            _ => {
                let cause = "sparse rows take the euclidean, cosine, manhattan or jaccard metric";
                return Err(Error::Refused(cause.advise("change", "metric")));
            }
        }
        let (host, mean_length) = (Device::host(), all.len().div_ceil(rows.count()));
        let ends = rows.starts.array_windows().map(|&[start, end]| [start as u64, end as u64, 0]);
        let ends = SharedBytes::of(host.adopt(Vec::from_iter(ends))?);
        Ok((
            Self { all, mean_length },
            Array::new(host, ends, Encoding::Sparse, rows.columns),
            exponent,
        ))
    }

    /// These and then the `later` ones, and the rows of those among them all.
    pub fn followed_by(&self, later: &Self, rows: &Array) -> Result<(Self, Array<'static>)> {
        let (host, rows, offset) = (Device::host(), rows.on_host()?, self.all.len() as u64);
        let ends =
            rows.bytes().cast::<[u64; 3]>().on_host().iter().map(|it| it.map(|end| end + offset));
        let ends = SharedBytes::of(host.adopt(ends.collect())?);
        let all = [&self.all[..], &later.all].concat().into();
        Ok((Self { all, ..*self }, Array::new(host, ends, Encoding::Sparse, rows.dimensions)))
    }

    /// Those of one of the array's rows.
    pub fn of(&self, array: &Array, row: u32) -> &[Entry] {
        let [start, end, _]: [u64; 3] = bytemuck::pod_read_unaligned(array.row(row));
        &self.all[start as usize..end as usize]
    }

    pub fn words(&self) -> View<'_, u32> {
        View::of(&self.all[..]).cast()
    }

    /// The array's rows and their entries alone, for a GPU.
    pub fn copied(&self, array: &Array, device: &Device) -> Result<(Buffer<u8>, Buffer<u32>)> {
        let (mut ends, mut own) = (array.bytes().cast::<[u64; 3]>().on_host().to_vec(), Vec::new());
        for [start, end, own_start] in &mut ends {
            *own_start = own.len() as u64;
            own.extend_from_slice(&self.all[*start as usize..*end as usize]);
        }
        Ok((device.copy_of(View::of(&ends).bytes())?, place(device, View::of(&own).cast())?))
    }
}

/// A copy that the device's steps can use. Splits count on rows of the mean length, so where they are
/// much longer, the host may have to hold it.
pub fn place<T: bytemuck::Pod>(device: &Device, values: View<T>) -> Result<Buffer<T>> {
    match values.bytes().len() as u64 <= device.budget().available() / 2 {
        true => device.copy_of(values),
        false => device.copy_on_host(values),
    }
}

fn rescaling(rows: &SparseRows, labels: &Labels) -> Result<i32> {
    let magnitudes = rows.entries.par_iter().map(|entry| { entry.value }.abs());
    let range = magnitudes.map(|it| (it, it)).reduce_with(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let Some((smallest, largest)) = range else { return Ok(0) };
    exponent_for(smallest, largest, rows.columns).map(|it| it.unwrap_or(0)).map_err(|why| {
        let (row, entry) =
            rows.find(|it| { it.value }.abs() == largest).expect("one is the largest");
        outlier(row, entry.column as usize, entry.value, labels, why)
    })
}

/// Bit for bit as kernels/points/recasting.cu does it.
fn to_unit_length(row: &mut [Entry]) {
    let largest = row.iter().fold(0.0, |largest, entry| { entry.value }.abs().max(largest));
    let exponent = -libm::frexp(largest).1;
    row.iter_mut().for_each(|entry| entry.value = libm::scalbn(entry.value, exponent));
    let length = row.iter().map(|entry| entry.value * entry.value).sum::<f64>().sqrt();
    row.iter_mut().for_each(|entry| entry.value /= length);
}
