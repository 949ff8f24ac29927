//! Reading this process's shard of a graph file.
//!
//! For a forest, a process keeps the forest of the stretches that it has read, and appends the next. A
//! later mirror copy of an edge never enters a forest, so none are looked for, and the edges are not counted.

use std::cell::Cell;

use super::edges::{NUMBERED, graph_of};
use super::{Checksums, Comparison, EdgeStream, HostBudget};
use crate::api::GraphShard;
use crate::engine::Link;
use crate::io::folder;
use crate::io::graph::{Arcs, Shard, Tally, Vertices};
use crate::io::source::Fingerprint;
use crate::{Error, Forest, Graph, Result};

pub struct ShardReader<'a> {
    pub link: Option<&'a Link>,
    pub budget: HostBudget,
    /// Whether every rank reads a part of the input.
    pub is_shared: bool,
    pub comparison: &'a Cell<Option<Comparison>>,
    /// Finds the forest of the records so far, which makes room for the next stretch.
    pub reduce: &'a dyn Fn(&Graph) -> Result<Forest>,
    /// Returns once nothing else talks to the other ranks.
    pub await_link: &'a dyn Fn() -> Result<()>,
}

pub struct ShardInput {
    pub shard: GraphShard,
    pub read_as: String,
    pub fingerprint: Fingerprint,
    pub bytes_read: u64,
}

impl ShardReader<'_> {
    /// A rank without a `stream` has none of the records.
    pub fn read<'s>(&'s self, stream: Option<&'s EdgeStream>) -> Result<ShardInput> {
        let (sharers, mut shard) = (self.link.filter(|_| self.is_shared), Shard::empty());
        let read = |it: &'s EdgeStream| {
            Checksums::during(&it.source, sharers, || self.read_own(it, &mut shard))
        };
        let (read, checksums) = stream.map(read).unzip();
        let (own, read_as) = (self.await_link)().and(read.transpose())?.unwrap_or_default();
        let fingerprint = checksums.map(|it| it.into_fingerprint(self.comparison)).transpose()?;
        let total = self.link.map_or(Ok(own), |link| agree(link, &mut shard, own))?;
        let settled = match stream.filter(|it| !it.own.is_empty()) {
            Some(stream) => stream.finish(&total, &mut shard.arcs)?,
            None => None,
        };
        match self.link {
            // Settling may have merged names, and a rank without records has not seen that.
            Some(link) => {
                shard.arcs.vertex_count = link.all_gather_values(&shard.arcs.vertex_count)?[0]
            }
            None => shard.list_records(),
        }
        let (labels, first_record) = (shard.take_vertices().labels, shard.first_record);
        let shard =
            GraphShard { graph: graph_of(shard.arcs, shard.records, labels)?, first_record };
        Ok(ShardInput {
            shard,
            read_as: settled.unwrap_or(read_as)
                + &stream.map(|it| folder::describe(&it.source)).unwrap_or_default(),
            fingerprint: fingerprint.unwrap_or_else(Fingerprint::of_arrays),
            bytes_read: own.bytes,
        })
    }

    fn read_own(&self, stream: &EdgeStream, shard: &mut Shard) -> Result<(Tally, String)> {
        let mut left = stream.own.len();
        stream.for_each(|arcs, first_record| {
            let (earlier, next) =
                (std::mem::replace(shard, Shard::empty()), Shard::new(arcs, first_record));
            let both = earlier.append(next).map_err(|cause| stream.refuse(cause))?;
            if stream.own.len() > 1 {
                self.budget.require_for_vertices(both.arcs.vertex_count)?;
            }
            left -= 1;
            *shard = if left > 0 { self.forest_of(both)? } else { both };
            Ok(())
        })
    }

    fn forest_of(&self, mut shard: Shard) -> Result<Shard> {
        shard.list_records();
        let Vertices { count: vertex_count, labels } = shard.take_vertices();
        let Forest { u, v, weights, records, .. } =
            (self.reduce)(&graph_of(shard.arcs, shard.records, NUMBERED)?)?;
        Ok(Shard { arcs: Arcs { vertex_count, labels, u, v, weights }, first_record: 0, records })
    }
}

/// Gives the shard the file's vertices, type of weight and record numbers. Returns the file's tally.
pub(super) fn agree(link: &Link, shard: &mut Shard, own: Tally) -> Result<Tally> {
    let all = link.all_gather_values(&(own, shard.weight_width()))?;
    shard
        .widen_weights(all.iter().map(|(_, width)| *width).max().unwrap_or(0))
        .map_err(Error::refused)?;
    let before: u64 = all[..link.rank()].iter().map(|(tally, _)| tally.records).sum();
    shard.first_record += before;
    shard.records.iter_mut().for_each(|record| *record += before);

    let sets = link.all_gather(shard.take_vertices().to_bytes())?;
    let (vertices, numbers) =
        Vertices::unite(sets.into_iter().map(|bytes| Vertices::of_bytes(&bytes)).collect())
            .map_err(Error::refused)?;
    shard.put_vertices(vertices, numbers[link.rank()].as_deref());
    Ok(all.into_iter().map(|(tally, _)| tally).fold(Tally::default(), Tally::merge))
}
