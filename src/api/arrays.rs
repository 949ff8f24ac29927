//! A caller's arrays of any type of number, on the host or on a GPU.
//!
//! A worker imports those that a survey shows to be plainly good. All others become a [`Graph`] or
//! [`Points`] on the host, so the host's checks are the only ones that refuse anything.

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;

use super::Engine;
use crate::device::{
    Device, DeviceArray, EdgeView, ForeignArray, Imported, Number, NumberKind, Shape, SharedBytes,
    WeightType,
};
use crate::model::{
    BitRows, Compact, Coordinates, Graph, MAX_VERTICES, Measure, Metric, PointArray, Points,
    Weights, first_where,
};
use crate::points::{Array, Encoding};
use crate::{Devices, Error, Result};

/// The values that one task converts.
const TASK: usize = 1 << 16;

/// A graph as columns.
#[derive(Clone, Copy)]
pub struct EdgeArrays<'a> {
    /// Each edge's two ends, as integers.
    pub ends: [ForeignArray<'a>; 2],
    /// Without it, every weight is 1.
    pub weights: Option<ForeignArray<'a>>,
    /// Whether any job will look at the weights.
    pub is_weighted: bool,
    /// The default is one more than the greatest end.
    pub vertices: Option<u32>,
}

/// Points as a matrix with one point a row.
#[derive(Clone)]
pub struct PointArrays<'a> {
    pub(crate) rows: ForeignArray<'a>,
    /// As for [`Points::new`].
    pub(crate) metric: Option<Metric>,
    pub(crate) measure: Measure,
}

/// The GPU that holds all of these arrays, unless the host does.
pub fn common_gpu<'a>(arrays: impl IntoIterator<Item = ForeignArray<'a>>) -> Result<Option<usize>> {
    let mut gpus = arrays.into_iter().map(|array| array.gpu());
    let first = gpus.next().flatten();
    match gpus.all(|gpu| gpu == first) {
        true => Ok(first),
        false => Err(Error::refused("the arrays are on different devices; move them to one")),
    }
}

/// Runs `work` on a GPU, after what other libraries have queued there, or else on the host.
fn on_device<T>(gpu: Option<usize>, work: impl FnOnce(&Device) -> Result<T>) -> Result<T> {
    if gpu.is_none() {
        return work(Device::host());
    }
    let engine = Engine::builder().devices(Devices::of(gpu)).build_unopened();
    engine.on_worker(|run| {
        let device = run.team.device();
        let outcome = device.wait_for_default_stream().and_then(|()| work(device));
        device.synchronize().and(outcome)
    })
}

/// A copy on this GPU, or on the host. The array is on the host, or on the one GPU that is involved.
pub fn copy_to(array: ForeignArray, gpu: Option<usize>) -> Result<DeviceArray> {
    on_device(array.gpu().or(gpu), |device| {
        let [from, to] =
            [array.gpu(), gpu].map(|gpu| if gpu.is_some() { device } else { Device::host() });
        array.copied(from, to)
    })
}

