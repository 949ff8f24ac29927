//! Which vertices may not share a colour, as one worker holds it. kernels/color/queues.h explains the terms.

use super::ghosts::Ghosts;
use super::kernels::{Conflicts, Csr, Direction};
use super::lists::{Arcs, Lists};
use super::order::{SMALL_SIZE, TINY_SIZE};
use super::{ColorProblem, classes, footprint, readings, tuning};
use crate::Result;
use crate::device::{Buffer, Device, EdgeView, View};

pub struct Share {
    pub device: Device,
    pub lists: Lists,
    /// None without nets, and at distance 2, where the nets are the lists themselves.
    members: Option<Lists>,
    /// The most members of any net, if there are nets. No colouring has fewer colours.
    pub largest_net: Option<u32>,
    pub ghosts: Option<Ghosts>,
    /// The vertices of the whole graph.
    pub total_count: usize,
    /// Whether the device has room only for the vertices' states, and reads the rest from the host.
    pub is_streamed: bool,
}

/// The arcs from each net to its members, or else from each vertex to its neighbours. A matrix of this
/// `shape` has its rows in `u`.
fn arcs_of<'a>(
    device: &'a Device,
    edges: EdgeView<'a>,
    shape: [u32; 2],
    problem: ColorProblem,
) -> Arcs<'a> {
    let first_u = if problem == ColorProblem::Both { shape[1] } else { 0 };
    let (u, v, owners, direction) = match problem {
        ColorProblem::Vertices | ColorProblem::Hessian => {
            (edges.u, edges.v, edges.vertices, Direction::BothWays)
        }
        ColorProblem::Both => (edges.u, edges.v, problem.colored_of(shape), Direction::BothWays),
        ColorProblem::Distance2 => (edges.u, edges.v, edges.vertices, Direction::BothWaysAndLoops),
        ColorProblem::Columns => (edges.u, edges.v, shape[0], Direction::OneWay),
        ColorProblem::Rows => (edges.v, edges.u, shape[1], Direction::OneWay),
    };
    Arcs { device, u, v, owners: owners as usize, direction, first_u }
}

/// A problem's edges, on the device that builds its lists.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub arcs: Arcs<'a>,
    pub problem: ColorProblem,
    edges: EdgeView<'a>,
    shape: [u32; 2],
}

impl<'a> Source<'a> {
    /// `shape` bounds a matrix's entries, or is twice the whole graph's vertices. A GPU has room for it whole.
    pub fn new(
        device: &'a Device,
        edges: EdgeView<'a>,
        shape: [u32; 2],
        problem: ColorProblem,
    ) -> Self {
        Self { arcs: arcs_of(device, edges, shape, problem), problem, edges, shape }
    }

    pub fn for_problem(self, problem: ColorProblem) -> Self {
        Self::new(self.arcs.device, self.edges, self.shape, problem)
    }

    /// How many columns come before the rows, if both are coloured.
    pub fn columns_beside_rows(self) -> Option<u32> {
        (self.problem == ColorProblem::Both).then_some(self.shape[1])
    }

    pub fn build(self, ghosts: Option<Ghosts>) -> Result<Share> {
        let Self { arcs, problem, shape, .. } = self;
        let total_count = problem.colored_of(shape) as usize;
        let first = Lists::new(arcs)?;
        let largest_net = problem
            .has_nets()
            .then(|| classes::longest(arcs.device, &first, 0..first.count()))
            .transpose()?
            .map(|size| size.max((total_count > 0).into()));
        let (lists, members) = match problem.is_of_matrix() && problem.has_nets() {
            true => {
                let reversed = Arcs { u: arcs.v, v: arcs.u, owners: total_count, ..arcs };
                (Lists::new(reversed)?, Some(first))
            }
            false => (first, None),
        };
        let device = arcs.device.clone();
        Ok(Share { device, lists, members, largest_net, ghosts, total_count, is_streamed: false })
    }

