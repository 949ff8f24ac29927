//! What is kept of loaded points, and the searches of them, whose answers stay on their device.

use std::cell::RefCell;

use super::{Engine, PointArrays, SentPoints};
use crate::cluster::{self, Clustering, Clusters, Found};
use crate::device::{CallersContext, Device};
use crate::engine::{Run, timed};
use crate::message::Advise;
use crate::model::{Forest, Labels, Measure, Points};
use crate::points::{
    self, Array, DevicePairs, Grouping, HostBytes, Indexed, ListLengths, Lists, Shards, Space, Tree,
};
use crate::{Error, Result};

/// Says that a refusal's row is one of the queries.
pub fn among_queries(error: Error) -> Error {
    match error {
        Error::Refused(cause) => Error::Refused(cause.after("among the queries, ")),
        error => error,
    }
}

/// Points as they were given.
#[derive(Clone)]
pub enum PointSource<'a> {
    OnHost(Points<'a>),
    Arrays(PointArrays<'a>),
    Sent(SentPoints),
}

impl<'a> PointSource<'a> {
    pub fn on_host(&self) -> Result<Points<'a>> {
        match self {
            Self::OnHost(points) => Ok(points.clone()),
            Self::Arrays(arrays) => arrays.on_host(),
            Self::Sent(sent) => sent.on_host(),
        }
    }

    /// The points, and the coordinates of each.
    pub fn shape(&self) -> [usize; 2] {
        match self {
            Self::OnHost(points) => [points.count() as usize, points.dimensions()],
            Self::Arrays(arrays) => arrays.rows.shape(),
            Self::Sent(sent) => [sent.rows().count as usize, sent.rows().dimensions],
        }
    }

    pub fn labels(&self) -> Labels {
        match self {
            Self::OnHost(points) => points.labels().clone(),
            Self::Arrays(_) => Labels::Consecutive { first_id: 0 },
            Self::Sent(sent) => sent.first.labels().clone(),
        }
    }

    /// Whether both are a caller's arrays on one device.
    pub fn is_beside(&self, other: &PointSource) -> bool {
        matches!((self, other), (Self::Arrays(a), PointSource::Arrays(b)) if a.rows.gpu() == b.rows.gpu())
    }

    pub fn measure(&self) -> &Measure {
        match self {
            Self::OnHost(points) => &points.measure,
            Self::Arrays(arrays) => &arrays.measure,
            Self::Sent(sent) => &sent.first.measure,
        }
    }

    /// None unless they are good rows on the only worker's device, which has room for them.
    fn import(
        &self,
        engine: &Engine,
        recast: fn(Array<'a>, &Measure, &Labels) -> Result<Space<'a>>,
    ) -> Result<Option<Space<'a>>> {
        // The host words a refusal, and has room.
        let recast = |rows, labels: &Labels| match recast(rows, self.measure(), labels) {
            Err(Error::Refused(_) | Error::OutOfDeviceMemory(_)) => Ok(None),
            space => space.map(Some),
        };
        match self {
            Self::OnHost(_) => Ok(None),
            Self::Arrays(arrays) => {
                let labels = &self.labels();
                engine.import(arrays.rows.gpu(), |device| {
                    arrays.import(device)?.map_or(Ok(None), |rows| recast(rows, labels))
                })
            }
            Self::Sent(sent) => engine.on_worker(|run| {
                let seconds = &mut run.statistics.seconds.solve;
                timed(seconds, || recast(sent.rows().clone(), sent.first.labels()))
            }),
        }
    }
}

/// It holds no borrow of its engine, so the two can be stored side by side.
pub struct PointSet<'a> {
    pub source: PointSource<'a>,
    /// None only while this is dropped.
    indexed: RefCell<Option<Indexed<'a>>>,
    pub first_neighbours: Option<usize>,
}

impl Drop for PointSet<'_> {
    fn drop(&mut self) {
        let indexed = self.indexed.take();
        let _callers =
            indexed.as_ref().filter(|it| it.uses_a_gpu()).map(|_| CallersContext::save());
        drop(indexed);
    }
}

impl<'a> PointSet<'a> {
    pub fn new(engine: &Engine, source: PointSource<'a>) -> Result<Self> {
        let (space, source) = match source.import(engine, Space::of)? {
            Some(space) => (space, source),
            None => {
                let points = source.on_host()?;
                let recast = || Space::new(&points);
                let space = engine.record(|it, _| timed(&mut it.seconds.solve, recast))?;
                (space, PointSource::OnHost(points))
            }
        };
        Ok(Self { source, indexed: Some(Indexed::new(space)).into(), first_neighbours: None })
    }

    /// A rank's shard. Its `points` are its own rows, or any rows like them if it has none.
    pub(super) fn of_shard(points: Points<'a>, space: Space<'a>, shards: Shards) -> Self {
        let mut indexed = Indexed::new(space);
        indexed.shards = Some(shards);
        Self {
            source: PointSource::OnHost(points),
            indexed: Some(indexed).into(),
            first_neighbours: None,
        }
    }

    /// The points of all ranks, and the coordinates of each.
    pub fn shape(&self) -> [usize; 2] {
        let count = self.indexed.borrow().as_ref().map_or(0, Indexed::count);
        [count as usize, self.source.shape()[1]]
    }

    /// How the rows are divided among the ranks, unless each has them all.
    pub fn shards(&self) -> Option<Shards> {
        self.indexed.borrow().as_ref()?.shards.clone()
    }

    /// Whether they came as arrays on the worker's device, and are used there.
    pub fn is_in_place(&self) -> bool {
        matches!(self.source, PointSource::Arrays(_))
    }