/// The numbers as this type, which holds them. They are copied only if they have to be.
fn on_host<T: Number>(array: ForeignArray<'_>) -> Result<Cow<'_, [T]>> {
    if let Some(values) = array.as_slice() {
        return Ok(values.into());
    }
    on_device(array.gpu(), |device| match array.imported(device)? {
        Imported::Lent(values) => device.read(values).map(Cow::Owned),
        Imported::Copied(values) => device.release(values).map(Cow::Owned),
    })
}

/// Also one more than the greatest.
fn indices_on_host(array: ForeignArray<'_>) -> Result<(Cow<'_, [u32]>, u32)> {
    let refusal =
        || Error::refused(format!("vertex indices are integers from 0 to {}", MAX_VERTICES - 1));
    let narrowed = |&index: &i64| index.try_into().unwrap_or(u32::MAX);
    let (indices, bound): (Cow<[u32]>, _) = match array.number() {
        _ if array.len() == 0 => return Ok((Cow::Borrowed(&[]), 0)),
        _ if !array.are_integers() => return Err(refusal()),
        (_, 8) => {
            let wide = on_host::<i64>(array)?;
            (wide.par_iter().with_min_len(TASK).map(narrowed).collect(), MAX_VERTICES)
        }
        // A negative one has its highest bit set.
        (NumberKind::Signed, _) => (on_host(array)?, 1 << 31),
        _ => (on_host(array)?, MAX_VERTICES),
    };
    let greatest = indices.par_chunks(TASK).map(|it| it.iter().copied().fold(0, u32::max)).max();
    greatest.filter(|&it| it < bound).map(|it| (indices, it + 1)).ok_or_else(refusal)
}

/// A column of weights, in the narrowest of our types that holds its own.
pub fn weights_on_host(array: ForeignArray<'_>) -> Result<Weights<'_>> {
    Ok(match array.number() {
        (NumberKind::Float, 8) => Weights::F64(on_host(array)?),
        (NumberKind::Float | NumberKind::Brain, _) => {
            let narrow = on_host::<f32>(array)?;
            Weights::F64(narrow.par_iter().with_min_len(TASK).map(|&it| f64::from(it)).collect())
        }
        (NumberKind::Unsigned, 8) => match on_host::<i64>(array)? {
            all if first_where(&all, |weight| weight < 0).is_none() => Weights::I64(all),
            _ => return Err(Error::refused("weights must be below 2**63")),
        },
        (NumberKind::Unsigned, _) => Weights::U32(on_host(array)?),
        (NumberKind::Signed, 4) => match on_host::<u32>(array)? {
            all if first_where(&all, |bits| bits >> 31 == 1).is_none() => Weights::U32(all),
            _ => Weights::I64(on_host(array)?),
        },
        (NumberKind::Signed, _) => Weights::I64(on_host(array)?),
    })
}

/// A sparse matrix from the rows and the columns of its entries.
pub fn matrix_on_host(
    shape: [u32; 2],
    [rows, columns]: [ForeignArray<'_>; 2],
) -> Result<Graph<'_>> {
    Graph::from_matrix(shape, indices_on_host(rows)?.0, indices_on_host(columns)?.0)
}

/// Points from the `indptr`, `indices` and `data` of a matrix in compressed sparse row form.
pub fn sparse_points_on_host(
    [starts, columns, values]: [ForeignArray; 3],
    dimensions: usize,
    metric: Option<Metric>,
) -> Result<Points<'static>> {
    if !starts.are_integers() {
        return Err(Error::refused("the rows' starts must be integers"));
    }
    let starts = Vec::from_iter(on_host::<i64>(starts)?.iter().map(|&start| start as usize));
    Points::of_sparse(
        &starts,
        &indices_on_host(columns)?.0,
        coordinates_on_host(values)?,
        dimensions,
        metric,
    )
}

impl<'a> EdgeArrays<'a> {
    pub(crate) fn gpu(&self) -> Result<Option<usize>> {
        common_gpu(self.ends.into_iter().chain(self.weights))
    }

    /// The graph in the host's memory.
    pub fn on_host(&self) -> Result<Graph<'a>> {
        let ((u, beyond_u), (v, beyond_v)) =
            (indices_on_host(self.ends[0])?, indices_on_host(self.ends[1])?);
        let weights = match self.is_weighted {
            true => self.weights.map(weights_on_host).transpose()?,
            // Zeros take no memory until they are read.
            false => Some(Weights::U32(vec![0; u.len()].into())),
        };
        Graph::new(self.vertices.unwrap_or(beyond_u.max(beyond_v)), u, v, weights)
    }

    /// None unless they are plainly good. They are on this device.
    pub(super) fn import(&self, device: &Device) -> Result<Option<ImportedEdges<'a>>> {
        let ([u, v], weights) = (self.ends, self.weights.filter(|_| self.is_weighted));
        let mut beyond = 0;
        for ends in [u, v].into_iter().filter(|ends| ends.len() > 0) {
            let found = ends.survey(device)?;
            // Results go back as signed integers.
            if !ends.are_integers() || found.has_negative() || found.largest() >= i32::MAX.into() {
                return Ok(None);
            }
            beyond = beyond.max(found.largest() as u32 + 1);
        }
        let vertices = self.vertices.unwrap_or(beyond);
        if !(beyond..1 << 31).contains(&vertices)
            || [v, weights.unwrap_or(v)].iter().any(|it| it.len() != u.len())
        {
            return Ok(None);
        }
        let weights = match weights {
            Some(weights) => match ImportedWeights::of(weights, device)? {
                None => return Ok(None),
                weights => weights,
            },
            None if self.is_weighted => {
                let one = device.adopt(vec![1u32])?;
                let ones = ForeignArray::repeating(one.view(), u.len()).copy(device)?;
                Some(ImportedWeights::U32(Imported::Copied(ones)))
            }
            None => None,
        };
        let ends = [u.imported(device)?, v.imported(device)?];
        Ok(Some(ImportedEdges { device: device.clone(), vertices, ends, weights }))
    }
}

/// Edges that have passed the survey, in our types.
pub(super) struct ImportedEdges<'a> {
    pub device: Device,
    vertices: u32,
    ends: [Imported<'a, u32>; 2],
    weights: Option<ImportedWeights<'a>>,
}

enum ImportedWeights<'a> {
    /// Below 2^31, so that they can go back as signed integers.
    U32(Imported<'a, u32>),
    I64(Imported<'a, i64>),
    F64(Imported<'a, f64>),
}

impl ImportedEdges<'_> {
    pub fn view(&self) -> EdgeView<'_> {
        let ends = EdgeView::of_ends(self.vertices, self.ends[0].view(), self.ends[1].view());
        let (weights, edges) = match &self.weights {
            None => return ends,
            Some(ImportedWeights::U32(all)) => {
                (WeightType::U32, EdgeView { narrow: all.view(), ..ends })
            }
            Some(ImportedWeights::I64(all)) => {
                (WeightType::I64, EdgeView { wide: all.view().cast(), ..ends })
            }
            Some(ImportedWeights::F64(all)) => {
                (WeightType::F64, EdgeView { wide: all.view().cast(), ..ends })
            }
        };
        EdgeView { shape: Shape { weights: Some(weights), has_ids: false }, ..edges }
    }
}

