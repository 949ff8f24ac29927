//! Searches on one device: the first worker, or the host.

use super::index::Index;
use super::kernels::{CELLS, INVERTED, SPANNING, SPATIAL, TILES};
use super::matrix::Matrix;
use super::rows::HeldRows;
use super::searcher::Searcher;
use super::{Indexed, Space};

use crate::Result;
use crate::device::{ARRAYS, Device, Module, SORT};
use crate::engine::{Run, timed_repeatedly};
use crate::progress::{Amount, Progress};

pub type Work<'a, T> = dyn Fn(&mut dyn Searcher) -> Result<T> + 'a;

/// The kernels that these points are likely to need.
pub fn modules(space: &Space) -> Vec<Module> {
    let of_search: &[_] = match space.has_few_axes() {
        true => &[SPATIAL],
        false if space.is_sparse() => &[INVERTED],
        false => &[CELLS, TILES],
    };
    [&[ARRAYS, SORT, SPANNING], of_search].concat()
}

/// Times `work`, which takes `bytes_each` for each point of the searcher's device. None if the points
/// have to be split into [domains](super::domains).
pub fn on_one_device<T>(
    points: &mut Indexed,
    bytes_each: u64,
    run: &mut Run,
    work: &Work<T>,
) -> Result<Option<T>> {
    let progress = run.progress;
    progress.begin("Searching", Amount::Unknown);
    if points.space.is_matrix() {
        let search = || on_host(&points.space, progress, work);
        timed_repeatedly(&mut run.statistics.seconds.solve, run.repeat, search).map(Some)
    } else if points.is_for_one_worker(run.team, bytes_each) {
        points.with_index(run, |index| work(index)).map(Some)
    } else {
        Ok(None)
    }
}

pub fn on_host<T>(space: &Space, progress: &dyn Progress, work: &Work<T>) -> Result<T> {
    match space.is_matrix() {
        true => work(&mut Matrix::new(space, progress)?),
        false => work(&mut Index::new(HeldRows::new(Device::host(), space.clone())?, progress)?),
    }
}
