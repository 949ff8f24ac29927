//! Disjoint sets of vertices on a device.

use bytemuck::{Pod, Zeroable};

use super::{ARRAYS, Buffer, Device, EdgeColumns, EdgeView, Flags, Numbering, Pointer, step};
use crate::Result;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Joining {
    edges: EdgeColumns,
    parents: Pointer<u32>,
    flags: Pointer<u64>,
    before: Pointer<u32>,
}

/// A set's root is its lowest member.
pub struct Sets<'a> {
    device: &'a Device,
    parents: Numbering,
}

impl<'a> Sets<'a> {
    pub fn bytes(vertices: u32) -> u64 {
        4 * u64::from(vertices) + Flags::bytes(vertices.into())
    }

    pub fn new(device: &'a Device, vertices: u32) -> Result<Self> {
        let originals = device.counting(vertices as usize)?;
        Ok(Self {
            device,
            parents: Numbering { originals, first_count: 0, original_count: vertices },
        })
    }

    fn len(&self) -> usize {
        self.parents.originals.len()
    }

    fn arguments(&self) -> Joining {
        Joining { parents: self.parents.originals.pointer(), ..Zeroable::zeroed() }
    }

    pub fn join(&mut self, edges: EdgeView) -> Result<()> {
        assert!(edges.vertices as usize <= self.len());
        let arguments = Joining { edges: edges.columns(self.device), ..self.arguments() };
        // SAFETY: there is a parent for each end.
        unsafe { self.device.run(step!(ARRAYS, join_sets), edges.len(), arguments) }
    }

    /// Each vertex's root.
    pub fn roots(&mut self) -> Result<&Numbering> {
        // SAFETY: there is a parent for each vertex.
        unsafe { self.device.run(step!(ARRAYS, flatten_sets), self.len(), self.arguments()) }?;
        Ok(&self.parents)
    }

    fn flag_roots(&self) -> Result<Flags> {
        let roots = Flags::unset(self.device, self.len())?;
        let arguments = Joining { flags: roots.pointer(), ..self.arguments() };
        // SAFETY: there is a flag for each vertex.
        unsafe { self.device.run(step!(ARRAYS, flag_roots), self.len(), arguments) }.map(|()| roots)
    }

    pub fn count(&self) -> Result<usize> {
        self.flag_roots()?.count(self.device)
    }

    /// Each set's root, ascending.
    pub fn lowest_members(&self) -> Result<Buffer<u32>> {
        self.device.flagged(&self.flag_roots()?.ranks(self.device)?, self.len())
    }

    /// Each vertex's set, numbered in order of lowest member.
    pub fn into_numbers(mut self) -> Result<Buffer<u32>> {
        self.roots()?;
        let roots = self.flag_roots()?;
        let ranks = roots.ranks(self.device)?;
        let arguments =
            Joining { flags: roots.pointer(), before: ranks.ranked().before, ..self.arguments() };
        // SAFETY: there is a flag for each vertex, and a rank for each word.
        unsafe { self.device.run(step!(ARRAYS, number_sets), self.len(), arguments) }?;
        Ok(self.parents.originals)
    }
}
