//! The forest or the colours of a graph file of which no process holds all the records.
//!
//! For a forest, a process keeps the forest of the stretches that it has read, and appends the next. A later mirror
//! copy of an edge never enters a forest, so none are looked for, and the edges are not counted.

use std::time::Instant;

use serde_json::json;

use super::opening::Opening;
use super::stretches::{Division, Room};
use crate::config::OfShards;
use crate::engine::Link;
use crate::io::graph::{Arcs, Reader, Shard, Stretch, Tally, Vertices};
use crate::io::source::Fingerprint;
use crate::model::{Edges, Records};
use crate::mst::Holding;
use crate::{Coloring, Error, Forest, Goal, Graph, Labels, Result};

pub struct Sharded<'a> {
    pub link: Option<&'a Link>,
    pub opening: &'a Opening,
    pub task: &'a OfShards,
    pub room: Room,
}

pub struct Solved {
    /// Only for the process that leads.
    pub forest: Option<Forest>,
    pub coloring: Option<Coloring>,
    pub vertices: Vertices,
    pub read_as: String,
    pub fingerprint: Fingerprint,
    pub bytes_read: u64,
    pub read_seconds: f64,
}

impl Sharded<'_> {
    /// Among ranks that can all read any stretch of the file.
    pub fn divide(&self, reader: &Reader, link: &Link) -> Result<Division> {
        if !link
            .all_gather_values(&reader.is_divisible()?)?
            .into_iter()
            .all(|is_divisible| is_divisible)
        {
            return Ok(Division { own: 0..usize::from(link.rank() == 0), ..Division::all(1) });
        }
        let own = match self.task {
            OfShards::Forest(_) => self.room.stretches(reader, link.size())?,
            OfShards::Colors(_) => self
                .room
                .require_for_content(reader.source.bytes().len() / link.size())
                .map(|()| 1)?,
        };
        let each = link.all_gather_values(&own)?.into_iter().max().unwrap_or(1);
        let division = Division {
            count: each * link.size(),
            own: each * link.rank()..each * (link.rank() + 1),
            marks_before: 0,
        };
        let marks_before =
            link.all_gather_values(&division.count_marks(reader)?)?[..link.rank()].iter().sum();
        Ok(Division { marks_before, ..division })
    }

    /// A rank without a `reader` has none of the records. With `is_compared`, every rank has one, and
    /// checks its share of the bytes against rank 0's.
    pub fn solve(
        &self,
        reader: Option<&Reader>,
        division: &Division,
        is_compared: bool,
    ) -> Result<Solved> {
        let (start, (rank, size)) =
            (Instant::now(), self.link.map_or((0, 1), |link| (link.rank(), link.size())));
        self.opening.start();
        let (mut shard, mut solve_seconds) = (Shard::empty(), 0.0);
        let (read, checksums) = std::thread::scope(|scope| {
            let Some(reader @ &Reader { source, .. }) = reader else {
                return (Ok(Default::default()), None);
            };
            let shares = if is_compared { size } else { 1 };
            let ranges = (0..shares)
                .filter(|&it| rank == 0 || it == rank)
                .map(|it| Stretch::new(it, shares).of(source.stored_size()));
            let ranges = Vec::from_iter(ranges);
            let checksums = scope.spawn(move || source.checksums(&ranges));
            let mut left = division.own.len();
            let read = division.read(reader, |arcs, first_record| {
                let earlier = std::mem::replace(&mut shard, Shard::empty());
                shard = earlier
                    .append(Shard::new(arcs, first_record))
                    .map_err(|cause| reader.refuse(cause))?;
                left -= 1;
                if division.own.len() > 1 {
                    self.room.require_for_vertices(shard.arcs.vertex_count)?;
                }
                match self.task {
                    OfShards::Forest(goal) if left > 0 => {
                        crate::engine::timed(&mut solve_seconds, || self.reduce(&mut shard, *goal))
                    }
                    _ => Ok(()),
                }
            });
            (read, checksums.join().ok())
        });
        let read_seconds = start.elapsed().as_secs_f64() - solve_seconds;
        let (engine, (own, read_as)) = (self.opening.engine()?, read?);
        let (checksums, fingerprint) =
            checksums.unwrap_or((Vec::new(), Fingerprint::of(String::new(), &[])));

        let total = match self.link {
            Some(link) => {
                let all = link.all_gather_values(&checksums)?;
                let is_same = !is_compared || all[0].get(rank) == checksums.first();
                link.agree("inputs", json!({ "the same as rank 0's": is_same }))?;
                agree(link, &mut shard, own)?
            }
            None => own,
        };
        let mut settled = None;
        if let Some(reader) = reader.filter(|_| !division.own.is_empty()) {
            settled = reader.finish(division.count, &total, &mut shard.arcs)?;
            reader.source.release();
        }
        if let Some(link) = self.link {
            // Settling may have merged names, and a rank without records has not seen that.
            shard.arcs.vertex_count = link.all_gather_values(&shard.arcs.vertex_count)?[0];
        }

        let (vertices, first_id) = (shard.take_vertices(), shard.first_record);
        let (mut forest, mut coloring) = (None, None);
        match self.task {
            OfShards::Colors(options) => {
                coloring =
                    engine.load(&graph_of(shard.arcs, Records::All)?)?.colors_of(true, options)?;
            }
            OfShards::Forest(goal) if self.link.is_some() => {
                let graph = graph_of(shard.arcs, Records::All)?;
                let found = engine
                    .load(&graph)?
                    .forest_of(Holding::Shard { first_id, ids: &shard.records }, *goal)?;
                forest = found.map(|it| it.into_host()).transpose()?;
            }
            OfShards::Forest(goal) => {
                shard.list_records();
                let graph = graph_of(shard.arcs, Records::Listed(shard.records))?;
                forest = Some(engine.load(&graph)?.spanning_forest(*goal)?.into_host()?);
            }
        }
        Ok(Solved {
            forest,
            coloring,
            vertices,
            read_as: settled.unwrap_or(read_as),
            fingerprint,
            bytes_read: own.bytes,
            read_seconds,
        })
    }

    /// Keeps only the shard's forest.
    fn reduce(&self, shard: &mut Shard, goal: Goal) -> Result<()> {
        shard.list_records();
        let Vertices { count: vertex_count, labels } = shard.take_vertices();
        let Shard { arcs, records, .. } = std::mem::replace(shard, Shard::empty());
        let graph = graph_of(arcs, Records::Listed(records))?;
        let forest = self.opening.engine()?.load(&graph)?.forest_of(Holding::Own, goal)?;
        let Forest { u, v, weights, records, .. } =
            forest.expect("the edges are its own").into_host()?;
        *shard =
            Shard { arcs: Arcs { vertex_count, labels, u, v, weights }, first_record: 0, records };
        Ok(())
    }
}

/// Without the labels.
pub fn graph_of(
    Arcs { vertex_count, u, v, weights, .. }: Arcs,
    records: Records,
) -> Result<Graph<'static>> {
    let edges = Edges::new(vertex_count, u, v, weights).map_err(Error::refused)?;
    Ok(Graph::of(edges, Labels::Consecutive { first_id: 0 }, records))
}

/// Gives the shard the file's vertices, type of weight and record numbers. Returns the file's tally.
fn agree(link: &Link, shard: &mut Shard, own: Tally) -> Result<Tally> {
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
