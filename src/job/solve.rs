//! A job's third step: its tasks, as calls of the library on what it has loaded.

use std::cell::LazyCell;

use super::host_memory;
use super::input::Source;
use super::load::Loaded;
use super::outcome::Collector;
use super::state::Job;
use crate::api::{Datasets, PointSet, PointSource};
use crate::cluster::Found;
use crate::config::{Settings, Spec, Task};
use crate::engine::timed;
use crate::io::result::Format;
use crate::points::{self, SparseDistances};
use crate::{
    Clustering, Cut, Engine, Error, Forest, Goal, Graph, Labels, LoadedGraph, Progress, Result,
    Results, Seconds,
};

impl Job<'_> {
    /// The results in the host's memory, and those that stay on the input's device.
    pub(super) fn solve(
        &mut self,
        engine: &Engine,
        loaded: &mut Loaded,
        source: &Source,
        queries: Option<&PointSource>,
    ) -> Result<(Results, Datasets)> {
        let results = Results::new(Labels::Consecutive { first_id: 0 });
        let out = Collector {
            engine,
            summary: &mut self.summary,
            results,
            on_device: Vec::new(),
            stays_on_device: false,
        };
        let mut solver =
            Solver { settings: self.settings, spec: &self.spec, progress: &*self.progress, out };
        match loaded {
            Loaded::Graph(graph) => solver.on_graph(graph, source.earlier.is_some())?,
            Loaded::Shard(shard, _) => {
                solver.on_graph(shard, false)?;
                solver.out.summary.edges = None;
            }
            Loaded::Distances(distances, graph, cores) => {
                solver.on_distances(distances, graph, cores.take())?
            }
            Loaded::Points(points) => solver.on_points(points, queries, true)?,
            Loaded::KeptPoints(points) => solver.on_points(points, queries, false)?,
            Loaded::Forest(forest, cores, labels) => {
                solver.on_forest(forest.take().expect("it is cut once"))?;
                (solver.out.results.cores, solver.out.results.labels) =
                    (cores.take(), labels.clone());
            }
        }
        let Collector { results, on_device, .. } = solver.out;
        self.take_statistics(engine, source).map(|()| (results, on_device))
    }

    /// Adds the engine's statistics to the job's own.
    fn take_statistics(&mut self, engine: &Engine, source: &Source) -> Result<()> {
        let summary = &mut self.summary;
        let Seconds { read, cluster, .. } = summary.statistics.seconds;
        (summary.read_as, summary.statistics) = (source.read_as.clone(), engine.take_statistics()?);
        let seconds = &mut summary.statistics.seconds;
        (seconds.read, seconds.cluster) = (read, cluster.or(seconds.cluster));
        if let Some(recall) = summary.statistics.recall {
            // Rounded down, to the digits that a sample can show.
            (summary.approximate, summary.recall) =
                (Some(true), Some((recall * 1e4).floor() / 1e4));
        }
        summary.method = summary.method.or(self.settings.cluster.as_ref().map(|it| it.method()));
        let all = match &self.link {
            Some(link) => link.all_gather_values(&source.bytes_read)?,
            None => vec![source.bytes_read],
        };
        summary
            .statistics
            .workers
            .iter_mut()
            .zip(all)
            .for_each(|(it, bytes)| it.bytes_read = bytes);
        Ok(())
    }
}

struct Solver<'a> {
    settings: &'a Settings,
    spec: &'a Spec,
    progress: &'a dyn Progress,
    out: Collector<'a>,
}

