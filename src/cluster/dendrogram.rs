//! A tree's merges, from the first to the last, by kernels/cluster/dendrogram.h.

use super::forest::{DeviceForest, labels_of};
use super::kernels::{self, ChainArgs, ContractArgs, LinkageArgs, Merges};
use crate::Result;
use crate::device::{Buffer, Device, EdgeView, UnionFind, View, scan};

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
struct Supervertices {
    edge_supers: Buffer<u32>,
    firsts: Buffer<u32>,
    above: Buffer<u32>,
    /// Each level's first supervertex.
    starts: Vec<usize>,
}

impl Dendrogram {
    /// Of a forest with a vertex. Its trees are merged last, at infinite height.
    pub fn of(forest: DeviceForest) -> Result<Self> {
        let (DeviceForest { device, edges, .. }, (keys, heights)) = (forest, forest.weigh()?);
        let (count, merges) = (edges.len(), keys.len());
        if count == merges {
            return Self::new(forest, [edges.u, edges.v], heights.view(), keys);
        }
        let mut sets = UnionFind::new(device, edges.vertices)?;
        sets.join(edges)?;
        let (roots, mut u, mut v) =
            (sets.lowest_members()?, device.zeros(merges)?, device.allocate(merges)?);
        // With an edge from vertex 0 to each other root, it is a tree.
        device.copy(u.view_mut().slice(0..count), edges.u)?;
        device.copy(v.view_mut().slice(0..count), edges.v)?;
        device.copy(v.view_mut().slice(count..merges), roots.view().slice(1..roots.len()))?;
        drop(roots);
        Self::new(forest, [u.view(), v.view()], heights.view(), keys)
    }

    /// The edges are a tree on the vertices from 0.
    fn new(
        DeviceForest { device, worker, .. }: DeviceForest,
        [u, v]: [View<u32>; 2],
        heights: View<f64>,
        mut keys: Buffer<u64>,
    ) -> Result<Self> {
        let (count, order) = (keys.len(), device.sort_with(worker, &mut keys, 64)?);
        let mut dendrogram = Self {
            device: device.clone(),
            ends: [device.gather(u, order.view())?, device.gather(v, order.view())?],
            heights: device.gather(heights, order.view())?,
            point_parents: device.allocate(count + 1)?,
            parents: device.allocate(count)?,
            sizes: device.zeros(count)?,
        };
        drop(order);
        if count > 0 {
            let supervertices = dendrogram.contract()?;
            dendrogram.link(worker, supervertices, keys)?;
        }
        device.synchronize().map(|()| dendrogram)
    }

    pub fn points(&self) -> usize {
        self.point_parents.len()
    }

    fn contract(&mut self) -> Result<Supervertices> {
        let (device, points) = (&self.device, self.points());
        // Each level has at most half the vertices of the one before.
        let mut supervertices = Supervertices {
            edge_supers: device.allocate(points - 1)?,
            firsts: device.allocate(points)?,
            above: device.allocate(points)?,
            starts: Vec::new(),
        };
        let [u, v] = &self.ends;
        let mut level =
            [device.copy_of(u.view())?, device.copy_of(v.view())?, device.counting(points - 1)?];
        let (all_firsts, all_above) =
            (supervertices.firsts.view_mut(), supervertices.above.view_mut());
        let mut numbering = ContractArgs {
            firsts: self.point_parents.view_mut(),
            edge_supers: supervertices.edge_supers.view_mut(),
            ..Default::default()
        };
        loop {
            let (edges, vertices) = (level[0].len(), level[0].len() + 1);
            device.run(kernels::forget_firsts, vertices, numbering)?;
            if edges == 0 {
                return Ok(supervertices);
            }
            let (mut links, [u, v, ranks]) =
                (device.allocate(vertices)?, level.each_ref().map(Buffer::view));
            let arguments = ContractArgs { u, v, ranks, links: links.view_mut(), ..numbering };
            device.run(kernels::pick_first_edges, edges, arguments)?;
            let roots = device.flag(kernels::link_vertices, vertices, arguments)?;
            let unpicked = device.flag(kernels::flag_unpicked, edges, arguments)?;
            device.climb(arguments.links)?;
            let (roots, unpicked) = (roots.ranks(device)?, unpicked.ranks(device)?);
            let column = || device.allocate(unpicked.count);
            let mut next = [column()?, column()?, column()?];
            let [next_u, next_v, next_ranks] = next.each_mut().map(Buffer::view_mut);
            let arguments = ContractArgs {
                roots: roots.ranked(),
                unpicked: unpicked.ranked(),
                next_u,
                next_v,
                next_ranks,
                ..arguments
            };
            device.run(kernels::number_supervertices, vertices, arguments)?;
            device.run(kernels::contract_edges, edges, arguments)?;
            let first = *supervertices.starts.push_mut(numbering.first_super as usize);
            numbering.firsts = all_firsts.slice(first..first + roots.count);
            numbering.supers_above = all_above.slice(first..first + roots.count);
            numbering.first_super += roots.count as u64;
            level = next;
        }
    }

