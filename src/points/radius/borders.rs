//! What happens to groups at the borders of domains, and the labels that follow from it.

use rayon::prelude::*;

use super::numbering::Groups;
use crate::Result;
use crate::device::{Device, EdgeView, Flags, NONE, Reduction, Spill, UnionFind, View, ViewMut};
use crate::model::{AtomicBits, Bits};
use crate::points::domains::{Owner, Split};
use crate::points::index::Index;
use crate::points::kernels::{
    self, ChooseOffersArgs, LinkSetsArgs, NameSetsArgs, Offer, Traveller,
};
use crate::points::rows::HeldRows;
use crate::points::tuning::CPU_TASK;

/// What one worker has found there.
pub struct Borders {
    /// Pairs of the names of sets that are one.
    links: Spill<u32>,
    /// The name and the size of each set that comes near a border, if sizes matter.
    sizes: Vec<[u32; 2]>,
    /// Core points that border points might go to, and their rows.
    offers: Spill<Offer>,
    offered_rows: Spill<u32>,
}

impl Borders {
    pub fn new(device: &Device) -> Result<Self> {
        let (links, offered_rows) = (Spill::zeros(device, 0)?, Spill::zeros(device, 0)?);
        Ok(Self { links, sizes: Vec::new(), offers: Spill::zeros(device, 0)?, offered_rows })
    }

    pub fn note_sizes(&mut self, cores: &[Traveller]) {
        let cores = cores.par_iter().with_min_len(CPU_TASK);
        self.sizes = cores.map(|it| [it.group, it.group_size]).collect();
        self.sizes.dedup();
        self.sizes.par_sort_unstable();
        self.sizes.dedup();
    }

    /// Between each of these `names` and that of the host which is its anchor.
    pub fn note_links(
        &mut self,
        device: &Device,
        (names, anchors): (View<u32>, View<u32>),
        host_names: View<u32>,
    ) -> Result<()> {
        let arguments = LinkSetsArgs { names, anchors, host_names, ..Default::default() };
        let chosen = device.select(kernels::flag_joined_sets, names.len(), arguments)?;
        let mut links = device.allocate(2 * chosen.len())?;
        let arguments =
            LinkSetsArgs { chosen: chosen.view(), links: links.view_mut(), ..arguments };
        device.run(kernels::list_joined_sets, chosen.len(), arguments)?;
        self.links.push(links.view())
    }

    /// Of the border points among so many of an index's skin, or of its guests.
    pub fn note_offers(
        &mut self,
        owner: &Owner,
        index: &Index,
        count: usize,
        arguments: NameSetsArgs,
    ) -> Result<()> {
        let device = owner.device;
        let chosen = device.select(kernels::flag_border_points, count, arguments)?;
        let (mut offers, mut rows) =
            (device.allocate(chosen.len())?, device.allocate(chosen.len())?);
        let arguments = NameSetsArgs {
            chosen: chosen.view(),
            offers: offers.view_mut(),
            offered_rows: rows.view_mut(),
            ..arguments
        };
        device.run(kernels::list_offers, chosen.len(), arguments)?;
        let rows =
            device.gather_rows(index.points().rows().values.cast(), owner.width(), rows.view())?;
        self.offers.push(offers.view()).and_then(|()| self.offered_rows.push(rows.view()))
    }
}

/// What all workers have found, on a process that gets any labels.
#[derive(Default)]
pub struct Gathered {
    links: Vec<u32>,
    sizes: Vec<[u32; 2]>,
    offers: Vec<Offer>,
    offered_rows: Vec<u32>,
}

impl Gathered {
    /// All processes call this together.
    pub fn of(split: &Split, of_workers: Vec<Borders>) -> Result<Self> {
        let mut all = Self::default();
        for Borders { links, sizes, offers, offered_rows } in of_workers {
            all.links.extend_from_slice(&split.collect_for_rows(links.on_host()?)?);
            all.sizes.extend_from_slice(&split.collect_for_rows(&sizes)?);
            all.offers.extend_from_slice(&split.collect_for_rows(offers.on_host()?)?);
            all.offered_rows.extend_from_slice(&split.collect_for_rows(offered_rows.on_host()?)?);
        }
        Ok(all)
    }