impl Solver<'_> {
    /// Whether anything but the clusters' labels will be looked at.
    fn wants_tree(&self) -> bool {
        let run = &self.settings.run;
        !run.only_labels || run.output.is_some() || run.verify || self.spec.relabelling.needs_host()
    }

    /// The same for clusters that need no tree. Only single linkage is checked by way of one.
    fn keeps_tree(&self) -> bool {
        let run = &self.settings.run;
        let is_written =
            run.output.as_deref().is_some_and(|it| Format::of(it).is_ok_and(Format::holds_tree));
        is_written
            || self.spec.relabelling.is_wanted()
            || !(run.only_labels || run.only_summary)
            || self.spec.goal().is_some()
            || run.verify && !self.spec.is_dbscan()
    }

    fn stay_on_device_if(&mut self, is_in_place: bool) {
        let run = &self.settings.run;
        self.out.stays_on_device = is_in_place
            && run.output.is_none()
            && !run.verify
            && !self.spec.relabelling.needs_host();
    }

    /// With `is_forest`, the edges must close no cycle.
    fn on_graph(&mut self, graph: &LoadedGraph, is_forest: bool) -> Result<()> {
        let ((vertices, edges), clustering) = (graph.size()?, self.spec.clustering());
        (self.out.summary.vertices, self.out.summary.edges) = (vertices, Some(edges as u64));
        if !graph.is_in_place() {
            self.out.results.labels = graph.on_host()?.labels().clone();
        }
        for task in &self.spec.tasks {
            match task {
                Task::Forest(goal) => self.forest(graph, *goal, is_forest)?,
                Task::Clusters(_) if self.spec.goal().is_none() => {
                    self.forest(graph, Goal::Minimum, is_forest)?
                }
                Task::Colors(options) if let Some(coloring) = graph.shared_colors(options)? => {
                    self.stay_on_device_if(graph.is_in_place());
                    // The device has checked the colours, which is all that there is without a forest.
                    self.out.summary.verified = self.spec.goal().is_none() && clustering.is_none();
                    self.out.colors(coloring, options)?;
                }
                Task::Partition if self.spec.tasks.len() == 1 => {
                    let parts = self.settings.devices.parts.unwrap_or(1);
                    self.out.results.partition = Some(graph.partition(parts)?);
                    return Ok(());
                }
                // The other tasks have given these.
                _ => {}
            }
        }
        self.out.results.partition = graph.take_partition();
        Ok(())
    }

    /// And its clusters, if those are a task.
    fn forest(&mut self, graph: &LoadedGraph, goal: Goal, is_forest: bool) -> Result<()> {
        let Some(mut forest) = graph.shared_forest(goal)? else { return Ok(()) };
        if is_forest && forest.edge_count() < graph.size()?.1 {
            return Err(Error::refused("these columns are not those of a forest"));
        }
        let assigns_noise = self.spec.relabelling.assigns_noise;
        self.stay_on_device_if(graph.is_in_place() && !assigns_noise);
        if let Some(clustering) = self.spec.clustering() {
            // DBSCAN takes only the linkage from here.
            let clustering = if self.spec.is_dbscan() {
                Clustering::SingleLinkage(Cut::Height(0.0))
            } else {
                clustering
            };
            self.out.clusters(forest.cut(clustering, self.wants_tree())?)?;
        }
        if self.wants_tree() || assigns_noise { self.out.forest(forest) } else { Ok(()) }
    }

    /// `graph` is the one whose forest is that of the `distances`.
    fn on_distances(
        &mut self,
        distances: &Graph,
        graph: &LoadedGraph,
        cores: Option<Vec<f64>>,
    ) -> Result<()> {
        self.on_graph(graph, false)?;
        let (sparse, out) = (LazyCell::new(|| SparseDistances::new(distances)), &mut self.out);
        out.summary.metric = self.settings.metric();
        out.summary.min_samples = cores.as_ref().and(self.spec.min_samples());
        out.results.cores = cores;
        for task in &self.spec.tasks {
            match *task {
                Task::Neighbours { k } => {
                    (out.summary.k, out.results.neighbours) =
                        (Some(k), Some(sparse.neighbours(k)?));
                }
                Task::Pairs { radius } => {
                    let pairs = out.results.pairs.insert(points::pairs_of_sparse(&sparse, radius));
                    (out.summary.radius, out.summary.pairs) =
                        (Some(radius), Some(pairs.u.len() as u64));
                }
                Task::Clusters(it @ Clustering::Dbscan(_))
                    if let Some(grouping) = it.grouping() =>
                {
                    let groups = points::groups_of_sparse(&sparse, grouping, self.progress)?;
                    let linkage = out.results.linkage.take();
                    out.clusters(Found::of_groups(groups, it)?)?;
                    out.results.linkage = linkage;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// With `is_last_use`, the points' index is not kept beyond this job.
    fn on_points(
        &mut self,
        points: &PointSet,
        queries: Option<&PointSource>,
        is_last_use: bool,
    ) -> Result<()> {
        let (engine, [count, dimensions]) = (self.out.engine, points.shape());
        let query_count = queries.map_or(0, |it| it.shape()[0]);
        host_memory::require(self.settings, self.spec, engine, points, query_count)?;
        points.aim_at(self.settings.recall())?;
        let summary = &mut *self.out.summary;
        summary.recall = self.settings.recall().map(|_| 1.0);
        (summary.vertices, summary.dimensions) = (count as u32, Some(dimensions));
        summary.note_measure(points.source.measure());
        self.out.results.labels = points.source.labels();
        self.stay_on_device_if(points.source.is_beside(queries.unwrap_or(&points.source)));
        for (index, task) in self.spec.tasks.iter().enumerate() {
            if is_last_use && index + 1 == self.spec.tasks.len() {
                points.expect_last_search();
            }
            match *task {
                Task::Neighbours { k } => {
                    let lists = match queries {
                        Some(queries) => points.neighbours_of(engine, queries, k)?,
                        None => points.neighbours(engine, k)?,
                    };
                    self.out.summary.k.get_or_insert(k);
                    self.out.summary.queries = queries.map(|it| it.shape()[0] as u32);
                    self.out.results.query_labels = queries.map(PointSource::labels);
                    self.out.neighbours(lists)?;
                    continue;
                }
                Task::Pairs { radius } => {
                    self.out.pairs(points.pairs(engine, radius)?, radius)?;
                    continue;
                }
                Task::ApproximateForest { k } => {
                    let k = *self.out.summary.k.insert(k.min(count - 1));
                    self.progress.say(format!(
                        "approximate: this is the forest of the {k} nearest neighbours, which may not be the minimum"
                    ));
                    self.out.forest_on_host(points.approximate_forest(engine, k.max(1))?);
                }
                Task::Forest(_) if self.spec.clustering().is_none() => {
                    self.out.tree(points.tree(engine)?)?
                }
                Task::Clusters(clustering)
                    if let Some(grouping) = clustering.grouping()
                        && !self.keeps_tree() =>
                {
                    self.out.summary.min_samples = self.spec.min_samples();
                    self.out.clusters(points.at_radius(engine, clustering, grouping)?)?
                }
                Task::Clusters(clustering @ (Clustering::MstKnn | Clustering::Dbscan(_))) => {
                    self.out.summary.min_samples = self.spec.min_samples();
                    self.out.clusters_on_host(points.cluster(engine, clustering)?)
                }
                Task::Clusters(clustering) => {
                    self.out.summary.min_samples = self.spec.min_samples();
                    let (tree, mut found) =
                        points.cut_tree(engine, clustering, self.wants_tree())?;
                    if self.spec.relabelling.assigns_noise && !self.spec.relabelling.is_seeded {
                        engine.on_worker(|run| {
                            timed(run.statistics.seconds.cluster.get_or_insert(0.0), || {
                                found.assign_noise(&tree)
                            })
                        })?;
                    }
                    match self.wants_tree() {
                        true => self.out.tree(tree).and_then(|()| self.out.clusters(found))?,
                        false => self.out.clusters(found.without_scores())?,
                    }
                }
                // The clusters come with their tree, and the rest are refused for points.
                Task::Forest(_) | Task::Colors(_) | Task::Partition => {}
            }
            self.out.summary.approximate = Some(matches!(task, Task::ApproximateForest { .. }));
        }
        Ok(())
    }

    /// That of an earlier result.
    fn on_forest(&mut self, forest: Forest) -> Result<()> {
        let clustering = self.spec.clustering().expect("a result is only cut again");
        self.out.summary.vertices = forest.components.len() as u32;
        let seconds = self.out.summary.statistics.seconds.cluster.insert(0.0);
        let clusters = timed(seconds, || forest.cluster(clustering))?;
        self.out.clusters_on_host(clusters);
        Ok(())
    }
}