    /// Checks the colours of the share that was built from these edges, against the edges themselves.
    pub fn are_valid(self, share: &Share, colors: View<u32>) -> Result<bool> {
        assert_eq!(colors.len(), share.lists.count());
        let device = self.arcs.device;
        let copy = (!device.is(&share.device))
            .then(|| device.copy_from(&share.device, colors))
            .transpose()?;
        let colors = copy.as_ref().map_or(colors, Buffer::view);
        Ok(match share.nets() {
            None if self.problem.is_of_stars() => {
                readings::are_all_read(self.arcs, colors, self.problem.first_color())?
            }
            None => !self.arcs.have_clash(colors)?,
            Some(members) => self.arcs.count_colors(colors)? == members.ends.len(),
        })
    }
}

impl Share {
    /// Each net's members.
    pub fn nets(&self) -> Option<&Lists> {
        self.largest_net.map(|_| self.members.as_ref().unwrap_or(&self.lists))
    }

    pub fn own_count(&self) -> usize {
        self.lists.count() - self.ghosts.as_ref().map_or(0, |ghosts| ghosts.among_all.count)
    }

    /// Whether it is a whole graph without nets, all in its device's memory.
    pub fn is_plain(&self) -> bool {
        self.largest_net.is_none() && self.ghosts.is_none() && !self.is_streamed
    }

    pub fn conflicts(&self) -> Conflicts<'_> {
        let ghosts = self.ghosts.as_ref();
        Conflicts {
            lists: self.lists.csr(),
            members: self.nets().map_or(Csr::default(), Lists::csr),
            ids: ghosts.map_or(View::default(), |it| it.ids.view()),
            boundary: ghosts.map_or(View::default(), |it| it.boundary.view()),
            own_count: self.own_count() as u32,
            has_nets: self.largest_net.is_some().into(),
        }
    }

    /// For an array that takes no atomics, and so can be on the host if the device is full.
    pub fn scratch(&self, len: usize) -> Result<Buffer<u32>> {
        let spare = footprint::spare(self.total_count as u64, self.ghosts.is_some());
        let fits = 4 * len as u64 + spare <= self.device.budget().available();
        if fits || !self.is_streamed {
            self.device.allocate(len)
        } else {
            self.device.allocate_on_host(len)
        }
    }

    /// Moves nets from a GPU to the host, if that is faster. A net's members are coloured one after
    /// another, and a tiny problem takes many rounds of little work.
    pub fn where_fastest(self) -> Result<Self> {
        let is_too_serial = |size| size > tuning::LARGEST_GPU_NET || self.size() <= TINY_SIZE;
        let moves = self.device.is_gpu() && self.largest_net.is_some_and(is_too_serial);
        if moves { self.on_host() } else { Ok(self) }
    }

    /// The same for star colouring, where a small problem has too few vertices for each wave.
    pub fn where_stars_are_fastest(self) -> Result<Self> {
        if self.device.is_gpu() && self.size() <= SMALL_SIZE { self.on_host() } else { Ok(self) }
    }

    /// Its vertices and arcs.
    pub fn size(&self) -> usize {
        self.lists.count() + self.lists.ends.len()
    }

    pub fn on_host(&self) -> Result<Self> {
        self.copied(Device::host(), false, false)
    }

    /// With `ends_stay`, the device reads the lists from the host's memory.
    pub fn copied(&self, to: &Device, is_streamed: bool, ends_stay: bool) -> Result<Self> {
        let from = &self.device;
        let copy = |lists: &Lists| -> Result<Lists> {
            let (narrow, wide) = (lists.narrow.view(), lists.wide.view());
            Ok(Lists {
                narrow: to.copy_from(from, narrow)?,
                wide: to.copy_from(from, wide)?,
                ends: match ends_stay {
                    true => to.copy_on_host(lists.ends.view())?,
                    false => to.copy_from(from, lists.ends.view())?,
                },
            })
        };
        Ok(Self {
            device: to.clone(),
            lists: copy(&self.lists)?,
            members: self.members.as_ref().map(copy).transpose()?,
            ghosts: self.ghosts.as_ref().map(|it| it.copied(from, to)).transpose()?,
            is_streamed,
            ..*self
        })
    }
}
