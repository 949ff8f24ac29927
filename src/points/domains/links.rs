//! Borůvka's rounds over the components that the domains could not join alone.
//!
//! A worker knows some edges between components, and each of its points has a floor under its edges to
//! other domains that are not among those. A component's best known edge is in the tree if it lies below
//! the floors of all its members. While too few are, the members that cast doubt search abroad. Every
//! worker keeps the same few words for each component, on the host.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::owner::Owner;
use super::tour::{Labels, Party, Tour};
use crate::Result;
use crate::device::{Device, NONE, Reduction, View, ViewMut};
use crate::engine::Member;
use crate::model::{Bits, starts};
use crate::points::kernels::{self, DoubtArgs, Link, Neighbour, Traveller};
use crate::points::spanning::Patience;
use crate::points::tuning::{self, CPU_TASK, SearchTuning};

/// Edges of the tree on the host: their keys and their pairs.
pub type Settled = (Vec<f64>, Vec<u64>);

/// The rows of one domain, in the groups that its certain edges make.
#[derive(Default)]
pub struct Piece {
    groups: Vec<u32>,
    /// The component that each group is now in.
    components: Vec<u32>,
    cores: Vec<f64>,
    floors: Vec<f64>,
}

impl Piece {
    pub fn new(groups: Vec<u32>, count: usize, cores: Vec<f64>, floors: Vec<f64>) -> Self {
        Self { groups, components: (0..count as u32).collect(), cores, floors }
    }

    fn component(&self, row: u32) -> u32 {
        self.components[self.groups[row as usize] as usize]
    }

    fn core(&self, row: u32) -> f64 {
        self.cores.get(row as usize).copied().unwrap_or(0.0)
    }
}

/// One worker's part of the rounds.
#[derive(Default)]
pub struct Links {
    /// One for each of its domains.
    pieces: Vec<Piece>,
    links: Vec<Link>,
    count: usize,
    /// For each component, the bits of its members' least floor, and roughly its size.
    floors: Vec<u64>,
    sizes: Vec<u64>,
}

/// The word of a component for which nothing was offered.
const NOTHING: u64 = u64::MAX;

/// For each of `count` places, the least word that these items offer.
fn least_of<T: Sync, Offers: IntoIterator<Item = (u32, u64)>>(
    count: usize,
    items: &[T],
    offers: impl Fn(usize, &T) -> Offers + Sync,
) -> Vec<u64> {
    let least: Vec<_> = (0..count)
        .into_par_iter()
        .with_min_len(CPU_TASK)
        .map(|_| AtomicU64::new(NOTHING))
        .collect();
    items.par_iter().enumerate().with_min_len(CPU_TASK).for_each(|(index, item)| {
        for (place, word) in offers(index, item) {
            if word < least[place as usize].load(Relaxed) {
                least[place as usize].fetch_min(word, Relaxed);
            }
        }
    });
    least.into_iter().map(AtomicU64::into_inner).collect()
}

fn among_all(member: &Member, mut words: Vec<u64>, by: Reduction) -> Result<Vec<u64>> {
    member.all_reduce(Device::host(), ViewMut::of_mut(&mut words), by).map(|()| words)
}

fn link(key: f64, [a, b]: [u32; 2], ends: [u32; 2]) -> Link {
    Link { key: key.to_bits(), pair: u64::from(a.min(b)) << 32 | u64::from(a.max(b)), ends }
}

impl Links {
    /// Adds the worker's next domain, and the edges between its groups.
    pub fn add(&mut self, mut piece: Piece, inner: Vec<Link>) {
        let first = self.count as u32;
        piece.components.iter_mut().for_each(|it| *it += first);
        self.links.extend(
            inner.into_iter().map(|it| Link { ends: it.ends.map(|end| end + first), ..it }),
        );
        self.count += piece.components.len();
        self.pieces.push(piece);
    }

