//! Settings that have been checked against each other, as the types that the library takes.

use std::sync::Arc;

use super::{ClusterSettings, PairsSettings, PointSettings, Relabelling, Settings};
use crate::io::Wanted;
use crate::io::result::Table;
use crate::message::Advise;
use crate::model::Measure;
use crate::{
    Clustering, ColorOptions, Engine, EngineBuilder, Error, Goal, Progress, Result, cluster, color,
    device, mst,
};

/// The neighbours of an approximate forest, unless the user says.
const APPROXIMATE_K: usize = 16;
/// No search fits in less.
const LEAST_FOR_POINTS: u64 = 128;

/// One thing that a job is asked for.
#[derive(Clone)]
pub enum Task {
    /// Of a graph, or the exact tree of points.
    Forest(Goal),
    /// That of the graph in which each point is joined to its `k` nearest.
    ApproximateForest {
        k: usize,
    },
    Colors(ColorOptions),
    Partition,
    Neighbours {
        k: usize,
    },
    Pairs {
        radius: f64,
    },
    /// Cut from the job's forest, which is the minimum unless that is a task too.
    Clusters(Clustering),
}

impl Task {
    fn table(&self) -> Table {
        match self {
            Self::Forest(_) | Self::ApproximateForest { .. } => Table::Forest,
            Self::Colors(_) => Table::Coloring,
            Self::Partition => Table::Partition,
            Self::Neighbours { .. } => Table::Neighbours,
            Self::Pairs { .. } => Table::Pairs,
            Self::Clusters(_) => Table::Clusters,
        }
    }
}

/// A job whose settings agree with each other.
pub struct Spec {
    pub wanted: Wanted,
    /// At least one, in the order of [`Task`].
    pub tasks: Vec<Task>,
    /// Whether the first task is all that reads a graph, and no process needs all of its edges for that.
    pub takes_shards: bool,
    /// Whether, if the input is points, no rank needs all of them.
    pub takes_point_shards: bool,
    pub relabelling: Relabelling,
    pub measure: Measure,
    pub engine: EngineBuilder,
}

impl Spec {
    pub fn tables(&self) -> Vec<Table> {
        self.tasks.iter().map(Task::table).collect()
    }

    pub fn goal(&self) -> Option<Goal> {
        if let Some(Task::Forest(goal)) = self.tasks.first() { Some(*goal) } else { None }
    }

    /// That of HDBSCAN or DBSCAN, if the points' tree is one of mutual reachability.
    pub fn min_samples(&self) -> Option<u64> {
        Some(self.clustering()?.min_samples()).filter(|&samples| samples > 1)
    }

    pub fn is_dbscan(&self) -> bool {
        matches!(self.clustering(), Some(Clustering::Dbscan(_)))
    }

    pub fn clustering(&self) -> Option<Clustering> {
        if let Some(Task::Clusters(it)) = self.tasks.last() { Some(*it) } else { None }
    }
}

impl Settings {
    pub(crate) fn clustering(&self) -> Result<Option<Clustering>> {
        let clustering = self.cluster.as_ref().map(ClusterSettings::resolve).transpose()?;
        Ok(clustering.map(|it| it.of_linked_if(self.input.options.min_present.is_some())))
    }

    pub(crate) fn relabelling(&self) -> Result<Relabelling> {
        let sets_aside = self.input.options.min_present.is_some();
        self.cluster.as_ref().map_or(Ok(Relabelling::default()), |it| it.relabelling(sets_aside))
    }

    fn goal(&self) -> Option<Goal> {
        self.mst.as_ref().map(|it| if it.maximum { Goal::Maximum } else { Goal::Minimum })
    }

    /// What the job can work on.
    pub fn wanted(&self) -> Wanted {
        if self.points.is_some() || self.knn.is_some() || self.pairs.is_some() {
            Wanted::Points(self.metric())
        } else if self.color.as_ref().is_some_and(|it| it.problem().is_of_matrix()) {
            Wanted::Matrix
        } else if self.is_of_either() {
            Wanted::Either
        } else {
            Wanted::Graph(self.goal().or(self.cluster.as_ref().map(|_| Goal::Minimum)))
        }
    }

    fn tasks(&self) -> Result<Vec<Task>> {
        let points = self.points.clone().unwrap_or_default();
        let forest = self.goal().map(|goal| match points.approximate {
            true => Task::ApproximateForest { k: points.k.unwrap_or(APPROXIMATE_K) },
            false => Task::Forest(goal),
        });
        let clustering = self.clustering()?;
        let radius = self.pairs.as_ref().map(PairsSettings::resolve).transpose()?;
        self.color.iter().try_for_each(ColorOptions::check)?;
        let tasks = [
            forest,
            self.color.clone().map(Task::Colors),
            self.partition.as_ref().map(|_| Task::Partition),
            self.knn.as_ref().and(points.k).map(|k| Task::Neighbours { k }),
            radius.map(|radius| Task::Pairs { radius }),
            clustering.map(Task::Clusters),
        ];
        Ok(tasks.into_iter().flatten().collect())
    }

