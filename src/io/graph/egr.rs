//! The binary CSR of the ECL suite, all little-endian int32: the vertex count n, the arc count m,
//! n + 1 offsets, m targets and, optionally, m weights.

use std::ops::Range;

use rayon::prelude::*;

use super::adjacency::sorted_arcs;
use super::arcs::Arcs;
use super::stretch::{Stretch, Tally};
use crate::Result;
use crate::io::limits;
use crate::io::output::Destination;
use crate::io::pieces::write_pieces;
use crate::message::Message;
use crate::model::{Edges, Labels, Weights, first_where};
use crate::progress::Progress;

/// Arcs that one task handles.
const CHUNK: usize = 1 << 16;

type Word = [u8; 4];

struct Sections<'a> {
    offsets: &'a [Word],
    /// Of a stretch of the arcs.
    first_arc: usize,
    targets: &'a [Word],
    /// Empty if there are none.
    weights: &'a [Word],
}

pub fn read(bytes: &[u8], stretch: Stretch) -> Result<(Arcs, Tally), Message> {
    let whole = Sections::of(bytes)?;
    let (arcs, vertices) = (stretch.of(whole.targets.len()), whole.offsets.len() - 1);
    let weights = whole.weights.get(arcs.clone()).unwrap_or_default();
    let own = Sections { first_arc: arcs.start, targets: &whole.targets[arcs], weights, ..whole };
    // The stretches' vertices cover all of them, whatever the offsets.
    let first_of = |stretch: Stretch| match stretch.index {
        0 => 0,
        index if index == stretch.count => vertices,
        _ => whole.vertex_of(stretch.of(whole.targets.len()).start),
    };
    let (first, last) =
        (first_of(stretch), first_of(Stretch { index: stretch.index + 1, ..stretch }));
    whole.check_offsets(first..vertices.min(last + 1).max(first))?;
    let arcs = own.arcs()?;
    let tally = arcs.tally(4 * (last.saturating_sub(first) + own.targets.len() + weights.len()));
    Ok((arcs, tally))
}

fn signed(word: &Word) -> i32 {
    i32::from_le_bytes(*word)
}

/// A negative word reads as too large to be an index.
fn unsigned(word: &Word) -> u32 {
    u32::from_le_bytes(*word)
}

impl<'a> Sections<'a> {
    fn of(bytes: &'a [u8]) -> Result<Self, String> {
        let size = bytes.len();
        let [vertices, arcs, body @ ..] = bytes.as_chunks().0 else {
            return Err(format!("an .egr header is 8 bytes, but the file has {size}"));
        };
        let (vertices, arcs) = (signed(vertices), signed(arcs));
        let declared = format!("the header declares {vertices} vertices and {arcs} arcs");
        let (Ok(vertices), Ok(arcs)) = (usize::try_from(vertices), usize::try_from(arcs)) else {
            return Err(format!("{declared}; this is not an .egr file"));
        };
        let (unweighted, weighted) = (4 * (vertices + 3 + arcs), 4 * (vertices + 3 + 2 * arcs));
        if size != unweighted && size != weighted {
            let guess = if size < weighted { "cut off" } else { "too long" };
            return Err(format!(
                "{declared}, which take {unweighted} bytes, or {weighted} with weights, but the \
                 file has {size}; it is {guess}, or not an .egr file"
            ));
        }
        let (offsets, rest) = body.split_at(vertices + 1);
        let (targets, weights) = rest.split_at(arcs);
        Ok(Self { offsets, first_arc: 0, targets, weights })
    }

    fn arcs(&self) -> Result<Arcs, String> {
        let vertex_count = self.offsets.len() as u32 - 1;
        limits::check_sizes(vertex_count.into(), self.targets.len() as u64)?;
        if let Some(arc) = first_where(self.targets, |word| unsigned(&word) >= vertex_count) {
            return Err(format!(
                "the target {} of arc {} is out of range: the header declares {vertex_count} \
                 vertices, numbered from 0",
                signed(&self.targets[arc]),
                self.first_arc + arc
            ));
        }
        let v = self.targets.par_iter().map(unsigned).collect();
        let labels = Labels::Consecutive { first_id: 0 };
        Ok(Arcs { vertex_count, labels, u: self.sources(), v, weights: self.weights() })
    }

    fn vertex_of(&self, arc: usize) -> usize {
        self.offsets[1..].partition_point(|end| unsigned(end) as usize <= arc)
    }

    fn check_offsets(&self, vertices: Range<usize>) -> Result<(), String> {
        let (offsets, arcs) = (self.offsets, self.targets.len());
        let (first, last) = (signed(&offsets[0]), signed(&offsets[offsets.len() - 1]));
        if first != 0 || last != arcs as i32 {
            return Err(format!("the offsets run from {first} to {last}, not from 0 to {arcs}"));
        }
        match vertices
            .into_par_iter()
            .find_first(|&it| signed(&offsets[it]) > signed(&offsets[it + 1]))
        {
            Some(vertex) => Err(format!("the offsets decrease after vertex {vertex}")),
            None => Ok(()),
        }
    }

    /// Tasks share arcs, not vertices, so that a hub does not fall to one thread.
    fn sources(&self) -> Vec<u32> {
        let ends = &self.offsets[1..];
        let mut sources = vec![0; self.targets.len()];
        sources.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, sources)| {
            let (first_arc, length) = (self.first_arc + chunk * CHUNK, sources.len());
            let first_vertex = self.vertex_of(first_arc);
            // Marks and their running sum: a loop over each vertex's arcs would be mispredicted.
            let ends = ends[first_vertex..]
                .iter()
                .map(|end| (unsigned(end) as usize).wrapping_sub(first_arc));
            ends.take_while(|&end| end < length).for_each(|end| sources[end] += 1);
            sources.iter_mut().fold(first_vertex as u32, |vertex, source| {
                *source += vertex;
                *source
            });
        });
        sources
    }

    fn weights(&self) -> Weights<'static> {
        let words = self.weights.par_iter();
        if self.weights.is_empty() {
            Weights::U32(rayon::iter::repeat_n(1, self.targets.len()).collect())
        } else if first_where(self.weights, |word| signed(&word) < 0).is_some() {
            Weights::I64(words.map(|word| signed(word).into()).collect())
        } else {
            Weights::U32(words.map(unsigned).collect())
        }
    }
}

/// Lists each edge both ways, and each vertex's arcs by ascending target.
pub fn write(graph: &Edges, destination: &Destination, progress: &dyn Progress) -> Result<()> {
    let (offsets, arcs) = sorted_arcs(graph, ".egr", true, destination, progress)?
        .packed(|arc| [arc.target as i32, arc.weight]);
    let header = [offsets.len() - 1, arcs.len()].map(|count| (count as i32).to_le_bytes());
    let word = |index: usize| match index.checked_sub(offsets.len()) {
        None => offsets[index] as i32,
        Some(arc) if arc < arcs.len() => arcs[arc][0],
        Some(arc) => arcs[arc - arcs.len()][1],
    };
    write_pieces(
        destination,
        header.as_flattened(),
        offsets.len() + 2 * arcs.len(),
        progress,
        |words, out| words.for_each(|index| out.extend(word(index).to_le_bytes())),
    )
}
