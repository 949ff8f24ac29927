//! What a job has found, and how each answer gets there.

use std::sync::LazyLock;

use super::Summary;
use crate::api::{Answer, Datasets, SpanningForest};
use crate::cluster::{Found, Labelling};
use crate::color::DeviceColoring;
use crate::io::result::Provenance;
use crate::points::{DevicePairs, Lists, Tree};
use crate::{Clusters, ColorOptions, Coloring, Engine, Forest, Result, Results};

/// Putting it together would take a quarter of a small job's time, and few callers ask for it.
pub type LazyProvenance = LazyLock<Provenance, Box<dyn FnOnce() -> Provenance + Send>>;

/// What a job in this process has found.
pub struct Outcome {
    /// What is in the host's memory.
    pub results: Results,
    /// What stayed on the device of the input.
    pub on_device: Datasets,
    /// Or points.
    pub vertices: u32,
    /// Its settings, summary and input.
    pub provenance: LazyProvenance,
    /// As in [`Statistics`](crate::Statistics).
    pub indexed_points: u64,
}

/// Takes each answer off its device, or leaves it there for the caller, and notes its figures.
pub struct Collector<'a> {
    pub engine: &'a Engine,
    pub summary: &'a mut Summary,
    pub results: Results,
    pub on_device: Datasets,
    /// Whether an answer that the worker holds stays there.
    pub stays_on_device: bool,
}

impl Collector<'_> {
    /// None if it stays on its device.
    fn take<A: Answer>(&mut self, answer: A) -> Result<Option<A::OnHost>> {
        let is_on_worker =
            || self.engine.on_worker(|run| Ok(answer.device().is(run.team.device())));
        if self.stays_on_device && is_on_worker()? {
            self.on_device.extend(self.engine.export(answer)?);
            return Ok(None);
        }
        self.engine.download(answer).map(Some)
    }

    pub fn forest(&mut self, forest: SpanningForest) -> Result<()> {
        self.summary.note_forest_size(forest.edge_count());
        self.take(forest)?.into_iter().for_each(|forest| self.forest_on_host(forest));
        Ok(())
    }

    pub fn tree(&mut self, tree: Tree) -> Result<()> {
        self.summary.note_forest_size(tree.u.len());
        if let Some((forest, cores)) = self.take(tree)? {
            self.forest_on_host(forest);
            self.results.cores = cores;
        }
        Ok(())
    }

    pub fn forest_on_host(&mut self, forest: Forest) {
        self.summary.note_forest(forest.u.len(), forest.total_weight());
        self.results.forest = Some(forest);
    }

    pub fn neighbours(&mut self, lists: Lists) -> Result<()> {
        self.results.neighbours = self.take(lists)?;
        Ok(())
    }

    pub fn pairs(&mut self, pairs: DevicePairs, radius: f64) -> Result<()> {
        (self.summary.radius, self.summary.pairs) = (Some(radius), Some(pairs.u.len() as u64));
        self.results.pairs = self.take(pairs)?;
        Ok(())
    }

    pub fn colors(&mut self, coloring: DeviceColoring, options: &ColorOptions) -> Result<()> {
        let (summary, Coloring { class_sizes, lower_bound, ranking, .. }) =
            (&mut *self.summary, coloring.figures.clone());
        if options.problem().is_of_matrix() {
            (summary.vertices, summary.edges) = (coloring.colors.len() as u32, None);
        }
        summary.note_classes(class_sizes);
        summary.columns = coloring.columns;
        (summary.problem, summary.lower_bound) = (Some(options.problem()), lower_bound);
        summary.ranking = (ranking.rounds > 0).then_some(ranking);
        self.results.colors = self.take(coloring)?.map(|it| it.colors);
        Ok(())
    }

    pub fn clusters(&mut self, found: Found) -> Result<()> {
        self.take(found)?.into_iter().for_each(|labelling| self.labelling(labelling));
        Ok(())
    }

    pub fn clusters_on_host(&mut self, clusters: Clusters) {
        let Clusters {
            labels,
            probabilities,
            outlier_scores,
            is_core,
            linkage,
            forest,
            core_distances,
        } = clusters;
        self.results.cores = core_distances;
        self.forest_on_host(forest);
        self.labelling(Labelling {
            labels,
            probabilities,
            outlier_scores,
            is_core,
            is_assigned: None,
            linkage: Some(linkage),
        });
    }

    fn labelling(
        &mut self,
        Labelling { labels, probabilities, outlier_scores, is_core, is_assigned, linkage }: Labelling,
    ) {
        self.summary.note_clusters(&labels, is_assigned.as_deref());
        self.summary.note_core_points(is_core.as_deref());
        let results = &mut self.results;
        (results.clusters, results.is_core, results.linkage) = (Some(labels), is_core, linkage);
        results.is_assigned = is_assigned;
        (results.probabilities, results.outlier_scores) = (probabilities, outlier_scores);
    }
}
