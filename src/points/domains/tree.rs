//! The exact tree over domains.
//!
//! The points near a border first complete their lists abroad, which gives every point its true core.
//! A domain's own tree then has every inner edge that the whole tree can use, and most of them are
//! certain to be in it. Those are contracted, and [rounds](super::rounds) of all workers join what is left.

use super::components::{Components, Settled};
use super::owner::{Owner, Resident};
use super::party::Party;
use super::results::Column;
use super::split::{Demand, Split, in_domains};
use super::tour::{Labels, Tour};
use crate::Result;
use crate::device::{Buffer, Device, Spill, View};
use crate::engine::Run;
use crate::points::cores::lists_and_cores;
use crate::points::kernels::{self, EnlistArgs, SplitListsArgs};
use crate::points::searcher::Searcher;
use crate::points::spanning::{self, TreeEdges};
use crate::points::{Indexed, Lists};

/// The edges of the tree, and each point's core if `min_samples` is above 1. They are on the first
/// worker if it has room for `bytes` of them, and otherwise on the host. Of ranks that have shards, all
/// but the first get the tree of one point.
pub fn tree_edges(
    points: &Indexed,
    (k, min_samples): (usize, usize),
    bytes: u64,
    run: &mut Run,
) -> Result<(Device, TreeEdges, Buffer<f64>)> {
    let bytes_each = 12 * k as u64 + 16 + spanning::BYTES_PER_POINT;
    let demand = Demand { bytes_each, k: k.max(min_samples), passes: 3, is_by_row: false };
    in_domains(points, demand, run, |split| {
        let cored = if min_samples > 1 { split.count } else { 0 };
        let cores = Column::new(split, cored, 1);
        let settled = split.each(|owner| {
            let mut components = Components::new(owner, min_samples > 1)?;
            let (mut party, mut kept) =
                find_lists_and_cores(owner, &mut components, k, min_samples)?;
            let mut settled = Settled::with_room(owner.device, owner.points.ids.len())?;
            components.links.reserve(party.len() * (1 + k / 3))?;
            owner.pass(|owner, domain| {
                let lists = kept.take().map_or_else(|| domain.index.nearest(k), Ok)?;
                components.contract(owner, domain, lists, &mut party, &mut settled)
            })?;
            components.link_domains(owner, &party)?;
            let (ids, own_cores) = (owner.points.ids.on_host()?, components.cores.on_host()?);
            for slots in
                owner.own.clone().map(|it| owner.slots(it)).filter(|_| !own_cores.is_empty())
            {
                cores.write(&ids[slots.clone()], &own_cores[slots])?;
            }
            Ok([settled, components.join(owner, party)?])
        })?;
        let device = split.team.device().or_host_for(bytes);
        let edges = assemble(split, device, settled.into_iter().flatten())?;
        Ok((device.clone(), edges, device.adopt(cores.complete(split, cored)?)?))
    })
}

/// The edges of all workers, in a place for each point.
fn assemble(
    split: &Split,
    device: &Device,
    settled: impl Iterator<Item = Settled>,
) -> Result<TreeEdges> {
    let (count, mut end) = (if split.gets_all() { split.count } else { 1 }, 0);
    let mut edges = TreeEdges { keys: device.allocate(count)?, pairs: device.allocate(count)? };
    let mut append = |keys: &[u64], pairs: &[u64]| {
        let places = end..end + keys.len();
        end = places.end;
        device.copy(edges.keys.view_mut().cast().slice(places.clone()), View::of(keys))?;
        device.copy(edges.pairs.view_mut().slice(places), View::of(pairs))
    };
    for Settled { keys, pairs } in settled {
        append(&split.collect(keys.on_host()?)?, &split.collect(pairs.on_host()?)?)?;
    }
    append(&[0], &[u64::MAX])?;
    assert_eq!(end, count);
    Ok(edges)
}

/// Gives the `components` their cores. Returns the points that have near ones in other domains, with
/// their lists, whose tags number all workers' travellers. A worker with only one domain also keeps the
/// lists that it found there.
fn find_lists_and_cores(
    owner: &mut Owner,
    components: &mut Components,
    k: usize,
    min_samples: usize,
) -> Result<(Party, Option<Lists>)> {
    let (device, Components { groups: numbers, cores, .. }) = (owner.device, components);
    let (mut party, mut unsure, mut kept) = (Party::new(device, k)?, Party::new(device, 0)?, None);
    let has_far_cores = min_samples - 1 > k;
    let keeps_lists = owner.own.len() == 1 && !has_far_cores;
    owner.pass(|owner, domain| {
        let (lists, own_cores) = lists_and_cores(&domain.index, k, min_samples)?;
        let leavers = party.add_leavers(owner, domain, &lists)?;
        kept = Some(lists).filter(|_| keeps_lists);
        domain.store(own_cores.view(), cores)?;
        let (mut tags, counted) =
            (device.filled(domain.len(), u32::MAX)?, device.counting(leavers.len())?);
        device.move_rows(
            (counted.view(), View::default()),
            1,
            (tags.view_mut(), leavers.view()),
        )?;
        domain.store(tags.view(), numbers)?;
        if has_far_cores {
            let arguments = EnlistArgs { keys: own_cores.view(), k: 1, ..Default::default() };
            unsure.add(owner, domain, domain.leavers(own_cores.view(), 1)?.view(), arguments)?;
        }
        Ok(())
    })?;

    let before: usize = owner.member.share(party.len())?[..owner.member.rank()].iter().sum();
    let firsts = Vec::from_iter(owner.own.clone().map(|domain| before + party.from(domain).start));
    let first_domain = owner.own.start;
    let labels = |domain: &Resident| {
        let first_tag = firsts[domain.number - first_domain];
        Ok(Labels { tags: domain.arranged(numbers)?, first_tag, cores: device.allocate(0)? })
    };
    let largest = owner.points.sizes.iter().max().filter(|_| keeps_lists);
    let of_kept = largest.map_or(0, |&size| (12 * k * size) as u64);
    owner.spare -= of_kept;
    owner.tour(&mut party, Tour { labels: Some(&labels), ..Tour::ABROAD })?;
    owner.spare += of_kept;

    if has_far_cores {
        let mut unsure = owner.lower_cores(min_samples - 1, cores, unsure)?;
        owner.bound_by_nearest(&mut unsure, min_samples)?;
        take_cores(device, &unsure, 0, cores)?;
    } else if min_samples > 1 {
        take_cores(device, &party, min_samples - 2, cores)?;
    }
    Ok((party, kept))
}

/// A traveller's core is the key in this place of its list or, without one, its bound.
fn take_cores(device: &Device, party: &Party, place: usize, cores: &mut Spill<f64>) -> Result<()> {
    let arguments = SplitListsArgs {
        lists: party.lists.view(device)?,
        travellers: party.travellers.view(device)?,
        cores: cores.view_mut(device)?,
        k: party.k as u64,
        place: place as u64,
        ..Default::default()
    };
    device.run(kernels::lower_cores, party.len(), arguments)
}
