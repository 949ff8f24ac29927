//! Points that visit the domains of all workers, and gather their neighbours there.

use rayon::prelude::*;

use super::owner::Owner;
use super::split::Domains;
use crate::Result;
use crate::device::{Buffer, Device, NONE, View, ViewMut};
use crate::model::starts;
use crate::points::footprint::Footprint;
use crate::points::index::{Index, Visitors};
use crate::points::kernels::{self, ExportListsArgs, Neighbour, Reply, TourArgs, Traveller};
use crate::points::rows::HeldRows;
use crate::points::searcher::{Filter, Request, Searcher};
use crate::points::tuning::{self, CPU_TASK};
use crate::points::{Lists, Space};

/// One worker's travellers, each with a list of `k` places.
pub struct Party {
    pub k: usize,
    pub travellers: Vec<Traveller>,
    pub lists: Vec<Neighbour>,
}

/// What the rows of a domain have in a search among other groups. There may be no cores.
pub struct Labels<'a> {
    /// Indices into `names`.
    pub groups: &'a [u32],
    pub names: &'a [u32],
    pub cores: &'a [f64],
}

/// How travellers search. It is the same for all workers.
#[derive(Clone, Copy)]
pub struct Tour<'a> {
    /// The points that the travellers' ids are of.
    pub source: &'a Space<'a>,
    /// Whether they visit their own domains, or the others.
    pub stays_home: bool,
    /// Those of each of the worker's domains, if there are groups.
    pub labels: Option<&'a dyn Fn(usize) -> Labels<'a>>,
    pub most_branches: u32,
}

impl<'a> Tour<'a> {
    pub fn abroad(source: &'a Space<'a>) -> Self {
        Self { source, stays_home: false, labels: None, most_branches: u32::MAX }
    }
}

impl Traveller {
    pub fn new(id: u32, home: u32, row: u32) -> Self {
        Self { core: 0.0, bound: f64::INFINITY, id, group: 0, home, row }
    }
}

impl Party {
    /// With empty lists.
    pub fn new(travellers: Vec<Traveller>, k: usize) -> Self {
        let empty =
            |place: usize| Neighbour { key: travellers[place / k].bound, id: NONE, group: NONE };
        let lists =
            (0..travellers.len() * k).into_par_iter().with_min_len(CPU_TASK).map(empty).collect();
        Self { k, travellers, lists }
    }

    pub fn ids(&self) -> Vec<u32> {
        self.travellers.iter().map(|it| it.id).collect()
    }

    /// Adds some positions of a domain, with the lists that they have there.
    pub fn add(
        &mut self,
        (domain, ids): (usize, &[u32]),
        index: &Index,
        lists: &Lists,
        positions: &Buffer<u32>,
    ) -> Result<()> {
        let device = index.device();
        let rows = device.release(device.gather(index.ids().view(), positions.view())?)?;
        let traveller = |row: u32| Traveller::new(ids[row as usize], domain as u32, row);
        self.travellers.par_extend(rows.into_par_iter().with_min_len(CPU_TASK).map(traveller));
        let len = positions.len() * lists.k;
        let mut found = device.allocate(len)?;
        device.run(
            kernels::list_neighbours,
            len,
            ExportListsArgs { lists: found.view_mut(), ..in_order(index, lists, positions) },
        )?;
        let found = device.release(found)?;
        self.lists.par_extend(
            found.into_par_iter().with_min_len(CPU_TASK).map(|it| it.named(ids, |_| NONE)),
        );
        Ok(())
    }
}

impl Neighbour {
    /// From a row of a domain to its id and its group.
    fn named(self, ids: &[u32], group: impl Fn(usize) -> u32) -> Self {
        match self.id {
            NONE => self,
            row => Self { id: ids[row as usize], group: group(row as usize), ..self },
        }
    }
}

fn in_order<'a>(index: &'a Index, lists: &'a Lists, order: &'a Buffer<u32>) -> ExportListsArgs<'a> {
    ExportListsArgs {
        keys: lists.keys.view(),
        others: lists.others.view(),
        k: lists.k as u64,
        rows: index.ids().view(),
        order: order.view(),
        ..Default::default()
    }
}

