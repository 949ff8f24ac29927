//! The exact tree over domains.
//!
//! The points near a border first complete their lists abroad, which gives every point its true core.
//! A domain's own tree then has every inner edge that the whole tree can use, and most of them are
//! certain to be in it. Those are contracted, and [rounds](super::rounds) of all workers join what is left.

use std::ops::Range;

use super::components::{Components, Settled};
use super::owner::{Labels, Owner, Resident};
use super::party::Party;
use super::results::Column;
use super::split::{Demand, Split, in_domains};
use super::tour::Tour;
use crate::Result;
use crate::device::{Buffer, Device, NONE, Spill, View};
use crate::engine::Run;
use crate::points::Indexed;
use crate::points::cores::{find_cores, lists_and_cores};
use crate::points::kernels::{self, EnlistArgs, SplitListsArgs};
use crate::points::searcher::{Request, Searcher};
use crate::points::spanning::{self, TreeEdges};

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
    let has_far_cores = min_samples - 1 > k;
    let demand = Demand {
        bytes_each,
        k: k.max(min_samples),
        passes: 3 + u64::from(has_far_cores),
        is_by_row: false,
    };
    in_domains(points, demand, run, |split| {
        let cored = if min_samples > 1 { split.count } else { 0 };
        let cores = Column::new(split, cored, 1);
        let settled = split.each(|owner| {
            let mut components = Components::new(owner, min_samples > 1)?;
            if has_far_cores {
                find_far_cores(owner, &mut components.cores, min_samples)?;
            }
            let mut party = complete_lists(owner, &mut components.groups, k)?;
            let mut settled = Settled::with_room(owner.device, owner.points.ids.len())?;
            components.links.reserve(party.len() * (1 + k / 3))?;
            owner.pass(|owner, domain| {
                let listed_samples = if has_far_cores { 1 } else { min_samples };
                let (lists, cores) = lists_and_cores(&domain.index, k, listed_samples)?;
                if listed_samples > 1 {
                    domain.store(cores.view(), &mut components.cores)?;
                    let travellers = party.from(domain.number);
                    take_cores(
                        owner.device,
                        &party,
                        travellers,
                        min_samples - 2,
                        &mut components.cores,
                    )?;
                }
                drop(cores);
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

/// The points that have one of their `k` nearest in another domain, with their lists. The tags in those
/// number the travellers of all workers, by way of a column of `numbers`.
fn complete_lists(owner: &mut Owner, numbers: &mut Spill<u32>, k: usize) -> Result<Party> {
    let (device, mut party) = (owner.device, Party::new(owner.device, k)?);
    owner.pass(|owner, domain| {
        let (near, mut tags) = (domain.possible_leavers(k)?, device.filled(domain.len(), NONE)?);
        if near.len() > 0 {
            let lists = domain.index.search(Request::nearest(near.view(), k))?;
            let leavers = party.add_leavers(owner, domain, &lists, near.view())?;
            let counted = device.counting(leavers.len())?;
            device.move_rows(
                (counted.view(), View::default()),
                1,
                (tags.view_mut(), leavers.view()),
            )?;
        }
        domain.store(tags.view(), numbers)
    })?;
    let before: usize = owner.member.share(party.len())?[..owner.member.rank()].iter().sum();
    let firsts = Vec::from_iter(owner.own.clone().map(|domain| before + party.from(domain).start));
    let first_domain = owner.own.start;
    let labels = |domain: &Resident| {
        let first_tag = firsts[domain.number - first_domain];
        Ok(Labels { tags: domain.arranged(numbers)?, first_tag, cores: device.allocate(0)? })
    };
    owner.tour(&mut party, Tour { labels: Some(&labels), ..Tour::ABROAD }).map(|()| party)
}

/// For a `min_samples` beyond the lists of the tree.
fn find_far_cores(owner: &mut Owner, cores: &mut Spill<f64>, min_samples: usize) -> Result<()> {
    let (device, mut unsure) = (owner.device, Party::new(owner.device, 0)?);
    owner.pass(|owner, domain| {
        let mut own = device.allocate(domain.len())?;
        find_cores(&domain.index, min_samples - 1, &mut own)?;
        domain.store(own.view(), cores)?;
        let leavers = domain.leavers(own.view(), 1, View::default())?;
        unsure.add(
            owner,
            domain,
            leavers.view(),
            EnlistArgs { bounds: own.view(), ..Default::default() },
        )
    })?;
    let mut unsure = owner.lower_cores(min_samples - 1, cores, unsure)?;
    owner.bound_by_nearest(&mut unsure, min_samples)?;
    take_cores(device, &unsure, 0..unsure.len(), 0, cores)
}

/// The core of each of some travellers is the key in this place of its list or, without one, its bound.
fn take_cores(
    device: &Device,
    party: &Party,
    range: Range<usize>,
    place: usize,
    cores: &mut Spill<f64>,
) -> Result<()> {
    let arguments = SplitListsArgs {
        lists: party.lists.view(device)?.slice(range.start * party.k..range.end * party.k),
        travellers: party.travellers.view(device)?.slice(range.clone()),
        cores: cores.view_mut(device)?,
        k: party.k as u64,
        place: place as u64,
        ..Default::default()
    };
    device.run(kernels::lower_cores, range.len(), arguments)
}