    /// `chains` is room for a number for each merge.
    fn link(
        &mut self,
        worker: &Device,
        supervertices: Supervertices,
        mut chains: Buffer<u64>,
    ) -> Result<()> {
        let (device, count) = (&self.device, self.parents.len());
        let super_count = supervertices.starts[supervertices.starts.len() - 1] + 1;
        let mut chain_starts = device.allocate(super_count)?;
        let tree = ChainArgs {
            edge_supers: supervertices.edge_supers.view(),
            super_firsts: supervertices.firsts.view(),
            supers_above: supervertices.above.view(),
            point_parents: self.point_parents.view(),
            parents: self.parents.view_mut(),
            sizes: self.sizes.view_mut(),
            count: count as u64,
            ..Default::default()
        };
        device.run(kernels::find_chains, count, ChainArgs { chains: chains.view_mut(), ..tree })?;
        let order =
            device.sort_with(worker, &mut chains, super_count.next_power_of_two().ilog2())?;
        let arguments = ChainArgs { chains: chains.view_mut(), order: order.view(), ..tree };
        device.run(
            kernels::link_chains,
            count,
            ChainArgs { chain_starts: chain_starts.view_mut(), ..arguments },
        )?;
        device.run(kernels::count_points, count + 1, arguments)?;
        let starts = device
            .adopt(supervertices.starts.iter().map(|&supervertex| supervertex as u32).collect())?;
        let mut places = device.release(device.gather(chain_starts.view(), starts.view())?)?;
        places.push(count as u32);
        places.windows(2).try_for_each(|level| {
            let mut sums = device.allocate((level[1] - level[0]) as usize)?;
            let (sums, chain_starts) = (sums.view_mut(), chain_starts.view_mut());
            let arguments = ChainArgs { sums, chain_starts, first: level[0].into(), ..arguments };
            device.run(kernels::fetch_sizes, sums.len(), arguments)?;
            scan(device, sums)?;
            device.run(kernels::add_up_chains, sums.len(), arguments)
        })
    }

    pub fn merges(&self) -> Merges<'_> {
        Merges {
            point_parents: self.point_parents.view(),
            parents: self.parents.view(),
            heights: self.heights.view(),
            sizes: self.sizes.view(),
            points: self.points() as u64,
        }
    }

    /// As SciPy's `linkage` returns it.
    pub fn linkage(&self) -> Result<Buffer<[f64; 4]>> {
        let (device, merges, [u, v]) = (&self.device, self.parents.len(), &self.ends);
        let (mut rows, mut children) =
            (device.allocate::<[f64; 4]>(merges)?, device.zeros(2 * merges)?);
        let arguments = LinkageArgs {
            merges: self.merges(),
            u: u.view(),
            v: v.view(),
            children: children.view_mut(),
            rows: rows.view_mut().cast(),
        };
        // The last merge has no parent.
        device.run(kernels::enter_children, merges.saturating_sub(1), arguments)?;
        device.run(kernels::write_linkage, merges, arguments)?;
        Ok(rows)
    }

    /// Each point's cluster after the first `merges`, numbered in order of lowest point.
    pub fn labels_after(&self, merges: usize) -> Result<Buffer<i64>> {
        let [u, v] = &self.ends;
        let edges = EdgeView::of_ends(self.points() as u32, u.view(), v.view());
        labels_of(&self.device, edges.slice(0..merges), 1)
    }
}
