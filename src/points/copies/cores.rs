//! The core distances of classes, in which each row counts for all its copies.

use rayon::prelude::*;

use super::Classes;
use crate::Result;
use crate::device::{Buffer, NONE, View};
use crate::points::searcher::{Request, Searcher};
use crate::points::{Lists, tuning};

impl Classes {
    /// Each position's `k` nearest others, and its core. The searcher has one row of each class, and
    /// `min_samples` is from 2 up to the number of points.
    pub fn lists_and_cores(
        &self,
        searcher: &dyn Searcher,
        k: usize,
        min_samples: usize,
    ) -> Result<(Lists, Buffer<f64>)> {
        let (device, ids) = (searcher.device(), searcher.device().read(searcher.ids().view())?);
        let size = |position: u32| self.members(ids[position as usize]).len();
        // None where the list is too short to tell.
        let cores_of = |positions: &[u32], lists: &Lists| -> Result<Vec<Option<f64>>> {
            let (keys, others) =
                (device.read(lists.keys.view())?, device.read(lists.others.view())?);
            let rows =
                positions.par_iter().zip(keys.par_chunks(lists.k).zip(others.par_chunks(lists.k)));
            let core = |(&position, (keys, others)): (&u32, (&[f64], &[u32]))| {
                let mut reached = 0;
                let mut near = [(&0.0, &position)].into_iter().chain(keys.iter().zip(others));
                near.find_map(|(&key, &other)| {
                    reached += if other == NONE { min_samples } else { size(other) };
                    (reached >= min_samples).then_some(key)
                })
            };
            Ok(rows.map(core).collect())
        };
        let (lists, mut open) = (searcher.nearest(k)?, Vec::from_iter(0..ids.len() as u32));
        let mut cores = cores_of(&open, &lists)?;
        // Most rows need about as many others as hold `min_samples` points on average.
        let (likely, most) =
            (2 * min_samples * self.len() / self.of.len(), min_samples.min(self.len()) - 1);
        for length in [likely.min(most), most].into_iter().filter(|&length| length > k) {
            open.retain(|&position| cores[position as usize].is_none());
            let places = tuning::CORE_BATCH_PLACES.min(device.budget().available() as usize / 24);
            for batch in open.chunks((places / length).max(1)) {
                let positions = device.copy_of(View::of(batch))?;
                let found =
                    cores_of(batch, &searcher.search(Request::nearest(positions.view(), length))?)?;
                batch
                    .iter()
                    .zip(found)
                    .for_each(|(&position, core)| cores[position as usize] = core);
            }
        }
        let cores = cores.into_iter().map(|core| core.expect("the longest lists tell"));
        Ok((lists, device.adopt(cores.collect())?))
    }
}