/// The filled places of the lists, in this order of them, with the neighbours' rows as their ids.
fn replies_of(index: &Index, lists: &Lists, order: &Buffer<u32>) -> Result<Vec<Reply>> {
    let (device, len, arguments) =
        (index.device(), lists.keys.len(), in_order(index, lists, order));
    let filled = device
        .flagged(&device.flag(kernels::flag_filled_places, len, arguments)?.ranks(device)?, len)?;
    let mut replies = device.allocate(filled.len())?;
    let arguments =
        ExportListsArgs { filled: filled.view(), replies: replies.view_mut(), ..arguments };
    device.run(kernels::list_replies, filled.len(), arguments)?;
    device.release(replies)
}

impl Domains<'_> {
    /// The party's rows of `source`, if there are boxes to hold them against.
    pub fn places_of(&self, party: &Party, source: &Space) -> Result<Option<HeldRows<'static>>> {
        let rows = || HeldRows::new(Device::host(), source.subset(&party.ids())?);
        (self.axes > 0 && !party.travellers.is_empty()).then(rows).transpose()
    }

    /// Those of a party whose lists a domain could improve, and whose home it is or is not.
    pub fn visitors(
        &self,
        party: &mut Party,
        places: &Option<HeldRows>,
        domain: usize,
        is_home: bool,
    ) -> Result<Vec<u32>> {
        let (host, count) = (Device::host(), party.travellers.len());
        let Some(&lowest_id) = self.members[domain].first() else { return Ok(Vec::new()) };
        let arguments = TourArgs {
            rows: places.as_ref().map(HeldRows::rows).unwrap_or_default(),
            travellers: View::of(&party.travellers),
            lists: ViewMut::of_mut(&mut party.lists),
            k: party.k as u64,
            faces: self.box_of(domain),
            axes: self.axes as u64,
            domain: domain as u32,
            lowest_id,
            stay_home: is_home.into(),
            ..Default::default()
        };
        let flags = host.flag(kernels::flag_visitors, count, arguments)?;
        host.release(host.flagged(&flags.ranks(host)?, count)?)
    }
}