    /// The rest of the tree's edges, which worker 0 gets. The party has been through all domains.
    pub fn join(mut self, owner: &mut Owner, party: Party) -> Result<Settled> {
        let member = owner.member;
        let firsts = starts(member.share(self.count)?);
        let own = firsts[member.rank()] as u32..firsts[member.rank() + 1] as u32;
        self.rename(&Vec::from_iter(own), firsts[member.size()]);
        self.add_lists(owner, party)?;
        let mut sizes = vec![0; self.count];
        for piece in &self.pieces {
            let rows = (0..piece.groups.len() as u32).step_by(tuning::SIZED_ONE_IN);
            rows.for_each(|row| sizes[piece.component(row) as usize] += 1);
        }
        self.sizes = among_all(member, sizes, Reduction::Sum)?;
        self.doubters(owner, &vec![0; self.count], f64::INFINITY)?;
        self.floors = among_all(member, self.floors, Reduction::Minimum)?;

        let tuning = match owner.domains.axes {
            0 => SearchTuning::of_tiles(true),
            axes => SearchTuning::of_tree(axes, true),
        };
        let (mut patience, mut edges) = (Patience::new(tuning), Settled::default());
        while self.count > 1 {
            member.progress().check()?;
            let mut keys = self.least_keys(member)?;
            let mut is_proven =
                Vec::from_iter(keys.iter().zip(&self.floors).map(|(key, floor)| key < floor));
            if is_proven.iter().filter(|&&it| it).count() * tuning::PROVEN_ONE_IN < self.count {
                is_proven = self.prove(owner, &mut keys, tuning, &mut patience)?;
            }
            self.hook(member, &keys, &is_proven, &mut edges)?;
        }
        Ok(if member.rank() == 0 { edges } else { Settled::default() })
    }

    /// Gives each component a new number below `count`, and drops the edges inside one.
    fn rename(&mut self, numbers: &[u32], count: usize) {
        let renamed = |it: &Link| Link { ends: it.ends.map(|end| numbers[end as usize]), ..*it };
        let links = self.links.par_iter().with_min_len(CPU_TASK).map(renamed);
        self.links = links.filter(|it| it.ends[0] != it.ends[1]).collect();
        for piece in &mut self.pieces {
            piece
                .components
                .par_iter_mut()
                .with_min_len(CPU_TASK)
                .for_each(|it| *it = numbers[*it as usize]);
        }
        self.count = count;
    }

    /// Takes the edges between domains from the travellers' lists. Only other travellers make their
    /// cores and components known, so an edge to any other point stays under the floor.
    fn add_lists(&mut self, owner: &Owner, party: Party) -> Result<()> {
        let (host, first) = (Device::host(), owner.own.start);
        let Party { k, mut travellers, lists } = party;
        travellers.par_iter_mut().with_min_len(CPU_TASK).for_each(|it| {
            let piece = &self.pieces[it.home as usize - first];
            (it.core, it.group) = (piece.core(it.row), piece.component(it.row));
        });
        let mut all = host.release(owner.member.all_gather(host, View::of(&travellers), ())?.0)?;
        all.par_sort_unstable_by_key(|it| it.id);
        let mut is_known = Bits::zeros(owner.domains.space.count() as usize);
        all.iter().for_each(|it| is_known.set(it.id as usize));
        let places = is_known.clone().into_ranks();
        let known =
            |it: &Neighbour| is_known.get(it.id as usize).then(|| &all[places.of(it.id) as usize]);

        let lists = || travellers.par_iter().zip(lists.par_chunks(k)).with_min_len(CPU_TASK);
        self.links.par_extend(lists().flat_map_iter(|(own, list)| {
            let others = list
                .iter()
                .filter(|it| it.group != NONE)
                .filter_map(|it| Some((it.key, known(it)?)));
            others.map(|(key, other)| {
                link(
                    key.max(own.core).max(other.core),
                    [own.id, other.id],
                    [own.group, other.group],
                )
            })
        }));
        let floors: Vec<f64> = lists()
            .map(|(_, list)| {
                list.iter()
                    .find(|it| it.group != NONE && known(it).is_none())
                    .unwrap_or(&list[k - 1])
                    .key
            })
            .collect();
        travellers
            .iter()
            .zip(floors)
            .for_each(|(it, floor)| _ = self.raise_floor(first, it, floor));
        Ok(())
    }

