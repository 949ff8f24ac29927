//! Lists of edges, as columns on a device.

use std::ops::Range;

use super::common::{EdgeColumns, EdgeOutput, WeightType};
use super::{Buffer, Device, DeviceArray, NumberKind, Reservation, View, ViewMut};
use crate::Result;
use crate::model::{Edges, Weights};

/// The columns that edges have besides their ends. An id is an edge's position in the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub weights: Option<WeightType>,
    pub has_ids: bool,
}

impl Shape {
    pub fn with_ids(self) -> Self {
        Self { has_ids: true, ..self }
    }

    /// What an edge takes in each column: `u`, `v`, `narrow`, `wide` and `ids`.
    pub fn widths(self) -> [usize; 5] {
        let is_narrow = self.weights == Some(WeightType::U32);
        let [narrow, wide, ids] =
            [is_narrow, self.weights.is_some() && !is_narrow, self.has_ids].map(usize::from);
        [4, 4, 4 * narrow, 8 * wide, 8 * ids]
    }

    pub fn bytes_each(self) -> u64 {
        self.widths().iter().sum::<usize>() as u64
    }
}

/// Borrowed edges, whose ends are below `vertices`. A column that they lack is empty.
#[derive(Clone, Copy)]
pub struct EdgeView<'a> {
    pub vertices: u32,
    pub shape: Shape,
    pub u: View<'a, u32>,
    pub v: View<'a, u32>,
    pub narrow: View<'a, u32>,
    pub wide: View<'a, u64>,
    /// The number of each block of `1 << id_shift` edges. Without any, ids count from `first_id`.
    pub ids: View<'a, u64>,
    pub first_id: u64,
    pub id_shift: u32,
}

impl<'a> EdgeView<'a> {
    pub fn of(edges: &'a Edges) -> Self {
        Self::of_columns(edges.vertex_count(), edges.u(), edges.v(), edges.weights())
    }

    /// The columns have one length, and the ends are below `vertices`.
    pub fn of_columns(vertices: u32, u: &'a [u32], v: &'a [u32], weights: &'a Weights) -> Self {
        let (weights, narrow, wide): (_, &[u32], &[u64]) = match weights {
            Weights::U32(all) => (WeightType::U32, all, &[]),
            Weights::I64(all) => (WeightType::I64, &[], bytemuck::cast_slice(all)),
            Weights::F64(all) => (WeightType::F64, &[], bytemuck::cast_slice(all)),
        };
        Self {
            vertices,
            shape: Shape { weights: Some(weights), has_ids: false },
            u: View::of(u),
            v: View::of(v),
            narrow: View::of(narrow),
            wide: View::of(wide),
            ids: View::of(&[]),
            first_id: 0,
            id_shift: 0,
        }
    }

    /// The ends are below `vertices`.
    pub fn of_ends(vertices: u32, u: View<'a, u32>, v: View<'a, u32>) -> Self {
        assert_eq!(u.len(), v.len());
        let (shape, none) = (Shape { weights: None, has_ids: false }, View::of(&[]));
        Self {
            vertices,
            shape,
            u,
            v,
            narrow: View::of(&[]),
            wide: none,
            ids: none,
            first_id: 0,
            id_shift: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.u.len()
    }

    pub fn with_ids(self, ids: &'a [u64]) -> Self {
        assert_eq!(ids.len(), self.len());
        Self { shape: self.shape.with_ids(), ids: View::of(ids), ..self }
    }

    /// With their positions as ids.
    pub fn counted(self) -> Self {
        Self {
            shape: Shape { has_ids: false, ..self.shape },
            ids: self.ids.slice(0..0),
            first_id: 0,
            id_shift: 0,
            ..self
        }
    }

    pub fn ends(self) -> Self {
        Self {
            shape: Shape { weights: None, has_ids: false },
            narrow: self.narrow.slice(0..0),
            wide: self.wide.slice(0..0),
            ..self.counted()
        }
    }

    pub fn slice(self, range: Range<usize>) -> Self {
        assert_eq!(self.id_shift, 0);

        Self {
            u: self.u.slice(range.clone()),
            v: self.v.slice(range.clone()),
            narrow: self.narrow.slice_if_any(range.clone()),
            wide: self.wide.slice_if_any(range.clone()),
            ids: self.ids.slice_if_any(range.clone()),
            first_id: self.first_id + range.start as u64,
            ..self
        }
    }

    pub fn column_bytes(&self) -> [View<'a, u8>; 5] {
        [self.u.bytes(), self.v.bytes(), self.narrow.bytes(), self.wide.bytes(), self.ids.bytes()]
    }

    /// The edges as a step reads them. This panics if the columns do not match the shape.
    pub fn columns(&self) -> EdgeColumns<'a> {
        let Self { u, v, narrow, wide, ids, first_id, id_shift, .. } = *self;
        let has_all = |(column, width): (View<u8>, usize)| column.len() == u.len() * width;
        assert!(
            self.column_bytes().into_iter().zip(self.shape.widths()).take(4).all(has_all)
                && (ids.len() == 0 || ids.len() >= u.len().div_ceil(1usize.strict_shl(id_shift)))
        );
        EdgeColumns { u, v, narrow, wide, ids, first_id, id_shift: id_shift.into() }
    }

