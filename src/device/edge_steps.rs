//! Selecting, ordering and renumbering edges where they lie.

use bytemuck::{Pod, Zeroable};

use super::flags::Ranked;
use super::{
    ARRAYS, Buffer, Device, DeviceEdges, EdgeColumns, EdgeView, Flags, Pointer, Ranks, Step, step,
};
use crate::Result;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Placing {
    from: EdgeColumns,
    to: EdgeColumns,
    ranked: Ranked,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Marking {
    edges: EdgeColumns,
    among: Pointer<u64>,
    flags: Pointer<u64>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Dividing {
    first: Pointer<u64>,
    rest: Pointer<u64>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Renaming {
    edges: EdgeColumns,
    first: Ranked,
    rest: Ranked,
    vertices: Pointer<u32>,
    first_count: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Mapping {
    edges: EdgeColumns,
    vertices: Pointer<u32>,
}

/// What each of some dense vertex numbers stands for.
pub struct Numbering {
    pub originals: Buffer<u32>,
    /// How many were put first.
    pub first_count: u32,
    pub(super) original_count: u32,
}

impl EdgeView<'_> {
    /// The flagged edges, in order, with ids if `has_ids`.
    pub fn selected(self, device: &Device, flags: &Flags, has_ids: bool) -> Result<DeviceEdges> {
        let (ranks, shape) = (flags.ranks(device)?, super::Shape { has_ids, ..self.shape });
        let mut edges = DeviceEdges::new(device, self.vertices, shape, ranks.count)?;
        edges.extend(self, &ranks).map(|()| edges)
    }

    /// Sets the flag of each edge's id, for all edges or for those `among` some.
    ///
    /// # Safety
    /// There is a flag for every id.
    pub unsafe fn mark_ids(
        self,
        device: &Device,
        among: Option<&Flags>,
        flags: &Flags,
    ) -> Result<()> {
        assert!(among.is_none_or(|among| among.covers(self.len())));
        let among = among.map_or(Pointer::NULL, Flags::pointer);
        let arguments = Marking { edges: self.columns(device), among, flags: flags.pointer() };
        unsafe { device.run(step!(ARRAYS, mark_ids), self.len(), arguments) }
    }

    /// Flags the vertices that have an edge.
    pub fn touched(self, device: &Device) -> Result<Flags> {
        let flags = Flags::zeros(device, self.vertices as usize)?;
        let arguments =
            Marking { edges: self.columns(device), among: Pointer::NULL, flags: flags.pointer() };
        // SAFETY: there is a flag for each vertex.
        unsafe { device.run(step!(ARRAYS, mark_ends), self.len(), arguments) }.map(|()| flags)
    }

    /// In the order of their ids.
    ///
    /// # Safety
    /// The ids are distinct, and below `id_count`.
    pub unsafe fn ordered(self, device: &Device, id_count: usize) -> Result<DeviceEdges> {
        let ids = Flags::zeros(device, id_count)?;
        unsafe { self.mark_ids(device, None, &ids) }?;
        let mut edges = DeviceEdges::new(device, self.vertices, self.shape, self.len())?;
        unsafe {
            edges.place(step!(ARRAYS, order_edges), self, ids.ranks(device)?.ranked(), self.len())
        }?;
        Ok(edges)
    }
}

impl DeviceEdges {
    /// Appends the flagged ones of some edges on the same device.
    pub fn extend(&mut self, from: EdgeView, flagged: &Ranks) -> Result<()> {
        assert!(flagged.flags.covers(from.len()));
        // SAFETY: each flagged edge has its own rank, below the count.
        unsafe { self.place(step!(ARRAYS, select_edges), from, flagged.ranked(), flagged.count) }
    }

    pub fn extend_by_all(&mut self, from: EdgeView) -> Result<()> {
        // SAFETY: each edge keeps its place.
        unsafe { self.place(step!(ARRAYS, copy_edges), from, Ranked::zeroed(), from.len()) }
    }

    /// # Safety
    /// `step` fills exactly the first `count` places after the last edge.
    unsafe fn place(
        &mut self,
        step: Step,
        from: EdgeView,
        ranked: Ranked,
        count: usize,
    ) -> Result<()> {
        assert!(from.vertices <= self.vertices && from.shape.weights == self.view().shape.weights);
        if count == 0 {
            return Ok(());
        }
        self.reserve(count)?;
        self.len += count;
        let to = self.view().slice(self.len - count..self.len).columns(&self.device);
        unsafe {
            self.device.run(
                step,
                from.len(),
                Placing { from: from.columns(&self.device), to, ranked },
            )
        }
    }

    /// Numbers the vertices that have an edge from 0, in order, with those flagged as `first` first.
    pub fn renumber(&mut self, first: Option<Flags>) -> Result<Numbering> {
        let (device, original_count) = (&self.device, self.vertices);
        let rest = self.view().touched(device)?;
        let first = match first {
            None => Flags::zeros(device, 0)?,
            Some(first) => {
                assert!(first.covers(original_count as usize));
                let arguments = Dividing { first: first.pointer(), rest: rest.pointer() };
                // SAFETY: both have that many words.
                unsafe { device.run(step!(ARRAYS, divide_flags), rest.0.len(), arguments) }?;
                first
            }
        };
        let (first, rest) = (first.ranks(device)?, rest.ranks(device)?);
        let originals = device.allocate(first.count + rest.count)?;
        let arguments = Renaming {
            edges: self.view().columns(device),
            first: first.ranked(),
            rest: rest.ranked(),
            vertices: originals.pointer(),
            first_count: first.count as u64,
        };
        // SAFETY: every end is flagged in one of the two.
        unsafe { device.run(step!(ARRAYS, renumber_ends), self.len, arguments) }?;
        self.vertices = originals.len() as u32;
        Ok(Numbering { originals, first_count: first.count as u32, original_count })
    }

    /// Replaces each end by the vertex that it stands for.
    pub fn restore(&mut self, numbering: &Numbering) -> Result<()> {
        let Numbering { originals, original_count, .. } = numbering;
        assert!(
            self.vertices as usize <= originals.len()
                && originals.view().is_on_gpu() == self.device.is_gpu()
        );
        let arguments =
            Mapping { edges: self.view().columns(&self.device), vertices: originals.pointer() };
        self.vertices = *original_count;
        // SAFETY: there is an original for each vertex.
        unsafe { self.device.run(step!(ARRAYS, map_ends), self.len, arguments) }
    }

    /// # Safety
    /// Every end is below `vertices`.
    pub unsafe fn set_vertex_count(&mut self, vertices: u32) {
        self.vertices = vertices;
    }
}
