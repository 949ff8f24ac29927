//! Travellers that gather their nearest points in the domains of all workers.

use super::owner::{Labels, Owner, Resident};
use super::party::Party;
use super::route::Arrivals;
use crate::Result;
use crate::device::{Buffer, Device, View};
use crate::points::index::Visitors;
use crate::points::kernels::{self, Destinations, ExportListsArgs, Neighbour, UnpackArgs};
use crate::points::searcher::{Filter, Request, Searcher};
use crate::points::tuning;

pub type Labelling<'a> = dyn Fn(&Resident) -> Result<Labels> + 'a;

/// How travellers search. It is the same for all workers.
#[derive(Clone, Copy)]
pub struct Tour<'a> {
    pub destinations: Destinations,
    pub labels: Option<&'a Labelling<'a>>,
    /// Whether the tags are groups, and a traveller looks only for points of other groups.
    pub avoids_own_group: bool,
    pub most_branches: u32,
}

impl Tour<'_> {
    pub const ABROAD: Self = Self {
        destinations: Destinations::Abroad,
        labels: None,
        avoids_own_group: false,
        most_branches: u32::MAX,
    };
}

impl Owner<'_> {
    /// How many visitors with lists of `k` a domain serves at a time.
    pub fn visitor_batch(&self, k: usize) -> usize {
        self.room.footprint.visitors(self.spare, k)
    }

    /// Improves the party's lists. All workers call this together.
    pub(super) fn tour(&mut self, party: &mut Party, tour: Tour) -> Result<()> {
        let (k, batch) = (party.k, self.visitor_batch(party.k));
        self.route(party, tour.destinations, batch, |owner, _, arrivals| {
            owner.visit(arrivals.domain, |owner, domain| domain.serve(owner, arrivals, k, tour))
        })?;
        self.resident.iter_mut().for_each(|it| it.labels = None);
        Ok(())
    }

    /// Fills empty lists, from each traveller's own domain and then from the others.
    pub(super) fn tour_from_home(&mut self, party: &mut Party) -> Result<()> {
        party.start_lists(self.device)?;
        self.tour(party, Tour { destinations: Destinations::Home, ..Tour::ABROAD })?;
        self.tour(party, Tour::ABROAD)
    }

    /// Lowers each traveller's bound to its `k`-th nearest point, where it is among its own. The lists are
    /// held for a batch at a time. All workers call this together.
    pub fn bound_by_nearest(&mut self, party: &mut Party, k: usize) -> Result<()> {
        let (host, width) = (Device::host(), self.width());
        let size = (tuning::TOURING_PLACES / k).max(1);
        let mut batch = Party::new(self.device, k)?;
        let longest = self.member.share(party.len())?.into_iter().max().unwrap_or(0);
        for first in (0..longest).step_by(size) {
            let range = first.min(party.len())..(first + size).min(party.len());
            batch.refill(party, range.clone(), width)?;
            self.tour_from_home(&mut batch)?;
            party.travellers.store(range.start, batch.travellers.view(host)?)?;
        }
        Ok(())
    }
}

impl Labels {
    fn filter(&self, tour: Tour) -> Filter<'_> {
        let groups = if tour.avoids_own_group { self.tags.view() } else { View::default() };
        Filter { groups, cores: self.cores.view() }
    }
}

impl Resident<'_> {
    /// The `k` nearest of its points to each visitor.
    fn serve(
        &mut self,
        owner: &Owner,
        Arrivals { travellers, rows, .. }: Arrivals,
        k: usize,
        tour: Tour,
    ) -> Result<Buffer<Neighbour>> {
        if let (None, Some(label)) = (&self.labels, tour.labels) {
            let labels = label(self)?;
            if tour.avoids_own_group {
                self.index.prepare(labels.filter(tour))?;
            }
            self.labels = Some(labels);
        }
        let (device, count, labels) = (owner.device, travellers.len(), self.labels.as_ref());
        let filter = labels.map_or_else(Filter::default, |it| it.filter(tour));
        let like = |column: usize| if column == 0 { 0 } else { count };
        let (mut bounds, mut groups, mut cores) = (
            device.allocate(count)?,
            device.allocate(like(filter.groups.len()))?,
            device.allocate(like(filter.cores.len()))?,
        );
        let arguments = UnpackArgs {
            travellers: travellers.view(),
            bounds: bounds.view_mut(),
            cores: cores.view_mut(),
            groups: groups.view_mut(),
            ..Default::default()
        };
        device.run(kernels::unpack_travellers, count, arguments)?;
        let points = owner.hold(&[rows.view()])?;
        drop((travellers, rows));
        let request = Request {
            bounds: bounds.view(),
            filter: Filter { groups: groups.view(), cores: cores.view() },
            most_branches: tour.most_branches,
            ..Request::nearest(View::default(), k)
        };
        let (order, lists) = self.index.search_for(Visitors { points, request }, filter)?;
        let mut replies = device.allocate(count * k)?;
        let arguments = ExportListsArgs {
            keys: lists.keys.view(),
            others: lists.others.view(),
            k: k as u64,
            ids: self.ids.view(),
            tags: labels.map_or_else(View::default, |it| it.tags.view()),
            first_tag: labels.map_or(0, |it| it.first_tag) as u64,
            order: order.view(),
            lists: replies.view_mut(),
            ..Default::default()
        };
        device.run(kernels::write_replies, count * k, arguments).map(|()| replies)
    }
}
