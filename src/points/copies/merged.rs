//! From the results of the rows that were kept to those of all points.

use std::sync::Arc;

use rayon::prelude::*;

use super::Classes;
use crate::Result;
use crate::device::{Buffer, Device, Flags, NONE, View};
use crate::model::Bits;
use crate::points::Lists;
use crate::points::list::rows_of;
use crate::points::radius::{Groups, PairList};
use crate::points::spanning::TreeEdges;

/// The rows that stand for all points: the lowest few of each class.
pub struct Merged {
    pub classes: Arc<Classes>,
    /// The most rows that a class has among them.
    pub each: usize,
    /// Each row's id, ascending.
    pub kept: Vec<u32>,
}

impl Merged {
    fn count(&self) -> usize {
        self.classes.of.len()
    }

    /// For each point, the row of its class's first member.
    fn first_rows(&self) -> Vec<u32> {
        let mut rows = vec![0; self.classes.len()];
        for (row, &id) in self.kept.iter().enumerate().rev() {
            rows[self.classes.of[id as usize] as usize] = row as u32;
        }
        self.classes.of.par_iter().map(|&class| rows[class as usize]).collect()
    }

    /// Each query's `k` nearest points, from its nearest classes, of which one row each was kept.
    pub fn lists_of_queries(&self, nearest: Lists, k: usize) -> Result<Lists> {
        let (found_k, (keys, classes)) = (nearest.k, nearest.into_host()?);
        let (keys, others) = self.members_of(keys.len() / found_k, k, |query| {
            let places = query * found_k..(query + 1) * found_k;
            places.map(|place| (keys[place], classes[place]))
        });
        Lists::on_host(k, keys, others)
    }

    /// Each point's `k` nearest others, from each class's nearest other classes, if there are any.
    pub fn lists(&self, nearest: Option<Lists>, k: usize) -> Result<Lists> {
        let found_k = nearest.as_ref().map_or(0, |it| it.k);
        let (keys, classes) = nearest.map(Lists::into_host).transpose()?.unwrap_or_default();
        let (keys, others) = self.members_of(self.classes.len(), k + 1, |class| {
            let places = class * found_k..(class + 1) * found_k;
            [(0.0, class as u32)].into_iter().chain(places.map(|it| (keys[it], classes[it])))
        });
        let (mut own_keys, mut own_others) =
            (vec![0.0; self.count() * k], vec![0; self.count() * k]);
        let lists = rows_of(k, &mut own_keys, &mut own_others).zip(&self.classes.of).enumerate();
        lists.for_each(|(id, (list, &class))| {
            let places = class as usize * (k + 1)..(class as usize + 1) * (k + 1);
            for (to, from) in (0..k).zip(places.filter(|&place| others[place] != id as u32)) {
                (list.keys[to], list.ids[to]) = (keys[from], others[from]);
            }
        });
        Lists::on_host(k, own_keys, own_others)
    }

    /// For each of some lists of classes with their keys, the `k` nearest of their members.
    fn members_of<Near: Iterator<Item = (f64, u32)>>(
        &self,
        lists: usize,
        k: usize,
        near: impl Fn(usize) -> Near + Sync,
    ) -> (Vec<f64>, Vec<u32>) {
        let (mut keys, mut others) = (vec![0.0; lists * k], vec![0; lists * k]);
        rows_of(k, &mut keys, &mut others).enumerate().for_each(|(row, mut list)| {
            list.start(f64::INFINITY);
            for (key, class) in near(row).filter(|&(_, class)| class != NONE) {
                for &id in self.classes.members(class) {
                    if (key, id) >= list.last() {
                        break;
                    }
                    list.offer(key, id);
                }
            }
            list.sort();
        });
        (keys, others)
    }

    /// The tree and the cores of all points, on the host. A point that was left out is a leaf. It hangs on
    /// the lowest point whose key is just its core, which is its class's first member or one that the tree
    /// joins to that.
    pub fn tree(
        &self,
        device: &Device,
        edges: TreeEdges,
        cores: Buffer<f64>,
    ) -> Result<(TreeEdges, Buffer<f64>)> {
        let (mut keys, mut pairs) = (device.release(edges.keys)?, device.release(edges.pairs)?);
        let cores = device.release(cores)?;
        let core = |row: usize| cores.get(row).copied().unwrap_or(0.0);
        let (mut anchors, first_rows) = (self.kept.clone(), self.first_rows());
        for (&key, pair) in keys.iter().zip(&mut pairs).filter(|(_, pair)| **pair != u64::MAX) {
            let [low, high] = [*pair >> 32, *pair].map(|row| row as u32 as usize);
            if key == core(high) {
                anchors[high] = anchors[high].min(self.kept[low]);
            }
            *pair = pair_of(self.kept[low], self.kept[high]);
        }
        let mut kept = self.kept.iter().copied().peekable();
        let left_out = (0..).zip(&first_rows).filter(|(id, _)| kept.next_if_eq(id).is_none());
        for (id, &row) in left_out {
            pairs.push(pair_of(anchors[row as usize], id));
            keys.push(core(row as usize));
        }
        let host = Device::host();
        let cores = host.gather(View::of(&cores), View::of(&first_rows))?;
        Ok((TreeEdges { keys: host.adopt(keys)?, pairs: host.adopt(pairs)? }, cores))
    }

    /// On the host. As many rows of each class were kept as make a core point, and a large enough group.
    pub fn groups(&self, found: Groups) -> Result<Groups> {
        let (host, Groups { device, labels, cores }) = (Device::host(), found);
        let rows = self.first_rows();
        let spread = |cores: Flags| {
            let cores = cores.into_bits(&device)?;
            Flags::of_bits(host, Bits::from_fn(rows.len(), |id| cores.get(rows[id] as usize)))
        };
        Ok(Groups {
            device: host.clone(),
            labels: host.gather(View::of(&device.release(labels)?), View::of(&rows))?,
            cores: cores.map(spread).transpose()?,
        })
    }

    /// The close pairs of points on the host, from those of classes. None if they are more than `most`.
    pub fn pairs(&self, found: PairList, most: u64) -> Result<Option<PairList>> {
        let (pairs, keys) = (found.device.release(found.pairs)?, found.device.release(found.keys)?);
        let between =
            pairs.par_iter().zip(keys).map(|(&it, key)| ((it >> 32) as u32, it as u32, key));
        let within = (0..self.classes.len() as u32).into_par_iter().map(|it| (it, it, 0.0));
        let (close, members) = (between.chain(within), |class| self.classes.members(class));
        let count = |(one, other, _): (u32, u32, f64)| match members(one).len() as u64 {
            size if one == other => size * (size - 1) / 2,
            size => size * members(other).len() as u64,
        };
        if close.clone().map(count).sum::<u64>() > most {
            return Ok(None);
        }
        let spread = |(one, other, key): (u32, u32, f64)| {
            members(one).iter().enumerate().flat_map(move |(rank, &id)| {
                let partners = &members(other)[if one == other { rank + 1 } else { 0 }..];
                partners.iter().map(move |&partner| (pair_of(id, partner), key))
            })
        };
        let (host, (pairs, keys)) = (Device::host(), close.flat_map_iter(spread).unzip());
        Ok(Some(PairList {
            device: host.clone(),
            pairs: host.adopt(pairs)?,
            keys: host.adopt(keys)?,
        }))
    }
}

fn pair_of(one: u32, other: u32) -> u64 {
    u64::from(one.min(other)) << 32 | u64::from(one.max(other))
}
