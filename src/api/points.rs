//! What an engine does with points.

use super::{Engine, Load};
use crate::cluster::{self, Clustering, Clusters, Hdbscan};
use crate::device::Device;
use crate::engine::{Run, timed};
use crate::message::Advise;
use crate::model::{Forest, Neighbours, Points};
use crate::points::verify::Verifier;
use crate::points::{self, Lists, Space};
use crate::progress::Silent;
use crate::{Error, Result};

/// Points on an engine.
pub struct LoadedPoints<'a> {
    engine: &'a Engine,
    points: Points<'a>,
    space: Space<'a>,
    first_neighbours: Option<usize>,
}

impl<'a, 'b: 'a> Load<'a> for Points<'b> {
    type Loaded = LoadedPoints<'a>;

    fn load_onto(&self, engine: &'a Engine) -> Result<LoadedPoints<'a>> {
        let recast = || Space::new(self);
        let space = engine.record(|statistics, _| timed(&mut statistics.seconds.solve, recast))?;
        Ok(LoadedPoints { engine, points: self.clone(), space, first_neighbours: None })
    }
}

impl LoadedPoints<'_> {
    /// Each point's exact `k` nearest others.
    pub fn nearest_neighbours(&self, k: usize) -> Result<Neighbours> {
        self.solve(Some(k), |run| into_neighbours(points::neighbours(&self.space, k, run)?, run))
    }

    /// For each of `queries`, the exact `k` nearest of these points, under these points' metric.
    pub fn nearest_neighbours_of(&self, queries: &Points, k: usize) -> Result<Neighbours> {
        let queries = Points { measure: self.points.measure.clone(), ..queries.clone() };
        let both = self.points.followed_by(&queries).map_err(Error::Refused)?;
        // A fault is named by the query's own row.
        let space = Space::new(&both).map_err(|error| match Space::new(&queries) {
            Err(Error::Refused(cause)) => Error::Refused(cause.after("among the queries, ")),
            _ => error,
        })?;
        self.solve(Some(k), |run| {
            into_neighbours(
                points::neighbours_of_queries(&space, self.points.count(), k, run)?,
                run,
            )
        })
    }

    /// The exact minimum spanning tree. Infinite distances in a matrix may leave it a forest.
    pub fn minimum_spanning_tree(&self) -> Result<Forest> {
        let k = self.first_neighbours;
        self.solve(k, |run| {
            let tree = points::exact_tree(&self.space, k, 1, run)?;
            Ok(timed(&mut run.statistics.seconds.download, || tree.into_host())?.0)
        })
    }

    /// The forest of the graph that joins each point to its `k` nearest. It may not be the minimum.
    pub fn approximate_forest(&self, k: usize) -> Result<Forest> {
        let others = self.space.count() as usize - 1;
        self.solve(Some(k), |run| points::approximate_forest(&self.space, k.min(others), run))
    }

    /// Finds the exact tree, and cuts it.
    pub fn cluster(&self, clustering: Clustering) -> Result<Clusters> {
        let k = self.first_neighbours;
        self.solve(k, |run| cluster::of_points(&self.space, k, clustering, run))
    }

    /// Only the labels of [`Self::cluster`], which takes less time.
    pub fn labels(&self, clustering: Clustering) -> Result<Vec<i64>> {
        if clustering == Clustering::MstKnn {
            return Ok(self.cluster(clustering)?.labels);
        }
        let k = self.first_neighbours;
        self.solve(k, |run| {
            let (_, found) = cluster::cut_tree(&self.space, k, clustering, false, run)?;
            timed(&mut run.statistics.seconds.download, || found.device.release(found.labels))
        })
    }

    /// Clusters with HDBSCAN.
    pub fn hdbscan(&self, settings: Hdbscan) -> Result<Clusters> {
        self.cluster(Clustering::Hdbscan(settings))
    }

    /// Starts the search for a tree from `k` neighbours. That changes its speed, never the tree.
    pub fn starting_from(self, k: impl Into<Option<usize>>) -> Self {
        Self { first_neighbours: k.into(), ..self }
    }

    fn solve<T>(&self, k: Option<usize>, work: impl FnOnce(&mut Run) -> Result<T>) -> Result<T> {
        if k == Some(0) {
            return Err(Error::Usage("a search finds at least one neighbour".advise("raise", "k")));
        }
        self.engine.run(
            |team| points::fits(team, &self.space),
            |run| {
                if let Device::Gpu(gpu) = run.team.device() {
                    let load = || {
                        points::modules(&self.space)
                            .into_iter()
                            .try_for_each(|it| gpu.load(it).map(drop))
                    };
                    timed(&mut run.statistics.seconds.upload, load)?;
                }
                work(run)
            },
        )
    }
}

fn into_neighbours(lists: Lists, run: &mut Run) -> Result<Neighbours> {
    let k = lists.k;
    let (distance, index) = timed(&mut run.statistics.seconds.download, || lists.into_host())?;
    Ok(Neighbours { k, index, distance })
}

impl Points<'_> {
    /// Checks, with code that no solver shares, that this is a minimum spanning tree of the points.
    pub fn verify_tree(&self, tree: &Forest) -> Result<()> {
        let verifier = Verifier::new(&self.array, self.count(), &self.measure, &Silent);
        verifier.and_then(|it| it.check_tree(tree, None, true)).map_err(Error::Verification)
    }
}
