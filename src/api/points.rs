//! What an engine does with points.

use super::{Engine, Load, PointArrays, PointSet, PointSource};
use crate::cluster::{Clustering, Clusters, Hdbscan};
use crate::model::{Forest, Neighbours, Pairs, Points};
use crate::points::verify::Verifier;
use crate::progress::Silent;
use crate::{Error, Result};

/// Points on an engine. The first search builds their index, and later ones use it again.
pub struct LoadedPoints<'a> {
    engine: &'a Engine,
    pub(crate) set: PointSet<'a>,
}

impl<'a, 'b: 'a> Load<'a> for Points<'b> {
    type Loaded = LoadedPoints<'a>;

    fn load_onto(&self, engine: &'a Engine) -> Result<LoadedPoints<'a>> {
        Ok(LoadedPoints { engine, set: PointSet::new(engine, PointSource::OnHost(self.clone()))? })
    }
}

impl<'a, 'b: 'a> Load<'a> for PointArrays<'b> {
    type Loaded = LoadedPoints<'a>;

    fn load_onto(&self, engine: &'a Engine) -> Result<LoadedPoints<'a>> {
        Ok(LoadedPoints { engine, set: PointSet::new(engine, PointSource::Arrays(self.clone()))? })
    }
}

impl LoadedPoints<'_> {
    /// Each point's exact `k` nearest others.
    pub fn nearest_neighbours(&self, k: usize) -> Result<Neighbours> {
        self.engine.download(self.set.neighbours(self.engine, k)?)
    }

    /// For each of `queries`, the exact `k` nearest of these points, under these points' metric.
    pub fn nearest_neighbours_of(&self, queries: &Points, k: usize) -> Result<Neighbours> {
        let queries = PointSource::OnHost(queries.clone());
        self.engine.download(self.set.neighbours_of(self.engine, &queries, k)?)
    }

    /// All pairs of points that are at most `radius` apart. More than the host holds are refused.
    pub fn pairs(&self, radius: f64) -> Result<Pairs> {
        self.engine.download(self.set.pairs(self.engine, radius)?)
    }

    /// The exact minimum spanning tree. Infinite distances in a matrix may leave it a forest.
    pub fn minimum_spanning_tree(&self) -> Result<Forest> {
        Ok(self.engine.download(self.set.tree(self.engine)?)?.0)
    }

    /// The forest of the graph that joins each point to its `k` nearest. It may not be the minimum.
    pub fn approximate_forest(&self, k: usize) -> Result<Forest> {
        self.set.approximate_forest(self.engine, k)
    }

    /// Finds the exact tree, and cuts it.
    pub fn cluster(&self, clustering: Clustering) -> Result<Clusters> {
        self.set.cluster(self.engine, clustering)
    }

    /// Only the labels of [`Self::cluster`], which takes less time. DBSCAN and a cut at a height then
    /// need no tree.
    pub fn labels(&self, clustering: Clustering) -> Result<Vec<i64>> {
        if clustering == Clustering::MstKnn {
            return Ok(self.cluster(clustering)?.labels);
        }
        let _callers = self.engine.callers_context();
        let found = match clustering.grouping() {
            Some(grouping) => self.set.at_radius(self.engine, clustering, grouping)?,
            None => self.set.cut_tree(self.engine, clustering, false)?.1,
        };
        Ok(self.engine.download(found.without_scores())?.labels)
    }

    /// Clusters with HDBSCAN.
    pub fn hdbscan(&self, settings: Hdbscan) -> Result<Clusters> {
        self.cluster(Clustering::Hdbscan(settings))
    }

    /// Lets searches of embeddings miss neighbours, as long as they find this share of them, such as 0.98.
    /// [`Statistics::recall`](crate::Statistics::recall) then has the share that they found in a sample.
    pub fn with_recall(self, recall: impl Into<Option<f64>>) -> Result<Self> {
        self.set.aim_at(recall.into()).map(|()| self)
    }

    /// Starts the search for a tree from `k` neighbours. That changes its speed, never the tree.
    pub fn starting_from(mut self, k: impl Into<Option<usize>>) -> Self {
        self.set.first_neighbours = k.into();
        self
    }
}

impl Points<'_> {
    /// Checks, with code that no solver shares, that this is a minimum spanning tree of the points.
    pub fn verify_tree(&self, tree: &Forest) -> Result<()> {
        let verifier = Verifier::new(&self.array, self.count(), &self.measure, &Silent);
        verifier.and_then(|it| it.check_tree(tree, None, true)).map_err(Error::Verification)
    }
}
