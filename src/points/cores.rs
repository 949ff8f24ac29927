//! HDBSCAN's core distances, and the lists that a tree starts from.

use super::kernels::{self, ExportArgs};
use super::searcher::{Request, Searcher};
use super::{Lists, tuning};
use crate::Result;
use crate::device::{Buffer, View};

/// Each position's `k` nearest others, and its core if `min_samples` is above 1.
pub fn lists_and_cores(
    searcher: &dyn Searcher,
    k: usize,
    min_samples: usize,
) -> Result<(Lists, Buffer<f64>)> {
    let count = if min_samples > 1 { searcher.ids().len() } else { 0 };
    let mut cores = searcher.device().allocate(count)?;
    if min_samples - 1 > k {
        find_cores(searcher, min_samples - 1, &mut cores)?;
    }
    let lists = searcher.nearest(k)?;
    if (1..=k).contains(&(min_samples - 1)) {
        lists.copy_keys_at(min_samples - 2, &mut cores, View::default())?;
    }
    Ok((lists, cores))
}

/// Each position's key to its `k`-th nearest other. Lists give those that the searcher cannot count
/// its way to, a batch at a time. It is infinite where there are not so many others.
pub fn find_cores(searcher: &dyn Searcher, k: usize, cores: &mut Buffer<f64>) -> Result<()> {
    let (device, count) = (searcher.device(), cores.len());
    let open = if k < count && searcher.select_cores(k, cores)? {
        let keys = ExportArgs { keys: cores.view(), ..Default::default() };
        device.flagged(&device.flag(kernels::flag_negative, count, keys)?.ranks(device)?, count)?
    } else {
        device.counting(count)?
    };
    let batch = (searcher
        .batch_places(tuning::CORE_BATCH_PLACES)
        .min(device.budget().available() as usize / 24)
        / k)
        .max(1);
    (0..open.len()).step_by(batch).try_for_each(|first| {
        let positions = open.view().slice(first..open.len().min(first + batch));
        searcher.search(Request::nearest(positions, k))?.copy_keys_at(k - 1, cores, positions)
    })
}