impl Owner<'_> {
    /// The last of each point's `k` nearest within its bound, where a point is among its own. The lists
    /// are held for a batch at a time. All workers call this together.
    pub fn last_neighbours(&mut self, points: &[Traveller], k: usize) -> Result<Vec<Neighbour>> {
        let (mut batches, mut lasts) =
            (points.chunks((tuning::TOURING_PLACES / k).max(1)), Vec::new());
        for _ in 0..self.member.share(batches.len())?.into_iter().max().unwrap_or(0) {
            let mut party = Party::new(batches.next().unwrap_or_default().to_vec(), k);
            for stays_home in [true, false] {
                self.tour(&mut party, Tour { stays_home, ..Tour::abroad(self.domains.space) })?;
            }
            lasts.extend(party.lists.chunks(k).map(|list| list[k - 1]));
        }
        Ok(lasts)
    }

    /// Improves the party's lists. In each turn, every worker receives the visitors of one of its
    /// domains, so what they find there spares them later visits. All workers call this together.
    pub fn tour(&mut self, party: &mut Party, tour: Tour) -> Result<()> {
        let (host, member, domains, k) = (Device::host(), self.member, self.domains, party.k);
        let (places, turns) = (domains.places_of(party, tour.source)?, self.own.len());
        // Going to and fro, a tour starts with the domain that is on the device.
        self.goes_backwards = !self.goes_backwards;
        for step in 0..turns {
            let turn = if self.goes_backwards { turns - 1 - step } else { step };
            let visitors_of = |rank: usize| {
                domains.visitors(party, &places, rank * turns + turn, tour.stays_home)
            };
            let chosen = (0..member.size()).map(visitors_of);
            let chosen = chosen.collect::<Result<Vec<_>>>()?;
            let (counts, chosen) = (Vec::from_iter(chosen.iter().map(Vec::len)), chosen.concat());
            let setting_out = |&number: &u32| Traveller {
                bound: party.lists[(number as usize + 1) * k - 1].key,
                row: number,
                ..party.travellers[number as usize]
            };
            let sent: Vec<_> = chosen.par_iter().with_min_len(CPU_TASK).map(setting_out).collect();
            let (visitors, senders) = member.all_to_all(host, View::of(&sent), &counts)?;
            let visitors = visitors.view().on_host();
            let mut replies = self.receive(self.own.start + turn, visitors, k, tour)?;
            let before = |visitor: usize| replies.partition_point(|it| it.visitor < visitor as u64);
            let counts =
                Vec::from_iter(starts(senders).windows(2).map(|it| before(it[1]) - before(it[0])));
            let all = replies.par_iter_mut().with_min_len(CPU_TASK);
            all.for_each(|it| it.visitor = visitors[it.visitor as usize].row.into());
            let (replies, counts) = match member.size() {
                1 => (host.adopt(replies)?, counts),
                _ => member.all_to_all(host, View::of(&replies), &counts)?,
            };
            // A traveller may have a reply from each worker, so those are merged one after another.
            for stretch in starts(counts).windows(2) {
                let arguments = TourArgs {
                    lists: ViewMut::of_mut(&mut party.lists),
                    k: k as u64,
                    replies: replies.view().slice(stretch[0]..stretch[1]),
                    ..Default::default()
                };
                host.run(kernels::merge_replies, arguments.replies.len(), arguments)?;
            }
        }
        Ok(())
    }

    /// What the visitors find in one of its domains, each under its place among them.
    fn receive(
        &mut self,
        domain: usize,
        visitors: &[Traveller],
        k: usize,
        tour: Tour,
    ) -> Result<Vec<Reply>> {
        if visitors.is_empty() {
            return Ok(Vec::new());
        }
        let (device, ids) = (self.member.device(), &self.domains.members[domain]);
        let (index, labels) = (self.load(domain)?, tour.labels.map(|of| of(domain)));
        let (mut groups, mut cores) = (device.allocate(0)?, device.allocate(0)?);
        if let Some(labels) = &labels {
            groups = index.arranged(labels.groups)?;
            groups =
                device.gather(device.copy_of(View::of(labels.names))?.view(), groups.view())?;
            cores = index.arranged(labels.cores)?;
            index.prepare(Filter { groups: groups.view(), cores: cores.view() })?;
        }
        let filter = Filter { groups: groups.view(), cores: cores.view() };
        let group = |row: usize| labels.as_ref().map_or(0, |it| it.names[it.groups[row] as usize]);
        let batch =
            Footprint::of(tour.source, device.is_gpu()).visitors(device.budget().available(), k);
        let mut replies = Vec::new();
        for (first, visitors) in (0..).step_by(batch).zip(visitors.chunks(batch)) {
            let some = |column: usize| if column == 0 { &[] } else { visitors };
            let groups = Vec::from_iter(some(groups.len()).iter().map(|it| it.group));
            let cores = Vec::from_iter(some(cores.len()).iter().map(|it| it.core));
            let (members, bounds): (Vec<_>, Vec<_>) =
                visitors.iter().map(|it| (it.id, it.bound)).unzip();
            let request = Request {
                bounds: View::of(&bounds),
                filter: Filter { groups: View::of(&groups), cores: View::of(&cores) },
                most_branches: tour.most_branches,
                ..Request::nearest(View::default(), k)
            };
            let points = HeldRows::new(device, tour.source.subset(&members)?)?;
            let (order, lists) = index.search_for(Visitors { points, request }, filter)?;
            let found = replies_of(index, &lists, &device.inverse(&order)?)?.into_par_iter();
            let named = |it: Reply| Reply {
                found: it.found.named(ids, group),
                visitor: first + it.visitor,
            };
            replies.par_extend(found.with_min_len(CPU_TASK).map(named));
        }
        Ok(replies)
    }
}
