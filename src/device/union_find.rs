//! Disjoint sets of vertices on a device.

use super::kernels::{self, UnionFindArgs};
use super::{Buffer, Device, EdgeView, Flags, Numbering, ViewMut};
use crate::Result;

/// A set's root is its lowest member.
pub struct UnionFind<'a> {
    device: &'a Device,
    parents: Numbering,
}

impl<'a> UnionFind<'a> {
    pub fn bytes(vertices: u32) -> u64 {
        4 * u64::from(vertices) + Flags::bytes(vertices.into())
    }

    pub fn new(device: &'a Device, vertices: u32) -> Result<Self> {
        Ok(Self::of_roots(device, device.counting(vertices as usize)?))
    }

    /// The sets that [`Self::into_roots`] gave.
    pub fn of_roots(device: &'a Device, originals: Buffer<u32>) -> Self {
        let original_count = originals.len() as u32;
        Self { device, parents: Numbering { originals, first_count: 0, original_count } }
    }

    fn len(&self) -> usize {
        self.parents.originals.len()
    }

    fn arguments(&mut self) -> UnionFindArgs<'_> {
        UnionFindArgs { parents: self.parents.originals.view_mut(), ..Default::default() }
    }

    pub fn join(&mut self, edges: EdgeView) -> Result<()> {
        let device = self.device;
        device.run(
            kernels::join_sets,
            edges.len(),
            UnionFindArgs {
                edges: edges.columns(),
                edge_count: edges.len() as u64,
                ..self.arguments()
            },
        )
    }

    /// Joins the ends of the flagged edges, and leaves flat sets flat.
    pub fn join_flagged(&mut self, edges: EdgeView, flags: &Flags) -> Result<()> {
        match edges.ends().selected(self.device, flags, false)? {
            ends if ends.len() == 0 => Ok(()),
            ends => self.join(ends.view()).and_then(|()| self.roots().map(drop)),
        }
    }

    /// Each vertex's root.
    pub fn roots(&mut self) -> Result<&Numbering> {
        self.device.run(kernels::flatten_sets, self.len(), self.arguments())?;
        Ok(&self.parents)
    }

    /// The same, if nothing has been joined since they were last asked for.
    pub fn flat_roots(&self) -> &Numbering {
        &self.parents
    }

    /// For a step that joins sets with kernels/common/union_find.h.
    pub fn parents_mut(&mut self) -> ViewMut<'_, u32> {
        self.parents.originals.view_mut()
    }

    pub fn into_roots(mut self) -> Result<Buffer<u32>> {
        self.roots()?;
        Ok(self.parents.originals)
    }

    fn flag_roots(&mut self) -> Result<Flags> {
        self.device.flag(kernels::flag_roots, self.len(), self.arguments())
    }

    pub fn count(&mut self) -> Result<usize> {
        self.flag_roots()?.count(self.device)
    }

    /// Each set's root, ascending.
    pub fn lowest_members(mut self) -> Result<Buffer<u32>> {
        self.device.flagged(&self.flag_roots()?.ranks(self.device)?, self.len())
    }

    /// Each vertex's set, numbered in order of lowest member.
    pub fn into_numbers(mut self) -> Result<Buffer<u32>> {
        self.roots()?;
        let roots = self.flag_roots()?;
        let ranks = roots.ranks(self.device)?;
        let roots = ranks.ranked();
        self.device.run(
            kernels::number_sets,
            self.len(),
            UnionFindArgs { roots, ..self.arguments() },
        )?;
        Ok(self.parents.originals)
    }
}
