//! Lists of edges, as columns on a device.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{Buffer, Device, DeviceArray, NumberKind, Pointer, Reservation, View};
use crate::Result;
use crate::model::{Edges, Weights};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum WeightType {
    U32,
    I64,
    F64,
}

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
    fn widths(self) -> [usize; 5] {
        let is_narrow = self.weights == Some(WeightType::U32);
        let [narrow, wide, ids] =
            [is_narrow, self.weights.is_some() && !is_narrow, self.has_ids].map(usize::from);
        [4, 4, 4 * narrow, 8 * wide, 8 * ids]
    }

    pub fn bytes_each(self) -> u64 {
        self.widths().iter().sum::<usize>() as u64
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct EdgeColumns {
    pub u: Pointer<u32>,
    pub v: Pointer<u32>,
    pub narrow: Pointer<u32>,
    pub wide: Pointer<u64>,
    ids: Pointer<u64>,
    first_id: u64,
    id_shift: u64,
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
        // SAFETY: such edges have been checked.
        unsafe { Self::of_columns(edges.vertex_count(), edges.u(), edges.v(), edges.weights()) }
    }

    /// # Safety
    /// The columns have one length, and the ends are below `vertices`.
    pub unsafe fn of_columns(
        vertices: u32,
        u: &'a [u32],
        v: &'a [u32],
        weights: &'a Weights,
    ) -> Self {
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

    /// # Safety
    /// The ends are below `vertices`.
    pub unsafe fn of_ends(vertices: u32, u: View<'a, u32>, v: View<'a, u32>) -> Self {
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
        let of = |len: usize| if len == 0 { 0..0 } else { range.clone() };
        Self {
            u: self.u.slice(range.clone()),
            v: self.v.slice(range.clone()),
            narrow: self.narrow.slice(of(self.narrow.len())),
            wide: self.wide.slice(of(self.wide.len())),
            ids: self.ids.slice(of(self.ids.len())),
            first_id: self.first_id + range.start as u64,
            ..self
        }
    }

    pub fn column_bytes(&self) -> [View<'a, u8>; 5] {
        [self.u.bytes(), self.v.bytes(), self.narrow.bytes(), self.wide.bytes(), self.ids.bytes()]
    }

    /// Each is on `device` or on the host, and they have one shape and length.
    ///
    /// # Safety
    /// `to` is of buffers that nothing else uses meanwhile, and has at least our vertices.
    pub unsafe fn copy_to(self, device: &Device, to: EdgeView) -> Result<()> {
        device.for_columns(to.column_bytes(), self.column_bytes(), |to, from| unsafe {
            device.copy(to, from)
        })
    }

    /// For a step on `device`, where the edges must be.
    pub fn columns(&self, device: &Device) -> EdgeColumns {
        assert_eq!(self.u.is_on_gpu(), device.is_gpu());
        EdgeColumns {
            u: self.u.pointer(),
            v: self.v.pointer(),
            narrow: self.narrow.pointer(),
            wide: self.wide.pointer(),
            ids: self.ids.pointer(),
            first_id: self.first_id,
            id_shift: self.id_shift.into(),
        }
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
    /// None yet.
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

    /// # Safety
    /// Before the edges are used, the caller fills in those that this adds, with ends in range.
    pub unsafe fn set_len(&mut self, len: usize) {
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

    /// Becomes a copy of `edges`, of the host or of its device, through any `stream` of that device.
    pub fn load(&mut self, stream: &Device, edges: EdgeView) -> Result<()> {
        assert!(
            edges.len() <= self.capacity()
                && edges.shape == self.shape
                && edges.vertices <= self.vertices
        );
        (self.len, self.first_id) = (edges.len(), edges.first_id);
        // SAFETY: the buffers are our own.
        unsafe { edges.copy_to(stream, self.view()) }
    }

    /// Makes room for `more`.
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