    pub(crate) fn resolve(&self, progress: Arc<dyn Progress>) -> Result<Spec> {
        let (tasks, wanted) = (self.tasks()?, self.wanted());
        let mut engine = Engine::builder()
            .devices(self.devices.resolve()?)
            .memory_limit(self.devices.device_memory.map(|bytes| bytes.0))
            .transport(self.devices.transport)
            .repeat(self.run.repeat.unwrap_or(0))
            .in_turn(self.run.in_turn)
            .progress(progress);
        let is_of_points = matches!(wanted, Wanted::Points(_));
        if is_of_points {
            self.check_for_points()?;
        }
        if tasks.is_empty() {
            return Err(Error::usage("the config names no task; add a table such as [mst]"));
        } else if matches!(wanted, Wanted::Matrix) && (tasks.len() > 1 || self.devices.name_parts())
        {
            return Err(Error::usage(
                "a matrix's columns or rows are coloured in a job of their own, without parts",
            ));
        } else if self.partition.is_some()
            && self.devices.parts.is_none()
            && self.devices.partition_file.is_none()
        {
            return Err(Error::Usage("the number of parts is missing".give("parts", ())));
        }

        let needs = [
            (
                self.mst.is_some() && !is_of_points,
                mst::Footprint::FIXED,
                &[mst::BORUVKA, device::ARRAYS][..],
            ),
            (
                self.color.is_some(),
                color::footprint::LEAST,
                &[color::COLORING, color::WORKLISTS, device::ARRAYS],
            ),
            (self.cluster.is_some(), 0, &[device::ARRAYS, device::SORT, cluster::HIERARCHY]),
            (!matches!(tasks[..], [Task::Partition]), LEAST_FOR_POINTS, &[]),
        ];
        let selector = &mut engine.selector;
        for (_, least, module) in needs.into_iter().filter(|need| need.0) {
            device::require(selector.memory_limit.unwrap_or(u64::MAX), least)?;
            selector.modules.extend(module);
        }
        let takes_shards = match &tasks[..] {
            [.., Task::Clusters(Clustering::Dbscan(_))] => false,
            _ if is_of_points || self.devices.name_parts() => false,
            [Task::Forest(_)] | [Task::Forest(_), Task::Clusters(_)] => true,
            [Task::Colors(options)] => options.take_shards() && !self.run.verify,
            _ => false,
        };
        let measure = self.points.as_ref().map(PointSettings::measure).unwrap_or_default();
        let works_in_domains = |task: &Task| match task {
            Task::Clusters(clustering) => *clustering != Clustering::MstKnn,
            task => matches!(task, Task::Forest(_) | Task::Neighbours { .. } | Task::Pairs { .. }),
        };
        let takes_point_shards = (is_of_points
            || matches!(wanted, Wanted::Either) && !takes_shards)
            && measure.metric.takes_shards()
            && self.queries().is_none()
            && tasks.iter().all(works_in_domains);
        let relabelling = self.relabelling()?;
        Ok(Spec { wanted, tasks, takes_shards, takes_point_shards, relabelling, measure, engine })
    }

    pub(crate) fn check_for_points(&self) -> Result<()> {
        let PointSettings { k, approximate, .. } = self.points.clone().unwrap_or_default();
        self.recall().map_or(Ok(()), crate::points::check_recall)?;
        Err(Error::Usage(if self.color.is_some() || self.partition.is_some() {
            "colouring and partitioning take a graph, not points".into()
        } else if self.devices.name_parts() {
            "points are not split into parts".give("device_memory", ()).when("instead")
        } else if self.goal() == Some(Goal::Maximum) {
            "points have only a minimum tree".advise("leave out", "maximum")
        } else if k == Some(0) || k.is_none() && self.knn.is_some() {
            "the number of neighbours is missing".give("k", ()).when("with 1 or more")
        } else if approximate && (self.mst.is_none() || self.cluster.is_some()) {
            "only a tree alone can be approximate, though its result can then be cut"
                .advise("leave out", "approximate")
        } else if self.mst.is_some() && self.hdbscan()?.is_some() {
            "HDBSCAN's result has its own tree, of mutual reachability; leave out [mst]".into()
        } else if self.mst.is_some() && matches!(self.clustering()?, Some(Clustering::Dbscan(_))) {
            "DBSCAN's result has its own tree, of mutual reachability; leave out [mst]".into()
        } else {
            return Ok(());
        }))
    }

    /// HDBSCAN's settings, if that is the job's method.
    pub fn hdbscan(&self) -> Result<Option<crate::Hdbscan>> {
        let clustering = self.clustering()?;
        Ok(if let Some(Clustering::Hdbscan(settings)) = clustering { Some(settings) } else { None })
    }

    /// The metric, if the job names one.
    pub fn metric(&self) -> Option<crate::Metric> {
        self.points.as_ref()?.metric
    }

    pub(crate) fn recall(&self) -> Option<f64> {
        self.points.as_ref()?.recall
    }

    pub(crate) fn queries(&self) -> Option<&std::path::Path> {
        self.knn.as_ref()?.queries.as_deref()
    }

    /// The files that the job reads besides its input.
    pub(crate) fn other_inputs(&self) -> impl Iterator<Item = &std::path::Path> {
        let (partition, config) = (self.devices.partition_file.as_deref(), self.config.as_deref());
        let of_clusters = self.cluster.iter().flat_map(|it| [&it.seeds, &it.keep_names]).flatten();
        [self.queries(), partition, config].into_iter().flatten().chain(of_clusters.map(|it| &**it))
    }

    /// The size that the rayon pool should have, if the job limits it.
    pub fn threads(&self) -> Option<usize> {
        let threads = self.devices.threads?;
        Some(threads.min(std::thread::available_parallelism().unwrap_or(threads)).get())
    }
}
