//! Groups of points that are split into domains: each domain alone, and then the meetings along its
//! borders. A set of joined core points is named by its lowest id.

use super::borders::{Borders, Gathered};
use super::meetings::{Meeting, meet, skin};
use super::numbering::{Groups, survey};
use super::within::Within;
use crate::Result;
use crate::device::{Buffer, Device, Flags, NONE, Spill, View};
use crate::engine::Run;
use crate::points::Indexed;
use crate::points::domains::{Column, Demand, Owner, Party, Resident, in_domains};
use crate::points::index::Index;
use crate::points::kernels::{self, EnlistArgs, NameSetsArgs, UnpackArgs};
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
                borders: Borders::new(owner.device)?,
            };
            let mut skins = Party::new(owner.device, 0)?;
            owner
                .pass(|owner, domain| joining.at_home(owner, domain, &mut own_names, &mut skins))?;
            write(owner, &own_names, &names)?;
            drop(own_names);
            if min_size > 1 {
                joining.borders.note_sizes(skins.travellers.on_host()?);
            }
            meet(owner, skins, |owner, meeting| joining.at_meeting(owner, meeting))?;
            Ok(joining.borders)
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
    let (device, mut unsure) = (owner.device, Party::new(owner.device, 0)?);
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
        unsure.add(owner, domain, near.view(), EnlistArgs { reach: key, ..Default::default() })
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
    borders: Borders,
}

/// What the points of one index find among themselves, by position.
struct Joined {
    roots: Buffer<u32>,
    /// Each point's nearest core point and its key, or nothing if all are core points.
    nearest: Buffer<u32>,
    nearest_keys: Buffer<f64>,
}

impl Joined {
    fn arguments<'a>(&'a self, index: &'a Index) -> NameSetsArgs<'a> {
        NameSetsArgs {
            order: index.ids().view(),
            roots: self.roots.view(),
            nearest: self.nearest.view(),
            nearest_keys: self.nearest_keys.view(),
            ..Default::default()
        }
    }
}

impl Joining {
    /// A position that is no core point has `NONE` in `groups`.
    fn join(&self, index: &mut Index, groups: &mut Buffer<u32>) -> Result<Joined> {
        let (device, count) = (&index.device().clone(), index.ids().len());
        let arguments = NameSetsArgs { groups: groups.view_mut(), ..Default::default() };
        let cores = self
            .has_cores
            .then(|| device.flag(kernels::flag_grouped, count, arguments))
            .transpose()?;
        let mut within = Within::of_index(index, self.key);
        let roots = within.join(cores.as_ref())?;
        let mut nearest_keys = device.allocate(if self.has_cores { count } else { 0 })?;
        let nearest = match cores {
            Some(cores) => within.nearest_cores(&cores, nearest_keys.view_mut())?,
            None => device.allocate(0)?,
        };
        Ok(Joined { roots, nearest, nearest_keys })
    }

    /// Names a domain's points by their sets, and adds those near its borders to the `skins`.
    fn at_home(
        &mut self,
        owner: &Owner,
        domain: &mut Resident,
        names: &mut Spill<u32>,
        skins: &mut Party,
    ) -> Result<()> {
        let (device, count) = (owner.device, domain.len());
        let mut groups =
            if self.has_cores { domain.arranged(names) } else { device.allocate(count) }?;
        let joined = self.join(&mut domain.index, &mut groups)?;
        let (lowest_ids, sizes) = survey(
            device,
            domain.ids.view(),
            joined.roots.view(),
            joined.nearest.view(),
            self.min_size,
            Default::default(),
        )?;
        let (near, mut is_open) =
            (skin(domain, self.key, View::default())?, Flags::zeros(device, count)?);
        let (mut by_row, mut group_sizes) = (device.allocate(count)?, device.allocate(count)?);
        let arguments = NameSetsArgs {
            lowest_ids: lowest_ids.view(),
            sizes: sizes.view(),
            is_open: is_open.view_mut(),
            min_size: self.min_size,
            skin: near.view(),
            groups: groups.view_mut(),
            group_sizes: group_sizes.view_mut(),
            names: by_row.view_mut(),
            ids: domain.ids.view(),
            ..joined.arguments(&domain.index)
        };
        device.run(kernels::open_sets, near.len(), arguments)?;
        device.run(kernels::name_sets, count, arguments)?;
        if self.has_cores {
            self.borders.note_offers(owner, &domain.index, near.len(), arguments)?;
        }
        names.store(domain.slots.start, by_row.view())?;
        drop((joined, lowest_ids, sizes, by_row));
        let (groups, group_sizes) = (groups.view(), group_sizes.view());
        skins.add(
            owner,
            domain,
            near.view(),
            EnlistArgs { groups, group_sizes, reach: self.key, ..Default::default() },
        )
    }

    fn at_meeting(
        &mut self,
        owner: &Owner,
        Meeting { mut index, travellers, .. }: Meeting,
    ) -> Result<()> {
        let (device, count): (&Device, _) = (owner.device, travellers.len());
        let (mut groups, mut ids) = (device.allocate(count)?, device.allocate(count)?);
        let arguments = UnpackArgs {
            travellers: travellers.view(),
            groups: groups.view_mut(),
            ids: ids.view_mut(),
            ..Default::default()
        };
        device.run(kernels::unpack_travellers, count, arguments)?;
        drop(travellers);
        let arranged = |column: Buffer<u32>| device.gather(column.view(), index.ids().view());
        let (mut groups, ids) = (arranged(groups)?, arranged(ids)?);
        let joined = self.join(&mut index, &mut groups)?;
        let arguments =
            NameSetsArgs { groups: groups.view_mut(), ids: ids.view(), ..joined.arguments(&index) };
        self.borders.note_links(device, arguments)?;
        if self.has_cores {
            self.borders.note_offers(owner, &index, count, arguments)
        } else {
            Ok(())
        }
    }
}
