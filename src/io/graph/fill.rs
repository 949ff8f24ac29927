//! Parsing the chunks of a text side by side, straight into the final arrays.

use bytemuck::Pod;
use rayon::prelude::*;

use crate::io::text::{Fault, Number};
use crate::model::{Weights, close_gaps, split_by_counts};
use crate::progress::{Amount, Progress};
use crate::with_weights;

/// Why parsing ended early.
pub enum Stop {
    Fault(Fault),
    NeedsI64,
    NeedsF64,
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// One chunk's part of the arrays. `End` holds a vertex as the file gives it.
pub struct Slots<'a, End> {
    u: &'a mut [End],
    v: &'a mut [End],
    weights: WeightSlots<'a>,
    filled: usize,
}

enum WeightSlots<'a> {
    U32(&'a mut [u32]),
    I64(&'a mut [i64]),
    F64(&'a mut [f64]),
}

impl<End> Slots<'_, End> {
    /// `line` is the offset to blame.
    #[inline(always)]
    pub fn push(&mut self, u: End, v: End, weight: Number, line: usize) -> Result<(), Stop> {
        let at = self.filled;
        match (&mut self.weights, weight) {
            (WeightSlots::U32(slots), Number::Integer(value)) => {
                slots[at] = value.try_into().map_err(|_| Stop::NeedsI64)?;
            }
            (WeightSlots::I64(slots), Number::Integer(value)) => slots[at] = value,
            (WeightSlots::F64(slots), Number::Integer(value)) => {
                slots[at] = weight.exact_f64().ok_or_else(|| inexact(value, line))?;
            }
            (WeightSlots::F64(slots), Number::Decimal(value)) => slots[at] = value,
            (_, Number::Decimal(_)) => return Err(Stop::NeedsF64),
        }
        (self.u[at], self.v[at], self.filled) = (u, v, at + 1);
        Ok(())
    }
}

#[cold]
pub fn inexact(weight: i64, line: usize) -> Fault {
    let cause = format!(
        "the weight {weight} has no exact 64-bit float, and other weights are decimals; write \
         all as integers, or this one as {weight}.0 to round it"
    );
    Fault::new(line, cause)
}

type Parse<'a, End> = dyn Fn(usize, &mut Slots<End>) -> Result<(), Stop> + Sync + 'a;

/// Has `parse` push each chunk's arcs, at most its count, with weights in the narrowest type that
/// holds them all. The fault is the first in the text.
pub fn columns<End: Pod + Send>(
    counts: &[usize],
    parse: &Parse<End>,
    progress: &dyn Progress,
) -> Result<(Vec<End>, Vec<End>, Weights<'static>), Fault> {
    let room = counts.iter().sum();
    let (mut u, mut v) = (bytemuck::zeroed_vec(room), bytemuck::zeroed_vec(room));
    let mut weights = Weights::U32(vec![0; room].into());
    // A weight that needs a wider type nearly always comes early, so starting over is cheap.
    let filled: Vec<usize> = loop {
        progress.begin("Reading", Amount::Items(room as u64));
        let ends = split_by_counts(&mut u, counts).into_iter().zip(split_by_counts(&mut v, counts));
        let mut chunks: Vec<_> = (ends.zip(split_weights(&mut weights, counts)))
            .map(|((u, v), weights)| Slots { u, v, weights, filled: 0 })
            .collect();
        let stop = chunks.par_iter_mut().enumerate().find_map_first(|(chunk, slots)| {
            if progress.is_cancelled() {
                return Some(Fault::new(0, "interrupted").into());
            }
            let stop = parse(chunk, slots).err();
            progress.advance(counts[chunk] as u64);
            stop
        });
        weights = match stop {
            None => break chunks.iter().map(|slots| slots.filled).collect(),
            Some(Stop::Fault(fault)) => return Err(fault),
            Some(Stop::NeedsI64) => Weights::I64(vec![0; room].into()),
            Some(Stop::NeedsF64) => Weights::F64(vec![0.0; room].into()),
        };
    };
    close_gaps(&mut u, counts, &filled);
    close_gaps(&mut v, counts, &filled);
    with_weights!(&mut weights, all => close_gaps(all.to_mut(), counts, &filled));
    Ok((u, v, weights))
}

fn split_weights<'a>(weights: &'a mut Weights, counts: &[usize]) -> Vec<WeightSlots<'a>> {
    match weights {
        Weights::U32(all) => {
            split_by_counts(all.to_mut(), counts).into_iter().map(WeightSlots::U32).collect()
        }
        Weights::I64(all) => {
            split_by_counts(all.to_mut(), counts).into_iter().map(WeightSlots::I64).collect()
        }
        Weights::F64(all) => {
            split_by_counts(all.to_mut(), counts).into_iter().map(WeightSlots::F64).collect()
        }
    }
}
