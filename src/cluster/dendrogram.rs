//! A tree's merges, from the first to the last, by kernels/cluster/dendrogram.h.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use crate::device::{
    Buffer, Device, EdgeView, Flags, Module, Pointer, Ranked, Sets, View, scan, step,
};
use crate::model::{Forest, Goal, Weight};
use crate::points::Tree;
use crate::{Result, with_weights};

pub const HIERARCHY: Module = Module {
    name: "hierarchy",
    ptx: include_str!("../../kernels/ptx/hierarchy.ptx"),
    ptx_80: None,
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Contracting {
    u: Pointer<u32>,
    v: Pointer<u32>,
    ranks: Pointer<u32>,
    firsts: Pointer<u32>,
    links: Pointer<u32>,
    pieces_above: Pointer<u32>,
    edge_pieces: Pointer<u32>,
    flags: Pointer<u64>,
    roots: Ranked,
    unpicked: Ranked,
    next_u: Pointer<u32>,
    next_v: Pointer<u32>,
    next_ranks: Pointer<u32>,
    first_piece: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Chaining {
    edge_pieces: Pointer<u32>,
    piece_firsts: Pointer<u32>,
    pieces_above: Pointer<u32>,
    point_parents: Pointer<u32>,
    chains: Pointer<u64>,
    order: Pointer<u32>,
    chain_starts: Pointer<u32>,
    parents: Pointer<u32>,
    sizes: Pointer<u32>,
    sums: Pointer<u32>,
    first: u64,
    count: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Merges {
    point_parents: Pointer<u32>,
    parents: Pointer<u32>,
    heights: Pointer<f64>,
    sizes: Pointer<u32>,
    points: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Tabulating {
    merges: Merges,
    rows: Pointer<[f64; 4]>,
    numbers: Pointer<u32>,
    labels: Pointer<i64>,
}

/// Equal weights merge in the forest's order.
pub struct Dendrogram {
    pub device: Device,
    ends: [Buffer<u32>; 2],
    pub(super) heights: Buffer<f64>,
    pub(super) point_parents: Buffer<u32>,
    parents: Buffer<u32>,
    sizes: Buffer<u32>,
}

/// The levels of contraction.
struct Pieces {
    edge_pieces: Buffer<u32>,
    firsts: Buffer<u32>,
    above: Buffer<u32>,
    /// Each level's first piece.
    starts: Vec<usize>,
}

impl Dendrogram {
    /// Also for whatever is made from it.
    pub fn bytes(points: usize) -> u64 {
        4 * Device::SORT_FIXED_BYTES + 160 * points as u64
    }

    pub fn of_tree(tree: &Tree) -> Result<Self> {
        // Distances are not negative, so their bits order as they do.
        let keys = tree.device.copy_of(tree.distances.view().cast())?;
        // SAFETY: it is a tree.
        unsafe {
            Self::new(&tree.device, [tree.u.view(), tree.v.view()], tree.distances.view(), keys)
        }
    }

    /// Of a well-formed forest with a vertex. Its trees are merged last, at infinite height. The host
    /// stands in for a device that has no room.
    pub fn of_forest(device: &Device, forest: &Forest) -> Result<Self> {
        let (Forest { goal, u, v, .. }, points) = (forest, forest.components.len());
        let (mut keys, mut heights): (Vec<u64>, Vec<f64>) = with_weights!(&forest.weights, all => all.par_iter().map(|&it| (goal.key(it), it.to_f64())).unzip());
        let (mut u, mut v) = (u.clone(), v.clone());
        if u.len() + 1 < points {
            let mut trees = 1;
            let components =
                super::components(points as u32, u.par_iter().zip(&v).map(|(&u, &v)| [u, v]));
            v.extend(
                (0..)
                    .zip(components)
                    .filter(|&(_, tree)| {
                        tree == trees && {
                            trees += 1;
                            true
                        }
                    })
                    .map(|(point, _)| point),
            );
        }
        u.resize(points - 1, 0);
        keys.resize(points - 1, u64::MAX);
        heights.resize(
            points - 1,
            if *goal == Goal::Minimum { f64::INFINITY } else { f64::NEG_INFINITY },
        );
        let device = device.or_host_for(Self::bytes(points));
        let (u, v, heights) = (device.adopt(u)?, device.adopt(v)?, device.adopt(heights)?);
        // SAFETY: it is now a tree.
        unsafe { Self::new(device, [u.view(), v.view()], heights.view(), device.adopt(keys)?) }
    }

    /// # Safety
    /// The edges are on the device, and are a tree on the vertices from 0.
    unsafe fn new(
        device: &Device,
        [u, v]: [View<u32>; 2],
        heights: View<f64>,
        mut keys: Buffer<u64>,
    ) -> Result<Self> {
        let (count, order) = (keys.len(), device.sort(&mut keys, 64)?);
        let dendrogram = unsafe {
            Self {
                device: device.clone(),
                ends: [device.gather(u, order.view())?, device.gather(v, order.view())?],
                heights: device.gather(heights, order.view())?,
                point_parents: device.allocate(count + 1)?,
                parents: device.allocate(count)?,
                sizes: device.zeros(count)?,
            }
        };
        drop(order);
        if count > 0 {
            unsafe { dendrogram.link(dendrogram.contract()?, keys) }?;
        }
        device.synchronize().map(|()| dendrogram)
    }

    pub fn points(&self) -> usize {
        self.point_parents.len()
    }

    unsafe fn contract(&self) -> Result<Pieces> {
        let (device, points) = (&self.device, self.points());
        // Each level has at most half the vertices of the one before.
        let mut pieces = Pieces {
            edge_pieces: device.allocate(points - 1)?,
            firsts: device.allocate(points)?,
            above: device.allocate(points)?,
            starts: Vec::new(),
        };
        let [u, v] = &self.ends;
        let mut level =
            [device.copy_of(u.view())?, device.copy_of(v.view())?, device.counting(points - 1)?];
        let mut arguments = Contracting {
            firsts: self.point_parents.pointer(),
            edge_pieces: pieces.edge_pieces.pointer(),
            ..Zeroable::zeroed()
        };
        loop {
            let (edges, vertices) = (level[0].len(), level[0].len() + 1);
            unsafe { device.run(step!(HIERARCHY, forget_firsts), vertices, arguments) }?;
            if edges == 0 {
                return Ok(pieces);
            }
            let (links, roots, unpicked) = (
                device.allocate(vertices)?,
                Flags::unset(device, vertices)?,
                Flags::unset(device, edges)?,
            );
            [arguments.u, arguments.v, arguments.ranks] = level.each_ref().map(Buffer::pointer);
            arguments.links = links.pointer();
            unsafe {
                device.run(step!(HIERARCHY, pick_first_edges), edges, arguments)?;
                device.run(
                    step!(HIERARCHY, link_vertices),
                    vertices,
                    Contracting { flags: roots.pointer(), ..arguments },
                )?;
                device.run(
                    step!(HIERARCHY, flag_unpicked),
                    edges,
                    Contracting { flags: unpicked.pointer(), ..arguments },
                )?;
                device.climb(&links)?;
            }
            let (roots, unpicked) = (roots.ranks(device)?, unpicked.ranks(device)?);
            let next = [
                device.allocate(unpicked.count)?,
                device.allocate(unpicked.count)?,
                device.allocate(unpicked.count)?,
            ];
            [arguments.next_u, arguments.next_v, arguments.next_ranks] =
                next.each_ref().map(Buffer::pointer);
            (arguments.roots, arguments.unpicked) = (roots.ranked(), unpicked.ranked());
            unsafe {
                device.run(step!(HIERARCHY, number_pieces), vertices, arguments)?;
                device.run(step!(HIERARCHY, contract_edges), edges, arguments)?;
            }
            let first = *pieces.starts.push_mut(arguments.first_piece as usize);
            (arguments.firsts, arguments.pieces_above) =
                (pieces.firsts.pointer_at(first), pieces.above.pointer_at(first));
            arguments.first_piece += roots.count as u64;
            level = next;
        }
    }

    /// `chains` is room for a number for each merge.
    unsafe fn link(&self, pieces: Pieces, mut chains: Buffer<u64>) -> Result<()> {
        let (device, count) = (&self.device, self.parents.len());
        let piece_count = pieces.starts[pieces.starts.len() - 1] + 1;
        let chain_starts = device.allocate(piece_count)?;
        let mut arguments = Chaining {
            edge_pieces: pieces.edge_pieces.pointer(),
            piece_firsts: pieces.firsts.pointer(),
            pieces_above: pieces.above.pointer(),
            point_parents: self.point_parents.pointer(),
            chains: chains.pointer(),
            chain_starts: chain_starts.pointer(),
            parents: self.parents.pointer(),
            sizes: self.sizes.pointer(),
            count: count as u64,
            ..Zeroable::zeroed()
        };
        unsafe { device.run(step!(HIERARCHY, find_chains), count, arguments) }?;
        let order = device.sort(&mut chains, piece_count.next_power_of_two().ilog2())?;
        (arguments.chains, arguments.order) = (chains.pointer(), order.pointer());
        unsafe {
            device.run(step!(HIERARCHY, link_chains), count, arguments)?;
            device.run(step!(HIERARCHY, count_points), count + 1, arguments)?;
        }
        let starts = device.adopt(pieces.starts.iter().map(|&piece| piece as u32).collect())?;
        let mut places =
            device.release(unsafe { device.gather(chain_starts.view(), starts.view()) }?)?;
        places.push(count as u32);
        places.windows(2).try_for_each(|level| unsafe {
            let sums = device.allocate((level[1] - level[0]) as usize)?;
            let arguments = Chaining { sums: sums.pointer(), first: level[0].into(), ..arguments };
            device.run(step!(HIERARCHY, fetch_sizes), sums.len(), arguments)?;
            scan(device, &sums)?;
            device.run(step!(HIERARCHY, add_up_chains), sums.len(), arguments)
        })
    }

    pub fn merges(&self) -> Merges {
        Merges {
            point_parents: self.point_parents.pointer(),
            parents: self.parents.pointer(),
            heights: self.heights.pointer(),
            sizes: self.sizes.pointer(),
            points: self.points() as u64,
        }
    }

    /// As SciPy's `linkage` returns it.
    pub fn linkage(&self) -> Result<Vec<[f64; 4]>> {
        let (device, rows) = (&self.device, self.device.zeros(self.parents.len())?);
        let arguments =
            Tabulating { merges: self.merges(), rows: rows.pointer(), ..Zeroable::zeroed() };
        for step in [step!(HIERARCHY, enter_later_children), step!(HIERARCHY, finish_rows)] {
            // SAFETY: every node but the last has a parent, and that has a row.
            unsafe { device.run(step, 2 * rows.len(), arguments) }?;
        }
        device.release(rows)
    }

    /// Each point's cluster after the first `merges`, numbered in order of lowest point.
    pub fn labels_after(&self, merges: usize) -> Result<Vec<i64>> {
        let (device, points, [u, v]) = (&self.device, self.points(), &self.ends);
        let mut sets = Sets::new(device, points as u32)?;
        // SAFETY: the ends are points.
        sets.join(
            unsafe { EdgeView::of_ends(points as u32, u.view(), v.view()) }.slice(0..merges),
        )?;
        let (numbers, labels) = (sets.into_numbers()?, device.allocate(points)?);
        let arguments = Tabulating {
            numbers: numbers.pointer(),
            labels: labels.pointer(),
            ..Zeroable::zeroed()
        };
        // SAFETY: each point has a number and a label.
        unsafe { device.run(step!(HIERARCHY, widen_labels), points, arguments) }?;
        device.release(labels)
    }
}
