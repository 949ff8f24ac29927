//! HDBSCAN's core distances, for a `min_samples` beyond the lists that a tree starts from.

use super::kernels::{self, ExportArgs};
use super::searcher::{Request, Searcher};
use super::tuning;
use crate::Result;
use crate::device::Buffer;

/// Each position's key to its `k`-th nearest other. Lists give those that the searcher cannot count
/// its way to, a batch at a time.
pub fn find_cores(searcher: &dyn Searcher, k: usize, cores: &mut Buffer<f64>) -> Result<()> {
    let (device, count) = (searcher.device(), cores.len());
    let open = if searcher.select_cores(k, cores)? {
        let keys = ExportArgs { keys: cores.view(), ..Default::default() };
        device.flagged(&device.flag(kernels::flag_negative, count, keys)?.ranks(device)?, count)?
    } else {
        device.counting(count)?
    };
    let batch =
        (tuning::CORE_BATCH_PLACES.min(device.budget().available() as usize / 24) / k).max(1);
    (0..open.len()).step_by(batch).try_for_each(|first| {
        let positions = open.view().slice(first..open.len().min(first + batch));
        searcher.search(Request::nearest(positions, k))?.copy_keys_at(k - 1, cores, positions)
    })
}
