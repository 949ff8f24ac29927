//! Close pairs of points that are split into domains: those of each domain, and then those of the meetings
//! along its borders.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::meetings::{meet, skin};
use super::pair_list::PairList;
use super::within::Within;
use crate::Result;
use crate::device::View;
use crate::engine::Run;
use crate::points::Indexed;
use crate::points::domains::{Demand, Party, in_domains};
use crate::points::kernels::EnlistArgs;
use crate::points::tuning::CPU_TASK;

/// The pairs that the workers of a process may list.
struct Allowance {
    most: u64,
    listed: AtomicU64,
    workers: u64,
    /// Only one worker at a time may list more than its share.
    turn: Mutex<()>,
}

impl Allowance {
    fn is_exceeded(&self) -> bool {
        self.listed.load(Relaxed) > self.most
    }

    /// Adds the pairs that `search` lists, unless they exceed its argument, to `found` with the ids from `name`.
    fn list(
        &self,
        mut search: impl FnMut(u64) -> Result<Option<PairList>>,
        name: impl Fn([usize; 2]) -> [u32; 2] + Sync,
        found: &mut (Vec<u64>, Vec<f64>),
    ) -> Result<()> {
        let mut within = |most: u64| if self.is_exceeded() { Ok(None) } else { search(most) };
        let mut list = within(self.most / self.workers)?;
        let _turn =
            list.is_none().then(|| self.turn.lock().unwrap_or_else(PoisonError::into_inner));
        if list.is_none() && self.workers > 1 {
            list = within(self.most)?;
        }
        let Some(PairList { device, pairs, keys }) = list else {
            self.listed.fetch_max(self.most + 1, Relaxed);
            return Ok(());
        };
        let named = |(pair, key): (u64, f64)| {
            let [a, b] = name([(pair >> 32) as usize, pair as u32 as usize]);
            (u64::from(a.min(b)) << 32 | u64::from(a.max(b)), key)
        };
        let (before, all) =
            (found.0.len(), device.release(pairs)?.into_par_iter().zip(device.release(keys)?));
        found.par_extend(all.with_min_len(CPU_TASK).map(named));
        self.listed.fetch_add((found.0.len() - before) as u64, Relaxed);
        Ok(())
    }
}

/// None if there are more than `most`.
pub fn pairs(
    points: &Indexed,
    key: f64,
    most: u64,
    bytes_each: u64,
    run: &mut Run,
) -> Result<Option<PairList>> {
    // A point near a border is also a traveller.
    let demand = Demand { bytes_each: bytes_each + 48, k: 1, passes: 1, is_by_row: false };
    in_domains(points, demand, run, |split| {
        let team = split.team;
        let allowance = Allowance {
            most,
            listed: 0.into(),
            workers: team.size() as u64,
            turn: Mutex::default(),
        };
        let found = split.each(|owner| {
            let (member, mut skins) = (owner.member, Party::within(owner.device, key)?);
            let mut own = <(Vec<u64>, Vec<f64>)>::default();
            owner.pass(|owner, domain| {
                let near = skin(domain, key, View::default())?;
                skins.add(owner, domain, near.view(), EnlistArgs::default())?;
                drop(near);
                let ids = &owner.points.ids.on_host()?[domain.slots.clone()];
                let search = |most| Within::of_index(&mut domain.index, key).pairs(most);
                allowance.list(search, |rows| rows.map(|it| ids[it]), &mut own)
            })?;
            let device = owner.device;
            meet(
                owner,
                (None, &mut skins),
                |_, hosts| device.release(hosts.ids),
                |_, host_ids, mut guests, badges| {
                    let ids = device.release(badges.ids)?;
                    let name = |[guest, host]: [usize; 2]| [ids[guest], host_ids[host]];
                    allowance.list(|most| guests.pairs(key, most), name, &mut own)
                },
            )?;
            let counts = member.share((own.0.len() as u64, !allowance.is_exceeded()))?;
            let is_allowed =
                counts.iter().all(|it| it.1) && counts.iter().map(|it| it.0).sum::<u64>() <= most;
            Ok(is_allowed.then_some(own))
        })?;
        let Some((pairs, keys)) = Option::<(Vec<_>, Vec<_>)>::from_iter(found) else {
            return Ok(None);
        };
        let (pairs, keys) = (
            split.collect(pairs.concat())?.into_owned(),
            split.collect(keys.concat())?.into_owned(),
        );
        let device = team.device().or_host_for(PairList::bytes(pairs.len() as u64));
        Ok(Some(PairList {
            device: device.clone(),
            pairs: device.adopt(pairs)?,
            keys: device.adopt(keys)?,
        }))
    })
}
