//! Checking a forest against a file that is read a stretch at a time.
//!
//! A forest is the file's if it is the forest of each stretch together with its own other edges.

use super::EdgeStream;
use super::edges::{NUMBERED, graph_of};
use crate::io::graph::{Arcs, Shard, Vertices};
use crate::model::{Weight, with_weights};
use crate::{Error, Forest, Labels, Result};

impl EdgeStream {
    pub fn verify_forest(mut self, forest: &Forest, labels: &Labels) -> Result<()> {
        self.take_all();
        let refuse = |cause: String| self.refuse(cause);
        let wrong = |cause: &str| Err(Error::Verification(cause.into()));
        if !forest.is_well_formed() || !forest.records.is_sorted_by(|a, b| a < b) {
            return wrong("the result's edges are not a forest, in the order of their records");
        }
        // A first pass finds the vertices and the type of weight.
        let (mut as_written, mut width) = (Shard::empty().take_vertices(), 0);
        let (tally, _) = self.for_each(|arcs, _| {
            let mut stretch = Shard::new(arcs, 0);
            width = width.max(stretch.weight_width());
            as_written = Vertices::unite(vec![as_written.clone(), stretch.take_vertices()])
                .map_err(refuse)?
                .0;
            Ok(())
        })?;
        let mut settled = Shard::empty();
        settled.put_vertices(as_written.clone(), None);
        settled.arcs.u = (0..as_written.count).collect();
        self.finish(&tally, &mut settled.arcs)?;
        let Arcs { vertex_count, u: numbers, .. } = &settled.arcs;
        if settled.arcs.labels != *labels || *vertex_count as usize != forest.components.len() {
            return wrong("the vertex names are not the input's");
        }
        if forest.records.last().is_some_and(|&last| last >= tally.records) {
            return wrong("the forest has a record that the input lacks");
        }

        let numbered = Vertices { count: *vertex_count, labels: NUMBERED };
        let rows_of = |records: std::ops::Range<u64>| {
            let [first, end] = [records.start, records.end]
                .map(|bound| forest.records.partition_point(|&it| it < bound));
            let weights =
                with_weights!(&forest.weights, all => Weight::wrap(all[first..end].to_vec()));
            let [u, v] = [&forest.u, &forest.v].map(|ends| ends[first..end].to_vec());
            let arcs = Arcs {
                vertex_count: *vertex_count,
                labels: numbered.labels.clone(),
                u,
                v,
                weights,
            };
            Shard { arcs, first_record: 0, records: forest.records[first..end].to_vec() }
        };
        let check = |arcs: Arcs, first: u64| {
            let (end, mut stretch) = (first + arcs.u.len() as u64, Shard::new(arcs, first));
            let (_, places) = Vertices::unite(vec![as_written.clone(), stretch.take_vertices()])
                .map_err(refuse)?;
            stretch.put_vertices(numbered.clone(), places[1].as_deref());
            stretch.put_vertices(numbered.clone(), Some(numbers));
            stretch.widen_weights(width).map_err(refuse)?;
            let mut both = rows_of(0..first)
                .append(stretch)
                .and_then(|it| it.append(rows_of(end..u64::MAX)))
                .map_err(refuse)?;
            both.list_records();
            graph_of(both.arcs, both.records, NUMBERED)?.verify_forest(forest)
        };
        self.for_each(check).map(drop)
    }
}