    /// Frees the index as soon as the next search ends, which leaves more room for what follows it.
    pub fn expect_last_search(&self) {
        self.indexed.borrow_mut().iter_mut().for_each(|it| it.is_kept = false);
    }

    /// About what the workers take of the host's memory for a search with such lists.
    pub fn host_bytes(
        &self,
        engine: &Engine,
        lengths: ListLengths,
        queries: usize,
    ) -> Result<HostBytes> {
        self.solve(engine, None, |points, run| {
            Ok(points::host_bytes(run.team, points, lengths, queries))
        })
    }

    /// Refuses pairs, or points near the borders of domains, that would take more of the host's memory than this.
    pub fn limit_host_room(&self, bytes: u64) {
        self.indexed.borrow_mut().iter_mut().for_each(|it| it.host_room = bytes);
    }

    /// The share of the neighbours that later searches have to find. With none they are exact.
    pub fn aim_at(&self, recall: Option<f64>) -> Result<()> {
        recall.map_or(Ok(()), points::check_recall)?;
        self.indexed.borrow_mut().iter_mut().for_each(|it| it.recall = recall);
        Ok(())
    }

    pub fn neighbours(&self, engine: &Engine, k: usize) -> Result<Lists> {
        self.solve(engine, Some(k), |points, run| points::neighbours(points, k, run))
    }

    pub fn neighbours_of(&self, engine: &Engine, queries: &PointSource, k: usize) -> Result<Lists> {
        let [count, dimensions] = self.source.shape();
        let imported = match self.is_in_place() && queries.shape()[1] == dimensions {
            true => queries.import(engine, Space::of_floats)?,
            false => None,
        };
        let queries_on_host = || queries.on_host().map_err(among_queries);
        let space = match imported {
            Some(space) => space,
            None => {
                let like = match &self.source {
                    PointSource::Sent(sent) => sent.first.clone(),
                    other => other.on_host()?,
                };
                let queries = like.as_queries(&queries_on_host()?).map_err(Error::Refused)?;
                Space::of_queries(&queries).map_err(among_queries)?
            }
        };
        self.solve(engine, Some(k), |points, run| {
            if let Some(queries) = points.align(space)? {
                return points::neighbours_of_queries(points, &queries, k, run);
            }
            // These queries change how the points have to be scaled, wrapped or packed.
            let (recall, points) = (points.recall, self.source.on_host()?);
            let both = points.followed_by(&queries_on_host()?).map_err(Error::Refused)?;
            let [points, queries] = Space::new(&both)?.split_at(count as u32);
            let mut points = Indexed::new(points).with_recall(recall);
            points::neighbours_of_queries(&mut points, &queries, k, run)
        })
    }

    pub fn pairs(&self, engine: &Engine, radius: f64) -> Result<DevicePairs> {
        points::check_radius(radius)?;
        self.solve(engine, None, |points, run| points::pairs(points, radius, run))
    }

    pub fn tree(&self, engine: &Engine) -> Result<Tree> {
        let k = self.first_neighbours;
        self.solve(engine, k, |points, run| points::exact_tree(points, k, 1, run))
    }

    pub fn approximate_forest(&self, engine: &Engine, k: usize) -> Result<Forest> {
        let others = self.source.shape()[0] - 1;
        self.solve(engine, Some(k), |points, run| {
            points::approximate_forest(points, k.min(others), run)
        })
    }

    /// The clusters of a method that has this `grouping`, without a tree.
    pub fn at_radius(
        &self,
        engine: &Engine,
        clustering: Clustering,
        grouping: Grouping,
    ) -> Result<Found> {
        self.solve(engine, None, |points, run| {
            // Another approximate search would give other labels than those that come with the tree.
            if !matches!(clustering, Clustering::Dbscan(_)) && points.may_miss_pairs(run)? {
                return Ok(cluster::cut_tree(
                    points,
                    self.first_neighbours,
                    clustering,
                    false,
                    run,
                )?
                .1);
            }
            cluster::at_radius(points, clustering, grouping, run)
        })
    }

    /// For any method but MST-kNN and DBSCAN.
    pub fn cut_tree(
        &self,
        engine: &Engine,
        clustering: Clustering,
        wants_linkage: bool,
    ) -> Result<(Tree, Found)> {
        let k = self.first_neighbours;
        self.solve(engine, k, |points, run| {
            cluster::cut_tree(points, k, clustering, wants_linkage, run)
        })
    }

    pub fn cluster(&self, engine: &Engine, clustering: Clustering) -> Result<Clusters> {
        let k = self.first_neighbours;
        self.solve(engine, k, |points, run| cluster::of_points(points, k, clustering, run))
    }

    fn solve<T>(
        &self,
        engine: &Engine,
        k: Option<usize>,
        work: impl FnOnce(&mut Indexed<'a>, &mut Run) -> Result<T>,
    ) -> Result<T> {
        if k == Some(0) {
            return Err(Error::Usage("a search finds at least one neighbour".advise("raise", "k")));
        }
        let mut indexed = self.indexed.borrow_mut();
        let points = indexed.as_mut().expect("it is whole");
        let space = points.space.clone();
        engine.run(
            move |team| points::fits(team, &space),
            |run| {
                points.move_to(run.team.device())?;
                if let Device::Gpu(gpu) = run.team.device() {
                    let mut modules = points::modules(&points.space).into_iter();
                    let load = || modules.try_for_each(|it| gpu.load(it).map(drop));
                    timed(&mut run.statistics.seconds.upload, load)?;
                }
                work(points, run)
            },
        )
    }
}
