//! A point set under a metric, recast so that a plain norm gives its keys.

use std::sync::Arc;

use rayon::prelude::*;

use super::array::{Array, Encoding};
use super::distance::Norm;
use super::entries::Entries;
use super::kernels::{self, BoxSide, ExportArgs, MOST_TREE_DIMENSIONS};
use super::magnitudes::{NO_DIRECTION, refuse_row, rescaling, wrap};
use super::recasting::{Packing, Recast, to_ranks, to_sphere};

use crate::device::{Buffer, Device, SharedBytes, View};
use crate::message::Advise;
use crate::model::{
    Compact, Entry, Labels, Measure, Metric, NO_LINK, PointArray, Points, SparseRows, Unit,
};
use crate::{Error, Result};

/// A clone shares the coordinates.
#[derive(Clone)]
pub struct Space<'a> {
    pub(super) array: Array<'a>,
    metric: Metric,
    unit: Option<Unit>,
    /// One for each axis, or none at all.
    pub(super) sides: Arc<[BoxSide]>,
    /// The power of two that the coordinates were multiplied by.
    exponent: i32,
    /// That of rows of bits.
    packing: Option<Packing>,
    /// Those of sparse rows.
    pub(super) entries: Option<Entries>,
    /// Whether some pairs may have no link.
    pub(super) has_gaps: bool,
}

impl<'a> Space<'a> {
    /// The error names the row that the metric cannot take.
    pub fn new(input: &Points<'a>) -> Result<Self> {
        let Some(bits) = input.array.bits().filter(|_| input.measure.metric.counts_columns())
        else {
            return Self::recast(input, Self::of);
        };
        input.measure.check().map_err(Error::Refused)?;
        let array = Array::of_bits(bits, norm_of(input.measure.metric))?;
        Ok(Self { packing: Some(Packing::OF_BITS), ..Self::plain(array, &input.measure) })
    }

    /// The values are finite, but for those that Hamming's distance takes as missing.
    pub fn of(array: Array<'a>, measure: &Measure, labels: &Labels) -> Result<Self> {
        let mut space = Self::of_floats(array, measure, labels)?;
        if let norm @ (Norm::Mismatches | Norm::Sets) = space.norm() {
            let found = space.array.survey()?;
            if norm == Norm::Sets && found.has_negative() {
                return Err(Error::refused(
                    "jaccard takes 0 for absent and a positive number for present, and there are \
                     negative numbers",
                ));
            }
            space.array = space.array.as_bits(norm, *space.packing.insert(Packing::of(found)))?;
        }
        Ok(space)
    }

    /// Without packing any rows into bits.
    pub fn unpacked(input: &Points<'a>) -> Result<Self> {
        Self::recast(input, Self::of_floats)
    }

    /// For [`Self::in_own_encoding`], which packs those that are not bits yet.
    pub fn of_queries(queries: &Points<'a>) -> Result<Self> {
        if queries.array.bits().is_some() { Self::new(queries) } else { Self::unpacked(queries) }
    }

