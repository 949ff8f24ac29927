//! A job's tasks, as calls of the library.

use std::cell::LazyCell;

use super::Summary;
use crate::config::{DeviceSettings, Settings, Task};
use crate::device::Device;
use crate::engine::timed;
use crate::io::result::Table;
use crate::message::Advise;
use crate::mst::Holding;
use crate::points::{SparseDistances, check_sparse_distances};
use crate::{
    Clustering, ColorOptions, Coloring, Engine, Error, Forest, Goal, Graph, Partition, Points,
    Progress, Result, Results, io,
};

pub struct Tasks<'a> {
    pub task: &'a Task,
    pub engine: &'a Engine,
    pub summary: &'a mut Summary,
    pub progress: &'a dyn Progress,
    /// Otherwise only the summary is wanted of this process.
    pub wants_results: bool,
    pub wants_only_labels: bool,
}

impl Tasks<'_> {
    pub fn on_graph(self, graph: &Graph, devices: &DeviceSettings) -> Result<Results> {
        let Self { task, summary, .. } = self;
        (summary.vertices, summary.edges) = (graph.vertex_count(), Some(graph.edge_count() as u64));
        let loaded = match given_partition(graph, devices, self.progress)? {
            Some(partition) => self.engine.load(graph)?.split_by(partition)?,
            None => self.engine.load(graph)?.split_into(devices.parts, devices.partitioner),
        };
        let mut results = Results::new(graph.labels().clone());
        if task.tables == [Table::Partition] {
            return Ok(Results {
                partition: Some(loaded.partition(devices.parts.unwrap_or(1))?),
                ..results
            });
        }
        let goal = task.forest.or(task.clustering.map(|_| Goal::Minimum));
        if let Some(goal) = goal
            && let Some(forest) = loaded.forest_of(Holding::Whole, goal)?
        {
            note_forest(
                forest.into_host()?,
                task.clustering,
                Some(self.engine),
                &mut results,
                summary,
            )?;
        }
        if let Some(options) = &task.colors
            && let Some(coloring) = loaded.colors_of(false, options)?
        {
            note_coloring(coloring, options, &mut results, summary);
        }
        Ok(Results {
            partition: self.wants_results.then(|| loaded.into_partition()).flatten(),
            ..results
        })
    }

    /// The graph's edges are the known distances between points.
    pub fn on_sparse_distances(self, graph: &Graph, settings: &Settings) -> Result<Results> {
        check_sparse_distances(graph)?;
        // A plain forest needs no lists of neighbours.
        let (task, distances) = (self.task, LazyCell::new(|| SparseDistances::new(graph)));
        let min_samples = match task.clustering {
            Some(Clustering::Hdbscan(it)) if it.min_samples > 1 => Some(it.min_samples),
            _ => None,
        };
        if settings.run.verify && (min_samples.is_some() || task.neighbours.is_some()) {
            let cause = "neighbours in a sparse matrix of distances have no independent check";
            return Err(Error::Usage(cause.advise("leave out", "verify")));
        }
        (self.summary.metric, self.summary.k) = (settings.metric(), task.neighbours);
        self.summary.min_samples = min_samples;
        let neighbours = task.neighbours.map(|k| distances.neighbours(k)).transpose()?;
        let (reachability, cores) =
            min_samples.map(|it| distances.reachability(it as usize)).transpose()?.unzip();
        let results = self.on_graph(reachability.as_ref().unwrap_or(graph), &settings.devices)?;
        Ok(Results { neighbours, cores, ..results })
    }

    pub fn on_points(
        self,
        points: &Points,
        queries: Option<&Points>,
        blame_input: &dyn Fn(Error) -> Error,
    ) -> Result<Results> {
        let Self { task, summary, .. } = self;
        (summary.vertices, summary.dimensions) = (points.count(), Some(points.dimensions()));
        summary.k = task.neighbours;
        summary.note_measure(&points.measure);
        let loaded =
            self.engine.load(points).map_err(blame_input)?.starting_from(task.first_neighbours);
        let mut results = Results::new(points.labels().clone());
        let search = |k| {
            queries.map_or_else(
                || loaded.nearest_neighbours(k),
                |it| loaded.nearest_neighbours_of(it, k),
            )
        };
        results.neighbours = task.neighbours.map(search).transpose()?;
        (summary.queries, results.query_labels) =
            queries.map(|it| (it.count(), it.labels().clone())).unzip();
        if let Some(clustering) = task.clustering {
            if let Clustering::Hdbscan(settings) = clustering {
                summary.min_samples = Some(settings.min_samples).filter(|&samples| samples > 1);
            }
            match self.wants_only_labels {
                true => results.clusters = Some(loaded.labels(clustering)?),
                false => note_clusters(loaded.cluster(clustering)?, &mut results, summary),
            }
        } else if let Some(k) = task.approximate {
            let k = summary.k.insert(k.min(points.count() as usize - 1));
            self.progress.say(format!("approximate: this is the forest of the {k} nearest neighbours, which may not be the minimum"));
            results.forest = Some(loaded.approximate_forest((*k).max(1))?);
        } else if task.forest.is_some() {
            results.forest = Some(loaded.minimum_spanning_tree()?);
        }
        if let Some(forest) = &results.forest {
            summary.approximate = Some(task.approximate.is_some());
            summary.note_forest(forest.u.len(), forest.total_weight());
        }
        Ok(results)
    }
}

