//! The tasks on a point set.

use std::path::Path;

use rayon::prelude::*;

use super::point_settings::Clustering;
use super::run::Job;
use super::summary::{timed, timed_repeatedly};
use super::{Summary, check, clusters};
use crate::device::Device;
use crate::engine::Team;
use crate::io::result::Results;
use crate::model::{Forest, InputPoints, Neighbours, Total};
use crate::points::{self, Crew, Growth, Lists, Pair, Searcher, Space};
use crate::progress::{Amount, Progress};
use crate::{Error, Result, cluster};

/// Longer lists than this are not kept for the tree, and give only the core distances.
const LONGEST_KEPT_FOR_CORES: usize = 64;

/// Returns nothing in a process that does not lead, or if no one wants more than the summary.
pub fn solve(
    job: &mut Job,
    input: &InputPoints,
    name: &Path,
    mut team: Team,
) -> Result<Option<Results>> {
    let (settings, progress) = (job.settings, job.progress);
    let (options, count) = (settings.points.clone().unwrap_or_default(), input.points.count());
    let clustering = settings.cluster.as_ref().map(|task| task.resolve()).transpose()?;
    let summary = &mut job.summary;
    summary.vertices = count;
    summary.dimensions = Some(input.points.dimensions());
    let metric = *summary.metric.insert(settings.metric());
    let space = timed(&mut summary.seconds.solve, || Space::new(input, metric))
        .map_err(|cause| Error::input(name, cause))?;
    if !points::fits(&team, &space) {
        team = job.hiring.larger_team(team)?;
    }
    if let Device::Gpu(gpu) = team.device() {
        timed(&mut summary.seconds.upload, || gpu.load(space.module()))?;
    }

    let mut results = Results::new(input.labels.clone());
    let mut work =
        Work { space: &space, team: &mut team, repeat: settings.run.repeat, summary, progress };
    if settings.knn.is_some() {
        results.neighbours = Some(work.neighbours(options.k.unwrap_or(0))?);
    }
    if settings.mst.is_some() || clustering.is_some() {
        let min_samples = match clustering {
            Some(Clustering::Hdbscan { min_samples, .. }) => min_samples,
            _ => 1,
        };
        let (pairs, cores) = match options.approximate {
            true => (work.approximate_forest(options.k)?, None),
            false => work.exact_tree(options.k, min_samples)?,
        };
        let forest = timed(&mut summary.seconds.download, || forest_of(&space, pairs));
        results.cores =
            cores.map(|cores| cores.into_par_iter().map(|key| space.distance(key)).collect());
        summary.approximate = Some(options.approximate);
        summary.note_forest(forest.u.len(), Total::of(&forest.weights));
        if let Some(clustering) = clustering {
            let mut by_neighbours = || cluster::mst_knn(&mut team, &space, &forest, progress);
            clusters::cut(
                &forest,
                Default::default(),
                clustering,
                &mut by_neighbours,
                &mut results,
                summary,
                progress,
            )?;
        }
        results.forest = Some(forest);
    }
    if !job.dismiss(team)? {
        return Ok(None);
    }
    job.verify(|claims| check::point_results(input, &results, claims, progress))?;
    Ok(Some(results))
}

struct Work<'a> {
    space: &'a Space<'a>,
    team: &'a mut Team,
    repeat: Option<u32>,
    summary: &'a mut Summary,
    progress: &'a dyn Progress,
}

impl Work<'_> {
    /// Times `search`, copies included.
    fn with_searcher<T>(&mut self, search: &dyn Fn(&mut Searcher) -> Result<T>) -> Result<T> {
        let Summary { seconds, parts, .. } = &mut *self.summary;
        timed_repeatedly(&mut seconds.solve, self.repeat, || {
            let mut searcher = Searcher::new(self.space, Crew::Team(self.team), self.progress);
            let found = search(&mut searcher);
            *parts = (*parts).max(searcher.most_blocks() as u32);
            found
        })
    }

    fn others(&self) -> usize {
        self.space.count() as usize - 1
    }

    fn neighbours(&mut self, k: usize) -> Result<Neighbours> {
        if k > self.others() {
            return Err(Error::Refused(format!(
                "-k is {k}, and each of these points has only {} others; lower it",
                self.others()
            )));
        }
        let Lists { mut keys, ids, .. } = self.with_searcher(&|searcher| searcher.nearest(k))?;
        keys.par_iter_mut().for_each(|key| *key = self.space.distance(*key));
        self.summary.k = Some(k);
        Ok(Neighbours { k, index: ids, distance: keys })
    }

    fn approximate_forest(&mut self, k: Option<usize>) -> Result<Vec<Pair>> {
        let k = *self.summary.k.insert(k.unwrap_or(points::APPROXIMATE_K).min(self.others()));
        let lists = self.with_searcher(&|searcher| searcher.nearest(k))?;
        self.progress.notice(&format!(
            "approximate: this is the forest of the {k} nearest neighbours, which may not be the \
             minimum"
        ));
        timed(&mut self.summary.seconds.solve, || {
            points::approximate_forest(self.team, &lists, self.space.count(), self.progress)
        })
    }

    /// With `min_samples` above 1, the tree of mutual reachability and the cores' keys.
    fn exact_tree(
        &mut self,
        k: Option<usize>,
        min_samples: u64,
    ) -> Result<(Vec<Pair>, Option<Vec<f64>>)> {
        let count = self.space.count();
        if min_samples > count.into() {
            return Err(Error::Refused(format!(
                "--min-samples, by default the minimum cluster size, is {min_samples}, and there \
                 are {count} points; lower it"
            )));
        }
        let min_samples = min_samples as usize;
        self.summary.min_samples = (min_samples > 1).then_some(min_samples);
        if !(self.team.is_all_gpus() && Growth::suits(self.space, self.team.memory())) {
            let core_k =
                Some(min_samples - 1).filter(|&k| k <= LONGEST_KEPT_FOR_CORES).unwrap_or(0);
            let k = k.unwrap_or(points::default_k(self.space)).max(core_k).min(self.others());
            return self.with_searcher(&|searcher| {
                let lists = searcher.nearest(k)?;
                let cores = match min_samples - 1 {
                    0 => None,
                    others if others <= k => Some(lists.cores(min_samples)),
                    _ => Some(searcher.cores(min_samples)?),
                };
                Ok((points::exact_tree(searcher, lists, cores.as_deref())?, cores))
            });
        }

        // One GPU does this in less time than sharing it out would take.
        let cores =
            (min_samples > 1).then(|| self.with_searcher(&|searcher| searcher.cores(min_samples)));
        let (cores, seconds) = (cores.transpose()?, &mut self.summary.seconds);
        let Device::Gpu(gpu) = self.team.device() else { unreachable!("all workers are GPUs") };
        self.progress.begin("Solving", Amount::Unknown);
        let mut growth =
            timed(&mut seconds.upload, || Growth::upload(gpu, self.space, cores.as_deref()))?;
        timed_repeatedly(&mut seconds.solve, self.repeat, || growth.solve())?;
        Ok((timed(&mut seconds.download, || growth.download())?, cores))
    }
}

fn forest_of(space: &Space, mut pairs: Vec<Pair>) -> Forest {
    pairs.par_sort_unstable_by_key(|pair| u64::from(pair.low) << 32 | u64::from(pair.high));
    let (u, v) = pairs.par_iter().map(|pair| (pair.low, pair.high)).unzip();
    Forest::of_points(
        space.count(),
        u,
        v,
        pairs.par_iter().map(|pair| space.distance(pair.key())).collect(),
    )
}
