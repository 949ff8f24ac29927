//! Choosing whether points are searched by sketches, and on how many workers.

use super::block::{Block, bytes_per_point};
use super::blocks::Blocks;
use super::searcher::Whole;
use super::{Grid, SketchSearcher, tuning};
use crate::Result;
use crate::device::{Device, has_byte_products};
use crate::engine::{Plan, Run, Team, timed, timed_repeatedly};
use crate::message::{Advise, Value};
use crate::points::kernels::{SKETCH_CHUNK, SKETCHES};
use crate::points::rows::HeldRows;
use crate::points::{Indexed, Space};
use crate::progress::{Amount, Progress};

/// What a search has besides its searcher.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub space: &'a Space<'a>,
    pub grid: &'a Grid,
    /// This process's first.
    pub worker: &'a Device,
    pub progress: &'a dyn Progress,
}

/// Times `work`, which takes `bytes_each` for each point of the searcher's device, and is about so many
/// `queries` that are not among the points, or else about the points. None unless the points suit sketches.
pub fn search<T>(
    points: &mut Indexed,
    bytes_each: u64,
    queries: Option<usize>,
    run: &mut Run,
    work: &dyn Fn(&mut dyn SketchSearcher, Setting) -> Result<T>,
) -> Result<Option<T>> {
    let (Indexed { space, sketched, recall, is_kept, .. }, team, progress) =
        (points, run.team, run.progress);
    sketched.suits(space, run)?;
    let (seconds, count) = (&mut run.statistics.seconds, space.count() as usize);
    let Some(Some(grid)) = &sketched.grid else { return Ok(None) };
    let (worker, held) = (team.device(), sketched.block.as_ref().map_or(0, |it| it.1));
    let whole = Block::memory_for(
        space,
        (bytes_per_point(space) + bytes_each).saturating_mul(count as u64),
    );
    let is_whole = team.size() == 1 && whole <= team.memory().saturating_add(held);
    // Tiles make do with less memory, but would give another answer to an approximate search.
    if !is_whole
        && recall.is_none()
        && team.memory().saturating_add(held) < Blocks::least_memory(space, count)
    {
        sketched.block = None;
        return Ok(None);
    }
    if recall.is_none() && team.leads() {
        let pairs = Block::pairs_for(queries.unwrap_or(count), count, queries.is_none());
        warn_if_long(
            pairs as f64 * space.dimensions().next_multiple_of(SKETCH_CHUNK) as f64,
            team,
            progress,
        );
    }
    progress.begin("Searching", Amount::Unknown);
    if let Device::Gpu(gpu) = worker {
        timed(&mut seconds.upload, || gpu.load(SKETCHES))?;
    }
    let mut kept = sketched.block.take().filter(|_| is_whole).map(|it| it.0);
    if !is_whole {
        let (space, memory) = (&space.on_host()?, team.memory().saturating_add(held));
        let (found, parts) = timed_repeatedly(&mut seconds.solve, run.repeat, || {
            let mut blocks = Blocks::new(space, grid, (team, memory), progress)?;
            Ok((work(&mut blocks, Setting { space, grid, worker, progress })?, blocks.len()))
        })?;
        run.statistics.plan =
            Some(format!("{parts} blocks of points: {}", Plan::sizes(whole, memory)));
        run.statistics.parts = run.statistics.parts.max(parts as u32);
        run.statistics.indexed_points += count as u64;
        return Ok(Some(found));
    }
    let (free, indexed_points) =
        (worker.budget().available() + held, &mut run.statistics.indexed_points);
    team.first(|member| {
        let rows = match &kept {
            Some(block) => block.points.clone(),
            None => timed(&mut seconds.upload, || {
                HeldRows::new(worker, space.clone())
                    .and_then(|it| worker.synchronize().map(|()| it))
            })?,
        };
        let (progress, mut bytes) = (member.progress(), held);
        let found = timed_repeatedly(&mut seconds.solve, run.repeat, || {
            // Each repeat is timed with the making of its sketches.
            let mut block = match kept.take().filter(|_| run.repeat == 0) {
                Some(block) => block,
                None => {
                    let block = Block::new(rows.clone(), grid)?;
                    (*indexed_points, bytes) = (
                        *indexed_points + count as u64,
                        free.saturating_sub(worker.budget().available()),
                    );
                    block
                }
            };
            let found = work(
                &mut Whole { block: &mut block, progress },
                Setting { space, grid, worker, progress },
            )?;
            kept.insert(block).restrict(None, progress)?;
            worker.synchronize().map(|()| found)
        })?;
        // Other inputs need room beside it.
        sketched.block = kept.filter(|_| *is_kept && bytes <= free / 2).map(|it| (it, bytes));
        Ok(Some(found))
    })
}

/// Of an exact search that takes so many `products` of bytes.
fn warn_if_long(products: f64, team: &Team, progress: &dyn Progress) {
    let rate = match team.device() {
        Device::Gpu(gpu) => {
            let share = if gpu.info().compute_capability >= (9, 0) { 1.0 } else { 0.4 };
            share
                * tuning::MULTIPROCESSOR_RATE
                * f64::from(gpu.info().multiprocessors)
                * team.size() as f64
        }
        Device::Cpu(_) => {
            let (share, processes) = (
                if has_byte_products() { 1.0 } else { 0.4 },
                if team.is_one_process() { 1 } else { team.size() },
            );
            share * tuning::THREAD_RATE * (rayon::current_num_threads() * processes) as f64
        }
    };
    if products / rate > tuning::LONG_SECONDS {
        let cause = format!(
            "an exact search of these points takes about {:.0} minutes",
            products / rate / 60.0
        );
        progress.say(
            cause
                .give("recall", Value::Literal("0.98"))
                .when("for a far shorter one that misses a few neighbours"),
        );
    }
}