    fn recast(
        input: &Points<'a>,
        of: fn(Array<'a>, &Measure, &Labels) -> Result<Self>,
    ) -> Result<Self> {
        if let Some(rows) = input.array.sparse() {
            input.measure.check().map_err(Error::Refused)?;
            let (entries, array, exponent) = Entries::new(rows, &input.measure, input.labels())?;
            return Ok(Self {
                entries: Some(entries),
                exponent,
                ..Self::plain(array, &input.measure)
            });
        }
        input.check_rows_have_half().map_err(Error::Refused)?;
        let space = of(Array::of_points(&input.array), &input.measure, input.labels())?;
        Ok(Self { has_gaps: space.has_gaps || input.takes_sparse_rows, ..space })
    }

    /// As [`Self::of`], without packing any rows into bits.
    pub fn of_floats(array: Array<'a>, measure: &Measure, labels: &Labels) -> Result<Self> {
        let (metric, dimensions) = (measure.metric, array.dimensions);
        let mut lengths = measure.sides_of(dimensions).map_err(Error::Refused)?;
        if !lengths.is_empty() && dimensions > MOST_TREE_DIMENSIONS {
            let cause = format!("a periodic box has at most {MOST_TREE_DIMENSIONS} dimensions");
            return Err(Error::Refused(cause.advise("leave out", "box")));
        }
        let blame =
            |recast: Recast<'a>, fault: &str| recast.map_err(|row| refuse_row(row, labels, fault));
        let standardised = |array: &Array<'a>| {
            let fault = "is constant over all columns, so it has no correlation; remove the row, \
                         or use another metric";
            blame(array.as_directions(true)?, fault)
        };
        let are_halves = matches!(array.encoding, Encoding::F16 | Encoding::BF16);
        // A k-d tree takes no halves, and rows travel between workers in whole words.
        let array = if are_halves && (dimensions <= MOST_TREE_DIMENSIONS || dimensions % 2 == 1) {
            array.widened()?
        } else {
            array
        };
        let mut exponent = 0;
        let array = match metric {
            Metric::Euclidean | Metric::Manhattan | Metric::Chebyshev => {
                let array = wrap(array, &mut lengths, labels)?;
                let rescaling = rescaling(&array, labels)?;
                exponent = rescaling.unwrap_or(0);
                lengths.iter_mut().for_each(|it| *it = libm::scalbn(*it, exponent));
                if rescaling.is_some() { array.scaled(exponent)? } else { array }
            }
            Metric::Cosine => blame(array.as_directions(false)?, NO_DIRECTION)?,
            Metric::Pearson => standardised(&array)?,
            Metric::Spearman => {
                // Single precision holds whole numbers up to 2^24, and a rank is doubled.
                let ranks = match dimensions < 1 << 23 {
                    true => array.recast_on_host(dimensions, to_ranks, |it| it as f32)?,
                    false => array.recast_on_host(dimensions, to_ranks, |it| it)?,
                };
                standardised(&blame(ranks, "has no ranks")?)?
            }
            Metric::Haversine if dimensions == 2 => {
                match array.recast_on_host(3, to_sphere, |it| it)? {
                    Ok(on_sphere) => on_sphere,
                    Err(row) => {
                        let place = array.slice(row..row + 1).on_host()?;
                        let column = usize::from(place.value(0, 0).abs() <= 90.0);
                        let fault = format!(
                            "has {} in column {column}, which is no {}; haversine takes latitude, then \
                         longitude, in degrees",
                            place.value(0, column),
                            ["latitude", "longitude"][column]
                        );
                        blame(Err(row), &fault)?
                    }
                }
            }
            Metric::Haversine => {
                let cause = format!(
                    "haversine takes two columns, latitude and longitude, and there are {dimensions}"
                );
                return Err(Error::Refused(cause.give("columns", ())));
            }
            Metric::Hamming | Metric::Jaccard | Metric::Precomputed => array,
        };
        let sides = lengths.into_iter().map(BoxSide::new).collect();
        Ok(Self { sides, exponent, ..Self::plain(array, measure) })
    }

    fn plain(array: Array<'a>, &Measure { metric, unit, .. }: &Measure) -> Self {
        let (sides, has_gaps) = (Arc::default(), metric == Metric::Precomputed);
        Self { array, metric, unit, sides, exponent: 0, packing: None, entries: None, has_gaps }
    }