    /// Returns the bits of the floor that the point then has.
    fn raise_floor(&mut self, first_domain: usize, point: &Traveller, to: f64) -> u64 {
        let floor = &mut self.pieces[point.home as usize - first_domain].floors[point.row as usize];
        *floor = floor.max(to);
        floor.to_bits()
    }

    /// For each component, the least word that any worker's edges offer it.
    fn least(
        &self,
        member: &Member,
        offer: impl Fn(&Link, usize, u32) -> Option<u64> + Sync,
    ) -> Result<Vec<u64>> {
        let offers = |_, link: &Link| {
            let [u, v] = link.ends;
            [(u, v), (v, u)]
                .map(|(own, other)| (own, offer(link, own as usize, other).unwrap_or(NOTHING)))
        };
        among_all(member, least_of(self.count, &self.links, offers), Reduction::Minimum)
    }

    fn least_keys(&self, member: &Member) -> Result<Vec<u64>> {
        self.least(member, |link, _, _| Some(link.key))
    }

    /// The points whose floors lie below their component's `safe_floors`. The others give the
    /// components new floors, which are at most just above `limit`.
    fn doubters(
        &mut self,
        owner: &Owner,
        safe_floors: &[u64],
        limit: f64,
    ) -> Result<Vec<Traveller>> {
        let (host, mut doubters) = (Device::host(), Vec::new());
        self.floors = vec![limit.next_up().to_bits(); self.count];
        for (domain, piece) in owner.own.clone().zip(&self.pieces) {
            let (ids, count) = (&owner.domains.members[domain], piece.groups.len());
            let arguments = DoubtArgs {
                floors: View::of(&piece.floors),
                groups: View::of(&piece.groups),
                components: View::of(&piece.components),
                safe_floors: View::of(safe_floors),
                least_floors: ViewMut::of_mut(&mut self.floors),
                limit,
            };
            let flags = host.flag(kernels::flag_doubters, count, arguments)?;
            let rows = host.release(host.flagged(&flags.ranks(host)?, count)?)?;
            doubters.par_extend(rows.into_par_iter().with_min_len(CPU_TASK).map(|row| Traveller {
                core: piece.core(row),
                group: piece.component(row),
                ..Traveller::new(ids[row as usize], domain as u32, row)
            }));
        }
        Ok(doubters)
    }

    /// Lets the doubters search, and returns which components then know their best edge.
    fn prove(
        &mut self,
        owner: &mut Owner,
        keys: &mut Vec<u64>,
        tuning: SearchTuning,
        patience: &mut Patience,
    ) -> Result<Vec<bool>> {
        let (member, points) = (owner.member, owner.domains.space.count() as usize);
        let skipped =
            (0..self.count).max_by_key(|&it| self.sizes[it]).filter(|_| patience.skips_largest);
        let bound = |key: u64| {
            if key == NOTHING { f64::INFINITY } else { f64::from_bits(key) * tuning.reach }
        };
        let find_doubters = |links: &mut Self, owner: &Owner, keys: &[u64]| -> Result<Vec<_>> {
            let mut safe_floors = Vec::from_iter(keys.iter().map(|key| key.saturating_add(1)));
            skipped.into_iter().for_each(|it| safe_floors[it] = 0);
            let limit = bound(keys.iter().copied().max().unwrap_or(0)) * tuning.reach;
            let mut doubters = links.doubters(owner, &safe_floors, limit)?;
            doubters.iter_mut().for_each(|it| it.bound = bound(keys[it.group as usize]));
            Ok(doubters)
        };
        let mut doubters = find_doubters(self, owner, keys)?;
        // So many doubt only where the bounds are loose, and a sample tightens those.
        if member.share(doubters.len())?.into_iter().sum::<usize>() > points / tuning::SCOUTS_ONE_IN
        {
            let scouts = doubters.into_iter().step_by(tuning::SCOUTS_ONE_IN).collect();
            self.search(owner, Party::new(scouts, tuning.k), patience)?;
            *keys = self.least_keys(member)?;
            doubters = find_doubters(self, owner, keys)?;
        }
        let stuck = self.search(owner, Party::new(doubters, tuning.k), patience)?;
        *keys = self.least_keys(member)?;
        self.floors = among_all(member, std::mem::take(&mut self.floors), Reduction::Minimum)?;
        let mut is_proven = vec![true; self.count];
        let stuck = member.all_gather(Device::host(), View::of(&stuck), ())?.0;
        stuck.view().on_host().iter().for_each(|&it| is_proven[it as usize] = false);
        patience.note(is_proven.iter().filter(|&&it| !it).count(), self.count);
        skipped.into_iter().for_each(|it| is_proven[it] = false);
        Ok(is_proven)
    }