    /// Puts edges on `device`, unless they are there. The CPU uses them where they lie, and is charged for them.
    pub fn held_by(self, device: &Device) -> Result<Held<'a>> {
        if self.u.is_on_gpu() {
            assert!(device.is_gpu());
            return Ok(Held::Lent { edges: self, _charge: device.budget().reserve(0)? });
        }
        if !device.is_gpu() {
            let _charge = device.budget().reserve(self.len() as u64 * self.shape.bytes_each())?;
            return Ok(Held::Lent { edges: self, _charge });
        }
        let mut copy = DeviceEdges::new(device, self.vertices, self.shape, self.len())?;
        copy.load(device, self).map(|()| Held::Copied(copy.into()))
    }
}

pub enum Held<'a> {
    Lent { edges: EdgeView<'a>, _charge: Reservation },
    Copied(Box<DeviceEdges>),
}

impl Held<'_> {
    pub fn view(&self) -> EdgeView<'_> {
        match self {
            Self::Lent { edges, .. } => *edges,
            Self::Copied(edges) => edges.view(),
        }
    }
}

/// Places for edges, which it alone may write.
pub struct EdgeSink<'a>(EdgeView<'a>);

impl EdgeSink<'_> {
    /// Copies edges of the same shape to the next places. Each side is on `device` or on the host.
    pub fn push(&mut self, device: &Device, edges: EdgeView) -> Result<()> {
        let to = self.0.slice(0..edges.len());
        self.0 = self.0.slice(edges.len()..self.0.len());
        // SAFETY: the places are of buffers that were borrowed mutably for this sink.
        let copy = |to, from| unsafe { device.copy_bytes(to, from) };
        device.for_columns(to.column_bytes(), edges.column_bytes(), copy)
    }
}

/// Edges that a device holds, with room for more.
pub struct DeviceEdges {
    pub(super) device: Device,
    pub(super) vertices: u32,
    pub(super) len: usize,
    shape: Shape,
    first_id: u64,
    u: Buffer<u32>,
    v: Buffer<u32>,
    narrow: Buffer<u32>,
    wide: Buffer<u64>,
    ids: Buffer<u64>,
}

impl DeviceEdges {
    /// An empty list with room for `capacity` edges.
    pub fn new(device: &Device, vertices: u32, shape: Shape, capacity: usize) -> Result<Self> {
        let [u, v, narrow, wide, ids] =
            shape.widths().map(|width| if width == 0 { 0 } else { capacity });
        Ok(Self {
            device: device.clone(),
            vertices,
            len: 0,
            shape,
            first_id: 0,
            u: device.allocate(u)?,
            v: device.allocate(v)?,
            narrow: device.allocate(narrow)?,
            wide: device.allocate(wide)?,
            ids: device.allocate(ids)?,
        })
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn capacity(&self) -> usize {
        self.u.len()
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// The edges that this adds are arbitrary until the caller fills them in.
    pub fn set_len(&mut self, len: usize) {
        assert!(len <= self.capacity());
        self.len = len;
    }

    pub fn view(&self) -> EdgeView<'_> {
        let whole = EdgeView {
            vertices: self.vertices,
            shape: self.shape,
            u: self.u.view(),
            v: self.v.view(),
            narrow: self.narrow.view(),
            wide: self.wide.view(),
            ids: self.ids.view(),
            first_id: self.first_id,
            id_shift: 0,
        };
        whole.slice(0..self.len)
    }

    /// Some of the edges, for a step to write.
    pub fn output(&mut self, range: Range<usize>) -> EdgeOutput<'_> {
        assert!(range.end <= self.len);
        EdgeOutput {
            u: self.u.view_mut().slice(range.clone()),
            v: self.v.view_mut().slice(range.clone()),
            narrow: self.narrow.view_mut().slice_if_any(range.clone()),
            wide: self.wide.view_mut().slice_if_any(range.clone()),
            ids: self.ids.view_mut().slice_if_any(range),
        }
    }