impl<'a> ImportedWeights<'a> {
    fn of(weights: ForeignArray<'a>, device: &Device) -> Result<Option<Self>> {
        let found = weights.survey(device)?;
        let is_narrow = !found.has_negative() && found.largest() <= i32::MAX.into();
        Ok(Some(match weights.number() {
            _ if found.first_nan().is_some() => return Ok(None),
            (NumberKind::Unsigned, _) if found.largest() >= 2f64.powi(63) => return Ok(None),
            (NumberKind::Float | NumberKind::Brain, _) => Self::F64(weights.imported(device)?),
            (_, ..8) if is_narrow => Self::U32(weights.imported(device)?),
            _ => Self::I64(weights.imported(device)?),
        }))
    }
}

/// A matrix of coordinates. Floats keep their type, and integers become doubles.
pub fn coordinates_on_host(rows: ForeignArray<'_>) -> Result<Coordinates<'_>> {
    match rows.number() {
        (NumberKind::Float, 2) => return on_host(rows.bits()).map(Coordinates::of_f16_bits),
        (NumberKind::Brain, _) => return on_host(rows.bits()).map(Coordinates::of_bf16_bits),
        (NumberKind::Float, 4) => return on_host(rows).map(Coordinates::F32),
        _ => {}
    }
    if rows.are_integers() && on_device(rows.gpu(), |device| rows.survey(device))?.is_inexact() {
        let cause = "integer coordinates beyond 2**53 cannot be held exactly; make them floats";
        return Err(Error::refused(cause));
    }
    on_host(rows).map(Coordinates::F64)
}

impl<'a> PointArrays<'a> {
    /// The points in the host's memory.
    pub(crate) fn on_host(&self) -> Result<Points<'a>> {
        let points = Points::new(coordinates_on_host(self.rows)?, self.dimensions(), self.metric)?;
        Ok(points.in_unit(self.measure.unit).in_box(&self.measure.sides))
    }

    /// The points as bits, if they are bytes on the host that each hold one, or eight if they `are_packed`.
    pub(crate) fn as_bits(&self, are_packed: bool) -> Result<Option<Points<'a>>> {
        let (metric, width) = (self.metric.filter(|it| it.counts_columns()), self.dimensions());
        let bytes = self.rows.as_unsigned_bytes().filter(|it| !it.is_empty());
        let Some((bytes, metric)) = bytes.zip(metric) else { return Ok(None) };
        let bits = match are_packed {
            true => Some(BitRows { bytes: bytes.to_vec(), columns: 8 * width }),
            false => BitRows::of_flags(bytes, width),
        };
        bits.map(|it| Points::of_compact(Compact::Bits(it), metric).map_err(Error::Refused))
            .transpose()
    }

    /// The greatest magnitude of any coordinate.
    pub(crate) fn largest(&self) -> Result<f64> {
        on_device(self.rows.gpu(), |device| Ok(self.rows.survey(device)?.largest()))
    }

    pub(crate) fn dimensions(&self) -> usize {
        self.rows.shape()[1]
    }

    /// None unless they are plainly good. They are on this device.
    pub(super) fn import(&self, device: &Device) -> Result<Option<Array<'a>>> {
        let (rows, [count, width]) = (self.rows, self.rows.shape());
        let may_be_distances = self.metric.map_or(count == width, |it| it == Metric::Precomputed);
        if may_be_distances || count >> 31 > 0 || PointArray::count_of(rows.len(), width).is_err() {
            return Ok(None);
        }
        let found = rows.survey(device)?;
        if found.first_nan().or(found.first_infinite()).is_some() || found.is_inexact() {
            return Ok(None);
        }
        Ok(Some(match rows.number() {
            (NumberKind::Float, 2) => import_rows::<u16>(rows.bits(), Encoding::F16, device)?,
            (NumberKind::Brain, _) => import_rows::<u16>(rows.bits(), Encoding::BF16, device)?,
            (NumberKind::Float, 4) => import_rows::<f32>(rows, Encoding::F32, device)?,
            _ => import_rows::<f64>(rows, Encoding::F64, device)?,
        }))
    }
}

fn import_rows<'a, T: Number>(
    rows: ForeignArray<'a>,
    encoding: Encoding,
    device: &Device,
) -> Result<Array<'a>> {
    let bytes = SharedBytes::new(Arc::new(rows.imported::<T>(device)?), |it| it.view().bytes());
    Ok(Array::new(device, bytes, encoding, rows.shape()[1]))
}