    /// Adds the edges that the party finds among other components. Returns the components of those who gave up.
    fn search(
        &mut self,
        owner: &mut Owner,
        mut party: Party,
        patience: &Patience,
    ) -> Result<Vec<u32>> {
        let (first, pieces, k) = (owner.own.start, &self.pieces, party.k);
        let labels = |domain: usize| {
            let Piece { groups, components, cores, .. } = &pieces[domain - first];
            Labels { groups, names: components, cores }
        };
        let tour = Tour {
            labels: Some(&labels),
            most_branches: patience.most_branches,
            ..Tour::abroad(owner.domains.space)
        };
        owner.tour(&mut party, tour)?;
        let lists =
            party.travellers.par_iter().zip(party.lists.par_chunks(k)).with_min_len(CPU_TASK);
        self.links.par_extend(lists.flat_map_iter(|(own, list)| {
            let found = list.iter().filter(|it| it.id != NONE);
            found.map(|it| link(it.key, [own.id, it.id], [own.group, it.group]))
        }));
        let mut stuck = Vec::new();
        for (own, list) in party.travellers.iter().zip(party.lists.chunks(k)) {
            let last = list[k - 1];
            if last.key < 0.0 {
                stuck.push(own.group);
            }
            let floor = self.raise_floor(
                first,
                own,
                if last.id == NONE { last.key.next_up() } else { last.key },
            );
            self.floors[own.group as usize] = floor.min(self.floors[own.group as usize]);
        }
        stuck.sort_unstable();
        stuck.dedup();
        Ok(stuck)
    }

    /// Joins each proven component to the other end of its best edge. The lowest pair of ids breaks ties.
    fn hook(
        &mut self,
        member: &Member,
        keys: &[u64],
        is_proven: &[bool],
        edges: &mut Settled,
    ) -> Result<()> {
        let is_best = |link: &Link, own: usize| is_proven[own] && link.key == keys[own];
        let pairs = self.least(member, |link, own, _| is_best(link, own).then_some(link.pair))?;
        let others = self
            .least(member, |link, own, other| (link.pair == pairs[own]).then_some(other.into()))?;
        // Of two components that pick each other, the lower stays a root.
        let parent = |own: usize| match others[own] as usize {
            other if is_proven[own] && (pairs[other] != pairs[own] || other < own) => other as u32,
            _ => own as u32,
        };
        let mut roots: Vec<u32> =
            (0..self.count).into_par_iter().with_min_len(CPU_TASK).map(parent).collect();
        let (mut numbers, mut count) = (vec![0; self.count], 0);
        for (own, &parent) in roots.iter().enumerate() {
            if parent as usize == own {
                (numbers[own], count) = (count as u32, count + 1);
            } else {
                edges.0.push(f64::from_bits(keys[own]));
                edges.1.push(pairs[own]);
            }
        }
        Device::host().climb(ViewMut::of_mut(&mut roots))?;
        roots
            .par_iter_mut()
            .with_min_len(CPU_TASK)
            .for_each(|root| *root = numbers[*root as usize]);
        self.floors = least_of(count, &self.floors, |own, &floor| [(roots[own], floor)]);
        let mut sizes = vec![0; count];
        roots.iter().zip(&self.sizes).for_each(|(&root, size)| sizes[root as usize] += size);
        self.sizes = sizes;
        self.rename(&roots, count);
        Ok(())
    }
}