    pub(super) fn with<'b>(&self, array: Array<'b>) -> Space<'b> {
        let Self { metric, unit, exponent, packing, has_gaps, .. } = *self;
        let (sides, entries) = (self.sides.clone(), self.entries.clone());
        Space { array, metric, unit, sides, exponent, packing, entries, has_gaps }
    }

    /// Some of the points, numbered in the order given.
    pub fn subset(&self, members: &[u32]) -> Result<Space<'static>> {
        if !self.is_matrix() {
            return Ok(self.with(self.array.pick(members)?));
        }
        let row = |&row: &u32| members.iter().map(move |&column| self.value(row, column as usize));
        let (host, values) = (Device::host(), members.par_iter().flat_map_iter(row).collect());
        Ok(self.with(Array::new(
            host,
            SharedBytes::of(host.adopt::<f64>(values)?),
            Encoding::F64,
            members.len(),
        )))
    }

    /// Consecutive points, perhaps none, which are not copied.
    pub fn rows(&self, rows: std::ops::Range<usize>) -> Self {
        self.with(self.array.slice(rows.start as u32..rows.end as u32))
    }

    /// Other points of this form, from the words of their rows. They are on the device if it is a GPU.
    pub(super) fn with_rows(&self, device: &Device, rows: &[View<u32>]) -> Result<Space<'static>> {
        let device = if device.is_gpu() { device } else { Device::host() };
        let words: usize = rows.iter().map(View::len).sum();
        let mut all = device.allocate::<u64>(words.div_ceil(2))?;
        device.fill_from(all.view_mut().cast().slice(0..words), rows)?;
        Ok(self.with(self.array.with_bytes(device, SharedBytes::of(all).slice(0..4 * words))))
    }

    /// These points and the queries, such that a row of either can travel to the other. None unless
    /// they are sparse.
    pub(super) fn sharing_entries(
        &self,
        queries: &Space,
    ) -> Result<Option<(Self, Space<'static>)>> {
        let Some((own, theirs)) = self.entries.as_ref().zip(queries.entries.as_ref()) else {
            return Ok(None);
        };
        let (entries, array) = own.followed_by(theirs, &queries.array)?;
        let points = Self { entries: Some(entries), ..self.clone() };
        Ok(Some((points.clone(), points.with(array))))
    }

    /// The first `count` points, and the others.
    pub fn split_at(&self, count: u32) -> [Self; 2] {
        [0..count, count..self.count()].map(|rows| self.with(self.array.slice(rows)))
    }

    /// How the coordinates were scaled and wrapped: a power of two, and the bits of the box's sides.
    pub(super) fn scaling(&self) -> (i32, Vec<u64>) {
        (self.exponent, self.sides.iter().map(|side| side.length.to_bits()).collect())
    }

    /// In double precision, if only the other has that and a k-d tree may have to hold both.
    pub(super) fn widened_for(&self, other: &Space) -> Result<Option<Space<'static>>> {
        let is_narrower = (self.array.encoding, other.array.encoding)
            == (Encoding::F32, Encoding::F64)
            && self.has_few_axes();
        is_narrower.then(|| Ok(self.with(self.array.scaled(0)?))).transpose()
    }

    /// Other floats in an encoding that can be compared with that of these points, if any holds them.
    pub(super) fn in_own_encoding<'b>(&self, other: Space<'b>) -> Result<Option<Space<'b>>> {
        let Some(packing) = self.packing else {
            return Ok(Some(other.widened_for(self)?.unwrap_or(other)));
        };
        if other.packing.is_some() {
            return Ok((other.array.encoding == self.array.encoding).then_some(other));
        }
        let is_held = packing.holds(self.norm(), other.array.survey()?);
        is_held.then(|| Ok(self.with(other.array.as_bits(self.norm(), packing)?))).transpose()
    }

    /// These points and the other floats in an encoding that holds both, unless they have the same already.
    pub(super) fn in_one_encoding_with(
        &self,
        other: &Space,
    ) -> Result<Option<[Space<'static>; 2]>> {
        let encodings = [self.array.encoding, other.array.encoding];
        let widened = |space: &Space| match encodings.contains(&Encoding::F64) {
            true => space.as_doubles(),
            false => Ok(space.with(space.array.on_host()?.widened()?)),
        };
        (encodings[0] != encodings[1]).then(|| Ok([widened(self)?, widened(other)?])).transpose()
    }

    pub fn on_host(&self) -> Result<Self> {
        Ok(self.with(self.array.on_host()?))
    }

    pub fn count(&self) -> u32 {
        self.array.count
    }

    /// Whether the key is neither a matrix's infinite distance, nor that of rows that share no column.
    pub fn is_link(&self, key: f64) -> bool {
        match self.metric {
            Metric::Precomputed => key < NO_LINK,
            Metric::Hamming => key <= self.dimensions() as f64,
            _ => true,
        }
    }

    pub fn distance(&self, key: f64) -> f64 {
        match self.metric {
            Metric::Euclidean => libm::scalbn(key.sqrt(), -self.exponent),
            _ if !self.is_link(key) => f64::INFINITY,
            Metric::Hamming if self.unit == Some(Unit::Share) => key / self.dimensions() as f64,
            // Between unit vectors, the squared distance is twice one less their product.
            Metric::Cosine | Metric::Pearson | Metric::Spearman => (key / 2.0).min(2.0),
            Metric::Haversine => {
                2.0 * libm::asin((key.sqrt() / 2.0).min(1.0)) * Unit::per_radian(self.unit)
            }
            _ => libm::scalbn(key, -self.exponent),
        }
    }

    /// The greatest key whose distance is at most `radius`, which is finite and not negative.
    pub(super) fn key_of_radius(&self, radius: f64) -> f64 {
        // Distances grow with keys, and keys with their bits.
        let (mut within, mut beyond) = (0, f64::INFINITY.to_bits());
        while beyond - within > 1 {
            let middle = within.midpoint(beyond);
            *if self.distance(f64::from_bits(middle)) <= radius {
                &mut within
            } else {
                &mut beyond
            } = middle;
        }
        f64::from_bits(within)
    }

    /// Replaces keys on a device by their distances.
    pub(super) fn to_distances(&self, device: &Device, keys: &mut Buffer<f64>) -> Result<()> {
        let step = match (self.metric, self.exponent) {
            (Metric::Hamming, _) => kernels::take_counts,
            (Metric::Manhattan | Metric::Chebyshev | Metric::Jaccard, 0) => {
                return Ok(());
            }
            (Metric::Euclidean, 0) => kernels::take_roots,
            (Metric::Cosine | Metric::Pearson | Metric::Spearman, _) => kernels::take_halves,
            // Only the host's library rounds these alike everywhere.
            _ => {
                let mut values = device.read(keys.view())?;
                values.par_iter_mut().for_each(|key| *key = self.distance(*key));
                return device.copy(keys.view_mut(), View::of(&values));
            }
        };
        let (to_keys, k) = (keys.view_mut(), self.dimensions() as u64);
        let divisor = if self.unit == Some(Unit::Share) { k as f64 } else { 1.0 };
        device.run(step, to_keys.len(), ExportArgs { to_keys, k, divisor, ..Default::default() })
    }

    /// Then each point is its row of a square matrix of keys.
    pub fn is_matrix(&self) -> bool {
        self.metric == Metric::Precomputed
    }

    /// The same keys, as floats on the host under a plain metric.
    pub fn as_plain(&self) -> Result<(PointArray<'static>, Measure), String> {
        let metric = match self.metric {
            Metric::Cosine | Metric::Pearson | Metric::Spearman | Metric::Haversine => {
                Metric::Euclidean
            }
            plain => plain,
        };
        if self.is_sparse() {
            let rows = (0..self.count()).map(|row| self.entries_of(row));
            let rows = Compact::Sparse(SparseRows::of_rows(rows, self.dimensions())?);
            return Ok((PointArray::of_compact(rows)?, Measure { metric, ..Measure::default() }));
        }
        let doubles = self.as_doubles().map_err(|error| error.to_string())?;
        let coordinates = doubles.array.bytes().cast::<f64>().on_host().to_vec().into();
        let sides = self.sides.iter().map(|side| side.length).collect();
        let points = PointArray::new(self.dimensions(), coordinates, metric)?;
        Ok((points, Measure { metric, unit: None, sides }))
    }

    pub(super) fn dimensions(&self) -> usize {
        self.array.dimensions
    }

    /// The dimensions along which points have a place. Bits and sparse rows have none.
    pub(super) fn axes(&self) -> usize {
        if !self.array.encoding.has_floats() || self.is_matrix() { 0 } else { self.dimensions() }
    }

    /// Whether a k-d tree can hold them.
    pub(super) fn has_few_axes(&self) -> bool {
        (1..=MOST_TREE_DIMENSIONS).contains(&self.axes())
    }

    pub(super) fn norm(&self) -> Norm {
        norm_of(self.metric)
    }

    pub(super) fn is_sparse(&self) -> bool {
        self.entries.is_some()
    }

    /// Of a sparse row.
    pub(super) fn entries_of(&self, row: u32) -> &[Entry] {
        self.entries.as_ref().expect("the rows are sparse").of(&self.array, row)
    }

    /// On the host: bytes that only equal rows share.
    pub(super) fn content_of(&self, row: u32) -> &[u8] {
        if self.is_sparse() {
            bytemuck::cast_slice(self.entries_of(row))
        } else {
            self.array.row(row)
        }
    }

    pub(super) fn row_bytes(&self) -> usize {
        self.array.row_bytes()
    }

    /// If the rows have yet to become unit vectors, whether they are centred first.
    pub(super) fn pending_scales(&self) -> Option<bool> {
        let are_directions =
            matches!(self.metric, Metric::Cosine | Metric::Pearson | Metric::Spearman);
        (are_directions && self.array.encoding != Encoding::F64 && !self.is_sparse())
            .then_some(self.metric != Metric::Cosine)
    }

    /// The same points as doubles on the host, without pending scales. They are floats.
    pub(super) fn as_doubles(&self) -> Result<Space<'static>> {
        let array = self.array.on_host()?;
        Ok(self.with(match self.pending_scales() {
            Some(centres) => array.of_unit_length(centres)?,
            None => array.scaled(0)?,
        }))
    }

    /// On the host, and before any pending scale.
    #[inline]
    pub(super) fn value(&self, point: u32, axis: usize) -> f64 {
        self.array.value(point, axis)
    }
}

fn norm_of(metric: Metric) -> Norm {
    match metric {
        Metric::Manhattan => Norm::Absolute,
        Metric::Chebyshev => Norm::Largest,
        Metric::Hamming => Norm::Mismatches,
        Metric::Jaccard => Norm::Sets,
        _ => Norm::Squares,
    }
}
