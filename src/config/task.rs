//! Settings that have been checked against each other, as the types that the library takes.

use std::sync::Arc;

use super::{ClusterSettings, Settings};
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

#[derive(Clone)]
pub enum OfShards {
    /// One process can also find it a stretch at a time.
    Forest(Goal),
    Colors(ColorOptions),
}

pub struct Task {
    pub input: Wanted,
    /// What was asked for.
    pub tables: Vec<Table>,
    pub forest: Option<Goal>,
    /// If a graph is needed only for this, and so can be read in shards.
    pub of_shards: Option<OfShards>,
    pub colors: Option<ColorOptions>,
    pub clustering: Option<Clustering>,
    pub measure: Measure,
    /// How many to find.
    pub neighbours: Option<usize>,
    /// The neighbours that an approximate forest is made of.
    pub approximate: Option<usize>,
    /// Those that an exact tree starts from.
    pub first_neighbours: Option<usize>,
    pub engine: EngineBuilder,
}

impl Settings {
    fn goal(&self) -> Option<Goal> {
        self.mst.as_ref().map(|it| if it.maximum { Goal::Maximum } else { Goal::Minimum })
    }

    /// How the input is to be read.
    pub fn read_options(&self) -> &crate::ReadOptions {
        &self.input.options
    }

    /// What the job can work on.
    pub fn wanted(&self) -> Wanted {
        if self.points.is_some() || self.knn.is_some() {
            Wanted::Points(self.metric())
        } else if self.color.as_ref().is_some_and(|it| it.problem().is_of_matrix()) {
            Wanted::Matrix
        } else if self.is_of_either() {
            Wanted::Either
        } else {
            Wanted::Graph(self.goal().or(self.cluster.as_ref().map(|_| Goal::Minimum)))
        }
    }

    pub(crate) fn resolve(&self, progress: Arc<dyn Progress>) -> Result<Task> {
        let asked = [
            (self.mst.is_some(), Table::Forest),
            (self.color.is_some(), Table::Coloring),
            (self.partition.is_some(), Table::Partition),
            (self.knn.is_some(), Table::Neighbours),
            (self.cluster.is_some(), Table::Clusters),
        ];
        let points = self.points.clone().unwrap_or_default();
        let (forest, input) = (self.goal(), self.wanted());
        let is_of_points = matches!(input, Wanted::Points(_));
        let is_of_matrix = matches!(input, Wanted::Matrix);
        let mut task = Task {
            input,
            tables: asked
                .into_iter()
                .filter_map(|(is_asked, table)| is_asked.then_some(table))
                .collect(),
            forest,
            of_shards: match (forest, &self.color) {
                _ if is_of_points || self.partition.is_some() || self.devices.name_parts() => None,
                (Some(goal), None) => Some(OfShards::Forest(goal)),
                (None, Some(options))
                    if options.take_shards() && self.cluster.is_none() && !self.run.verify =>
                {
                    Some(OfShards::Colors(options.clone()))
                }
                _ => None,
            },
            colors: self.color.clone(),
            clustering: self.cluster.as_ref().map(ClusterSettings::resolve).transpose()?,
            measure: points.measure(),
            neighbours: self.knn.as_ref().map(|_| points.k.unwrap_or(0)),
            approximate: points.approximate.then(|| points.k.unwrap_or(APPROXIMATE_K)),
            first_neighbours: points.k,
            engine: Engine::builder()
                .devices(self.devices.resolve()?)
                .memory_limit(self.devices.device_memory.map(|bytes| bytes.0))
                .transport(self.devices.transport)
                .repeat(self.run.repeat.unwrap_or(0))
                .in_turn(self.run.in_turn)
                .progress(progress),
        };
        task.colors.iter().try_for_each(ColorOptions::check)?;
        if task.tables.is_empty() {
            return Err(Error::usage("the config names no task; add a table such as [mst]"));
        } else if is_of_points {
            self.check_for_points(&task)?;
        } else if is_of_matrix && (task.tables.len() > 1 || self.devices.name_parts()) {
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
                forest.is_some() && !is_of_points,
                mst::Footprint::FIXED,
                &[mst::BORUVKA, device::ARRAYS][..],
            ),
            (
                task.colors.is_some(),
                color::footprint::LEAST,
                &[color::COLORING, color::WORKLISTS, device::ARRAYS],
            ),
            (task.clustering.is_some(), 0, &[device::ARRAYS, device::SORT, cluster::HIERARCHY]),
            (task.tables != [Table::Partition], LEAST_FOR_POINTS, &[]),
        ];
        let selector = &mut task.engine.selector;
        for (_, least, module) in needs.into_iter().filter(|need| need.0) {
            device::require(selector.memory_limit.unwrap_or(u64::MAX), least)?;
            selector.modules.extend(module);
        }
        Ok(task)
    }

    pub(crate) fn check_for_points(&self, task: &Task) -> Result<()> {
        Err(Error::Usage(if self.color.is_some() || self.partition.is_some() {
            "colouring and partitioning take a graph, not points".into()
        } else if self.devices.name_parts() {
            "points are not split into parts".give("device_memory", ()).when("instead")
        } else if task.forest == Some(Goal::Maximum) {
            "points have only a minimum tree".advise("leave out", "maximum")
        } else if task.first_neighbours == Some(0) || task.neighbours == Some(0) {
            "the number of neighbours is missing".give("k", ()).when("with 1 or more")
        } else if task.approximate.is_some() && (task.forest.is_none() || task.clustering.is_some())
        {
            "only a tree alone can be approximate, though its result can then be cut"
                .advise("leave out", "approximate")
        } else if task.forest.is_some() && matches!(task.clustering, Some(Clustering::Hdbscan(_))) {
            "HDBSCAN's result has its own tree, of mutual reachability; leave out [mst]".into()
        } else {
            return Ok(());
        }))
    }

    /// For a caller who will look at nothing but the clusters' labels.
    pub fn for_labels_alone(mut self) -> Self {
        self.run.only_labels = self.run.output.is_none() && !self.run.verify;
        self
    }

    /// HDBSCAN's settings, if that is the job's method.
    pub fn hdbscan(&self) -> Result<Option<crate::Hdbscan>> {
        let clustering = self.cluster.as_ref().map(ClusterSettings::resolve).transpose()?;
        Ok(if let Some(Clustering::Hdbscan(settings)) = clustering { Some(settings) } else { None })
    }

    /// The metric, if the job names one.
    pub fn metric(&self) -> Option<crate::Metric> {
        self.points.as_ref()?.metric
    }

    pub(crate) fn queries(&self) -> Option<&std::path::Path> {
        self.knn.as_ref()?.queries.as_deref()
    }

    /// The files that the job reads besides its input.
    pub(crate) fn other_inputs(&self) -> impl Iterator<Item = &std::path::Path> {
        let (partition, config) = (self.devices.partition_file.as_deref(), self.config.as_deref());
        [self.queries(), partition, config].into_iter().flatten()
    }

    /// The size that the rayon pool should have, if the job limits it.
    pub fn threads(&self) -> Option<usize> {
        let threads = self.devices.threads?;
        Some(threads.min(std::thread::available_parallelism().unwrap_or(threads)).get())
    }
}