/// Keeps a forest that is known to be one, and cuts it if there is a `clustering`.
pub fn note_forest(
    forest: Forest,
    clustering: Option<Clustering>,
    engine: Option<&Engine>,
    results: &mut Results,
    summary: &mut Summary,
) -> Result<()> {
    summary.note_forest(forest.u.len(), forest.total_weight());
    let Some(clustering) = clustering else {
        results.forest = Some(forest);
        return Ok(());
    };
    let seconds = summary.statistics.seconds.cluster.insert(0.0);
    let clusters = timed(seconds, || match engine {
        Some(engine) => {
            engine.run(|_| true, |run| forest.cluster_well_formed(clustering, run.team.device()))
        }
        None => forest.cluster_well_formed(clustering, Device::host()),
    })?;
    note_clusters(clusters, results, summary);
    Ok(())
}

/// It has been checked.
pub fn note_coloring(
    coloring: Coloring,
    options: &ColorOptions,
    results: &mut Results,
    summary: &mut Summary,
) {
    let Coloring { colors, class_sizes, lower_bound, ranking } = coloring;
    if options.problem().is_of_matrix() {
        (summary.vertices, summary.edges) = (colors.len() as u32, None);
    }
    summary.verified = results.forest.is_none();
    summary.note_classes(class_sizes);
    (summary.problem, summary.lower_bound) = (Some(options.problem()), lower_bound);
    summary.ranking = (ranking.rounds > 0).then_some(ranking);
    results.colors = Some(colors);
}

fn note_clusters(clusters: crate::Clusters, results: &mut Results, summary: &mut Summary) {
    summary.note_clusters(&clusters.labels);
    (results.clusters, results.linkage) = (Some(clusters.labels), Some(clusters.linkage));
    (results.probabilities, results.outlier_scores) =
        (clusters.probabilities, clusters.outlier_scores);
    results.forest = Some(clusters.forest);
    results.cores = clusters.core_distances.or(results.cores.take());
}

fn given_partition(
    graph: &Graph,
    settings: &DeviceSettings,
    progress: &dyn Progress,
) -> Result<Option<Partition>> {
    let Some(path) = &settings.partition_file else { return Ok(None) };
    let Partition { count, part } =
        io::partition::read(path, graph.labels(), graph.vertex_count(), progress)?;
    if settings.parts.is_some_and(|parts| parts < count) {
        return Err(Error::input(path, format!("it has {count} parts").advise("raise", "parts")));
    }
    Ok(Some(Partition { count: settings.parts.unwrap_or(count), part }))
}
