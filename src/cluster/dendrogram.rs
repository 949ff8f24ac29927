//! A tree's merges, from the first to the last, by kernels/cluster/dendrogram.h.

use bytemuck::{Pod, Zeroable};

use super::forest::{DeviceForest, HIERARCHY, labels_of};
use crate::Result;
use crate::device::{Buffer, Device, EdgeView, Flags, Pointer, Ranked, Sets, View, scan, step};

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
    /// Of a forest with a vertex. Its trees are merged last, at infinite height.
    pub fn of(forest: DeviceForest) -> Result<Self> {
        let (DeviceForest { device, edges, .. }, (keys, heights)) = (forest, forest.weigh()?);
        let (count, merges) = (edges.len(), keys.len());
        if count == merges {
            // SAFETY: it is a tree.
            return unsafe { Self::new(device, [edges.u, edges.v], heights.view(), keys) };
        }
        let mut sets = Sets::new(device, edges.vertices)?;
        sets.join(edges)?;
        let (roots, u, v) =
            ({ sets }.lowest_members()?, device.zeros(merges)?, device.allocate(merges)?);
        // SAFETY: the buffers are new. With an edge from vertex 0 to each other root, it is a tree.
        unsafe {
            device.copy(u.view().slice(0..count), edges.u)?;
            device.copy(v.view().slice(0..count), edges.v)?;
            device.copy(v.view().slice(count..merges), roots.view().slice(1..roots.len()))?;
            drop(roots);
            Self::new(device, [u.view(), v.view()], heights.view(), keys)
        }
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
    pub fn linkage(&self) -> Result<Buffer<[f64; 4]>> {
        let (device, rows) = (&self.device, self.device.zeros(self.parents.len())?);
        let arguments = Tabulating { merges: self.merges(), rows: rows.pointer() };
        for step in [step!(HIERARCHY, enter_later_children), step!(HIERARCHY, finish_rows)] {
            // SAFETY: every node but the last has a parent, and that has a row.
            unsafe { device.run(step, 2 * rows.len(), arguments) }?;
        }
        Ok(rows)
    }

    /// Each point's cluster after the first `merges`, numbered in order of lowest point.
    pub fn labels_after(&self, merges: usize) -> Result<Buffer<i64>> {
        let [u, v] = &self.ends;
        // SAFETY: the ends are points.
        let edges = unsafe { EdgeView::of_ends(self.points() as u32, u.view(), v.view()) };
        labels_of(&self.device, edges.slice(0..merges), 1)
    }
}
