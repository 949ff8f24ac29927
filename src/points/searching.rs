//! Choosing who searches: one device, all the workers, or the host.

use super::Space;
use super::blocks::Blocks;
use super::footprint::Footprint;
use super::index::Index;
use super::kernels::{CELLS, SPANNING, SPATIAL, TILES};
use super::matrix::Matrix;
use super::rows::HeldRows;
use super::searcher::Searcher;

use crate::Result;
use crate::device::{ARRAYS, Device, Module, SORT};
use crate::engine::{Run, Team, timed, timed_repeatedly};
use crate::progress::{Amount, Progress};

pub type Work<'a, T> = dyn Fn(&mut dyn Searcher) -> Result<T> + 'a;

/// The kernels that these points are likely to need.
pub fn modules(space: &Space) -> Vec<Module> {
    let of_search: &[_] = if space.has_few_axes() { &[SPATIAL] } else { &[CELLS, TILES] };
    [&[ARRAYS, SORT, SPANNING], of_search].concat()
}

pub fn is_for_one_worker(team: &Team, space: &Space, bytes_each: u64) -> bool {
    // One GPU walks a tree in less time than sharing that out would take.
    (team.size() == 1 || team.is_all_gpus() && space.has_few_axes())
        && Footprint::of(space, team.device().is_gpu()).whole(space, bytes_each) <= team.memory()
}

/// Times `work`, which takes `bytes_each` for each point of the searcher's device.
pub fn with_searcher<T>(
    space: &Space,
    bytes_each: u64,
    run: &mut Run,
    work: &Work<T>,
) -> Result<T> {
    let (team, progress, seconds) = (run.team, run.progress, &mut run.statistics.seconds);
    progress.begin("Searching", Amount::Unknown);
    if space.is_matrix() {
        return timed_repeatedly(&mut seconds.solve, run.repeat, || on_host(space, progress, work));
    }
    if is_for_one_worker(team, space, bytes_each) {
        return team.first(|member| {
            let device = member.device();
            let points = timed(&mut seconds.upload, || {
                HeldRows::new(device, space.clone())
                    .and_then(|it| device.synchronize().map(|()| it))
            })?;
            timed_repeatedly(&mut seconds.solve, run.repeat, || {
                let found = work(&mut Index::new(points.clone(), member.progress())?)?;
                device.synchronize().map(|()| found)
            })
        });
    }
    in_blocks(space, space.count() as usize, run, work)
}

/// The first `count` points can be found.
pub fn in_blocks<T>(space: &Space, count: usize, run: &mut Run, work: &Work<T>) -> Result<T> {
    let (Run { team, statistics, repeat, progress }, space) = (run, &space.on_host()?);
    timed_repeatedly(&mut statistics.seconds.solve, *repeat, || {
        let mut blocks = Blocks::new(space, count, team, *progress)?;
        statistics.parts = statistics.parts.max(blocks.count() as u32);
        work(&mut blocks)
    })
}

pub fn on_host<T>(space: &Space, progress: &dyn Progress, work: &Work<T>) -> Result<T> {
    match space.is_matrix() {
        true => work(&mut Matrix::new(space, progress)?),
        false => work(&mut Index::new(HeldRows::new(Device::host(), space.clone())?, progress)?),
    }
}
