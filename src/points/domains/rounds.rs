//! Borůvka's rounds over the components that span domains.
//!
//! A component's best link is in the tree if it lies below the floors of all its members. While too few
//! are, the members that cast [doubt](super::doubts) search abroad. Every worker keeps the same few words
//! for each component.

use super::components::{Components, NOTHING, Settled};
use super::doubts::Doubts;
use super::owner::Owner;
use super::party::Party;
use super::turns::Turns;
use crate::Result;
use crate::device::{Buffer, Device, Flags};
use crate::engine::Member;
use crate::points::kernels::{self, HookArgs};
use crate::points::tuning;

impl Components {
    /// The rest of the tree's edges, which worker 0 gets. The party's memory serves the searches. All
    /// workers call this together.
    pub fn join(mut self, owner: &mut Owner, party: Party) -> Result<Settled> {
        let (member, first_count) = (owner.member, self.count as f64);
        let mut settled =
            Settled::with_room(owner.device, if member.rank() == 0 { self.count } else { 0 })?;
        owner.mirror(&mut self.groups, &mut self.cores)?;
        let mut doubts = Doubts::new(&mut self, owner, party)?;
        while self.count > 1 {
            member.progress().check()?;
            let (store, count) = (self.store(owner), self.count);
            let mut keys = self.least_keys(member, store)?;
            let mut waiting = {
                let floors = self.least_floors.load(0..count, store)?;
                let arguments =
                    HookArgs { keys: keys.view_mut(), floors: floors.view(), ..Default::default() };
                store.flag(kernels::flag_doubted, count, arguments)?
            };
            if (count - waiting.count(store)?) * tuning::PROVEN_ONE_IN < count {
                drop((keys, waiting));
                waiting = doubts.settle(&mut self, owner)?;
                keys = self.least_keys(member, store)?;
            }
            self.hook(member, store, keys, &waiting, &mut settled)?;
            let shrinking = (count as f64 / self.count as f64).log(first_count);
            member.progress().advance((Turns::PASS as f64 * shrinking) as u64);
        }
        Ok(settled)
    }

    /// Joins each component that is not waiting to the other end of its best link.
    fn hook(
        &mut self,
        member: &Member,
        store: &Device,
        mut keys: Buffer<u64>,
        waiting: &Flags,
        settled: &mut Settled,
    ) -> Result<()> {
        let (count, mut pairs) = (self.count, store.filled(self.count, NOTHING)?);
        let mut parents = store.allocate(count)?;
        let arguments = HookArgs {
            keys: keys.view_mut(),
            pairs: pairs.view_mut(),
            parents: parents.view_mut(),
            waiting: waiting.view(),
            ..Default::default()
        };
        self.offer(member, store, kernels::offer_pairs, arguments, arguments.pairs)?;
        let roots = {
            let mut others = store.filled(count, NOTHING)?;
            let arguments = HookArgs { others: others.view_mut(), ..arguments };
            self.offer(member, store, kernels::offer_others, arguments, arguments.others)?;
            store.flag(kernels::choose_hooks, count, arguments)?.with_ranks(store)?
        };
        store.climb(arguments.parents)?;
        let edges = if member.rank() == 0 { count - roots.count } else { 0 };
        let (mut edge_keys, mut edge_pairs) = (store.allocate(edges)?, store.allocate(edges)?);
        let (floors, mut next_floors) =
            (self.least_floors.load(0..count, store)?, store.filled(roots.count, NOTHING)?);
        let arguments = HookArgs {
            floors: floors.view(),
            roots: roots.ranked(),
            next_floors: next_floors.view_mut(),
            edge_keys: edge_keys.view_mut(),
            edge_pairs: edge_pairs.view_mut(),
            ..arguments
        };
        store.run(kernels::number_components, count, arguments)?;
        settled.push(edge_keys.view(), edge_pairs.view())?;
        drop((floors, keys, pairs, edge_keys, edge_pairs));
        self.least_floors.store(0, next_floors.view())?;
        self.count = roots.count;
        self.rename(store, &parents)
    }
}
