//! Cores that lie far beyond the lists of a tree. Visitors would carry lists of that length, so a domain
//! instead takes in the points around it, and counts its way to the cores as one device does.

use super::owner::Owner;
use super::party::Party;
use crate::Result;
use crate::device::{Buffer, Device, Spill, View};
use crate::points::cores::find_cores;
use crate::points::kernels::{self, FaceArgs, Rows};
use crate::points::searcher::Searcher;
use crate::points::tuning;

impl Owner<'_> {
    /// Lowers the `cores` of the `unsure` points, which are their bounds. A core is the key to the `k`-th
    /// nearest other. Returns those whose cores may still be too high. All workers call this together.
    pub(super) fn lower_cores(
        &mut self,
        k: usize,
        cores: &mut Spill<f64>,
        unsure: Party,
    ) -> Result<Party> {
        if self.domains.axes == 0 {
            return Ok(unsure);
        }
        self.unload();
        let (device, width, mut rest) = (self.device, self.width(), Party::new(self.device, 0)?);
        for domain in self.own.clone() {
            let (range, slots) = (unsure.from(domain), self.slots(domain));
            let mut travellers = unsure.travellers.on_host()?[range.clone()].to_vec();
            let mut bounds = Vec::from_iter(travellers.iter().map(|it| it.bound));
            bounds.sort_unstable_by(f64::total_cmp);
            let mut sure_up_to = f64::NEG_INFINITY;
            if let Some((halo, reach)) = self.halo(domain - self.own.start, &bounds)? {
                let own = &self.points.rows.on_host()?[slots.start * width..slots.end * width];
                let index = self.index_of(&[View::of(own), halo.view()])?;
                let mut found = device.allocate(index.ids().len())?;
                find_cores(&index, k, &mut found)?;
                let found = device
                    .release(device.gather(found.view(), device.inverse(index.ids())?.view())?)?;
                let cores = cores.on_host_mut()?;
                for point in &mut travellers {
                    point.bound = found[point.slot as usize - slots.start];
                    cores[point.slot as usize] = point.bound;
                }
                sure_up_to = reach;
            }
            let rows = unsure.rows.on_host()?[range.start * width..range.end * width].chunks(width);
            let open = travellers.iter().zip(rows).filter(|(it, _)| it.bound > sure_up_to);
            let (travellers, rows): (Vec<_>, Vec<_>) = open.map(|(&it, row)| (it, row)).unzip();
            rest.travellers.push(View::of(&travellers))?;
            rest.rows.push(View::of(&rows.concat()))?;
        }
        Ok(rest)
    }

    /// The rows around the domain of this turn, and the key that they reach, which is as many of the
    /// sorted `bounds` as there is room for.
    fn halo(&self, turn: usize, bounds: &[f64]) -> Result<Option<(Buffer<u32>, f64)>> {
        let (host, member, mut halo) = (Device::host(), self.member, None);
        for percent in tuning::HALO_PERCENTILES {
            let is_wanted = halo.is_none() && !bounds.is_empty();
            let reach = is_wanted.then(|| bounds[(bounds.len() - 1) * percent / 100]);
            let reaches = member.share(reach.map(f64::to_bits))?;
            let domain_of = |rank: usize| rank * self.own.len() + turn;
            let near = |(rank, reach): (usize, &Option<u64>)| match reach {
                Some(bits) => self.slots_near(domain_of(rank), f64::from_bits(*bits)),
                None => Ok(Vec::new()),
            };
            let mut sent = reaches.iter().enumerate().map(near).collect::<Result<Vec<_>>>()?;
            let counts = member.share(Vec::from_iter(sent.iter().map(Vec::len)))?;
            let fits = |rank: usize| {
                let own = self.points.sizes[domain_of(rank)];
                let all = own + counts.iter().map(|it| it[rank]).sum::<usize>();
                all <= tuning::MOST_HALO_DOMAINS * own
                    && self.room.footprint.bytes(all as u32, 32) <= self.room.memory
            };
            sent.iter_mut()
                .enumerate()
                .filter(|(rank, _)| !fits(*rank))
                .for_each(|(_, it)| it.clear());
            let lengths = Vec::from_iter(sent.iter().map(|it| it.len() * self.width()));
            let rows = host.gather_rows(
                self.points.rows.view(host)?,
                self.width(),
                View::of(&sent.concat()),
            )?;
            let received = member.all_to_all(host, rows.view(), &lengths)?.0;
            if let Some(reach) = reach.filter(|_| fits(member.rank())) {
                halo = Some((received, reach));
            }
        }
        Ok(halo)
    }

    /// This worker's points within a key of a domain, but for that domain's own.
    fn slots_near(&self, domain: usize, reach: f64) -> Result<Vec<u32>> {
        let (host, space, width, mut near) = (Device::host(), self.space, self.width(), Vec::new());
        let is_near =
            |&own: &usize| own != domain && !self.domains.are_apart(space, [own, domain], reach);
        for slots in self.own.clone().filter(is_near).map(|own| self.slots(own)) {
            let values = self.points.rows.view(host)?.slice(slots.start * width..slots.end * width);
            let rows = Rows {
                values: values.bytes(),
                sides: View::of(&space.sides),
                ..space.array.rows(space.norm())
            };
            let arguments =
                FaceArgs { rows, faces: self.domains.box_of(domain), reach, ..Default::default() };
            let chosen = host.select(kernels::flag_halo, slots.len(), arguments)?;
            near.extend(chosen.view().on_host().iter().map(|row| row + slots.start as u32));
        }
        Ok(near)
    }
}