    /// The same, for a copy to write.
    pub fn column_bytes_mut(&mut self, range: Range<usize>) -> [ViewMut<'_, u8>; 5] {
        let EdgeOutput { u, v, narrow, wide, ids } = self.output(range);
        [u.bytes(), v.bytes(), narrow.bytes(), wide.bytes(), ids.bytes()]
    }

    /// The two columns of ends. This panics if the edges are on a GPU.
    pub fn ends_mut(&mut self) -> [&mut [u32]; 2] {
        [&mut self.u, &mut self.v].map(|ends| &mut ends.on_host_mut()[..self.len])
    }

    /// Cuts the edges into consecutive slices of these lengths, which threads can fill side by side.
    pub fn split_mut(&mut self, lengths: impl Iterator<Item = usize>) -> Vec<EdgeSink<'_>> {
        let (all, mut end) = (self.view(), 0);
        let next = |len| {
            end += len;
            EdgeSink(all.slice(end - len..end))
        };
        lengths.map(next).collect()
    }

    /// Becomes a copy of `edges`, of the host or of its device, through any `stream` of that device.
    pub fn load(&mut self, stream: &Device, edges: EdgeView) -> Result<()> {
        assert!(
            edges.len() <= self.capacity()
                && edges.shape == self.shape
                && edges.vertices <= self.vertices
        );
        (self.len, self.first_id) = (edges.len(), edges.first_id);
        EdgeSink(self.view()).push(stream, edges)
    }

    /// Makes room for `more` edges after the last.
    pub fn reserve(&mut self, more: usize) -> Result<()> {
        if self.len + more > self.capacity() {
            let mut larger = Self::new(&self.device, self.vertices, self.shape, self.len + more)?;
            larger.load(&self.device, self.view())?;
            *self = larger;
        }
        Ok(())
    }

    fn truncate(&mut self) {
        [&mut self.u, &mut self.v, &mut self.narrow]
            .into_iter()
            .for_each(|it| it.truncate(self.len));
        [&mut self.wide, &mut self.ids].into_iter().for_each(|it| it.truncate(self.len));
    }

    pub fn moved_to(mut self, to: &Device) -> Result<Self> {
        self.truncate();
        let from = &self.device;
        Ok(Self {
            u: to.take(self.u, from)?,
            v: to.take(self.v, from)?,
            narrow: to.take(self.narrow, from)?,
            wide: to.take(self.wide, from)?,
            ids: to.take(self.ids, from)?,
            device: to.clone(),
            ..self
        })
    }

    /// The ends, the weights and the ids, where they are. All are below their highest bit.
    pub fn into_arrays(mut self) -> [DeviceArray; 4] {
        self.truncate();
        let Self { ref device, shape, u, v, narrow, wide, ids, .. } = self;
        let weights = match shape.weights {
            Some(WeightType::F64) => DeviceArray::of_bits(device, wide, NumberKind::Float),
            Some(WeightType::I64) => DeviceArray::of_bits(device, wide, NumberKind::Signed),
            _ => DeviceArray::of_indices(device, narrow),
        };
        let [u, v] = [u, v].map(|ends| DeviceArray::of_indices(device, ends));
        [u, v, weights, DeviceArray::of_indices(device, ids)]
    }

    /// The ends, the weights and the ids, in host memory.
    pub fn into_columns(self) -> Result<([Vec<u32>; 2], Weights<'static>, Vec<u64>)> {
        let host = Device::host();
        let Self { shape, u, v, narrow, wide, ids, .. } = self.moved_to(host)?;
        let weights = match shape.weights {
            Some(WeightType::I64) => Weights::I64(bytemuck::cast_vec(host.release(wide)?).into()),
            Some(WeightType::F64) => Weights::F64(bytemuck::cast_vec(host.release(wide)?).into()),
            _ => Weights::U32(host.release(narrow)?.into()),
        };
        Ok(([host.release(u)?, host.release(v)?], weights, host.release(ids)?))
    }
}
