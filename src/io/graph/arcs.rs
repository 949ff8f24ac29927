//! What every reader produces: the file's records, one for one.

use rayon::prelude::*;

use super::stretch::Tally;
use super::{mirrors, numbering};
use crate::io::table::cells;
use crate::message::quoted;
use crate::model::{Bits, Edges, Graph, Labels, Records, Weights, check_lengths, close_gaps};
use crate::progress::{Amount, Progress};
use crate::with_weights;

/// A matrix's numbers of rows and columns, and each entry's row and column.
pub type Entries = ([u32; 2], Vec<u32>, Vec<u32>);

pub struct Arcs {
    pub vertex_count: u32,
    pub labels: Labels,
    pub u: Vec<u32>,
    pub v: Vec<u32>,
    pub weights: Weights<'static>,
}

impl Arcs {
    pub fn check_square(rows: u64, columns: u64) -> Result<(), String> {
        if rows == columns {
            return Ok(());
        }
        Err(format!("a graph's matrix is square, but this has {rows} rows and {columns} columns"))
    }

    /// The vertices are the distinct ids.
    pub fn between_wide_ids(
        u: &[i64],
        v: &[i64],
        weights: Weights<'static>,
    ) -> Result<Self, String> {
        let (mut u_ranks, mut v_ranks) = (vec![0; u.len()], vec![0; v.len()]);
        let ids = numbering::rank_sparse_ids(&[u, v], &mut [&mut u_ranks, &mut v_ranks])?;
        Ok(Self::between_ids(ids, u_ranks, v_ranks, weights))
    }

    /// The ends are ranks among `ids`, which ascend.
    pub fn between_ids(ids: Vec<i64>, u: Vec<u32>, v: Vec<u32>, weights: Weights<'static>) -> Self {
        Self { vertex_count: ids.len() as u32, labels: Labels::of_ids(ids), u, v, weights }
    }

    /// Of arcs that took that many bytes of the file.
    pub fn tally(&self, bytes: usize) -> Tally {
        Tally { bytes: bytes as u64, records: self.u.len() as u64, ..Tally::default() }
    }

    /// The same with their directions, which takes a pass over them.
    pub fn tally_directions(&self, bytes: usize) -> Tally {
        let count = |is_such: fn(&u32, &u32) -> bool| {
            self.u.par_iter().zip(&self.v).filter(|(u, v)| is_such(u, v)).count() as u64
        };
        Tally { self_loops: count(u32::eq), ascending: count(u32::lt), ..self.tally(bytes) }
    }

    /// Gives the vertices new numbers and these labels.
    pub fn renumber(&mut self, numbers: &[u32], vertex_count: u32, labels: Labels) {
        numbering::renumber(&mut [&mut self.u, &mut self.v], numbers);
        (self.vertex_count, self.labels) = (vertex_count, labels);
    }

    /// Numbers the vertices in the order of their `names`, and joins those whose names are the same.
    pub fn number_by(&mut self, names: Vec<String>) {
        let (names, numbers) = numbering::rank_names(names);
        self.renumber(&numbers, names.len() as u32, Labels::Names(names));
    }

    /// The same for an id of each vertex.
    pub fn number_by_ids(&mut self, ids: &[i64]) {
        let (ids, numbers) = numbering::rank_ids(ids);
        self.renumber(&numbers, ids.len() as u32, Labels::of_ids(ids));
    }

    /// Does what only all of a table's names together allow, and says so if the vertices have names.
    pub fn settle_names(&mut self, progress: &dyn Progress) -> &'static str {
        if let Labels::Names(names) = &mut self.labels
            && numbering::trim_twins(names)
        {
            let names = std::mem::take(names);
            self.number_by(names);
        }
        let Labels::Names(names) = &self.labels else { return "" };
        if let Some(ids) = numbering::ids_written_two_ways(names) {
            self.number_by_ids(&ids);
            return "";
        } else if let Some(ids) =
            names.iter().map(|it| cells::id(it.as_bytes())).collect::<Option<Vec<_>>>()
        {
            // Ids that are stored as text stay text, in the order that they have in any other table.
            let (ids, numbers) = numbering::rank_ids(&ids);
            self.renumber(
                &numbers,
                ids.len() as u32,
                Labels::Names(ids.iter().map(i64::to_string).collect()),
            );
        } else if let Some([one, other]) =
            numbering::look_alikes(names).map(|pair| pair.map(quoted))
        {
            progress.say(format!("{one} and {other} look alike, and are two vertices"));
        }
        "; the vertices are names"
    }

    /// Drops self-loops and mirror copies.
    pub fn into_graph(self, progress: &dyn Progress) -> Result<Graph<'static>, String> {
        progress.begin("Dropping mirror copies", Amount::Unknown);
        check_lengths([self.u.len(), self.v.len(), self.weights.len()])?;
        let Self { vertex_count, labels, mut u, mut v, mut weights } = self;
        let kept = with_weights!(&weights, weights => mirrors::kept_arcs(&u, &v, weights));
        let mut records = Records::All;
        if kept.count() < u.len() {
            retain(&mut u, &kept);
            retain(&mut v, &kept);
            with_weights!(&mut weights, weights => retain(weights.to_mut(), &kept));
            records = Records::Kept(kept);
        }
        Ok(Graph::of(Edges::new(vertex_count, u, v, weights)?, labels, records))
    }
}

/// In place, because fresh memory costs more to touch than the values cost to move.
fn retain<T: Copy + Send>(values: &mut Vec<T>, kept: &Bits) {
    const BLOCK_WORDS: usize = 1 << 10;
    let pack = |(values, words): (&mut [T], &[u64])| {
        let mut filled = 0;
        for (start, mut flags) in (0..).step_by(64).zip(words.iter().copied()) {
            if flags == u64::MAX {
                values.copy_within(start..start + 64, filled);
                (filled, flags) = (filled + 64, 0);
            }
            while flags != 0 {
                values[filled] = values[start + flags.trailing_zeros() as usize];
                (filled, flags) = (filled + 1, flags & (flags - 1));
            }
        }
        filled
    };
    let blocks = values.par_chunks_mut(64 * BLOCK_WORDS).zip(kept.words().par_chunks(BLOCK_WORDS));
    let filled: Vec<usize> = blocks.map(pack).collect();
    close_gaps(values, &vec![64 * BLOCK_WORDS; filled.len()], &filled);
    values.shrink_to_fit();
}