    /// The groups of the points that this process holds, from the `names` that they got in their domains.
    /// A core point has a mark other than `NONE` in `cores`. All processes call this together.
    pub fn label(
        self,
        split: &Split,
        mut names: Vec<u32>,
        cores: Option<Vec<u32>>,
        min_size: u64,
    ) -> Result<Groups> {
        let (host, first_id) = (Device::host(), split.held().start);
        self.take_offers(split, &mut names)?;
        let count = if split.gets_rows() { split.count } else { 0 };
        let rename = self.renaming(count, min_size)?;
        let firsts = AtomicBits::zeros(count);
        names.par_iter_mut().enumerate().with_min_len(CPU_TASK).for_each(|(row, name)| {
            *name = rename(*name);
            if *name as usize == first_id + row {
                firsts.set(first_id + row);
            }
        });
        let mut firsts = firsts.into_bits().into_words();
        if split.shards.is_some_and(|it| it.keeps_own_rows) {
            let own = &firsts;
            let add_up = |member: &crate::engine::Member| {
                let mut all = own.clone();
                member.all_reduce(host, ViewMut::of_mut(&mut all), Reduction::Sum).map(|()| all)
            };
            firsts = split.team.each(add_up)?.swap_remove(0);
        }
        let numbers = Bits::from_words(firsts).into_ranks();
        let label = |name: u32| if name == NONE { -1 } else { numbers.of(name).into() };
        let labels =
            host.adopt(names.into_par_iter().with_min_len(CPU_TASK).map(label).collect())?;
        let flags = |marks: Vec<u32>| {
            Flags::of_bits(host, Bits::from_fn(marks.len(), |it| marks[it] != NONE))
        };
        Ok(Groups { device: host.clone(), labels, cores: cores.map(flags).transpose()? })
    }

    /// Gives each border point near a border the name of its nearest core point.
    fn take_offers(&self, split: &Split, names: &mut [u32]) -> Result<()> {
        if self.offers.is_empty() {
            return Ok(());
        }
        let host = Device::host();
        let rows =
            HeldRows::new(host, split.space.with_rows(host, &[View::of(&self.offered_rows)])?)?;
        let order =
            host.sort(&mut host.adopt(self.offers.iter().map(|it| it.id.into()).collect())?, 32)?;
        let arguments = ChooseOffersArgs {
            rows: rows.rows(),
            offers: View::of(&self.offers),
            order: order.view(),
            names: ViewMut::of_mut(names),
            first_id: split.held().start as u64,
        };
        host.run(kernels::choose_offers, order.len(), arguments)
    }

    /// From a set's name to that of its group, or to `NONE` if that has fewer than `min_size` core points.
    /// Names are below `count`.
    fn renaming(&self, count: usize, min_size: u64) -> Result<impl Fn(u32) -> u32 + Sync + use<>> {
        let (host, is_open) = (Device::host(), AtomicBits::zeros(count));
        let names = self.links.par_iter().chain(self.sizes.par_iter().map(|[name, _]| name));
        names.with_min_len(CPU_TASK).for_each(|&name| is_open.set(name as usize));
        let is_open = is_open.into_bits();
        let (names, places) = (is_open.gather(|name| name as u32), is_open.clone().into_ranks());
        let ends = self.links.par_chunks(2).with_min_len(CPU_TASK);
        let (u, v): (Vec<_>, Vec<_>) = ends.map(|it| (places.of(it[0]), places.of(it[1]))).unzip();
        let mut sets = UnionFind::new(host, names.len() as u32)?;
        sets.join(EdgeView::of_ends(names.len() as u32, View::of(&u), View::of(&v)))?;
        let roots = host.release(sets.into_roots()?)?;
        let mut sizes = vec![u64::from(min_size <= 1); names.len()];
        for &[name, size] in &self.sizes {
            sizes[roots[places.of(name) as usize] as usize] += u64::from(size);
        }
        let name = |&root: &u32| {
            if sizes[root as usize] >= min_size { names[root as usize] } else { NONE }
        };
        let renamed: Vec<u32> = roots.par_iter().with_min_len(CPU_TASK).map(name).collect();
        Ok(move |name: u32| match name != NONE && is_open.get(name as usize) {
            true => renamed[places.of(name) as usize],
            false => name,
        })
    }
}
