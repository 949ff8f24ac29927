//! Rows that the ranks have in memory, as the shards of one input.

use super::edges::graph_of;
use super::shard::agree;
use crate::api::GraphShard;
use crate::engine::Link;
use crate::io::graph::{Arcs, Shard, Tally, Vertices};
use crate::model::{Records, Weight, with_weights};
use crate::{Graph, Labels, Points, Progress, Result};

/// This rank's `graph`, which it made of so many `rows`, between the vertices of all ranks.
pub fn shard_among(
    link: &Link,
    graph: Option<Graph>,
    rows: u64,
    progress: &dyn Progress,
) -> Result<GraphShard> {
    let mut shard = graph.as_ref().map_or_else(Shard::empty, shard_of);
    agree(link, &mut shard, Tally { records: rows, ..Tally::default() })?;
    shard.arcs.settle_names(progress);
    let (labels, first_record) = (shard.take_vertices().labels, shard.first_record);
    Ok(GraphShard { graph: graph_of(shard.arcs, shard.records, labels)?, first_record })
}

fn shard_of(graph: &Graph) -> Shard {
    let mut shard = Shard::new(
        Arcs {
            vertex_count: graph.vertex_count(),
            labels: graph.labels().clone(),
            u: graph.u().into(),
            v: graph.v().into(),
            weights: with_weights!(graph.weights(), all => Weight::wrap(all.to_vec())),
        },
        0,
    );
    if *graph.records != Records::All {
        shard.list_records();
        graph.records.look_up(&mut shard.records);
    }
    shard
}

/// The whole graph, for a job that takes no shards.
pub fn gathered(
    link: &Link,
    GraphShard { graph, first_record }: GraphShard,
) -> Result<Graph<'static>> {
    let records = match &*graph.records {
        Records::Listed(records) => link.all_gather_rows(records)?,
        _ => link.all_gather_rows(&Vec::from_iter((first_record..).take(graph.edge_count())))?,
    };
    let arcs = Arcs {
        vertex_count: graph.vertex_count(),
        labels: Labels::Consecutive { first_id: 0 },
        u: link.all_gather_rows(graph.u())?,
        v: link.all_gather_rows(graph.v())?,
        weights: with_weights!(graph.weights(), all => Weight::wrap(link.all_gather_rows(all)?)),
    };
    graph_of(arcs, records, graph.labels().clone())
}

/// The names of all ranks' points in turn, on rank 0. None if no rank's points `are_named`.
pub fn names_of_all(
    link: &Link,
    points: Option<&Points>,
    are_named: bool,
) -> Result<Option<Labels>> {
    if !link.all_gather_values(&are_named)?.contains(&true) {
        return Ok(None);
    }
    let own = points.map_or_else(
        || Shard::empty().take_vertices(),
        |it| Vertices { count: it.count(), labels: it.labels().clone() },
    );
    let all = Vec::from_iter(link.gather(own.to_bytes())?.iter().map(|it| Vertices::of_bytes(it)));
    Ok(Some(Vertices::labels_in_turn(&all)))
}
