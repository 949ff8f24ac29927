//! Groups of points that are split into domains: each domain alone, and then the meetings along its
//! borders. A set of joined core points is named by its lowest id.

use super::borders::{Borders, Gathered};
use super::meetings::{Badges, meet, skin};
use super::numbering::{Groups, survey};
use super::within::Within;
use crate::Result;
use crate::device::{Flags, NONE, Spill, UnionFind, View};
use crate::engine::Run;
use crate::points::Indexed;
use crate::points::domains::{Column, Demand, Owner, Party, Resident, in_domains};
use crate::points::index::Index;
use crate::points::kernels::{self, EnlistArgs, NameSetsArgs};
use crate::points::searcher::Searcher;

/// The arrays that name a domain's sets, beside what joining them takes.
const NAMING_BYTES: u64 = 24;

/// `core_rule` is the key within which a core point has so many points, unless all are core points.
pub fn groups(
    points: &Indexed,
    key: f64,
    core_rule: Option<(f64, u64)>,
    min_size: u64,
    bytes_each: u64,
    run: &mut Run,
) -> Result<Groups> {
    let count = points.count() as usize;
    let k = core_rule.map_or(1, |(_, min_samples)| min_samples.min(count as u64) as usize);
    let passes = 1 + u64::from(core_rule.is_some());
    let demand = Demand { bytes_each: bytes_each + NAMING_BYTES, k, passes, is_by_row: true };
    in_domains(points, demand, run, |split| {
        let cored = if core_rule.is_some() { count } else { 0 };
        let (names, cores) = (Column::new(split, count, 1), Column::new(split, cored, 1));
        let borders = split.each(|owner| {
            let mut own_names = owner.column(true)?;
            let write = |owner: &Owner, own: &Spill<u32>, to: &Column<u32>| {
                let (ids, own) = (owner.points.ids.on_host()?, own.on_host()?);
                let mut slots = owner.own.clone().map(|domain| owner.slots(domain));
                slots.try_for_each(|slots| to.write(&ids[slots.clone()], &own[slots]))
            };
            if let Some((key, min_samples)) = core_rule {
                mark_cores(owner, key, min_samples, count, &mut own_names)?;
                write(owner, &own_names, &cores)?;
            }
            let mut joining = Joining {
                key,
                min_size,
                has_cores: core_rule.is_some(),
                cores: Party::within(owner.device, key)?,
                others: Party::within(owner.device, key)?,
                borders: Borders::new(owner.device)?,
            };
            owner.pass(|owner, domain| joining.at_home(owner, domain, &mut own_names))?;
            write(owner, &own_names, &names)?;
            drop(own_names);
            joining.abroad(owner)
        })?;
        let gathered = Gathered::of(split, borders)?;
        let cores = core_rule.map(|_| cores.complete(split, count)).transpose()?;
        gathered.label(split, names.complete(split, count)?, cores, min_size)
    })
}

/// Gives the name 0 to each point that has `min_samples` of all `count` within `key`, and none to the others.
fn mark_cores(
    owner: &mut Owner,
    key: f64,
    min_samples: u64,
    count: usize,
    names: &mut Spill<u32>,
) -> Result<()> {
    let (device, mut unsure) = (owner.device, Party::within(owner.device, key)?);
    owner.pass(|owner, domain| {
        let cores = Within::of_index(&mut domain.index, key).cores(min_samples)?;
        let mut marks = device.allocate(domain.len())?;
        let arguments = NameSetsArgs {
            order: domain.order(),
            cores: cores.view(),
            names: marks.view_mut(),
            ..Default::default()
        };
        device.run(kernels::mark_cores, domain.len(), arguments)?;
        names.store(domain.slots.start, marks.view())?;
        let near = skin(domain, key, cores.view())?;
        unsure.add(owner, domain, near.view(), EnlistArgs::default())
    })?;
    if min_samples <= count as u64 {
        owner.bound_by_nearest(&mut unsure, min_samples as usize)?;
        let (names, unsure) = (names.on_host_mut()?, unsure.travellers.on_host()?);
        unsure.iter().filter(|it| it.bound_id != NONE).for_each(|it| names[it.slot as usize] = 0);
    }
    Ok(())
}

struct Joining {
    key: f64,
    min_size: u64,
    /// Whether only some points are core points.
    has_cores: bool,
    /// The core points near a border, and the other points there.
    cores: Party,
    others: Party,
    borders: Borders,
}

