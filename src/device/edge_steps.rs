//! Selecting, ordering and renumbering edges where they lie.

use super::common::Ranked;
use super::kernels::{self, CopyEdgesArgs, DivideFlagsArgs, MapEndsArgs, MarkArgs, RenumberArgs};
use super::{Buffer, Device, DeviceEdges, EdgeView, Flags, Ranks, Step, View};
use crate::Result;

/// What each of some dense vertex numbers stands for.
pub struct Numbering {
    pub originals: Buffer<u32>,
    /// The vertices that were flagged to come first have the numbers below this.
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
    pub fn mark_ids(self, device: &Device, among: Option<&Flags>, flags: &mut Flags) -> Result<()> {
        assert!(among.is_none_or(|among| among.covers(self.len())));
        let among = among.map_or(View::default(), Flags::view);
        let arguments = MarkArgs { edges: self.columns(), among, marks: flags.view_mut() };
        device.run(kernels::mark_ids, self.len(), arguments)
    }

    /// Flags the vertices that have an edge.
    pub fn touched(self, device: &Device) -> Result<Flags> {
        let mut flags = Flags::zeros(device, self.vertices as usize)?;
        let arguments =
            MarkArgs { edges: self.columns(), among: View::default(), marks: flags.view_mut() };
        device.run(kernels::mark_ends, self.len(), arguments).map(|()| flags)
    }

    /// In the order of their ids, which are distinct and below `id_count`.
    pub fn ordered(self, device: &Device, id_count: usize) -> Result<DeviceEdges> {
        let mut ids = Flags::zeros(device, id_count)?;
        self.mark_ids(device, None, &mut ids)?;
        let mut edges = DeviceEdges::new(device, self.vertices, self.shape, self.len())?;
        let ranks = ids.ranks(device)?;
        assert_eq!(ranks.count, self.len());
        edges.append(kernels::order_edges, self, ranks.ranked(), self.len()).map(|()| edges)
    }
}

impl DeviceEdges {
    /// Appends the flagged ones of some edges on the same device.
    pub fn extend(&mut self, from: EdgeView, flagged: &Ranks) -> Result<()> {
        assert!(flagged.flags.covers(from.len()));
        self.append(kernels::select_edges, from, flagged.ranked(), flagged.count)
    }

    pub fn extend_by_all(&mut self, from: EdgeView) -> Result<()> {
        self.append(kernels::copy_edges, from, Ranked::default(), from.len())
    }

    /// `step` fills the first `count` places after the last edge.
    fn append(
        &mut self,
        step: Step<CopyEdgesArgs<'static>>,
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
        let (device, to) = (self.device.clone(), self.output(self.len - count..self.len));
        device.run(
            step,
            from.len(),
            CopyEdgesArgs { from: from.columns(), to, ranked, count: count as u64 },
        )
    }

    /// Numbers the vertices that have an edge from 0, in order, with those flagged as `first` first.
    pub fn renumber(&mut self, first: Option<Flags>) -> Result<Numbering> {
        let (device, original_count, len) = (&self.device.clone(), self.vertices, self.len);
        let mut rest = self.view().touched(device)?;
        let first = match first {
            None => Flags::zeros(device, 0)?,
            Some(mut first) => {
                assert!(first.covers(original_count as usize));
                let arguments = DivideFlagsArgs { first: first.view_mut(), rest: rest.view_mut() };
                device.run(kernels::divide_flags, arguments.rest.len(), arguments)?;
                first
            }
        };
        let (first, rest) = (first.ranks(device)?, rest.ranks(device)?);
        let mut originals = device.allocate(first.count + rest.count)?;
        let arguments = RenumberArgs {
            edges: self.output(0..len),
            first: first.ranked(),
            rest: rest.ranked(),
            originals: originals.view_mut(),
            first_count: first.count as u64,
        };
        device.run(kernels::list_originals, rest.flags.view().len(), arguments)?;
        device.run(kernels::renumber_ends, len, arguments)?;
        self.vertices = originals.len() as u32;
        Ok(Numbering { originals, first_count: first.count as u32, original_count })
    }

    /// Replaces each end by the vertex that it stands for.
    pub fn restore(&mut self, numbering: &Numbering) -> Result<()> {
        let (device, len) = (self.device.clone(), self.len);
        self.vertices = numbering.original_count;
        let arguments =
            MapEndsArgs { edges: self.output(0..len), vertices: numbering.originals.view() };
        device.run(kernels::map_ends, len, arguments)
    }

    /// For a caller that has given the edges other ends, all below `vertices`.
    pub fn set_vertex_count(&mut self, vertices: u32) {
        self.vertices = vertices;
    }
}