impl Joining {
    /// Names a domain's points by their sets, and adds those near its borders to the parties.
    fn at_home(
        &mut self,
        owner: &Owner,
        domain: &mut Resident,
        names: &mut Spill<u32>,
    ) -> Result<()> {
        let (device, count, key) = (owner.device, domain.len(), self.key);
        let mut groups =
            if self.has_cores { domain.arranged(names) } else { device.allocate(count) }?;
        let marks = NameSetsArgs { groups: groups.view_mut(), ..Default::default() };
        let flag = |step| self.has_cores.then(|| device.flag(step, count, marks)).transpose();
        let (cores, others) = (flag(kernels::flag_grouped)?, flag(kernels::flag_ungrouped)?);
        let mut within = Within::of_index(&mut domain.index, key);
        let roots = within.join(cores.as_ref())?;
        let mut nearest_keys = device.allocate(if self.has_cores { count } else { 0 })?;
        let nearest = match &cores {
            Some(cores) => within.nearest_cores(cores, nearest_keys.view_mut())?,
            None => device.allocate(0)?,
        };
        let (ids, no_flags) = (domain.ids.view(), Default::default());
        let (lowest_ids, sizes) =
            survey(device, ids, roots.view(), nearest.view(), self.min_size, no_flags)?;
        let near = skin(domain, key, others.as_ref().map_or(View::default(), Flags::view))?;
        let mut is_open = Flags::zeros(device, count)?;
        let (mut by_row, mut group_sizes) = (device.allocate(count)?, device.allocate(count)?);
        let arguments = NameSetsArgs {
            order: domain.order(),
            roots: roots.view(),
            nearest: nearest.view(),
            nearest_keys: nearest_keys.view(),
            lowest_ids: lowest_ids.view(),
            sizes: sizes.view(),
            is_open: is_open.view_mut(),
            min_size: self.min_size,
            skin: near.view(),
            groups: groups.view_mut(),
            group_sizes: group_sizes.view_mut(),
            names: by_row.view_mut(),
            ids,
            ..Default::default()
        };
        device.run(kernels::open_sets, near.len(), arguments)?;
        device.run(kernels::name_sets, count, arguments)?;
        let near_others = match cores {
            Some(cores) => skin(domain, key, cores.view()),
            None => device.allocate(0),
        }?;
        let offering = NameSetsArgs { skin: near_others.view(), ..arguments };
        self.borders.note_offers(owner, &domain.index, near_others.len(), offering)?;
        names.store(domain.slots.start, by_row.view())?;
        drop((roots, nearest, nearest_keys, lowest_ids, sizes, by_row));
        let (groups, group_sizes) = (groups.view(), group_sizes.view());
        let arguments = EnlistArgs { groups, group_sizes, ..Default::default() };
        self.cores.add(owner, domain, near.view(), arguments)?;
        self.others.add(owner, domain, near_others.view(), EnlistArgs::default())
    }

    /// Joins the core points across borders, and lets the other points find their nearest there. All
    /// workers call this together.
    fn abroad(self, owner: &mut Owner) -> Result<Borders> {
        let Self { key, min_size, mut cores, mut others, mut borders, .. } = self;
        let device = owner.device;
        if min_size > 1 {
            borders.note_sizes(cores.travellers.on_host()?);
        }
        // Hosts that are in one set from the start spare their guests a round.
        let join_hosts = |index: &mut Index, hosts: Badges| {
            drop(hosts.ids);
            let roots = Within::of_index(index, key).join(None)?;
            Ok((UnionFind::of_roots(device, roots), hosts.names))
        };
        meet(owner, (None, &mut cores), join_hosts, |_, (sets, names), mut guests, badges| {
            let anchors = guests.join(key, sets)?;
            drop(guests);
            let roots = sets.roots()?.originals.view();
            borders.note_links(device, (names.view(), roots), names.view())?;
            *names = device.gather(names.view(), roots)?;
            borders.note_links(device, (badges.names.view(), anchors.view()), names.view())
        })?;
        let keep_names = |_: &mut Index, hosts: Badges| Ok(hosts.names);
        meet(
            owner,
            (Some(&cores), &mut others),
            keep_names,
            |owner, names, mut guests, badges| {
                let (nearest, keys) = guests.nearest_hosts(key)?;
                let arguments = NameSetsArgs {
                    order: guests.ids().view(),
                    nearest: nearest.view(),
                    nearest_keys: keys.view(),
                    groups: names.view_mut(),
                    ids: badges.ids.view(),
                    ..Default::default()
                };
                borders.note_offers(owner, guests.hosts, nearest.len(), arguments)
            },
        )?;
        Ok(borders)
    }
}
